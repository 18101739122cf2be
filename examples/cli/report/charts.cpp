#include <algorithm>
#include <cmath>
#include <map>

#include "sections.hpp"

namespace cli {
namespace {

/// A run on a chart: for each of its results, the radius up to which it is certified, and the one at which it is
/// broken.
struct Series {
  const StoredRun* run;
  std::vector<double> certified;
  std::vector<double> broken;
  std::optional<double> only_radius;  ///< that of `certify`
};

Series series_of(const StoredRun& run) {
  Series series{&run, {}, {}, {}};
  if (const Json radius = run.header.options.value("radius", Json()); radius.is_number()) series.only_radius = radius;
  for (const Result& result : run.results) {
    series.certified.push_back(result.verdict == Verdict::certified ? result.radius.value_or(0) : -1);
    const bool falsified = result.verdict == Verdict::falsified;
    series.broken.push_back(result.verdict == Verdict::misclassified ? 0
                            : falsified                              ? result.radius.value_or(0)
                                                                     : result.attack_radius.value_or(HUGE_VAL));
  }
  std::sort(series.certified.begin(), series.certified.end());
  std::sort(series.broken.begin(), series.broken.end());
  if (option_of(run, "attack").empty()) series.broken.clear();
  return series;
}

/// Radii run along a linear axis, or a logarithmic one if the runs lie far apart.
class Axes {
 public:
  explicit Axes(const std::vector<Series>& all) {
    double least_reach = HUGE_VAL, least = HUGE_VAL;
    for (const Series& series : all) {
      double reach = series.only_radius.value_or(0);
      for (const auto* radii : {&series.certified, &series.broken}) {
        for (const double radius : *radii) {
          if (!(1e-300 < radius && radius < 1e300)) continue;
          reach = std::max(reach, radius);
          least = std::min(least, radius);
        }
        if (reach > 0) least_reach = std::min(least_reach, reach);
      }
      high_ = std::max(high_, reach);
    }
    if (!(1e-300 < high_ && high_ < 1e300)) high_ = 1;
    if (high_ > 30 * least_reach) {
      const double first = std::floor(std::log10(std::min(least, least_reach))), last = std::ceil(std::log10(high_));
      const int decades = static_cast<int>(last - first);
      for (int k = 0; k <= decades; k += 1 + decades / 9) ticks_.push_back(std::pow(10, first + k));
      low_ = ticks_.front();
      high_ = std::pow(10, last);
      return;
    }
    const double unit = std::pow(10, std::floor(std::log10(high_ / 7))), ratio = high_ / 7 / unit;
    const double step = unit * (ratio > 5 ? 10 : ratio > 2 ? 5 : 2);
    const int steps = static_cast<int>(std::ceil(high_ * 1.02 / step));
    for (int k = 0; k <= steps; ++k) ticks_.push_back(k * step);
    high_ = ticks_.back();
  }

  std::string x(double radius) const {
    radius = std::clamp(radius, low_, high_);
    return number(48 + 572 * (low_ > 0 ? std::log(radius / low_) / std::log(high_ / low_) : radius / high_));
  }
  static std::string y(double share) { return number(252 - 240 * share); }

  Markup grid(const std::string& title) const {
    Markup all;
    for (int percent = 0; percent <= 100; percent += 25) {
      const std::string height = y(percent / 100.0);
      all +=
          tag("path", {{"class", "grid"}, {"d", "M48 " + height + "H620"}}) +
          tag("text", {{"x", "40"}, {"y", height}, {"dy", "4"}, {"text-anchor", "end"}}, std::to_string(percent) + '%');
    }
    for (const double tick : ticks_)
      all += tag("text", {{"x", x(tick)}, {"y", "270"}, {"text-anchor", "middle"}}, number(tick));
    return all + tag("text", {{"x", "334"}, {"y", "292"}, {"text-anchor", "middle"}}, title);
  }

 private:
  double low_ = 0;
  double high_ = 0;
  std::vector<double> ticks_;
};

/// The share of the sorted `radii` that reach each radius.
Markup staircase(const Axes& axes, const std::vector<double>& radii, const std::string& style) {
  const auto share_from = [&](auto first) {
    return static_cast<double>(radii.end() - first) / static_cast<double>(radii.size());
  };
  auto next = std::upper_bound(radii.begin(), radii.end(), 0.0);
  std::string path = "M" + axes.x(0) + ' ' + Axes::y(share_from(next));
  while (next != radii.end()) {
    const std::string x = axes.x(*next);
    path += 'H' + x;
    if (std::isinf(*next)) break;
    while (next != radii.end() && std::isfinite(*next) && axes.x(*next) == x) ++next;
    path += 'V' + Axes::y(share_from(next));
  }
  return tag("path", {{"class", "curve " + style}, {"d", path}});
}

Markup dot(const Axes& axes, double radius, Index count, Index total, const std::string& style) {
  const std::string height = Axes::y(static_cast<double>(count) / static_cast<double>(total));
  return tag("circle", {{"class", style}, {"cx", axes.x(radius)}, {"cy", height}, {"r", "4.5"}});
}

Markup chart(const std::string& axis, const std::vector<Series>& all, const Runs& runs) {
  const Axes axes(all);
  Markup drawing = axes.grid(axis), legend;
  for (const auto& [run, certified, broken, radius] : all) {
    const std::string colour = colour_of(*run, runs), title = title_of(*run, runs);
    const Index total = std::ssize(certified);
    drawing += radius ? dot(axes, *radius, total - std::ranges::count(certified, -1), total, colour)
                      : staircase(axes, certified, colour);
    const std::string key = (radius ? "key dot " : "key ") + colour;
    legend += styled("span", key, title);
    if (broken.empty()) continue;
    drawing += radius ? dot(axes, *radius, std::ranges::count(broken, HUGE_VAL), total, "attack " + colour)
                      : staircase(axes, broken, "attack " + colour);
    legend += styled("span", key + " attack", title + ", attack");
  }
  return tag(
      "figure",
      tag("svg", {{"viewBox", "0 0 640 300"}, {"role", "img"}, {"aria-label", "Certified accuracy against " + axis}},
          drawing) +
          tag("figcaption", legend));
}

}  // namespace

Markup charts(const Runs& runs) {
  std::map<std::string, std::vector<Series>> by_axis;
  for (const StoredRun& run : runs) {
    const std::string threat = threat_of(run);
    if (!option_of(run, "norm").empty() && !run.results.empty() && run.header.command != "bounds")
      by_axis[threat.substr(0, threat.find(' ')) +
              (run.header.image_shape.empty() ? " radius around a word" : " radius around an input")]
          .push_back(series_of(run));
  }
  if (by_axis.empty()) return {};
  Markup all = tag("h2", "Certified accuracy") +
               styled("p", "note",
                      "The share of results (an image, or one word of a sentence) that are right and certified at each "
                      "radius. An attack's curve is the share that it has not broken, which no method can exceed.");
  for (const auto& [axis, series] : by_axis) all += chart(axis, series, runs);
  return all;
}

}  // namespace cli
