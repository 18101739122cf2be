#pragma once

#include <algorithm>
#include <optional>

#include <deept/verify/attack.hpp>
#include <deept/verify/mondeq/central_path.hpp>
#include <deept/verify/search/branch_search.hpp>

// Branching on a monDEQ's neurons, with semidefinite programs as the bounds. A margin is minus a rival's lead.

namespace deept::detail::sdp {

/// One rival, on the part of the region where `bounds` hold, or on all of it.
struct RivalPart {
  const Lead* lead;
  std::optional<NeuronBounds> bounds = {};
  bool has_program = false;  ///< whether one has bounded it
  Index neuron = -1;         ///< to branch on, if its program left any
};

/// Every equilibrium has `z_i = 0` or `w_i = 0`, so those two cases cover a part. One that no program has seen yet
/// stays whole.
class ComplementSplits final : public BranchSplits<RivalPart> {
 public:
  std::vector<RivalPart> split(RivalPart part) const override {
    if (!part.has_program) return {part};
    if (part.neuron < 0) return {};
    std::vector<RivalPart> cases(2, {part.lead, part.bounds});
    cases[0].bounds->z[part.neuron] = 0;
    cases[1].bounds->w[part.neuron] = 0;
    return cases;
  }
};

/// It refers to all that it is given.
class ProgramBounds final : public BranchBounds<RivalPart, Counterexample> {
 public:
  /// Runs the network at a point of the problem's ball, and tells whether that is a counterexample.
  using TryPoint = std::function<std::optional<Counterexample>(const Vector&)>;

  ProgramBounds(const Problem& problem, const Deadline& deadline, TryPoint try_point)
      : problem_(problem), whole_(problem.band()), deadline_(deadline), try_point_(std::move(try_point)) {}

  int programs() const { return programs_; }

  /// The whole region, with the zonotope's bound.
  Branch<RivalPart> root(const Lead& lead) const { return {{&lead}, -problem_.upper_bound(whole_, lead)}; }

  std::optional<Counterexample> tighten(std::span<Branch<RivalPart>> batch) override {
    for (Branch<RivalPart>& branch : batch) {
      const Vector suspect = solve(branch.part.bounds ? problem_.band(*branch.part.bounds) : whole_, branch);
      if (branch.margin > 0 || suspect.size() == 0 || !suspect.allFinite()) continue;
      if (auto found = try_point_(suspect)) return found;
    }
    return std::nullopt;
  }

 private:
  /// Returns where the program suspects a counterexample, if anywhere.
  Vector solve(const EquilibriumBand& band, Branch<RivalPart>& branch) {
    const Lead& lead = *branch.part.lead;
    branch.part = {.lead = &lead, .bounds = band.bounds, .has_program = true};
    branch.raise_to(-problem_.upper_bound(band, lead));
    if (branch.margin > 0 || !band.inverse.allFinite()) return {};
    const bool is_linear = band.h.isZero(0);
    const LeadBound found = bound_lead(problem_, band.bounds, lead, problem_.slope(band, lead),
                                       is_linear ? without_branching : before_branching, deadline_);
    ++programs_;
    branch.raise_to(-found.bound);
    branch.part.neuron = found.neuron;
    if (found.neuron < 0 && !is_linear) band.h.maxCoeff(&branch.part.neuron);
    return found.delta;
  }

  const Problem& problem_;
  EquilibriumBand whole_;
  const Deadline& deadline_;
  TryPoint try_point_;
  int programs_ = 0;
};

/// The step from `input` to the point `delta` of the problem's ball, pulled into the region.
inline Eigen::ArrayXd step_within(const Problem& problem, const Vector& delta, const HostTensor& input, bool clip,
                                  double radius) {
  const MovingEntries& moving = problem.moving;
  Eigen::ArrayXd point = moving.part_of(problem.pixels) + problem.reach.cwiseProduct(delta).array();
  if (clip) point = point.max(0.0).min(1.0);
  const double inside = radius * detail::tuning::attacked_radius;
  Eigen::ArrayXd step = ((point - moving.part_of(to_vector(input))) / moving.scales()).max(-inside).min(inside);
  if (const double size = moving.distance(problem.norm, step); size > inside) step *= inside / size;
  return step;
}

}  // namespace deept::detail::sdp
