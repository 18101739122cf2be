#pragma once

#include <algorithm>
#include <map>
#include <optional>

#include <deept/verify/attack.hpp>
#include <deept/verify/mondeq/central_path.hpp>

namespace deept {

/// Robust if `margin` is positive, not robust if there is a counterexample, and otherwise unknown.
struct MonDeqDecision {
  double margin = -detail::infinity<double>;  ///< a lower bound on every margin
  std::optional<Counterexample> counterexample;
  int programs = 0;  ///< how many semidefinite programs it took
};

namespace detail::sdp {

/// Branch and bound. Every equilibrium has `z_i = 0` or `w_i = 0`, so those two cases cover a part of the region.
class Decider {
 public:
  Decider(const HostMonDeq& model, const HostTensor& input, const Perturbation& perturbation, double radius,
          Index label, double seconds)
      : limit_(deadline_of("decide", seconds)),
        problem_("decide", model, input, perturbation, radius),
        leads_(problem_.leads("decide", label)),
        model_(model),
        input_(input),
        perturbation_(perturbation),
        radius_(radius),
        label_(label) {}

  MonDeqDecision run() {
    const EquilibriumBand band = problem_.band();
    for (const Lead& lead : leads_) add(problem_.upper_bound(band, lead), {&lead, band.bounds, -1});
    if (!open_.empty()) look({.steps = 12, .starts = 1});
    for (bool attacked = false; !open_.empty() && !result_.counterexample && !limit_.passed();) {
      if (open_.begin()->second.neuron >= 0 && !std::exchange(attacked, true)) {
        look({});
        continue;
      }
      const auto worst = open_.extract(open_.begin());
      const Part& part = worst.mapped();
      if (part.neuron < 0) {
        solve(*part.lead, band, worst.key());
        continue;
      }
      for (const auto side : {&NeuronBounds::z, &NeuronBounds::w}) {
        NeuronBounds bounds = part.bounds;
        (bounds.*side)[part.neuron] = 0;
        solve(*part.lead, problem_.band(bounds), worst.key());
      }
    }
    result_.margin = -(open_.empty() ? closed_ : std::max(closed_, open_.begin()->first));
    return result_;
  }

 private:
  /// One rival on the part of the region where `bounds` hold.
  struct Part {
    const Lead* lead;
    NeuronBounds bounds;
    Index neuron;  ///< to branch on, or -1 for the whole region before its program
  };

  void add(double bound, Part part) {
    if (bound < 0) {
      closed_ = std::max(closed_, bound);
    } else {
      open_.emplace(bound, std::move(part));
    }
  }

  void solve(const Lead& lead, const EquilibriumBand& band, double inherited) {
    double bound = std::min(inherited, problem_.upper_bound(band, lead));
    Index neuron = -1;
    if (bound >= 0 && band.inverse.allFinite()) {
      const bool is_linear = band.h.isZero(0);  // nothing is left to branch on, so this program must do
      const Effort effort = is_linear ? Effort{1e-7, 40, true} : Effort{1e-3, 8, true};
      const LeadBound found = bound_lead(problem_, band.bounds, lead, problem_.slope(band, lead), effort, limit_);
      ++result_.programs;
      bound = std::min(bound, found.bound);
      neuron = found.neuron;
      if (neuron < 0 && !is_linear) band.h.maxCoeff(&neuron);
      if (bound >= 0) try_point(found.delta);
    }
    if (neuron >= 0) {
      add(bound, {&lead, band.bounds, neuron});
    } else {
      closed_ = std::max(closed_, bound);  // if that is not negative, the answer can no longer be "robust"
    }
  }

  void look(const AttackOptions& options) {
    if (!limit_.passed()) result_.counterexample = attack(model_, input_, perturbation_, radius_, label_, options);
  }

  /// Pulls `delta` into the region and runs the network there.
  void try_point(const Vector& delta) {
    if (delta.size() == 0 || !delta.allFinite() || result_.counterexample) return;
    const auto [first, count] = problem_.moving;
    const Eigen::ArrayXd origin = to_vector(input_).segment(first, count);
    Eigen::ArrayXd point = problem_.pixels.segment(first, count) + problem_.reach.cwiseProduct(delta);
    if (perturbation_.clip) point = point.max(0).min(1);
    const double inside = radius_ * (1 - 1e-9);
    Eigen::ArrayXd step = (point - origin).max(-inside).min(inside);
    if (const double size = length(problem_.norm, step); size > inside) step *= inside / size;
    Attacker<HostMonDeq> attacker(model_, input_, perturbation_, label_, {});
    result_.counterexample = attacker.confirmed(radius_, [&] { return attacker.replay(step); });
  }

  Deadline limit_;
  Problem problem_;
  std::vector<Lead> leads_;
  const HostMonDeq& model_;
  const HostTensor& input_;
  Perturbation perturbation_;
  double radius_;
  Index label_;

  std::multimap<double, Part, std::greater<>> open_;  ///< by the upper bound on the lead, largest first
  double closed_ = -infinity<double>;                 ///< the largest bound of a part that is done with
  MonDeqDecision result_;
};

}  // namespace detail::sdp

/// Decides whether `label` holds throughout the region: by the zonotope, an attack, the semidefinite program with
/// neuron bounds for each rival that is left, and then branching on neurons. After `seconds` it returns the
/// bound so far; an attack or a Newton step that has begun is finished first. Throws if an argument does not fit
/// `model`.
inline MonDeqDecision decide(const HostMonDeq& model, const HostTensor& input, const Perturbation& perturbation,
                             double radius, Index label, double seconds = 60) {
  const StandardArithmetic arithmetic;
  return detail::sdp::Decider(model, input, perturbation, radius, label, seconds).run();
}

}  // namespace deept
