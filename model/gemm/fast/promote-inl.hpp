// Promotion of a panel's narrow sums into the wide accumulators.

template <class T>
class Promoter {
 public:
  Promoter(const Job& job, Reference& reference)
      : job_(job),
        reference_(reference),
        vectorised_(rounds_sums(job.path.wide)),
        add_(job.path.wide),
        // Times a 24-bit scale, a sum of more than 29 bits is not exact in double.
        spare_bits_(job.path.scales_at_promotion ? (1U << fp32.precision()) - 1 : 0) {}

  // `narrow` has cell_cols values for each row of the job, and is left zero. `position` is in the
  // interval that ends.
  void promote(Range cols, std::size_t position, T* narrow) {
    const Datapath& path = job_.path;
    const std::size_t k = position - position % path.plan.window();
    std::array<float, cell_cols<T>> b_scales{};
    for (std::size_t col = cols.begin; col < cols.end; ++col) {
      b_scales[col - cols.begin] =
          path.scales_at_promotion ? path.promotion_scale(job_.b, k, col) : 1;
    }
    for (std::size_t row = job_.rows.begin; row < job_.rows.end; ++row, narrow += cell_cols<T>) {
      const float a_scale = path.scales_at_promotion ? path.promotion_scale(job_.a, row, k) : 1;
      double* wide = &job_.sums.wide(row, cols.begin);
      if (row + 4 < job_.rows.end) {
        for (std::size_t i = 0; i < cols.size(); i += 8)
          __builtin_prefetch(&job_.sums.wide(row + 4, cols.begin + i), 1);
      }
      for (std::size_t i = 0; i < cols.size(); i += lanes) {
        const std::size_t count = std::min(lanes, cols.size() - i);
        if (vectorised_ && count == lanes &&
            promote_vector(narrow + i, a_scale, &b_scales[i], wide + i)) {
          continue;
        }
        for (std::size_t j = i; j < i + count; ++j) {
          const std::size_t col = cols.begin + j;
          wide[j] =
              reference_.promote(row, col, position, job_.narrow_sum(narrow[j], row, col), wide[j]);
        }
      }
      std::fill_n(narrow, cell_cols<T>, T{});
    }
  }

 private:
  static constexpr std::size_t lanes = vector_lanes<double>;

  // Changes nothing, and returns false, if any lane needs the scalar code.
  HWY_INLINE bool promote_vector(const T* narrow, float a_scale, const float* b_scales,
                                 double* wide) const {
    const hn::Rebind<float, Tag<double>> singles;
    const Vector<double> scale = hn::PromoteTo(
        Tag<double>(), hn::Mul(hn::Set(singles, a_scale), hn::LoadU(singles, b_scales)));
    Vector<double> sum;
    if constexpr (std::is_same_v<T, float>) {
      sum = load_floats<double>(narrow);
    } else {
      sum = load(narrow);
      const auto spare = hn::And(to_words<double>(sum), splat(spare_bits_));
      if (!hn::AllTrue(Tag<std::uint64_t>(), hn::Eq(spare, splat<std::uint64_t>(0)))) return false;
    }
    const Vector<double> result = add_(hn::Mul(sum, scale), load(wide));
    if (any_true<double>(hn::IsNaN(result))) return false;
    store(result, wide);
    return true;
  }

  const Job& job_;
  Reference& reference_;
  bool vectorised_;
  RoundedSum add_;
  std::uint64_t spare_bits_;
};
