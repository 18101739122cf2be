#pragma once

#include <vector>

#include <deept/backward/gradient.hpp>
#include <deept/verify/attempts/radius_of.hpp>
#include <deept/verify/perturbation.hpp>

namespace deept {

/// What `certify` proved.
struct CertifiedMargin {
  double margin = -detail::infinity<double>;  ///< a lower bound on every margin; positive means certified
  int passes = 0;
  bool timed_out = false;         ///< the bound holds, but more time may give a higher one
  bool memory_limited = false;    ///< fewer symbols were kept than the schedule asks for
  bool rigorous = false;          ///< rounding is accounted for
  std::string unbounded_at = {};  ///< if an infinite bound made the margin -infinity, the step at which it arose
};

namespace detail {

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

/// The same for any radius. It refers to all that it is given.
template <Network N, Backend B = typename N::BackendType>
TaskAt<B> tasks_on_balls(const N& network, const InputOf<N>& input, const Perturbation& perturbation,
                         const Claim& claim, bool rigorous) {
  return [&, rigorous](double radius) { return task_on_ball(network, input, perturbation, radius, claim, rigorous); };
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
  return detail::radius_of(detail::tasks_on_balls(network, input, perturbation, claim, schedule.rigorous), schedule,
                           search, nullptr);
}

}  // namespace deept
