#pragma once

#include <deept/verify/confirm.hpp>

// How the command spends its time, for any program that wants the same answers.

namespace deept {

/// The settings that suit a network.
struct Policy {
  Schedule schedule;
  RadiusSearch search;
  bool is_wide = false;  ///< a pass takes up to minutes, and most of a machine's memory
};

/// For a Transformer of `width` features, or 0 for any other network, and balls in `norm` under `method`.
inline Policy policy_for(Index width, NormKind norm, Method method = Method::tight) {
  Policy policy{Options{.method = method}, {}, width > detail::wide_row};
  // Balls of these radii reach about equally far in a random direction.
  policy.search.start = norm == NormKind::l1 ? 0.5 : norm == NormKind::l2 ? 0.1 : 0.01;
  policy.search.tolerance = 0.005;
  if (!policy.is_wide) return policy;
  if (method != Method::tight) policy.schedule.defaults.max_symbols = 0;
  policy.schedule.narrowings = 0;
  policy.search.tolerance = 0.1;
  policy.search.start /= method == Method::tight ? 10 : 2000;  // its radii are far smaller
  return policy;
}

/// A rigorous radius for `network`, in a part of the time of a rigorous search: it searches on `scout`, the same
/// network in float32, and confirms what that finds. The result holds whatever `scout` is.
template <Network Scout, Float64Network N>
CertifiedRadius scouted_radius(const Scout& scout, const N& network, const InputOf<N>& input,
                               const Perturbation& perturbation, const Claim& claim, Schedule schedule = {},
                               RadiusSearch search = {}) {
  constexpr double share_for_scouting = 0.4;  // its last attempt takes over twice as long again to confirm
  detail::check(search);
  const detail::Deadline deadline = detail::Deadline(search.seconds).or_sooner(detail::Deadline::of_this_thread());
  schedule.few_symbols_first = false;
  CertifiedRadius found, proved;
  detail::Limits limits;
  const auto rigorous_attempt = [&](double radius) {
    // If it fails, a smaller radius must still be confirmed.
    const TimeLimit time_limit(detail::deadline_of({.seconds = deadline.seconds_left() / 2, .stop = search.stop}));
    const auto make_task = [&] { return detail::task_on_ball(network, input, perturbation, radius, claim, true); };
    const detail::Attempt attempt = limits.run_in_search(make_task, schedule);
    if (attempt.margin > 0) proved = {radius, attempt.margin};
    return attempt;
  };
  schedule.rigorous = false;
  search.seconds = share_for_scouting * deadline.seconds_left();
  try {
    const InputOf<Scout> rounded{input.shape(), input.values()};
    found = detail::radius_of(detail::tasks_on_balls(scout, rounded, perturbation, claim, false), schedule, search,
                              rigorous_attempt);
  } catch (const ArgumentError&) {
    found = {};  // the input may be beyond float32 alone; if not, the next call says what is wrong
  }
  search.seconds = deadline.seconds_left();
  found.memory_limited = found.memory_limited || limits.memory_limited;
  const auto is_proved = [&] { return proved.radius > 0 && proved.radius >= found.radius; };
  if (!is_proved()) found = confirm_radius(network, input, perturbation, claim, found, schedule, search);
  if (!is_proved()) return found;
  return {proved.radius, proved.margin, found.passes, found.timed_out, found.memory_limited, true};
}

}  // namespace deept
