// The `fused` and `split` steps with a cut toward zero, at two instructions a product.
//
// A first pass finds each output's E with 16-bit adds and maxima. The sum is then kept in a float
// (or double) of the form M + sum, where M = 1.5 × 2^j is so large that the last bit is worth
// 2^(E-F). With the processor rounding toward zero, a fused multiply-add of |a| and |b| adds
// exactly the cut magnitude of the product. To subtract one instead, the fraction bits are
// inverted before and after. Between two products of one sign those inversions cancel, so each
// product needs one XOR, with masks that are prepared for A and B separately.

template <class T>
class AlignedProducts : public KernelBase<T> {
 public:
  static constexpr std::size_t planes = 4;
  static constexpr std::size_t chunk = 32;
  static constexpr int rounding = FE_TOWARDZERO;

  // Products are aligned in runs of `run`.
  AlignedProducts(const StepRule& rule, std::size_t run)
      : a_(rule.a, rule.dot.scaling),
        b_(rule.b, rule.dot.scaling),
        run_(run),
        offset_factor_(
            static_cast<T>(1.5 * power_of_two(stored_fraction<T> - rule.alignment_bits))),
        least_exponent_(
            top_half_word(std::max(rule.dot.exponent_floor.value_or(INT_MIN), lowest))) {}

  void prepare(const PackedRow<T>& row) const {
    for (std::size_t k = 0; k < row.length; k += vector_lanes<T>) {
      const auto input = a_(row.at(element_plane, k), row.at(scale_plane, k));
      store(hn::Abs(input.value), row.at(element_plane, k));
      store(inversion(input.value), row.at(sign_plane, k));
      // Twice over, so that a 32-bit load can broadcast it.
      const auto field = hn::ShiftRight<word_bits - 16>(exponent_field(input.power, 0));
      store(from_words<T>(hn::Or(field, hn::ShiftLeft<16>(field))), row.at(exponent_plane, k));
    }
    for (std::size_t k = 0; k < row.length; k += vector_lanes<T>) {
      const T* signs = row.at(sign_plane, k);
      store(hn::Xor(load(signs), load(signs - 1)), row.at(change_plane, k));
    }
    for (std::size_t k = 0; k < row.length; k += run_)
      *row.at(change_plane, k) = *row.at(sign_plane, k);
  }

  void prepare(const PackedPanel<T>& panel) const {
    for (std::size_t first = 0; first < panel.length; first += run_) {
      Vector<T> signs[cell_vectors];
      for (Vector<T>& sign : signs) sign = splat<T>(0);
      for (std::size_t k = first; k < first + run_; ++k) prepare_line(panel, k, signs);
      for (std::size_t v = 0; v < cell_vectors; ++v)
        store(signs[v], panel.at(sign_plane, first + run_ - 1, v));
    }
  }

 protected:
  // 2^E of the run that starts at `first`, for every output.
  struct alignas(64) Powers {
    std::int16_t fields[cell_rows * cell_cols<T>];

    HWY_INLINE Vector<T> operator[](std::size_t i) const {
      const auto words =
          load(reinterpret_cast<const Word<T>*>(fields) + i / per_word * vector_lanes<T>);
      return binade<T>(from_words<T>(hn::ShiftLeftSame(words, shift_to_top(i))));
    }
  };

  HWY_INLINE void find_powers(const Strip<T>& strip, std::size_t first, Powers& powers) const {
    const hn::CappedTag<std::int16_t, cell_cols<T>> tag;
    constexpr std::size_t lanes = hn::MaxLanes(tag);
    constexpr std::size_t across = cell_cols<T> / lanes;
    hn::Vec<decltype(tag)> best[cell_rows * across];
    LPMAC_UNROLLED(i, cell_rows * across) best[i] = hn::Set(tag, least_exponent_);
#pragma GCC unroll 2
    for (std::size_t k = first; k < first + run_; ++k) {
      const std::int16_t* b = exponent_line(strip.panel, k);
      LPMAC_UNROLLED(i, cell_rows * across) {
        const auto a = broadcast_field(
            tag, strip.first_row.at(exponent_plane, k) + i / across * strip.row_size);
        best[i] = hn::Max(best[i], hn::SaturatedAdd(a, hn::LoadU(tag, b + i % across * lanes)));
      }
    }
    LPMAC_UNROLLED(i, cell_rows * across) hn::StoreU(best[i], tag, powers.fields + i * lanes);
  }

  // M for a given 2^E.
  [[nodiscard]] HWY_INLINE Vector<T> offset(Vector<T> power) const {
    return hn::Mul(power, splat(offset_factor_));
  }

  // Adds the run's cut products to sums of the form M + sum, and takes M away.
  HWY_INLINE void add_run(const Strip<T>& strip, std::size_t first, Registers<T>& sums) const {
    const std::size_t last = first + run_ - 1;
    for (std::size_t k = first; k <= last; ++k) {
      LPMAC_FOR_CELL(i) {
        sums[i] =
            hn::MulAdd(strip.a(element_plane, k, i), strip.b(element_plane, k, i),
                       hn::Xor3(sums[i], strip.a(change_plane, k, i), strip.b(change_plane, k, i)));
      }
    }
    const Vector<T> half = from_words<T>(splat<Word<T>>(fraction_mask<T> / 2 + 1));
    LPMAC_FOR_CELL(i) {
      const Vector<T> sum =
          hn::Xor3(sums[i], strip.a(sign_plane, last, i), strip.b(sign_plane, last, i));
      // A poisoned sum keeps its exponent field, so its M is NaN too.
      sums[i] = hn::Sub(sum, hn::OrAnd(half, sum, splat(std::numeric_limits<T>::infinity())));
    }
  }

 private:
  static constexpr std::size_t sign_plane = scale_plane;  // once the scales are folded in
  static constexpr std::size_t change_plane = 2;          // of sign, from the product before
  static constexpr std::size_t exponent_plane = 3;

  static constexpr int word_bits = 8 * sizeof(T);
  static constexpr std::size_t per_word = sizeof(T) / 2;
  // Below every exponent that the limits allow, so E may start here.
  static constexpr int lowest = sizeof(T) == 4 ? -100 : -800;

  // An exponent travels as the top 16 bits of its power of two. B's are packed side by side, in
  // an order that needs no shuffle: vector v takes place v % per_word of each word.
  static std::int16_t top_half_word(int exponent) {
    const auto power = static_cast<T>(power_of_two(exponent));
    return static_cast<std::int16_t>(std::bit_cast<Word<T>>(power) >> (word_bits - 16));
  }
  static constexpr int shift_to_top(std::size_t vector) {
    return word_bits - 16 - 16 * static_cast<int>(vector % per_word);
  }
  static HWY_INLINE std::int16_t* exponent_line(const PackedPanel<T>& panel, std::size_t k) {
    return reinterpret_cast<std::int16_t*>(panel.at(exponent_plane, 0)) + k * cell_cols<T>;
  }

  // Zero gets the lowest 16-bit value, which keeps any sum with it negative.
  static HWY_INLINE Vector<Word<T>> exponent_field(Vector<T> power, Word<T> bias) {
    const Vector<T> field = from_words<T>(hn::Sub(to_words<T>(power), splat(bias)));
    return to_words<T>(hn::IfThenElse(is_zero<T>(power), splat<T>(-0.0), field));
  }

  template <class HalfTag>
  static HWY_INLINE hn::Vec<HalfTag> broadcast_field(HalfTag tag, const T* from) {
    std::uint32_t pair = 0;
    std::memcpy(&pair, from, sizeof pair);
#if HWY_TARGET == HWY_SCALAR
    return hn::Set(tag, static_cast<std::int16_t>(pair));
#else
    return hn::BitCast(tag, hn::Set(hn::Repartition<std::uint32_t, HalfTag>(), pair));
#endif
  }

  static HWY_INLINE Vector<T> inversion(Vector<T> value) {
    return hn::IfThenElseZero(hn::Lt(value, splat<T>(0)), from_words<T>(splat(fraction_mask<T>)));
  }

  HWY_INLINE void prepare_line(const PackedPanel<T>& panel, std::size_t k,
                               Vector<T> (&signs)[cell_vectors]) const {
    auto* words = reinterpret_cast<Word<T>*>(exponent_line(panel, k));
    Vector<Word<T>> fields = splat<Word<T>>(0);
    LPMAC_UNROLLED(v, cell_vectors) {
      const auto input = b_(panel.at(element_plane, k, v), panel.at(scale_plane, k, v));
      const Vector<T> sign = inversion(input.value);
      store(hn::Abs(input.value), panel.at(element_plane, k, v));
      store(hn::Xor(sign, signs[v]), panel.at(change_plane, k, v));
      signs[v] = sign;
      // Without its bias, so that adding A's field gives the product's.
      const auto field = hn::ShiftRightSame(
          exponent_field(binade<T>(input.power), std::bit_cast<Word<T>>(T{1})), shift_to_top(v));
      fields = v % per_word == 0 ? field : hn::Or(fields, field);
      if ((v + 1) % per_word == 0) store(fields, words + v / per_word * vector_lanes<T>);
    }
  }

  StepInput<T> a_;
  StepInput<T> b_;
  std::size_t run_;
  T offset_factor_;
  std::int16_t least_exponent_;
};

template <class T, class Finish>
class FusedKernel : public AlignedProducts<T> {
 public:
  FusedKernel(const StepRule& rule, const Limits& sums)
      : AlignedProducts<T>(rule, rule.dot.lanes), lanes_(rule.dot.lanes), finish_(rule, sums) {}

  HWY_NOINLINE void run(const Strip<T>& strip, Cell<T>& cell) {
    for (std::size_t first = 0; first < strip.panel.length; first += lanes_) {
      finish_.begin_step(strip, first);
      typename AlignedProducts<T>::Powers powers;
      this->find_powers(strip, first, powers);
      Registers<T> sums;
      LPMAC_FOR_CELL(i) {
        const Vector<T> c = cell[i];
        const Vector<T> offset = this->offset(hn::Max(powers[i], finish_.power(c)));
        // Adding an M of c's own sign cuts c toward zero; the second term turns that M positive.
        const Vector<T> signed_offset = hn::CopySignToAbs(offset, c);
        sums[i] = hn::Add(hn::Add(c, signed_offset), hn::Sub(offset, signed_offset));
      }
      this->add_run(strip, first, sums);
      LPMAC_FOR_CELL(i) cell.set(i, finish_(sums[i], i));
    }
  }

 private:
  std::size_t lanes_;
  Finish finish_;
};

// The driver packs each step's lanes group by group.
class SplitKernel : public AlignedProducts<double> {
 public:
  SplitKernel(const StepRule& rule, const Limits& sums)
      : AlignedProducts(rule, rule.dot.lanes / rule.dot.split_groups),
        lanes_(rule.dot.lanes),
        groups_(rule.dot.split_groups),
        finish_(rule, sums),
        unit_factor_(power_of_two(-rule.alignment_bits)),
        extra_(power_of_two(rule.dot.split_extra_bits)),
        cutoff_(rule.dot.split_cutoff ? power_of_two(-*rule.dot.split_cutoff) : 0),
        min_normal_(std::max(power_of_two(rule.accumulator.format.min_exponent()), sums.low)),
        overflow_power_(power_of_two(rule.accumulator.format.max_exponent())) {}

  HWY_NOINLINE void run(const Strip<T>& strip, Cell<T>& cell) {
    for (std::size_t first = 0; first < strip.panel.length; first += lanes_) {
      finish_.begin_step(strip, first);
      for (std::size_t g = 0; g < groups_.size(); ++g) {
        sum_group(strip, first + g * (lanes_ / groups_.size()), groups_[g]);
      }
      if (groups_.size() > 1) merge_groups();
#pragma GCC unroll 4
      for (std::size_t i = 0; i < cell_size; ++i) {
        cell.set(i, finish_(add_running_sum(groups_[0].sums[i], groups_[0].powers[i], cell[i]), i));
      }
    }
  }

 private:
  struct Group {
    Cell<T> sums;
    Cell<T> powers;
  };

  HWY_INLINE void sum_group(const Strip<T>& strip, std::size_t first, Group& group) const {
    Powers powers;
    find_powers(strip, first, powers);
    Registers<T> sums;
    LPMAC_FOR_CELL(i) {
      group.powers.set(i, powers[i]);
      sums[i] = offset(powers[i]);
    }
    add_run(strip, first, sums);
    LPMAC_FOR_CELL(i) group.sums.set(i, sums[i]);
  }

  static HWY_INLINE Vector<T> floor_of(Vector<T> x, Vector<T> per_unit) {
    return to_integer<T>(Rounding::rd, hn::Mul(x, per_unit));
  }

  // Into the first group.
  HWY_INLINE void merge_groups() {
    for (std::size_t i = 0; i < cell_size; ++i) {
      Vector<T> power = splat<T>(0);
      for (const Group& group : groups_) power = hn::Max(power, group.powers[i]);
      const Vector<T> unit = hn::Mul(power, splat(unit_factor_));
      Vector<T> units = splat<T>(0);
      for (const Group& group : groups_) {
        units = hn::Add(units, floor_of(group.sums[i], inverse_power<T>(unit)));
      }
      groups_[0].sums.set(i, hn::Mul(units, unit));
      groups_[0].powers.set(i, power);
    }
  }

  [[nodiscard]] HWY_INLINE Vector<T> add_running_sum(Vector<T> s, Vector<T> s_power,
                                                     Vector<T> c) const {
    const Vector<T> c_power = hn::Max(binade<T>(c), splat(min_normal_));
    const Vector<T> power = hn::Max(s_power, c_power);
    const Vector<T> c_unit = hn::Mul(power, splat(unit_factor_));
    const Vector<T> s_per_unit = hn::Mul(inverse_power<T>(c_unit), splat(extra_));
    const Vector<T> kept = hn::IfThenZeroElse(hn::Lt(c_power, hn::Mul(power, splat(cutoff_))), c);
    const Vector<T> units = hn::MulAdd(floor_of(kept, inverse_power<T>(c_unit)), splat(extra_),
                                       floor_of(s, s_per_unit));
    // With so large an exponent, a product may have overflowed on its own.
    return poison_if<T>(hn::Ge(s_power, splat(overflow_power_)),
                        hn::Mul(units, inverse_power<T>(s_per_unit)));
  }

  std::size_t lanes_;
  std::vector<Group> groups_;
  CheckedFinish<T> finish_;
  T unit_factor_;
  T extra_;
  T cutoff_;
  T min_normal_;
  T overflow_power_;
};
