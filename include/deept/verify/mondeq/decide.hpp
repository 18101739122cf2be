#pragma once

#include <optional>
#include <vector>

#include <deept/verify/mondeq/branching.hpp>

namespace deept {

/// Robust if `margin` is positive, not robust if there is a counterexample, and otherwise unknown.
struct MonDeqDecision {
  double margin = -detail::infinity<double>;  ///< a lower bound on every margin
  std::optional<Counterexample> counterexample;
  int programs = 0;  ///< how many semidefinite programs it took
};

/// Decides whether `label` holds throughout the region: by the zonotope, an attack, the semidefinite program with
/// neuron bounds for each rival that is left, and then branching on neurons. After `seconds` it returns the
/// bound so far; an attack or a Newton step that has begun is finished first. Throws if an argument does not fit
/// `model`.
inline MonDeqDecision decide(const HostMonDeq& model, const HostTensor& input, const Perturbation& perturbation,
                             double radius, Index label, double seconds = 60) {
  const StandardArithmetic arithmetic;
  using namespace detail::sdp;
  constexpr AttackOptions glance{.steps = 12, .starts = 1};
  const detail::Deadline deadline = deadline_of("decide", seconds);
  const Problem problem("decide", model, input, perturbation, radius);
  const std::vector<Lead> leads = problem.leads("decide", label);
  ProgramBounds bounds(problem, deadline, [&](const Vector& delta) {
    detail::Attacker<HostMonDeq> attacker(model, input, perturbation, label, {});
    const Eigen::ArrayXd step = step_within(problem, delta, input, perturbation.clip, radius);
    return attacker.confirmed(radius, [&] { return attacker.replay(step); });
  });
  const ComplementSplits splits;
  detail::BranchSearch<RivalPart, Counterexample> search(bounds, splits, {});
  std::vector<detail::Branch<RivalPart>> roots;
  for (const Lead& lead : leads) roots.push_back(bounds.root(lead));
  search.start(std::move(roots));

  std::optional<Counterexample> found;
  const auto survives = [&](const AttackOptions& options) {
    if (!search.is_over() && !deadline.passed()) found = attack(model, input, perturbation, radius, label, options);
    return !found;
  };
  if (survives(glance)) {
    search.run(deadline, [&] { return search.open().next().part.neuron >= 0; });  // up to the first split
    if (survives({})) search.run(deadline);
  }
  const auto result = search.result();
  return {result.margin, found ? found : result.witness, bounds.programs()};
}

}  // namespace deept
