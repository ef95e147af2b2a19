// The `tree` step, over five ways of multiplying and adding with a rounding each.

// The formats are float's own.
struct NativeArithmetic {
  using T = float;

  NativeArithmetic(const StepRule& /*rule*/, const Limits& /*sums*/) {}

  static HWY_INLINE Vector<T> multiply(Vector<T> a, Vector<T> b) { return hn::Mul(a, b); }
  static HWY_INLINE Vector<T> add(Vector<T> x, Vector<T> y) { return hn::Add(x, y); }
};

HWY_INLINE hn::Mask<Tag<float>> below(Vector<float> x, float least_power) {
  return hn::AndNot(is_zero<float>(x), hn::Lt(binade<float>(x), splat(least_power)));
}

// The same on any finite data, such as gradients, with poison at both ends of float's range.
struct CheckedNativeArithmetic {
  using T = float;

  CheckedNativeArithmetic(const StepRule& /*rule*/, const Limits& /*sums*/) {}

  static HWY_INLINE Vector<T> multiply(Vector<T> a, Vector<T> b) {
    const Vector<T> x = hn::Mul(a, b);
    return poison_if<T>(hn::AndNot(hn::Or(is_zero<T>(a), is_zero<T>(b)), is_zero<T>(binade<T>(x))),
                        x);
  }
  // Every product is added, so an infinite one shows here.
  static HWY_INLINE Vector<T> add(Vector<T> x, Vector<T> y) {
    const Vector<T> sum = hn::Add(x, y);
    const auto infinite = hn::Eq(binade<T>(sum), splat(std::numeric_limits<T>::infinity()));
    return poison_if<T>(hn::Or(infinite, below(sum, std::numeric_limits<T>::min())), sum);
  }
};

// To nearest even, where tame data rules out overflow and subnormals, by Veltkamp's splitting.
template <class Number>
class NearestArithmetic {
 public:
  using T = Number;

  NearestArithmetic(const StepRule& rule, const Limits& /*sums*/)
      : sum_splitter_(splitter(rule.accumulator.format)),
        // Products fit the sums' precision here, so a wider format rounds them no differently.
        product_splitter_(std::max(splitter(rule.product.format), sum_splitter_)) {}

  [[nodiscard]] HWY_INLINE Vector<T> multiply(Vector<T> a, Vector<T> b) const {
    return head(hn::Mul(a, b), product_splitter_);
  }
  [[nodiscard]] HWY_INLINE Vector<T> add(Vector<T> x, Vector<T> y) const {
    return head(hn::Add(x, y), sum_splitter_);
  }

 private:
  static T splitter(const Format& format) {
    return static_cast<T>(power_of_two(stored_fraction<T> - format.fraction_bits) + 1);
  }
  static HWY_INLINE Vector<T> head(Vector<T> x, T splitter) {
    const Vector<T> large = hn::Mul(x, splat(splitter));
    return hn::Sub(large, hn::Sub(large, x));
  }

  T sum_splitter_;
  T product_splitter_;
};

// To nearest even into one narrow format, with its subnormals: fp16, for one. Zeros lose their
// sign, which shows only in a running sum of -0, and no lane holds that.
class NarrowArithmetic {
 public:
  using T = float;

  NarrowArithmetic(const StepRule& rule, const Limits& /*sums*/)
      : format_(rule.accumulator.format),
        least_product_(rule.product.flush_subnormals ? min_normal_
                                                     : power(format_.unit_exponent())),
        flushes_sums_(rule.accumulator.flush_subnormals) {}

  [[nodiscard]] HWY_INLINE Vector<T> multiply(Vector<T> a, Vector<T> b) const {
    const Vector<T> x = hn::Mul(a, b);
    const auto may_overflow = hn::Ge(binade<T>(x), splat(top_binade_));
    return poison_if<T>(hn::Or(below(x, least_product_), may_overflow), rounded(x));
  }
  // A sum of the format's values cannot underflow.
  [[nodiscard]] HWY_INLINE Vector<T> add(Vector<T> x, Vector<T> y) const {
    Vector<T> sum = rounded(hn::Add(x, y));
    if (HWY_UNLIKELY(flushes_sums_)) sum = poison_if<T>(below(sum, min_normal_), sum);
    return poison_if<T>(hn::Gt(hn::Abs(sum), splat(largest_)), sum);
  }

 private:
  static T power(int exponent) { return static_cast<T>(power_of_two(exponent)); }

  // By adding a number so large that its last bit is x's last in the format.
  [[nodiscard]] HWY_INLINE Vector<T> rounded(Vector<T> x) const {
    const Vector<T> large = hn::Mul(hn::Max(binade<T>(x), splat(min_normal_)), splat(enlarge_));
    return hn::Sub(hn::Add(x, large), large);
  }

  Format format_;
  T min_normal_ = power(format_.min_exponent());
  T top_binade_ = power(format_.max_exponent());
  T largest_ = static_cast<T>(format_.largest());
  T enlarge_ = 1.5F * power(stored_fraction<T> - format_.fraction_bits);
  T least_product_;
  bool flushes_sums_;
};

class GeneralArithmetic {
 public:
  using T = double;

  GeneralArithmetic(const StepRule& rule, const Limits& sums)
      : product_(rule.product, sums.low, sums.high), sum_(rule.accumulator) {}

  [[nodiscard]] HWY_INLINE Vector<T> multiply(Vector<T> a, Vector<T> b) const {
    return product_(hn::Mul(a, b));
  }
  [[nodiscard]] HWY_INLINE Vector<T> add(Vector<T> x, Vector<T> y) const { return sum_(x, y); }

 private:
  VectorRounder<T> product_;
  RoundedSum sum_;
};

template <class Arithmetic>
class TreeKernel : public VectorKernel<typename Arithmetic::T> {
 public:
  using T = typename Arithmetic::T;

  TreeKernel(const StepRule& rule, const Limits& sums)
      : math_(rule, sums), lanes_(rule.dot.lanes) {}

  void run(const Strip<T>& strip, Cell<T>& cell) override {
    const Arithmetic math = math_;  // a local copy, which stores to the cell cannot alias
    if (lanes_ == 1) return run_loop(math, strip, cell);
    for (std::size_t first = strip.ks.begin; first < strip.ks.end; first += lanes_) {
      for (std::size_t row = 0; row < cell_rows; ++row) {
        step_row(math, strip, first, row * cell_vectors, cell);
      }
    }
  }

  [[nodiscard]] bool may_poison() const override {
    return !std::is_same_v<Arithmetic, NativeArithmetic>;
  }

 private:
  static HWY_INLINE Vector<T> product(const Arithmetic& math, const Strip<T>& strip, std::size_t k,
                                      std::size_t base, std::size_t v) {
    return math.multiply(strip.a(element_plane, k, base + v), strip.b(element_plane, k, v));
  }

  static HWY_INLINE void run_loop(const Arithmetic& math, const Strip<T>& strip, Cell<T>& cell) {
    for (std::size_t block = 0; block < cell_blocks; ++block) {
      Registers<T> sums;
      LPMAC_FOR_BLOCK(j) sums[j] = cell[in_cell(block, j)];
      for (std::size_t k = strip.ks.begin; k < strip.ks.end; ++k) {
        Vector<T> b[block_vectors];
        strip.load_b(element_plane, k, block, b);
        // Four products, then their sums: a processor cannot look far enough past long chains.
        LPMAC_UNROLLED(part, block_size / 4) {
          Vector<T> products[4];
          LPMAC_UNROLLED(i, 4) {
            const std::size_t j = 4 * part + i;
            products[i] = pinned(
                math.multiply(strip.a(element_plane, k, in_cell(0, j)), b[j % block_vectors]));
          }
          LPMAC_UNROLLED(i, 4) sums[4 * part + i] = math.add(products[i], sums[4 * part + i]);
        }
      }
      LPMAC_FOR_BLOCK(j) cell.set(in_cell(block, j), sums[j]);
    }
  }

  // Subtrees wait on a stack and merge like the carries of a binary counter, which pairs the same
  // neighbours as adding level by level.
  HWY_INLINE void step_row(const Arithmetic& math, const Strip<T>& strip, std::size_t first,
                           std::size_t base, Cell<T>& cell) const {
    Vector<T> stack[std::bit_width(max_lanes) + 1][cell_vectors];
    LPMAC_UNROLLED(v, cell_vectors) stack[0][v] = cell[base + v];
    std::size_t depth = 1;
    for (std::size_t lane = 0; lane < lanes_; ++lane) {
      Vector<T> top[cell_vectors];
      LPMAC_UNROLLED(v, cell_vectors) top[v] = product(math, strip, first + lane, base, v);
      // After the last lane everything merges, down to the running sum.
      for (std::size_t merges = lane + 1 == lanes_ ? depth : std::countr_one(lane); merges > 0;
           --merges) {
        --depth;
        LPMAC_UNROLLED(v, cell_vectors) top[v] = math.add(stack[depth][v], top[v]);
      }
      LPMAC_UNROLLED(v, cell_vectors) stack[depth][v] = top[v];
      ++depth;
    }
    LPMAC_UNROLLED(v, cell_vectors) cell.set(base + v, stack[0][v]);
  }

  Arithmetic math_;
  std::size_t lanes_;
};
