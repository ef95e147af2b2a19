// The `fused` step in full: any cut, flushed products, and scale groups. Each term is scaled to
// the alignment's unit and rounded to a whole number.

// A term is a factor of A times a factor of B: two elements or, if `grouped`, two scales times the
// exact sum of the group's products.
template <bool grouped>
class TermsKernel : public VectorKernel<double> {
 public:
  TermsKernel(const StepRule& rule, const Limits& sums)
      : VectorKernel({.planes = 3, .plane_bytes = 8192}),
        a_(rule.a, rule.dot.scaling),
        b_(rule.b, rule.dot.scaling),
        a_scale_power_(rule.a.scale),
        b_scale_power_(rule.b.scale),
        finish_(rule, sums),
        cut_(rule.dot.cut),
        lanes_(rule.dot.lanes),
        stride_(grouped ? rule.dot.scale_group : 1),
        group_sums_(grouped ? lanes_ / stride_ : 0),
        least_power_(std::max(power_of_two(rule.dot.exponent_floor.value_or(-1000)), sums.low)),
        unit_factor_(power_of_two(-rule.alignment_bits)),
        flushed_below_(rule.dot.flush_products ? power_of_two(rule.product.format.min_exponent())
                                               : 0) {}

  void prepare(const PackedRow<T>& row) const override {
    for (std::size_t k = 0; k < row.length; k += vector_lanes<T>) {
      prepare_vector(a_, a_scale_power_, row.at(element_plane, k), row.at(scale_plane, k),
                     row.at(power_plane, k));
    }
  }

  void prepare(const PackedPanel<T>& panel) const override {
    for (std::size_t k = 0; k < panel.length; k += stride_) {
      for (std::size_t v = 0; v < cell_vectors; ++v) {
        prepare_vector(b_, b_scale_power_, panel.at(element_plane, k, v),
                       panel.at(scale_plane, k, v), panel.at(power_plane, k, v));
      }
    }
  }

  void run(const Strip<T>& strip, Cell<T>& cell) override {
    for (std::size_t first = strip.ks.begin; first < strip.ks.end; first += lanes_) {
      finish_.begin_step(strip, first);
      if (grouped) sum_groups(strip, first);
      for (std::size_t row = 0; row < cell_rows; ++row) {
        // The usual case is compiled apart, without the tests for the others.
        if (cut_ == Rounding::rz && flushed_below_ == 0) {
          step_row(strip, first, row * cell_vectors, Rounding::rz, false, cell);
        } else {
          step_row(strip, first, row * cell_vectors, cut_, flushed_below_ != 0, cell);
        }
      }
    }
  }

 private:
  static constexpr std::size_t factor_plane = grouped ? scale_plane : element_plane;
  static constexpr std::size_t power_plane = 2;

  static HWY_INLINE void prepare_vector(const StepInput<T>& input_of,
                                        const AlignmentPower<T>& scale_power, T* elements,
                                        const T* scales, T* powers) {
    if (grouped) {
      // The packer looks for bad operands among the elements alone.
      store(poison_if<T>(hn::Not(hn::IsFinite(load(scales))), load(elements)), elements);
      return store(scale_power(load(scales)), powers);
    }
    const auto input = input_of(elements, scales);
    store(input.value, elements);
    store(input.power, powers);
  }

  HWY_INLINE void sum_groups(const Strip<T>& strip, std::size_t k) {
    for (Cell<T>& group : group_sums_) {
      for (std::size_t block = 0; block < cell_blocks; ++block) {
        Registers<T> sums;
        LPMAC_FOR_BLOCK(j) sums[j] = splat<T>(0);
        multiply_accumulate(strip, {k, k + stride_}, block, sums);
        LPMAC_FOR_BLOCK(j) group.set(in_cell(block, j), sums[j]);
      }
      k += stride_;
    }
  }

  // One step for the cell's row that starts at vector `base`.
  HWY_INLINE void step_row(const Strip<T>& strip, std::size_t first, std::size_t base, Rounding cut,
                           bool flushes, Cell<T>& cell) const {
    Vector<T> powers[cell_vectors];
    LPMAC_UNROLLED(v, cell_vectors)
    powers[v] = hn::Max(finish_.power(cell[base + v]), splat(least_power_));
    for (std::size_t k = first, term = 0; k < first + lanes_; k += stride_, ++term) {
      LPMAC_UNROLLED(v, cell_vectors) {
        Vector<T> power = hn::Mul(strip.a(power_plane, k, base), strip.b(power_plane, k, v));
        if (grouped) power = hn::IfThenZeroElse(is_zero<T>(group_sums_[term][base + v]), power);
        powers[v] = hn::Max(powers[v], power);
      }
    }

    Vector<T> per_unit[cell_vectors];
    Vector<T> units[cell_vectors];
    LPMAC_UNROLLED(v, cell_vectors) {
      per_unit[v] = inverse_power<T>(hn::Mul(powers[v], splat(unit_factor_)));
      // Adding +0 keeps a sum of zeros from being -0.
      units[v] = hn::Add(to_integer<T>(cut, hn::Mul(cell[base + v], per_unit[v])), splat<T>(0));
    }
    for (std::size_t k = first, term = 0; k < first + lanes_; k += stride_, ++term) {
      LPMAC_UNROLLED(v, cell_vectors) {
        Vector<T> value = hn::Mul(strip.a(factor_plane, k, base), strip.b(factor_plane, k, v));
        if (grouped) value = hn::Mul(value, group_sums_[term][base + v]);
        if (flushes) {
          const auto small = hn::Lt(hn::Abs(value), splat(flushed_below_));
          value = poison_if<T>(hn::AndNot(is_zero<T>(value), small), value);
        }
        units[v] = hn::Add(units[v], to_integer<T>(cut, hn::Mul(value, per_unit[v])));
      }
    }
    LPMAC_UNROLLED(v, cell_vectors) {
      cell.set(base + v, finish_(hn::Mul(units[v], inverse_power<T>(per_unit[v])), base + v));
    }
  }

  StepInput<T> a_;
  StepInput<T> b_;
  AlignmentPower<T> a_scale_power_;
  AlignmentPower<T> b_scale_power_;
  CheckedFinish<T> finish_;
  Rounding cut_;
  std::size_t lanes_;
  std::size_t stride_;
  std::vector<Cell<T>> group_sums_;
  T least_power_;
  T unit_factor_;
  T flushed_below_;
};
