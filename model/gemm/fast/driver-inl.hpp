// The loops around a kernel, and the scalar repair of the lanes that it poisons.
//
// For each chunk of K, A is packed once. Each panel of B is then packed into the L1 cache and met
// by every cell of rows. A sum that the kernel cannot hold lives in `Sums::narrow`, and its lane
// stays NaN, so it is repaired in each chunk until it is back within the limits.

template <class T>
class Driver {
 public:
  Driver(const Job& job, VectorKernel<T>& kernel)
      : job_(job),
        plan_(job.path.plan),
        chunk_(chunk_length(kernel.needs, plan_.lanes())),
        cells_down_(ceil_div(job.rows.size(), cell_rows)),
        panels_(ceil_div(job.cols.size(), cell_cols<T>)),
        cells_(cells_down_ * panels_),
        settled_(cells_.size(), unsettled),
        kernel_(kernel),
        reference_(job.path, job.a, job.b, job.tally.counts),
        packer_(job, kernel_, chunk_),
        promoter_(job, reference_) {}

  std::size_t run() {
    exchange_sums(/*in=*/true);
    std::size_t begin = job_.positions.begin;
    while (begin < job_.positions.end && !gives_up(begin)) {
      const std::size_t interval_end = plan_.interval(begin).end;
      const Range chunk{begin, std::min({begin + chunk_, interval_end, job_.positions.end})};
      packer_.pack_rows(chunk);
      for (std::size_t panel = 0; panel < panels_; ++panel) {
        run_panel(panel, chunk);
        if (job_.path.promotes && chunk.end == interval_end) promote_panel(panel, chunk);
      }
      begin = chunk.end;
    }
    exchange_sums(/*in=*/false);
    promoter_.finish();
    return begin;
  }

 private:
  static constexpr int unsettled = -1;

  // Whole steps; few enough that redoing a poisoned lane stays cheap.
  static std::size_t chunk_length(const KernelNeeds& needs, std::size_t lanes) {
    const std::size_t fitting = needs.plane_bytes / sizeof(T) / cell_cols<T>;
    return std::max<std::size_t>(std::min<std::size_t>(fitting, 128) / lanes, 1) * lanes;
  }

  // A kernel for any finite data is half as fast, and a scalar step a hundred times slower. A stray
  // value or two, a NaN perhaps, is no reason to change.
  [[nodiscard]] bool gives_up(std::size_t position) const {
    const std::size_t steps = (position - job_.positions.begin) / plan_.lanes();
    const std::size_t strays = 2 * (job_.rows.size() + job_.cols.size());
    return job_.choice.is_tame() &&
           redone_ > job_.rows.size() * job_.cols.size() * steps / 200 + strays;
  }

  [[nodiscard]] Range cols_of(std::size_t panel) const {
    return job_.cols.piece(panel, cell_cols<T>);
  }
  T* sums_of(std::size_t panel) { return cells_[panel * cells_down_].values; }

  // The lane that stands for a sum.
  T admit(double sum, std::size_t row, std::size_t col) {
    if (job_.choice.sums.allow(sum) && !same_bits(sum, -0.0)) return static_cast<T>(sum);
    job_.sums.narrow(row, col) = sum;
    return std::numeric_limits<T>::quiet_NaN();
  }

  void exchange_sums(bool in) {
    for (std::size_t row = job_.rows.begin; row < job_.rows.end; ++row) {
      for (std::size_t panel = 0; panel < panels_; ++panel) {
        const Range cols = cols_of(panel);
        T* lanes = sums_of(panel) + (row - job_.rows.begin) * cell_cols<T>;
        double* sums = &job_.sums.narrow(row, cols.begin);
        std::size_t i = 0;
        while (i + vector_lanes<double> <= cols.size() &&
               exchange_vector(in, lanes + i, sums + i)) {
          i += vector_lanes<double>;
        }
        for (; i < cols.size(); ++i) {
          if (in) {
            lanes[i] = admit(sums[i], row, cols.begin + i);
          } else if (!std::isnan(lanes[i])) {
            sums[i] = lanes[i];
          }
        }
      }
    }
  }

  // Does nothing, and returns false, unless each lane can stand for its sum.
  HWY_INLINE bool exchange_vector(bool in, T* lanes, double* sums) const {
    const Vector<double> x = in ? load(sums) : load_as<double>(lanes);
    const auto minus_zero = hn::And(is_zero<double>(x), hn::Lt(hn::CopySign(splat(1.0), x), x));
    if (any_true<double>(in ? hn::Or(outside<double>(job_.choice.sums, x), minus_zero)
                            : hn::IsNaN(x))) {
      return false;
    }
    in ? store_as(x, lanes) : store(x, sums);
    return true;
  }

  HWY_NOINLINE void run_panel(std::size_t panel, Range chunk) {
    const Range cols = cols_of(panel);
    packer_.pack_panel(cols);
    const bool may_poison = kernel_.may_poison();
    const RoundingMode mode(kernel_.needs.rounding);
    for (std::size_t down = 0; down < cells_down_; ++down) {
      const Range indices = Range{0, job_.rows.size()}.piece(down, cell_rows);
      const std::size_t number = panel * cells_down_ + down;
      Cell<T>& cell = cells_[number];
      LPMAC_FOR_CELL(i) __builtin_prefetch((&cell + 1)->values + i * vector_lanes<T>, 1);
      Strip<T> strip = packer_.strip(indices.begin, cols.begin);
      const Range bad = packer_.bad_steps(indices);
      if (HWY_LIKELY(bad.size() == 0 && settled_[number] != unsettled && !may_poison)) {
        kernel_.run(strip, cell);
        continue;
      }
      for (const Range ks : {Range{0, bad.begin}, bad, Range{bad.end, chunk.size()}}) {
        strip.ks = ks;
        if (ks.size() != 0) run_with_care(strip, {indices, cols, ks == bad}, number);
      }
    }
  }

  struct Outputs {
    Range indices;
    Range cols;
    bool meet_bad_operands;
  };

  HWY_INLINE void run_with_care(const Strip<T>& strip, const Outputs& outputs, std::size_t number) {
    Cell<T>& cell = cells_[number];
    Cell<T> before;
    LPMAC_FOR_CELL(i) before.set(i, cell[i]);
    kernel_.run(strip, cell);
    const int poisoned = poisoned_lanes(cell);
    if (outputs.meet_bad_operands || (poisoned != 0 && poisoned != settled_[number])) {
      const Range positions{strip.position + strip.ks.begin, strip.position + strip.ks.end};
      settled_[number] = repair(outputs, positions, before, cell);
    } else {
      settled_[number] = poisoned;
    }
  }

  static HWY_INLINE int poisoned_lanes(const Cell<T>& cell) {
    Vector<T> total[cell_vectors];
    LPMAC_UNROLLED(v, cell_vectors) total[v] = cell[v];
    for (std::size_t row = 1; row < cell_rows; ++row) {
      LPMAC_UNROLLED(v, cell_vectors) total[v] = hn::Add(total[v], cell[row * cell_vectors + v]);
    }
    LPMAC_UNROLLED(v, cell_vectors - 1) total[0] = hn::Add(total[0], total[v + 1]);
    if (HWY_LIKELY(!any_true<T>(hn::IsNaN(total[0])))) return 0;
    std::size_t count = 0;
    for (std::size_t i = 0; i < cell_size; ++i)
      count += hn::CountTrue(Tag<T>(), hn::IsNaN(cell[i]));
    return static_cast<int>(count);
  }

  // Returns the cell's entry in `settled_`.
  HWY_NOINLINE int repair(const Outputs& outputs, Range positions, const Cell<T>& before,
                          Cell<T>& cell) {
    bool settled = true;
    for (std::size_t i = 0; i < cell_size; ++i) {
      if (!outputs.meet_bad_operands && !any_true<T>(hn::IsNaN(cell[i]))) continue;
      for (std::size_t at = i * vector_lanes<T>; at < (i + 1) * vector_lanes<T>; ++at) {
        const std::size_t index = outputs.indices.begin + at / cell_cols<T>;
        const std::size_t lane = at % cell_cols<T>;
        if (index >= outputs.indices.end || lane >= outputs.cols.size()) {
          cell.values[at] = 0;
          continue;
        }
        const bool bad = outputs.meet_bad_operands && packer_.bad(index, lane);
        if (!bad && !std::isnan(cell.values[at])) continue;
        const std::size_t row = job_.rows.begin + index;
        const std::size_t col = outputs.cols.begin + lane;
        double sum = job_.narrow_sum(before.values[at], row, col);
        if (bad || !stays(sum)) sum = redo(row, col, positions, sum);
        cell.values[at] = admit(sum, row, col);
        settled = settled && (stays(sum) || !std::isnan(cell.values[at]));
      }
    }
    return settled ? poisoned_lanes(cell) : unsettled;
  }

  // Whether operands within the limits leave a sum as it is.
  [[nodiscard]] bool stays(double sum) const {
    return std::isnan(sum) || (std::isinf(sum) && job_.choice.keeps_infinity);
  }

  double redo(std::size_t row, std::size_t col, Range positions, double sum) {
    for (std::size_t position = positions.begin; position < positions.end && !std::isnan(sum);
         position += plan_.lanes()) {
      sum = reference_.step(row, col, position, sum);
      ++job_.tally.scalar_steps;
      if (std::isfinite(sum)) ++redone_;
    }
    return sum;
  }

  void promote_panel(std::size_t panel, Range chunk) {
    const Range cols = cols_of(panel);
    promoter_.promote(cols, chunk.begin, sums_of(panel));
    std::fill_n(&settled_[panel * cells_down_], cells_down_, 0);
    if (plan_.slices() == 1 || chunk.end != plan_.slice(chunk.begin).end) return;
    for (std::size_t row = job_.rows.begin; row < job_.rows.end; ++row) {
      for (std::size_t col = cols.begin; col < cols.end; ++col) {
        reference_.close_slice(row, col, chunk.begin, job_.sums);
      }
    }
  }

  const Job& job_;
  const ReductionPlan& plan_;
  std::size_t chunk_;
  std::size_t cells_down_;
  std::size_t panels_;
  std::vector<Cell<T>> cells_;  // panel by panel
  // For each cell, how many lanes are NaN if the sums of them all stay as they are.
  std::vector<int> settled_;
  VectorKernel<T>& kernel_;
  Reference reference_;
  Packer<T> packer_;
  Promoter<T> promoter_;
  std::size_t redone_ = 0;  // scalar steps that another kernel might have spared
};
