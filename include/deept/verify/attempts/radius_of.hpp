#pragma once

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include <deept/verify/attempts/approach.hpp>
#include <deept/verify/attempts/limits.hpp>

// The radius search on tasks, which is compiled once for a backend.

namespace deept::detail {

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

/// Whether attempts on `task` may ask a circuit, whose gain no pass of zonotopes foretells.
template <Backend B>
bool has_second_opinion(const Task<B>& task, const Schedule& schedule) {
  const auto graph = is_box(task.region) ? task.graph(schedule) : std::nullopt;
  return graph &&
         std::ranges::none_of(nodes_of(*graph), [](const Node<B>& node) { return node.template is<op::Attend>(); });
}

/// `certified_radius`. If `last_attempt` is set, it makes the one attempt that is expected to end the search.
template <Backend B>
CertifiedRadius radius_of(const TaskAt<B>& task_at, Schedule schedule, const RadiusSearch& search,
                          const std::function<Attempt(double)>& last_attempt) {
  check(search);
  const StandardArithmetic arithmetic;
  const Deadline deadline = deadline_of(search);
  schedule.few_symbols_first = false;  // near the root that would fail
  Limits limits;
  const auto attempt_under = [&](const Schedule& each, double radius) {
    const TimeLimit time_limit(deadline);
    const auto make_task = [&] {
      Task<B> task = task_at(radius);
      task.steers = radius > 0;
      return task;
    };
    return limits.run_in_search(make_task, each);
  };
  const double full_margin = attempt_under(schedule, 0).margin;
  CertifiedRadius best{0, full_margin, 0, limits.timed_out, limits.memory_limited, schedule.rigorous};
  if (!(full_margin > 0)) {
    const TimeLimit time_limit(deadline);
    best.unbounded_at = limits.unbounded_at(full_margin, [&] { return task_at(0); }, schedule);
    return best;
  }

  RootPredictor predictor(full_margin);
  Aim aim{std::min(search.start, search.largest)};
  try {
    const TimeLimit time_limit(deadline);
    const Task<B> first = task_at(aim.radius);
    predictor = RootPredictor(full_margin, first_fall(first, schedule) / aim.radius);
    Approach approach(predictor, full_margin, search,
                      [&](double radius) { return failing_radius(task_at, radius, schedule); });
    const bool approaches = schedule.defaults.method == Method::tight && !has_second_opinion(first, schedule);
    for (; approaches && !approach.is_over(); aim = approach.aim()) {
      ++best.passes;
      const Opening opening = limits.within_memory(schedule, [&](const Schedule& each) {
        return opening_of(task_at(aim.radius), each, approach.may_be_rough());
      });
      if (opening.margin > 0) note_success(best, aim.radius, opening.margin, search);
      approach.add(opening);
    }
  } catch (const Interrupted&) {
    best.timed_out = true;
  } catch (const MemoryError&) {
    limits.memory_limited = true;  // whole attempts go on, and take that for a failure
  }
  aim.radius = std::max(aim.radius, best.radius);

  for (const Schedule& each : alternatives(schedule)) {
    if (best.timed_out) break;
    bool is_last = aim.is_sure && last_attempt;
    const auto attempt_at = [&](double radius) {
      return std::exchange(is_last, false) ? last_attempt(radius) : attempt_under(each, radius);
    };
    best = extend_radius(attempt_at, predictor, best, aim, search, deadline);
    predictor.restart();
    aim = {best.radius > 0 ? best.radius * (1 + search.tolerance) : search.start};
  }
  best.memory_limited = limits.memory_limited;
  best.rigorous = schedule.rigorous;
  return best;
}

}  // namespace deept::detail
