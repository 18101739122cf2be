#pragma once

#include <functional>

#include <deept/verify/mondeq/cover.hpp>
#include <deept/verify/mondeq/shor_dual.hpp>

namespace deept::detail::sdp {

namespace tuning {
inline constexpr double first_barrier = 0.1;
inline constexpr int stalled_barrier_growth = 5;
inline constexpr int most_raises = 200;
inline constexpr double raise = 1.05;  ///< of the ball's multiplier, until `Q` is definite
}  // namespace tuning

/// How far to follow the central path. Gaps are relative to the first `s`, which is about half the lead's range.
struct Effort {
  double gap;      ///< at which the last round ends
  int rounds;      ///< how often a box's weights are improved
  bool sign_only;  ///< stop once the bound is negative, or cannot become so
};

inline constexpr Effort to_optimum{.gap = 1e-6, .rounds = 16, .sign_only = false};
inline constexpr Effort rough_ellipsoid{.gap = 2e-3, .rounds = 3, .sign_only = false};
inline constexpr Effort to_sign{.gap = 1e-4, .rounds = 8, .sign_only = true};
inline constexpr Effort before_branching{.gap = 1e-3, .rounds = 8, .sign_only = true};
inline constexpr Effort without_branching{.gap = 1e-7, .rounds = 40, .sign_only = true};

/// Minimises `dual`, lowering `mu` whenever it is centred. There the optimum for the current cover is within the
/// gap `mu (2 order + 1)`. A box is solved coarsely several times, with better weights each time.
/// Calls `visit` with the multipliers at each centre.
inline void follow_path(ShorDual& dual, Cover& cover, const Matrix& M, double s, const Effort& effort,
                        const Deadline& limit, const std::function<void(const Vector&)>& visit) {
  constexpr double restart_gap = 0.5, coarse_gap = 0.02, hopeless = 0.25;
  constexpr int most_stalls = 3;
  if (!(s > 0) || !dual.set_cover(cover.K())) return;
  const auto stop = [&] { return (effort.sign_only && dual.best_bound() < 0) || limit.passed(); };
  const double barriers = 2 * static_cast<double>(dual.order()) + 1;
  const int rounds = cover.is_box() ? effort.rounds : 0;
  double mu = tuning::first_barrier * s;
  Vector y = dual.first_multipliers(M, s, mu);
  Vector inner;  // a centre far enough from the boundary to start from again
  double inner_mu = mu;
  for (int round = 0, stalls = 0;; ++round) {
    const bool last = round == rounds;
    for (;; dual.advance(y, mu)) {
      while (!dual.centre(y, mu, stop)) {
        // Newton's method can stall against the boundary. A stronger barrier keeps it away.
        if (stop() || ++stalls > most_stalls) return;
        mu *= tuning::stalled_barrier_growth;
        y = inner.size() == 0 ? dual.first_multipliers(M, s, mu) : y;
      }
      visit(y);
      if (mu * barriers > restart_gap * s / (round + 1) || inner.size() == 0)
        std::tie(inner, inner_mu) = std::pair(y, mu);
      if (effort.sign_only && dual.estimate() - mu * barriers > (last ? 0 : hopeless * y[0] / (round + 1))) return;
      if (mu * barriers < (last ? effort.gap : coarse_gap) * s) break;
    }
    if (last) return;
    cover.reweight(dual.moment(), round);
    if (!dual.set_cover(cover.K())) return;
    // A larger `s` makes `Q` definite again.
    y = inner;
    mu = inner_mu;
    for (int raise = 0; raise < tuning::most_raises && !std::isfinite(dual.barrier(y, mu)); ++raise)
      y[0] *= tuning::raise;
    y[0] *= tuning::raise;
  }
}

/// What one program says about one lead.
struct LeadBound {
  double bound = infinity<double>;
  Index neuron = -1;  ///< the best one to branch on, if any is unstable
  Vector delta;       ///< where the relaxation suspects a counterexample; may be empty, or outside the ball
};

/// Bounds `lead` over the part of the region where `bounds` hold. `slope` is as for `Cover`.
inline LeadBound bound_lead(const Problem& problem, const NeuronBounds& bounds, const Lead& lead, const Vector& slope,
                            const Effort& effort, const Deadline& limit) {
  LeadBound result;
  if (lead.weights.isZero(0)) return {std::isfinite(lead.offset) ? above(lead.offset) : infinity<double>, -1, {}};
  if (limit.passed()) return result;
  const Matrix& M = problem.feedback.matrix();
  Cover cover(problem.V, problem.norm, slope);
  ShorDual dual(problem, bounds, &lead);
  const Vector pulled = transposed_image_of(inverted(M), lead.weights);
  follow_path(dual, cover, M, std::sqrt(pulled.dot(image_of(cover.K(), pulled))) / 2, effort, limit,
              [&](const Vector& y) {
                result.neuron = dual.worst_neuron(y);
                result.delta = cover.preimage(dual.pulled());
              });
  result.bound = dual.best_bound();
  return result;
}

}  // namespace deept::detail::sdp
