#pragma once

#include <string>
#include <vector>

#include <deept/verify/attack.hpp>
#include <deept/verify/certify.hpp>

// Questions about the size of a network's outputs.

namespace deept {

/// A range for each output, in row-major order.
struct OutputRanges {
  std::vector<double> lower;
  std::vector<double> upper;
};

/// An output that overflows or may be undefined gets -infinity and infinity. After a time limit that ended the first
/// pass, there are no ranges.
struct OutputBounds : OutputRanges {
  int passes = 0;
  bool timed_out = false;         ///< the bounds hold, but more time may give closer ones
  bool memory_limited = false;    ///< fewer symbols were kept than the schedule asks for
  bool rigorous = false;          ///< rounding is accounted for
  std::string unbounded_at = {};  ///< if a bound is infinite, the step at which that arose
};

namespace detail {

/// Cuts `ranges` down to what one pass shows, even if its backward passes then throw.
template <Backend B>
void narrow_ranges(OutputRanges& ranges, const Task<B>& task, Schedule schedule) {
  schedule.tunes_last_steps = true;
  const bool records = schedule.defaults.method == Method::tight;
  const Ranged<B> y = task.pass(records ? newly_recorded(task.region) : task.region, schedule);
  const AffineForm<B> minus_y = scale(y.form, -1.0);
  Eigen::VectorXd lower = lower_ends(y.form), minus_upper = lower_ends(minus_y);
  const auto keep = [&] {
    const Eigen::VectorXd least = ends_within(lower, y.known), most = ends_within(-minus_upper, y.known);
    ranges.lower.resize(least.size(), -infinity<double>);
    ranges.upper.resize(most.size(), infinity<double>);
    for (Index e = 0; e < least.size(); ++e) {
      ranges.lower[e] = std::max(ranges.lower[e], least[e]);
      ranges.upper[e] = std::min(ranges.upper[e], most[e]);
    }
  };
  try {
    raise_lower_ends(y.form, lower);
    raise_lower_ends(minus_y, minus_upper);
  } catch (const Error&) {
    keep();
    throw;
  }
  keep();
}

template <class MakeTask>
OutputBounds best_bounds(const MakeTask& make_task, const Schedule& schedule, bool rigorous) {
  const StandardArithmetic arithmetic;
  OutputBounds found;
  Limits limits;
  try {
    for (const Schedule& each : alternatives(schedule)) {
      ++found.passes;
      limits.within_memory(each, [&](const Schedule& fitted) { narrow_ranges(found, make_task(), fitted); });
    }
    found.unbounded_at = limits.unbounded_at(std::ranges::min(found.lower), make_task, schedule);
  } catch (const Interrupted&) {
    found.timed_out = true;
  }
  found.memory_limited = limits.memory_limited;
  found.rigorous = rigorous;
  return found;
}

}  // namespace detail

/// Bounds each output over a region. Under `tight`, each end of the 1,024 widest gets a backward pass.
/// Throws if the schedule is rigorous and the region is not.
template <Network N, Zonotope Z>
OutputBounds output_bounds(const N& network, const Z& region, const Schedule& schedule = {}) {
  detail::require(Z::rigorous || !schedule.rigorous,
                  "output_bounds: the schedule is rigorous, but the region's backend is not");
  return detail::best_bounds([&] { return detail::task_of(network, region); }, schedule, Z::rigorous);
}

/// The same, over all that `perturbation` can reach from `input`.
template <Network N>
OutputBounds output_bounds(const N& network, const InputOf<N>& input, const Perturbation& perturbation, double radius,
                           const Schedule& schedule = {}) {
  const auto make_task = [&] {
    return detail::outputs_on_ball(network, input, perturbation, radius, schedule.rigorous);
  };
  return detail::best_bounds(make_task, schedule, schedule.rigorous);
}

/// How far an attack moves each output, by plain inference: no bounds can lie inside these ranges. It aims at the first
/// 1,024 outputs. Under a `TimeLimit` it returns what it has.
template <Float64Network N>
OutputRanges attack_outputs(const N& network, const InputOf<N>& input, const Perturbation& perturbation, double radius,
                            const AttackOptions& options = {}) {
  using namespace detail;
  checked_radius<double>("attack_outputs", radius);
  const StandardArithmetic arithmetic;
  const RepeatedInference<N> infer(network, input.shape());
  const std::vector<double> own = infer.predict(input).logits;
  OutputRanges reached{own, own};
  const auto note = [&](const Eigen::VectorXd&, const Eigen::VectorXd& y) {
    if (!y.allFinite()) return true;
    for (Index e = 0; e < y.size(); ++e) {
      reached.lower[e] = std::min(reached.lower[e], y[e]);
      reached.upper[e] = std::max(reached.upper[e], y[e]);
    }
    return false;
  };
  GradientAttack<typename N::BackendType> gradients([&](PointOf<N> x) { return infer.flat(std::move(x)); }, note,
                                                    options.seed);
  const BallRegion ball(to_vector(buffer_of(input)), {input, perturbation}, perturbation, radius);
  try {
    for (Index end = 0; end < 2 * std::min(std::ssize(own), tuning::most_tuned_entries); ++end) {
      const Clause outwards{{.inputs = {}, .outputs = {{end / 2, end % 2 == 0 ? 1.0 : -1.0}}}};
      gradients.search(ball, {&outwards}, {1, options.starts, options.steps},
                       [](const Clause&, const auto&) { return false; });
    }
  } catch (const Interrupted&) {
    return reached;
  }
  return reached;
}

/// The claim that no output lies farther than `distance` from its value at `input`. Throws `Error` if one overflows
/// there.
template <Network N>
Claim stays_within(const N& network, const InputOf<N>& input, double distance) {
  detail::require(std::isfinite(distance) && distance > 0,
                  "stays_within: distance must be positive and finite, but is ", distance);
  const StandardArithmetic arithmetic;
  const detail::IntervalList own = detail::intervals_of(detail::proved_outputs(network, input).form);
  const auto stays = [&](Index e) {
    detail::require<Error>(own[e].is_bounded(), "the network overflows on this input, at output ", e);
    const OutputSum move = output(e) - OutputSum::between(own[e].low, own[e].high);
    return move < distance && move > -distance;
  };
  Claim all = stays(0);
  for (Index e = 1; e < std::ssize(own); ++e) all = std::move(all) && stays(e);
  return all;
}

}  // namespace deept
