// The reference engine: one output at a time, in the words of docs/numerics.md.
#pragma once

#include <vector>

#include "lpmac/gemm/datapath.hpp"

namespace lpmac {

class Reference {
 public:
  Reference(const Datapath& path, const Quantized& a, const Quantized& b, StageCounts& counts)
      : path_(path), a_(a), b_(b), counts_(counts), lanes_(path.plan.lanes()) {}

  void accumulate(Range rows, Range cols, Range positions, Sums& sums);

  // The pieces of accumulate(), to which the fast engine falls back. `position` is that of the
  // step's first product, or of any product of the interval or slice.
  double step(std::size_t row, std::size_t col, std::size_t position, double c);
  double promote(std::size_t row, std::size_t col, std::size_t position, double narrow,
                 double wide);
  void close_slice(std::size_t row, std::size_t col, std::size_t position, Sums& sums);

 private:
  void advance(std::size_t row, std::size_t col, std::size_t position, Sums& sums);
  double add_wide(double x, float scale, double wide, std::uint32_t draw, Site site,
                  std::size_t first);

  const Datapath& path_;
  const Quantized& a_;
  const Quantized& b_;
  StageCounts& counts_;
  std::vector<Lane> lanes_;
};

}  // namespace lpmac
