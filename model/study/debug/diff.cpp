#include "lpmac/study/debug/diff.hpp"

#include <algorithm>

#include "lpmac/study/debug/near_match.hpp"
#include "lpmac/study/debug/work.hpp"
#include "lpmac/support/error.hpp"

namespace lpmac::debug {
namespace {

// Distances are counted in the coarser of the two formats.
Format coarser(const Format& x, const Format& y) { return y.precision() < x.precision() ? y : x; }

Matrix<double> result_matrix(const Tensor& tensor, std::size_t m, std::size_t n) {
  const bool vector = tensor.shape().size() == 1 && tensor.size() == m && n == 1;
  if (!vector && (tensor.rows() != m || tensor.cols() != n)) {
    throw InputError("the tensor to compare is {}, but D is {}x{}", shape_text(tensor.shape()), m,
                     n);
  }
  Matrix<double> matrix(m, n);
  const Matrix<double> values = tensor.read<double>();
  std::copy_n(values.values().begin(), m * n, matrix.values().begin());
  return matrix;
}

Difference difference_of(const Distances& distances, const Format& format) {
  Difference difference{distances.findings(), distances.mismatches()};
  difference.findings.fields.emplace_back("ulp_format", format_name(format));
  if (difference.mismatches == 0) difference.findings.conclusions = {"Every bit matches."};
  return difference;
}

void add_near_matches(Findings& findings, const Numerics& design,
                      const std::vector<NearMatch>& matches) {
  Listing listing{"variants", {}, Shown::as_json};
  for (const NearMatch& match : matches) {
    const Numerics& numerics = match.variant.numerics;
    listing.rows.push_back({{"change", match.variant.change},
                            {"mismatches", count_value(match.mismatches)},
                            {"settings", changed_keys(design, numerics)}});
    append(listing.rows.back(), parting_record(match.parting), "parting.");
    findings.conclusions.push_back(fmt::format(
        "{}: {}.\n  It parts from the design at: {}\n  {}",
        match.mismatches == 0 ? "Matches exactly"
                              : fmt::format("Closer, with {} mismatches", match.mismatches),
        match.variant.change, parting_text(match.parting), set_options(design, numerics)));
  }
  findings.listings.push_back(listing);
}

}  // namespace

Difference diff(const Design& design, const Design& against, const Workload& work,
                std::size_t worst) {
  Distances distances(worst);
  Format format;
  Record parting;
  std::string conclusion;
  std::vector<Record> layers;
  for (const Layer& layer : work.layers) {
    const Numerics first = layer_design(design, layer).numerics;
    const Numerics second = layer_design(against, layer).numerics;
    format = coarser(first.output_format(), second.output_format());
    for (const NamedProduct& product : products_of(layer, work.data)) {
      const Computed x(first, product.tensors);
      const Computed y(second, product.tensors);
      const std::uint64_t before = distances.mismatches();
      distances.add(product.name, format, x.d, y.d);
      const std::optional<Parting> own = first_parting(x, y);
      layers.push_back({{"name", product.name},
                        {"mismatches", count_value(distances.mismatches() - before)},
                        {"parting", own ? parting_text(*own) : "none"}});
      if (!own || !parting.empty()) continue;
      parting = parting_record(*own);
      parting.emplace_back("layer", product.name);
      conclusion = fmt::format("The designs first part at: {}.", parting_text(*own));
    }
  }
  Difference difference = difference_of(distances, format);
  Findings& findings = difference.findings;
  append(findings.fields, parting, "parting.");
  findings.listings.push_back(
      {"layers", layers, layers.size() == 1 ? Shown::as_json : Shown::always});
  if (!parting.empty()) findings.conclusions.push_back(conclusion);
  return difference;
}

Difference diff(const Design& design, const Tensor& against, const LayerTensors& tensors,
                std::size_t worst) {
  const Matrix<double> wanted =
      result_matrix(against, tensors.a.values.rows(), tensors.b.values.cols());
  const Computed own(design.numerics, tensors);
  const Format format = coarser(design.numerics.output_format(), against.format());
  Distances distances(worst);
  distances.add("gemm", format, own.d, wanted);
  Difference difference = difference_of(distances, format);
  std::vector<NearMatch> matches;
  if (difference.mismatches != 0) {
    matches = near_matches(own, tensors, wanted, against.format());
    if (matches.empty() || matches.front().mismatches != 0) {
      difference.findings.conclusions.emplace_back(
          "No variant with one or two changes matches exactly.");
    }
  }
  add_near_matches(difference.findings, design.numerics, matches);
  return difference;
}

}  // namespace lpmac::debug
