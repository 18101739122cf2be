#include <algorithm>
#include <cmath>

#include "sections.hpp"

namespace cli {
namespace {

/// Where the outputs of one result lie along their bars, which share a scale.
class BarScale {
 public:
  explicit BarScale(const deept::OutputRanges& ranges) {
    for (const auto* ends : {&ranges.lower, &ranges.upper}) {
      for (const double end : *ends) {
        if (!std::isfinite(end)) continue;
        low_ = std::min(low_, end);
        high_ = std::max(high_, end);
      }
    }
  }

  /// An end that is not finite lies at the edge.
  Markup bar(double lower, double upper, const std::string& style) const {
    const double left = std::fmax(percent(lower), 0), right = std::fmin(percent(upper), 100);
    return tag("span", {{"class", style}, {"style", "left:" + number(left) + "%;right:" + number(100 - right) + "%"}});
  }

 private:
  double percent(double value) const { return 100 * ((value - low_) / (high_ - low_)); }

  double low_ = HUGE_VAL;
  double high_ = -HUGE_VAL;
};

/// Such as "3" or "3, film".
std::string place_of(const Result& result) {
  const std::string token = result.moved_token();
  return std::to_string(result.index) + (token.empty() ? "" : ", " + token);
}

Markup cells_of_output(const Result& result, std::size_t k, const BarScale& scale, const std::string& colour) {
  const double lower = result.ranges.lower[k], upper = result.ranges.upper[k];
  const auto& [least, most] = result.attack_ranges;
  const bool attacked = k < std::min(least.size(), most.size());
  const bool has_value = result.prediction && k < result.prediction->logits.size();
  const Markup bars =
      scale.bar(lower, upper, "proved") + (attacked ? scale.bar(least[k], most[k], "reached") : Markup());
  return tag("td", std::to_string(k)) + tag("td", has_value ? number(result.prediction->logits[k]) : "-") +
         tag("td", std::isfinite(upper - lower) ? bound(lower) + " to " + upper_bound(upper) : "unbounded") +
         tag("td", attacked ? number(least[k]) + " to " + number(most[k]) : "-") +
         tag("td", styled("div", "bars " + colour, bars));
}

}  // namespace

Markup output_ranges(const Runs& runs) {
  Markup rows;
  Index count = 0;
  for (const StoredRun& run : runs) {
    for (const Result& result : run.results) {
      const BarScale scale(result.ranges);
      for (std::size_t k = 0; k < result.ranges.lower.size(); ++k) {
        if (++count > most_shown) continue;
        rows += tag("tr", run_cell(run, runs) + tag("td", place_of(result)) +
                              cells_of_output(result, k, scale, colour_of(run, runs)));
      }
    }
  }
  if (count == 0) return {};
  return tag("h2", "Output ranges") +
         styled("p", "note", "No output can leave its pale bar. An attack has reached both ends of the dark one.") +
         titled_table({"run", "input", "output", "value", "proved", "reached", ""}, rows) + note_on_rest(count);
}

}  // namespace cli
