// What every kernel works on: a cell of outputs that fits in registers, and its packed operands.

// A cell is `cell_rows` rows of `cell_vectors` vectors. AVX2 has only 16 registers.
constexpr std::size_t cell_rows = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON ? 4 : 2;
constexpr std::size_t cell_vectors = 4;
constexpr std::size_t cell_size = cell_rows * cell_vectors;  // in vectors

template <class T>
constexpr std::size_t cell_cols = cell_vectors* vector_lanes<T>;

// A cell in registers, and in memory. Vector i is in row i / cell_vectors.
template <class T>
using Registers = Vector<T>[cell_size];
template <class T>
struct alignas(sizeof(Vector<T>)) Cell {
  T values[cell_rows * cell_cols<T>];

  HWY_INLINE Vector<T> operator[](std::size_t i) const {
    return load(values + i * vector_lanes<T>);
  }
  HWY_INLINE void set(std::size_t i, Vector<T> x) { store(x, values + i * vector_lanes<T>); }
};

// Packed operands come in planes of one shape. The driver fills the first two, and a kernel's
// prepare functions derive what else it needs.
constexpr std::size_t element_plane = 0;
constexpr std::size_t scale_plane = 1;  // filled only where the step applies scales
constexpr std::size_t most_planes = 4;

// One row of A over a chunk of K, padded with zeros to whole vectors.
template <class T>
struct PackedRow {
  T* data;
  std::size_t plane_size;
  std::size_t length;

  [[nodiscard]] HWY_INLINE T* at(std::size_t plane, std::size_t k) const {
    return data + plane * plane_size + k;
  }
};

// One cell's columns of B over a chunk of K.
template <class T>
struct PackedPanel {
  T* data;
  std::size_t length;

  [[nodiscard]] HWY_INLINE T* at(std::size_t plane, std::size_t k, std::size_t vector = 0) const {
    return data + (plane * length + k) * cell_cols<T> + vector * vector_lanes<T>;
  }
};

// The operands of one cell over a chunk of whole steps.
template <class T>
struct Strip {
  PackedRow<T> first_row;
  std::size_t row_size;
  PackedPanel<T> panel;
  Dice dice;             // of the cell's first output
  std::size_t position;  // of the chunk's first product

  // The values at index k for the cell's vector i.
  [[nodiscard]] HWY_INLINE Vector<T> a(std::size_t plane, std::size_t k, std::size_t i) const {
    return splat(first_row.at(plane, k)[i / cell_vectors * row_size]);
  }
  [[nodiscard]] HWY_INLINE Vector<T> b(std::size_t plane, std::size_t k, std::size_t i) const {
    return load(panel.at(plane, k, i % cell_vectors));
  }
};

// sums += the products over `ks`, in order, with whatever rounding T has.
template <class T>
HWY_INLINE void multiply_accumulate(const Strip<T>& strip, Range ks, Registers<T>& sums) {
  for (std::size_t k = ks.begin; k < ks.end; ++k) {
    LPMAC_FOR_CELL(i) {
      sums[i] = hn::MulAdd(strip.a(element_plane, k, i), strip.b(element_plane, k, i), sums[i]);
    }
  }
}

// The power of two that alignment sees for each value of a format, or zero for zero.
template <class T>
class AlignmentPower {
 public:
  explicit AlignmentPower(const Format& format)
      : least_(static_cast<T>(
            power_of_two(std::max(format.min_exponent(), std::numeric_limits<T>::min_exponent)))) {}

  HWY_INLINE Vector<T> operator()(Vector<T> x) const {
    return hn::IfThenZeroElse(is_zero<T>(x), hn::Max(binade<T>(x), splat(least_)));
  }

 private:
  T least_;
};

// An operand as a step sees it: with its scale folded in, if the step applies one.
template <class T>
class StepInput {
 public:
  struct Input {
    Vector<T> value;
    Vector<T> power;
  };

  StepInput(const InputFormats& formats, Scaling scaling)
      : element_power_(formats.element),
        scale_power_(formats.scale),
        scaled_(scaling != Scaling::promotion) {}

  HWY_INLINE Input operator()(const T* elements, const T* scales) const {
    const Vector<T> element = load(elements);
    if (!scaled_) return {element, element_power_(element)};
    const Vector<T> scale = load(scales);
    return {hn::Mul(element, scale), hn::Mul(element_power_(element), scale_power_(scale))};
  }

 private:
  AlignmentPower<T> element_power_;
  AlignmentPower<T> scale_power_;
  bool scaled_;
};

// What a kernel is unless it says otherwise. A kernel also has
//   void run(const Strip<T>&, Cell<T>& sums)
// which advances the sums over the strip, and leaves NaN wherever it cannot vouch for the bits.
template <class Number>
struct KernelBase {
  using T = Number;
  static constexpr std::size_t planes = 2;
  static constexpr std::size_t chunk = 64;  // products; a panel should stay in the L1 cache
  static constexpr int rounding = FE_TONEAREST;

  void prepare(const PackedRow<T>& /*row*/) const {}
  void prepare(const PackedPanel<T>& /*panel*/) const {}
};
