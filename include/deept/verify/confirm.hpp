#pragma once

#include <optional>

#include <deept/verify/certify.hpp>

namespace deept {
namespace detail::tuning {
// Shares of a radius that was found. A tight margin is jagged, so it is best to stay close. The paper's is smooth, and
// rounding shifts it a little.
inline constexpr double first_tight_try = 0.9999, first_paper_try = 0.999, second_try = 0.996;
inline constexpr double search_after_tries = 0.99;  ///< of the last of those
}  // namespace detail::tuning

/// Turns a radius that was `found` in plain arithmetic, on any copy of the network, into a rigorous one. It tries just
/// below that radius, then 0.4% below, and only then starts a rigorous `search`. So the result holds whatever `found`
/// is. Only a `TimeLimit` stops the first try, and not `search.seconds`, since without it there would be no answer.
template <Float64Network N>
CertifiedRadius confirm_radius(const N& network, const InputOf<N>& input, const Perturbation& perturbation,
                               const Claim& claim, CertifiedRadius found, Schedule schedule = {},
                               RadiusSearch search = {}) {
  detail::check(search);
  const StandardArithmetic arithmetic;
  const detail::Deadline deadline = detail::deadline_of(search);
  schedule.rigorous = true;
  schedule.few_symbols_first = false;
  detail::Limits limits;
  std::optional<TimeLimit> time_limit;
  const auto result = [&](const CertifiedRadius& proved) {
    return CertifiedRadius{proved.radius,
                           proved.margin,
                           found.passes + proved.passes,
                           found.timed_out || proved.timed_out || limits.timed_out,
                           found.memory_limited || proved.memory_limited || limits.memory_limited,
                           true,
                           proved.unbounded_at};
  };
  using namespace detail::tuning;
  for (const double share :
       {schedule.defaults.method == Method::tight ? first_tight_try : first_paper_try, second_try}) {
    if (!(found.radius > 0)) break;
    const double radius = share * found.radius;
    const auto make_task = [&] { return detail::task_on_ball(network, input, perturbation, radius, claim, true); };
    for (const Schedule& each : detail::alternatives(schedule)) {
      const detail::Attempt attempt = limits.run_in_search(make_task, each);
      found.passes += attempt.passes;
      if (attempt.margin > 0) return result({radius, attempt.margin});
    }
    time_limit.emplace(deadline);
    search.start = search_after_tries * radius;
  }
  if (deadline.passed()) return result({0, -detail::infinity<double>, 0, true});
  search.seconds = deadline.seconds_left();
  return result(certified_radius(network, input, perturbation, claim, schedule, search));
}

}  // namespace deept
