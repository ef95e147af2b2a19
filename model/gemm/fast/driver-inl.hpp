// The loops around a kernel, and the scalar repair of the lanes that it poisons.
//
// For each chunk of K, A is packed once. Each panel of B is then packed into the L1 cache and met
// by every cell of rows. A sum that the kernel cannot hold lives in `Sums::narrow`, and its lane
// stays NaN, so it is repaired in each chunk until it is back within the limits.

template <class Kernel>
class Driver {
 public:
  using T = typename Kernel::T;

  explicit Driver(const Job& job)
      : job_(job),
        plan_(job.path.plan),
        chunk_(std::max<std::size_t>(Kernel::chunk / plan_.lanes(), 1) * plan_.lanes()),
        cells_down_(ceil_div(job.rows.size(), cell_rows)),
        panels_(ceil_div(job.cols.size(), cell_cols<T>)),
        cells_(cells_down_ * panels_),
        kernel_(job.path.rule, job.choice.sums),
        reference_(job.path, job.a, job.b, job.tally.counts),
        packer_(job, kernel_, chunk_),
        promoter_(job, reference_) {}

  void run() {
    exchange_sums(/*in=*/true);
    for (std::size_t begin = job_.positions.begin; begin < job_.positions.end;) {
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
  }

 private:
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
        for (std::size_t i = 0; i < cols.size(); ++i) {
          if (in) {
            lanes[i] = admit(sums[i], row, cols.begin + i);
          } else if (!std::isnan(lanes[i])) {
            sums[i] = lanes[i];
          }
        }
      }
    }
  }

  HWY_NOINLINE void run_panel(std::size_t panel, Range chunk) {
    const Range cols = cols_of(panel);
    packer_.pack_panel(cols);
    const RoundingMode mode(Kernel::rounding);
    for (std::size_t down = 0; down < cells_down_; ++down) {
      const Range indices = Range{0, job_.rows.size()}.piece(down, cell_rows);
      Cell<T>& cell = cells_[panel * cells_down_ + down];
      Cell<T> before;
      LPMAC_FOR_CELL(i) {
        __builtin_prefetch((&cell + 1)->values + i * vector_lanes<T>, 1);
        before.set(i, cell[i]);
      }
      kernel_.run(packer_.strip(indices.begin, cols.begin), cell);
      if (HWY_UNLIKELY(packer_.any_bad(indices) || poisoned(cell))) {
        repair(indices, cols, chunk, before, cell);
      }
    }
  }

  static HWY_INLINE bool poisoned(const Cell<T>& cell) {
    Vector<T> total[cell_vectors];
    LPMAC_FOR_CELL(i)
    total[i % cell_vectors] =
        i < cell_vectors ? cell[i] : hn::Add(total[i % cell_vectors], cell[i]);
    LPMAC_UNROLLED(v, cell_vectors - 1) total[0] = hn::Add(total[0], total[v + 1]);
    return any_true<T>(hn::IsNaN(total[0]));
  }

  HWY_NOINLINE void repair(Range indices, Range cols, Range chunk, const Cell<T>& before,
                           Cell<T>& cell) {
    const bool any_bad = packer_.any_bad(indices);
    for (std::size_t i = 0; i < cell_size; ++i) {
      if (!any_bad && !any_true<T>(hn::IsNaN(cell[i]))) continue;
      for (std::size_t at = i * vector_lanes<T>; at < (i + 1) * vector_lanes<T>; ++at) {
        const std::size_t index = indices.begin + at / cell_cols<T>;
        const std::size_t lane = at % cell_cols<T>;
        if (index >= indices.end || lane >= cols.size()) {
          cell.values[at] = 0;
        } else if (packer_.bad(index, lane) || std::isnan(cell.values[at])) {
          cell.values[at] = redo(job_.rows.begin + index, cols.begin + lane, chunk,
                                 before.values[at], packer_.bad(index, lane));
        }
      }
    }
  }

  T redo(std::size_t row, std::size_t col, Range chunk, T lane, bool bad_operands) {
    double sum = job_.narrow_sum(lane, row, col);
    if (std::isnan(sum) || (std::isinf(sum) && job_.choice.keeps_infinity && !bad_operands))
      return lane;
    for (std::size_t position = chunk.begin; position < chunk.end; position += plan_.lanes()) {
      sum = reference_.step(row, col, position, sum);
      ++job_.tally.scalar_steps;
    }
    return admit(sum, row, col);
  }

  void promote_panel(std::size_t panel, Range chunk) {
    const Range cols = cols_of(panel);
    promoter_.promote(cols, chunk.begin, sums_of(panel));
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
  Kernel kernel_;
  Reference reference_;
  Packer<Kernel> packer_;
  Promoter<T> promoter_;
};
