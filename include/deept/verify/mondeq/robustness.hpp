#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include <deept/verify/mondeq/central_path.hpp>

namespace deept {

struct SdpOptions {
  /// Solve every program to its optimum. Otherwise each stops once its sign is known, and after one has failed
  /// the other rivals get the zonotope's bound.
  bool converge = false;
  /// Add the zonotope's bounds on each neuron, which is tighter and faster than the program of Chen et al.
  bool neuron_bounds = false;
  double seconds = detail::infinity<double>;  ///< after this the bounds so far are returned
};

/// The robustness model of Chen et al. (2021), with the output bias: Shor's relaxation, as shor_dual.hpp gives it.
/// Returns a lower bound on `logits[label] - logits[k]` over the region for every other class `k`, in order, or
/// -infinity where there is none. Each comes from multipliers that were checked, so stopping early is sound.
///
/// A Newton step costs `O(neurons^3)`. An l1 ball is covered by the l2 ball. Throws if an argument does not fit
/// `model`.
inline std::vector<double> sdp_margins(const HostMonDeq& model, const HostTensor& input,
                                       const Perturbation& perturbation, double radius, Index label,
                                       const SdpOptions& options = {}) {
  using namespace detail::sdp;
  const StandardArithmetic arithmetic;
  const detail::Deadline limit = deadline_of("sdp_margins", options.seconds);
  const Problem problem("sdp_margins", model, input, perturbation, radius);
  const std::vector<Lead> leads = problem.leads("sdp_margins", label);
  const detail::EquilibriumBand band = problem.band();
  const Vector none = Vector::Constant(problem.feedback.size(), detail::infinity<double>);
  const detail::NeuronBounds bounds = options.neuron_bounds ? band.bounds : detail::NeuronBounds{none, none};

  std::vector<std::pair<double, std::size_t>> hardest_first;
  for (std::size_t k = 0; k < leads.size(); ++k) hardest_first.emplace_back(-problem.upper_bound(band, leads[k]), k);
  std::sort(hardest_first.begin(), hardest_first.end());
  const Effort effort = options.converge ? to_optimum : to_sign;
  std::vector<double> margins(leads.size(), -detail::infinity<double>);
  bool failed = false;
  for (const auto& [by_zonotope, k] : hardest_first) {
    if (failed || radius == 0) {  // the zonotope of a point is exact
      margins[k] = by_zonotope;
      continue;
    }
    margins[k] = -bound_lead(problem, bounds, leads[k], problem.slope(band, leads[k]), effort, limit).bound;
    failed = !options.converge && !(margins[k] > 0);
  }
  return margins;
}

}  // namespace deept
