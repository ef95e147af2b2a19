// The sentence at the head of a sweep's report.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>

#include "lpmac/study/sweep/overview.hpp"
#include "lpmac/support/text.hpp"

namespace lpmac {
namespace {

constexpr double near_floor = 1.01;
constexpr std::size_t most_named_series = 4;

using PointList = std::vector<OverviewPoint*>;

std::string listed(std::vector<std::string> parts, std::string_view separator) {
  if (parts.size() > 1) parts.back().insert(0, "and ");
  return join(parts, separator);
}

// The narrowest and the widest point that are good enough, with every width between them.
struct Knee {
  std::string series;
  OverviewPoint* narrowest = nullptr;
  OverviewPoint* widest = nullptr;
};

std::vector<Knee> find_knees(const Overview& overview, const PointList& valid) {
  const std::size_t along = overview.along;
  std::map<std::vector<std::size_t>, std::map<double, OverviewPoint*>> series;
  for (OverviewPoint* point : valid) {
    std::vector<std::size_t> rest = point->at;
    rest[along] = 0;
    series[rest][-parse_real(overview.axes[along].labels[point->at[along]])] = point;
  }
  std::vector<Knee> knees;
  for (const auto& one : series) {
    OverviewPoint* widest = one.second.begin()->second;
    Knee& knee = knees.emplace_back(Knee{overview.name_of(*widest, along), nullptr, widest});
    for (const auto& entry : one.second) {
      const Figures& figures = entry.second->figures;
      const double limit =
          overview.max_error > 0 ? overview.max_error : near_floor * figures.quantization_error;
      if (!std::isfinite(figures.rel_error) || figures.rel_error > limit) break;
      knee.narrowest = entry.second;
    }
  }
  return knees;
}

std::string saving(const Overview& overview, const Knee& knee) {
  const Figures& narrow = knee.narrowest->figures;
  const Figures& wide = knee.widest->figures;
  if (knee.narrowest == knee.widest || std::isnan(narrow.unit_area)) return {};
  const auto change = [](double ratio, std::string_view what) {
    const double percent = 100 * std::abs(ratio - 1);
    return percent < 0.5 ? fmt::format("the same {}", what)
                         : fmt::format("{:.0f}% {} {}", percent, ratio < 1 ? "less" : "more", what);
  };
  const auto& labels = overview.axes[overview.along].labels;
  return fmt::format(" Compared with {} bits, the best of these ({} bits{}) has {} and {}.",
                     labels[knee.widest->at[overview.along]],
                     labels[knee.narrowest->at[overview.along]],
                     knee.series.empty() ? "" : ", " + knee.series,
                     change(narrow.unit_area / wide.unit_area, "unit area"),
                     change(narrow.tflops / wide.tflops, "throughput"));
}

std::optional<std::string> width_finding(const Overview& overview, const PointList& valid) {
  const OverviewAxis& axis = overview.axes[overview.along];
  const bool fraction = axis.name == "accumulator.fraction_bits";
  if ((!fraction && axis.name != "accumulator.integer_bits") || overview.sampled ||
      axis.labels.size() < 2 || std::isnan(valid.front()->figures.rel_error)) {
    return std::nullopt;
  }
  std::vector<Knee> knees = find_knees(overview, valid);
  const auto width = [&](const Knee& knee) {
    return knee.narrowest ? parse_real(axis.labels[knee.narrowest->at[overview.along]]) : INFINITY;
  };
  const auto narrower = [&](const Knee& x, const Knee& y) { return width(x) < width(y); };
  const auto ends = std::minmax_element(knees.begin(), knees.end(), narrower);
  if (ends.first->narrowest == nullptr) return std::nullopt;
  // A narrow accumulator that needs a promotion adder may not be the cheapest.
  Knee best = *ends.first;
  for (const Knee& knee : knees) {
    if (knee.narrowest == nullptr) continue;
    knee.narrowest->narrowest = true;
    if (knee.narrowest->work == best.narrowest->work &&
        knee.narrowest->figures.tflops_per_mm2 > best.narrowest->figures.tflops_per_mm2) {
      best = knee;
    }
  }
  if (knees.size() > most_named_series) knees = {*ends.first, *ends.second};

  std::vector<std::string> parts;
  for (const Knee& knee : knees) {
    const std::string unit = !parts.empty() ? "" : fraction ? " fraction bits" : " bits";
    parts.push_back((knee.narrowest ? fmt::format("from {}{}", width(knee), unit) : "at no width") +
                    (knee.series.empty() ? "" : " with " + knee.series));
  }
  const std::string goal = overview.max_error > 0 ? fmt::format("{:g}", overview.max_error)
                                                  : "1% of the quantisation floor";
  return fmt::format("The error stays within {} {}.{}", goal,
                     listed(parts, overview.axes.size() > 2 ? "; " : ", "), saving(overview, best));
}

// The least of a figure if `sign` is 1, and the most if it is -1; nothing where all are equal.
void add_best(const Overview& overview, const PointList& points, double Figures::*figure,
              double sign, std::string_view what, std::vector<std::string>& parts) {
  PointList ranked = points;
  std::erase_if(ranked, [&](const auto* point) { return !std::isfinite(point->figures.*figure); });
  if (ranked.empty()) return;
  const auto ends = std::minmax_element(ranked.begin(), ranked.end(), [&](auto* x, auto* y) {
    return sign * x->figures.*figure < sign * y->figures.*figure;
  });
  const double best = (*ends.first)->figures.*figure;
  const double worst = (*ends.second)->figures.*figure;
  if (best == worst && ranked.size() == points.size() && points.size() > 1) return;
  const auto show = [&](double value) {
    return sign > 0 ? fmt::format("{:.2e}", value) : fmt::format("{:.4g}", value);
  };
  parts.push_back(fmt::format("{}, {}{}, is at {}", what, show(best),
                              best == worst ? "" : " against " + show(worst),
                              overview.name_of(**ends.first)));
}

std::string sweep_finding(Overview& overview) {
  PointList valid;
  for (OverviewPoint& point : overview.points) {
    if (point.reason.empty()) valid.push_back(&point);
  }
  if (valid.empty()) return "No point has a result.";
  if (auto finding = width_finding(overview, valid)) return *finding;

  std::string opening = "The ";
  if (overview.max_error > 0) {
    PointList within = valid;
    std::erase_if(within,
                  [&](auto* point) { return !(point->figures.rel_error <= overview.max_error); });
    opening = fmt::format("{} of {} points are within an error of {:g}{} the ", within.size(),
                          valid.size(), overview.max_error, within.empty() ? ";" : "; of those,");
    if (!within.empty()) valid = within;
  }
  std::vector<std::string> parts;
  add_best(overview, valid, &Figures::rel_error, 1, "least error", parts);
  add_best(overview, valid, &Figures::tflops, -1, "most TFLOP/s", parts);
  add_best(overview, valid, &Figures::tflops_per_mm2, -1, "most TFLOP/s per mm²", parts);
  if (parts.empty()) return opening + "points have the same error, throughput and area.";
  return opening + join(parts, "; the ") + '.';
}

}  // namespace

void conclude(Overview& overview) { overview.finding = sweep_finding(overview); }

}  // namespace lpmac
