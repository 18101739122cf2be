#pragma once

#include <algorithm>
#include <atomic>
#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include <deept/backend/backend.hpp>
#include <deept/backend/time_limit.hpp>
#include <deept/verify/attempts/root_predictor.hpp>

namespace deept {

/// Where a search for the largest certified radius starts, and when it ends.
struct RadiusSearch {
  double start = 0.1;       ///< the first radius tried; a good guess saves passes
  double tolerance = 1e-3;  ///< the result is within this share of a failure, or of where passes near it put one
  double smallest = 1e-12;  ///< below this the result is 0
  double largest = 1e6;     ///< no larger radius is tried
  double seconds = detail::infinity<double>;  ///< after this the search returns what it has
  const std::atomic<bool>* stop = nullptr;    ///< and so it does once another thread sets this
  /// If set, is told each new best radius. A scout's has yet to be confirmed.
  std::function<void(double)> observer = nullptr;
};

/// What a search for the largest radius proved.
struct CertifiedRadius {
  double radius = 0;  ///< 0, or a radius at which a pass succeeded
  double margin = 0;  ///< the lower bound there
  int passes = 0;
  bool timed_out = false;         ///< the radius holds, but a larger one may too
  bool memory_limited = false;    ///< fewer symbols were kept than the schedule asks for
  bool rigorous = false;          ///< rounding is accounted for
  std::string unbounded_at = {};  ///< if an infinite bound made the margin -infinity, the step at which it arose
};

namespace detail {

namespace tuning {
inline constexpr double first_stride = 1.5;  ///< of a search, away from its guess
inline constexpr double jagged_tolerance =
    5;  ///< times the tolerance, since branching and narrowing leave a margin jagged
inline constexpr double uneven_tolerance = 2;  ///< likewise, where both decide it and each attempt takes several passes
inline constexpr int passes_to_halve = 5;      ///< a bracket, or else the search has stalled
inline constexpr double gain_agreement = 0.2;  ///< a failure's gain is reliable within this share
inline constexpr double least_gain = 0.005;    ///< as a share of what was missing
inline constexpr int informed_strides = 3;     ///< how much farther a prediction with a slope may go
inline constexpr double coarsest_tolerance = 0.005;
inline constexpr double first_uneven_gain = 0.2;  ///< as a share of an allowance that is no more than a limit
inline constexpr int probing_steps = 3;           ///< past the best radius, where the allowance is a guess
inline constexpr double low_aim = 0.4;            ///< in steps
inline constexpr double stride_growth = 1.6;      ///< an exponent
inline constexpr double longest_stride = 9.0;
}  // namespace tuning

/// What one attempt proved, and what a search can steer by.
struct Attempt {
  double margin;
  double opening;  ///< the margin before branching and narrowing, which is smooth in the radius; or not finite
  int passes;
  bool interrupted = false;
  double allowance = 0;   ///< a guess at the most that those two could add to it
  double gain = 0;        ///< what they did add. They stop once that is enough
  bool is_smooth = true;  ///< they tend to reach their allowance. Where splits do much, they seldom do
};

/// How far below 0 an opening may be, and its attempt still succeed.
class Allowance {
 public:
  void add(const Attempt& attempt) {
    if (attempt.margin > 0) {
      enough_ = std::max(enough_, -attempt.opening);
    } else if (-attempt.opening < too_much_) {
      too_much_ = -attempt.opening;
      gain_ = attempt.gain;
    }
    most_ = attempt.allowance;
    guess_ = attempt.is_smooth ? most_ : std::min(most_, std::max(tuning::first_uneven_gain * most_, 2 * enough_));
  }

  /// The attempts' own guess, unless one that it should have covered has failed.
  double estimate() const {
    if (is_guessed()) return std::max(guess_, enough_);
    return gain_tells() ? gain_ : (enough_ + too_much_) / 2;
  }

  /// Whether the estimate is good enough to end a search by. A failure's gain is, only for attempts like that one.
  bool is_reliable() const {
    if (is_guessed()) return guess_ == most_;
    return gain_tells() && too_much_ - gain_ < tuning::gain_agreement * gain_;
  }

 private:
  bool is_guessed() const { return guess_ < too_much_; }
  /// A failure that gained nothing was too far off for narrowing to start.
  bool gain_tells() const { return gain_ >= std::max(enough_, tuning::least_gain * too_much_); }

  double enough_ = 0;
  double too_much_ = infinity<double>;
  double gain_ = 0;  // in the attempt that just failed
  double guess_ = 0;
  double most_ = 0;
};

inline Deadline deadline_of(const RadiusSearch& search) {
  const Deadline deadline(search.seconds);
  return search.stop == nullptr ? deadline : deadline.or_sooner(Deadline(*search.stop));
}

/// Makes `radius`, at which an attempt proved `margin`, the best so far.
inline void note_success(CertifiedRadius& best, double radius, double margin, const RadiusSearch& search) {
  if (radius <= best.radius) return;
  best = {radius, margin, best.passes};
  if (search.observer) search.observer(radius);
}

/// Where a search should end, and the ratio of two radii that it need not tell apart there.
struct Root {
  double radius;  ///< NaN if there is no telling
  double step;
  bool is_jagged;  ///< branching or narrowing decides it
};

/// It does without the `allowance` unless that adds so many steps as are `worth` having.
inline Root predicted_root(const RootPredictor& predictor, double allowance, double low, double high, double tolerance,
                           double worth = 1) {
  const double coarse =
      1 + std::max(tolerance, std::min(tuning::jagged_tolerance * tolerance, tuning::coarsest_tolerance));
  const double plain = predictor.predict(0, allowance > 0 ? low / 2 : low / coarse, high),
               raised = predictor.predict(allowance, low / coarse, high);
  if (allowance > 0 && !(low / coarse < plain && raised < plain * std::pow(coarse, worth)))
    return {raised, coarse, true};
  return {plain, 1 + tolerance, false};
}

/// What is known before a search makes its first attempt.
struct Aim {
  double radius;                     ///< to try first
  double failed = infinity<double>;  ///< nothing this large succeeds
  bool is_sure = false;              ///< that try is expected to succeed, and to end the search
};

/// Continues a search from the radius in `best`. Until there is a bracket, no step is
/// longer than `stride`, which grows each time. It ends once the root is bracketed, or predicted, within the tolerance.
template <class AttemptAt>
CertifiedRadius extend_radius(AttemptAt attempt_at, RootPredictor& predictor, CertifiedRadius best, Aim aim,
                              const RadiusSearch& search, const Deadline& deadline) {
  Allowance allowance;
  double failed = aim.failed, stride = tuning::first_stride, tolerance = search.tolerance;
  std::vector<double> gaps;
  int arrivals = 0;
  for (double radius = aim.radius; best.radius < search.largest;) {
    if (deadline.passed()) return {best.radius, best.margin, best.passes, true};
    radius = std::min(radius, search.largest);
    const Attempt attempt = attempt_at(radius);
    best.passes += attempt.passes;
    if (predictor.add(radius, attempt.opening)) allowance.add(attempt);
    if (attempt.margin > 0) {
      note_success(best, radius, attempt.margin, search);
      if (aim.is_sure) break;
    } else if (attempt.interrupted) {
      return {best.radius, best.margin, best.passes, true};
    } else {
      failed = radius;
      aim.is_sure = false;
    }

    const double low = best.radius > 0 ? best.radius : failed / (stride * stride);
    const double high =
        std::isinf(failed) ? low * stride * (predictor.knows_slope() ? tuning::informed_strides : 1) : failed;
    if (!attempt.is_smooth && attempt.passes > 1) tolerance = tuning::uneven_tolerance * search.tolerance;
    auto [predicted, step, jagged] = predicted_root(predictor, allowance.estimate(), low, high, tolerance);
    if (failed <= best.radius * step || failed <= search.smallest) break;
    const bool has_arrived = predicted <= best.radius * step;
    if (has_arrived && jagged && !allowance.is_reliable()) {
      predicted = std::min(best.radius * std::pow(step, tuning::probing_steps), std::sqrt(low * high));
    } else if (has_arrived && predictor.shows_root_by(best.radius * step, jagged ? allowance.estimate() : 0)) {
      break;
    }
    arrivals = has_arrived ? arrivals + 1 : 0;
    if (arrivals > 2) predicted = NAN;  // the margin is flatter than it seemed

    gaps.push_back(std::log(failed / best.radius));
    if (std::ssize(gaps) > tuning::passes_to_halve && gaps.back() > gaps.end()[-1 - tuning::passes_to_halve] / 2)
      predicted = NAN;  // it has stalled
    // Aiming a little low lets the pass after a good prediction end the search.
    radius = predicted / std::pow(step, tuning::low_aim);
    if (std::isnan(radius)) radius = std::isinf(failed) ? low * stride : std::sqrt(low * high);
    radius = std::max(std::min(radius, failed / step * (1 + 1e-12)), best.radius * step);
    stride = std::min(std::pow(stride, tuning::stride_growth), tuning::longest_stride);
  }
  return best;
}

inline void check(const RadiusSearch& search) {
  require(search.tolerance >= 1e-9 && 0 < search.smallest && search.smallest <= search.largest && search.start > 0 &&
              std::isfinite(search.largest + search.start + search.tolerance),
          "RadiusSearch: start ", search.start, ", tolerance ", search.tolerance, ", smallest ", search.smallest,
          " and largest ", search.largest, " must be positive, finite and in order");
}

}  // namespace detail

/// The largest radius found at which `margin_at(radius)` is positive. Brackets the root, then interpolates.
/// The margin need not fall steadily, and NaN counts as a failure. `margin_at(0)` is called first, and is not counted.
template <class MarginAt>
CertifiedRadius search_radius(MarginAt margin_at, const RadiusSearch& search = {}) {
  detail::check(search);
  CertifiedRadius none{0, margin_at(0.0)};
  if (!(none.margin > 0)) return none;
  const auto attempt_at = [&](double radius) {
    const double margin = margin_at(radius);
    return detail::Attempt{margin, margin, 1};
  };
  detail::RootPredictor predictor(none.margin);
  return detail::extend_radius(attempt_at, predictor, none, {search.start}, search, detail::deadline_of(search));
}

}  // namespace deept
