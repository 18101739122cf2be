#pragma once

#include <vector>

#include <deept/backward/gradient.hpp>
#include <deept/verify/attempts/limits.hpp>
#include <deept/verify/perturbation.hpp>

namespace deept {

struct CertifiedMargin {
  double margin = -detail::infinity<double>;  ///< a lower bound on every margin; positive means certified
  int passes = 0;
  bool timed_out = false;         ///< the bound holds, but more time may give a higher one
  bool memory_limited = false;    ///< fewer symbols were kept than the schedule asks for
  bool rigorous = false;          ///< rounding is accounted for
  std::string unbounded_at = {};  ///< if an infinite bound made the margin -infinity, the step at which it arose
};

namespace detail {

/// The schedules whose best result is reported. The sum refinement usually helps but can hurt, and nothing short of a
/// whole pass tells which, so a schedule that uses it is also tried without.
inline std::vector<Schedule> alternatives(const Schedule& schedule) {
  Schedule unrefined = schedule;
  bool differs = false;
  const auto switch_off = [&](Options& options) {
    differs = (std::exchange(options.sum_refinement, false) && options.method != Method::tight) || differs;
  };
  switch_off(unrefined.defaults);
  for (auto& layer : unrefined.layers) switch_off(layer.second);
  if (differs) return {schedule, unrefined};
  return {schedule};
}

/// The task from all that `perturbation` can reach from `input` to the outputs.
template <Network N, Backend B = typename N::BackendType>
Task<B> outputs_on_ball(const N& network, const InputOf<N>& input, const Perturbation& perturbation, double radius,
                        bool rigorous) {
  return visit_norm(perturbation.norm, [&]<Norm P>(P) {
    if constexpr (RigorousNetwork<N>) {
      if (rigorous) return task_of(network, region<MultiNormZonotope<Rigorous<B>, P>>(input, perturbation, radius));
    }
    require(!rigorous, "Schedule: rigorous arithmetic needs a float64 network whose propagate takes any Zonotope");
    return task_of(network, region<MultiNormZonotope<B, P>>(input, perturbation, radius));
  });
}

/// The same, to the margins of `claim`.
template <Network N, Backend B = typename N::BackendType>
Task<B> task_on_ball(const N& network, const InputOf<N>& input, const Perturbation& perturbation, double radius,
                     const Claim& claim, bool rigorous) {
  return with_margins(outputs_on_ball(network, input, perturbation, radius, rigorous), claim);
}

template <class MakeTask>
CertifiedMargin best_margin(const MakeTask& make_task, const Schedule& schedule, bool rigorous) {
  const StandardArithmetic arithmetic;
  CertifiedMargin best;
  Limits limits;
  for (const Schedule& each : alternatives(schedule)) {
    if (limits.timed_out) break;
    const Attempt attempt = limits.run(make_task, each);
    best = {std::max(best.margin, attempt.margin), best.passes + attempt.passes, limits.timed_out,
            limits.memory_limited, rigorous};
  }
  best.unbounded_at = limits.unbounded_at(best.margin, make_task, schedule);
  return best;
}

}  // namespace detail

/// Bounds the margin of `claim`, such as a label, over a region. With the sum refinement the bound is never lower than
/// without it, which costs a second pass. Under `tight`, a margin that needed narrowing is only just positive. Throws
/// if the schedule is rigorous and the region is not.
template <Network N, Zonotope Z>
CertifiedMargin certify(const N& network, const Z& region, const Claim& claim, const Schedule& schedule = {}) {
  detail::require(Z::rigorous || !schedule.rigorous,
                  "certify: the schedule is rigorous, but the region's backend is not");
  return detail::best_margin([&] { return detail::with_margins(detail::task_of(network, region), claim); }, schedule,
                             Z::rigorous);
}

/// The same, over all that `perturbation` can reach from `input`.
template <Network N>
CertifiedMargin certify(const N& network, const InputOf<N>& input, const Perturbation& perturbation, double radius,
                        const Claim& claim, const Schedule& schedule = {}) {
  const auto make_task = [&] {
    return detail::task_on_ball(network, input, perturbation, radius, claim, schedule.rigorous);
  };
  return detail::best_margin(make_task, schedule, schedule.rigorous);
}

/// Where the width of each layer's output comes from, in one pass over `region`.
template <Network N, Zonotope Z>
std::vector<Explanation> explain(const N& network, Z region, Schedule schedule = {}) {
  std::vector<Explanation> layers;
  schedule.observer = [&](const Explanation& layer) { layers.push_back(layer); };
  detail::propagate_traced(network, std::move(region), schedule);
  return layers;
}

/// The largest radius found at which `certify` succeeds. It is 0 if `claim` does not hold at `input` itself.
/// A radius at which memory runs out counts as one that fails.
template <Network N>
CertifiedRadius certified_radius(const N& network, const InputOf<N>& input, const Perturbation& perturbation,
                                 const Claim& claim, const Schedule& schedule = {}, const RadiusSearch& search = {}) {
  detail::check(search);
  const StandardArithmetic arithmetic;
  const detail::Deadline deadline(search.seconds);
  const TimeLimit time_limit(deadline);
  detail::Limits limits;
  const auto task_at = [&](double radius) {
    return [&, radius] { return detail::task_on_ball(network, input, perturbation, radius, claim, schedule.rigorous); };
  };
  const double full_margin = limits.run_in_search(task_at(0), schedule).margin;
  CertifiedRadius best{0, full_margin, 0, limits.timed_out, limits.memory_limited, schedule.rigorous};
  if (!(full_margin > 0)) {
    best.unbounded_at = limits.unbounded_at(full_margin, task_at(0), schedule);
    return best;
  }
  const double start = std::min(search.start, search.largest);
  double fall = 0;
  try {
    fall = detail::first_fall(task_at(start)(), schedule) / start;
  } catch (const Interrupted&) {
    best.timed_out = true;
    return best;
  } catch (const MemoryError&) {
    fall = 0;  // the search can do without
  }
  detail::RootPredictor predictor(full_margin, fall);
  const auto extend = [&](const Schedule& each) {
    RadiusSearch stage = search;
    if (best.radius > 0) stage.start = best.radius * (1 + search.tolerance);
    Schedule full = each;
    full.few_symbols_first = false;  // near the root that would fail
    const auto attempt_at = [&](double radius) { return limits.run_in_search(task_at(radius), full); };
    best = detail::extend_radius(attempt_at, predictor, best, stage, deadline);
    predictor.restart();
  };
  for (const Schedule& each : detail::alternatives(schedule)) extend(each);
  best.memory_limited = limits.memory_limited;
  best.rigorous = schedule.rigorous;
  return best;
}

}  // namespace deept
