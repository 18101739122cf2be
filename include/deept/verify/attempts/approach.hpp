#pragma once

#include <algorithm>
#include <cmath>
#include <functional>

#include <deept/verify/attempts/descent.hpp>

// The first part of a tight search. It makes plain passes, without branching or narrowing, until it can tell where a
// whole attempt will only just succeed (docs/tight.md, "The radius search").

namespace deept::detail {

namespace tuning {
inline constexpr int most_approaches = 12;
inline constexpr Index rough_symbols = 2;  ///< for each entry of the input, far below the root
// Shares of the full margin. Above the first, a second pass is rough too, and above the next any later one.
inline constexpr double far_margin = 0.9, farthest_margin = 0.99;
inline constexpr double near_margin = 0.6;         ///< below this share, a rough pass says too little of a full one
inline constexpr double lean_to_failure = 0.75;    ///< in a bracket, where the passes below it put the root beyond it
inline constexpr double sure_steps = 5;            ///< a prediction is trusted so many steps from a pass,
inline constexpr double longest_sure_step = 0.15;  ///< up to this, in logarithms
inline constexpr double narrowing_worth = 3;       ///< in steps: a smaller gain is not worth its passes
inline constexpr double sure_aim = 0.8;            ///< in steps below the root,
inline constexpr double sure_doubt = 0.2;  ///< and this share of the way up to a smooth one, since a margin steepens,
inline constexpr double lowest_sure_aim = 0.99;  ///< but within the tolerance
}  // namespace tuning

/// The least margin of one pass, before branching and narrowing.
struct Opening {
  double margin = not_a_number<double>;
  double allowance = 0;    ///< a guess at the most that those could add
  bool is_rough = false;   ///< it kept fewer symbols than the schedule does
  bool is_smooth = false;  ///< that guess is good enough to end a search by
};

/// With few symbols, if it `may_be_rough`.
template <Backend B>
Opening opening_of(const Task<B>& task, const Schedule& schedule, bool may_be_rough) {
  const Index few = tuning::rough_symbols * task.region.size();
  may_be_rough = may_be_rough && may_keep_fewer(task, schedule, few);
  const Ranged<B> margins =
      task.pass(newly_recorded(task.region), may_be_rough ? with_few_symbols(schedule, few) : schedule);
  const bool narrows = schedule.narrowings > 0 && can_narrow(task, margins);
  const Eigen::VectorXd lower = lower_ends(margins);
  Opening least{infinity<double>};
  Index turns = tuning::most_rival_work / lower.size() + 1;
  for (const Index k : ascending_order(lower.size(), [&](Index rival) { return lower[rival]; })) {
    if (lower[k] >= least.margin || turns-- == 0) {
      least.margin = std::min(least.margin, lower[k]);
      break;
    }
    const MarginBound<B> bound(margins.form, k, lower[k], least.margin);
    if (bound.tuned() < least.margin)
      least = {.margin = bound.tuned(), .allowance = bound.allowance(narrows), .is_smooth = !bound.gains_by_splits()};
  }
  least.is_rough = may_be_rough && was_reduced(margins.form);
  return least;
}

/// Picks the radius of each pass from those before it. It refers to the predictor, which it teaches.
class Approach {
 public:
  /// `failing_by(radius)` is as `failing_radius`.
  Approach(RootPredictor& predictor, double full_margin, const RadiusSearch& search,
           std::function<double(double)> failing_by)
      : predictor_(predictor),
        full_margin_(full_margin),
        search_(search),
        failing_by_(std::move(failing_by)),
        aim_{std::min(search.start, search.largest)} {}

  /// That of the next pass, or once this is over, of the first whole attempt.
  const Aim& aim() const { return aim_; }
  bool is_over() const { return is_over_; }
  bool may_be_rough() const { return may_be_rough_; }

  /// Takes the pass at `aim()`.
  void add(const Opening& opening) {
    const double radius = aim_.radius, share = opening.margin / full_margin_;
    const bool is_near = !(share > tuning::near_margin);
    RootPredictor informed = predictor_;
    const bool tells = informed.add(radius, opening.margin);
    if (!opening.is_rough || !is_near) predictor_ = informed;
    if (tells) allowance_ = opening.allowance * (opening.is_smooth ? 1 : tuning::first_uneven_gain);
    if (opening.margin + allowance_ > 0) {
      low_ = std::max(low_, radius);
    } else if (!opening.is_rough || !tells) {
      high_ = std::min(high_, radius);
    }
    may_be_rough_ = share > (passes_++ == 0 ? tuning::far_margin : tuning::farthest_margin);

    Root root = next_root(informed, radius);
    if (root.is_jagged && is_near && std::isinf(aim_.failed) && root.radius > descended_to_)
      aim_.failed = failing_by_(descended_to_ = root.radius * (1 + tuning::distant_failure));
    root.radius = std::min(root.radius, aim_.failed);
    const double fine = 1 + search_.tolerance;  // where plain passes reach a failure, nothing is jagged
    if (std::isfinite(aim_.failed) && informed.predict(0, aim_.failed / fine, infinity<double>) > 0) root.step = fine;
    const double trusted = std::min(tuning::sure_steps * std::log(root.step), tuning::longest_sure_step);
    const double rise = std::log(root.radius / radius);
    const bool is_close =
        std::abs(rise) < trusted ||
        (root.radius == aim_.failed && informed.predict(allowance_ / 2, aim_.failed, infinity<double>) > 0);
    const bool has_arrived = tells && is_predicted_ && !opening.is_rough && informed.knows_steepness() &&
                             (is_close || (is_near && !opening.is_smooth));
    aim_.radius = root.radius;
    if (has_arrived) {
      const double step = std::log(root.step), doubt = root.is_jagged ? 0 : tuning::sure_doubt * std::max(rise, 0.0);
      aim_.radius /= std::exp(std::min(tuning::sure_aim * step + doubt, tuning::lowest_sure_aim * step));
    }
    aim_.is_sure = has_arrived && opening.is_smooth;
    is_over_ = has_arrived || passes_ == tuning::most_approaches || high_ <= low_ * root.step ||
               aim_.radius >= search_.largest || aim_.radius <= search_.smallest;
    if (is_over_ && !has_arrived) aim_.failed = std::min(aim_.failed, high_);
  }

 private:
  /// Until there is a bracket, no step is longer than a stride, which grows each time.
  Root next_root(const RootPredictor& informed, double radius) {
    const double least = low_ > 0 ? low_ : radius / (stride_ * stride_);
    const double most = std::isinf(high_) ? std::max(low_, radius) * stride_ * tuning::informed_strides : high_;
    Root root = predicted_root(informed, allowance_, least, most, search_.tolerance, tuning::narrowing_worth);
    is_predicted_ = !std::isnan(root.radius);
    if (!is_predicted_) {
      const bool lies_beyond = !std::isnan(informed.predict(0, most, infinity<double>));
      const double lean = !lies_beyond ? 0.5 : std::isinf(high_) ? 1 : tuning::lean_to_failure;
      root.radius = least * std::pow((low_ > 0 ? most : radius) / least, lean);
    }
    stride_ = std::min(std::pow(stride_, tuning::stride_growth), tuning::longest_stride);
    return root;
  }

  RootPredictor& predictor_;
  double full_margin_;
  const RadiusSearch& search_;
  std::function<double(double)> failing_by_;
  double descended_to_ = 0;  // the largest radius that it has been asked about
  Aim aim_;
  double low_ = 0, high_ = infinity<double>;  // what the passes bracket, by their allowances
  double allowance_ = 0;
  double stride_ = tuning::first_stride;
  int passes_ = 0;
  bool may_be_rough_ = true;
  bool is_predicted_ = false;
  bool is_over_ = false;
};

}  // namespace deept::detail
