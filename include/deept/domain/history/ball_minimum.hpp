#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <tuple>

#include <deept/backend/host/cholesky.hpp>

namespace deept::detail {

namespace tuning {
inline constexpr double bracket_margin = 1.0001;
inline constexpr int most_newton_steps = 16;
inline constexpr double failed_shift_growth = 1.1;  ///< until a factorisation succeeds
inline constexpr double bracket_lean = 0.85;        ///< towards the low end, where Newton's step leaves it
inline constexpr double newton_tolerance = 1e-4;
}  // namespace tuning

/// A lower bound on `g . x - |B' x|^2` over the unit l2 ball, and in `x` a point that nearly attains it.
///
/// If `H = t I - B B'` is positive semidefinite then `x' H x >= 2 p' H x - p' H p` for any `p`, which gives the bound
/// `-t - p' H p - |g + 2 H p|`. A Cholesky factorisation, of the smaller of `B B'` and `B' B`, checks `H` and solves
/// for the `p` that makes the last term vanish. Newton's method on `1 / |p|`, kept within a bracket, finds the `t` that
/// puts `p` on the edge. It starts from the `t` given, and leaves the best one there.
inline double minimise_on_ball(const Eigen::VectorXd& g, const Eigen::MatrixXd& B, Eigen::VectorXd& x, double& t) {
  const bool tall = B.cols() < B.rows();
  const Eigen::MatrixXd gram = tall ? mirrored_upper(product_of(transposed(B), B, /*upper_only=*/true)) : gram_of(B);
  Cholesky cholesky;
  const auto solve = [&](const Eigen::VectorXd& v) -> Eigen::VectorXd {
    if (!tall) return cholesky.solve(v);
    return 1 / t * (v + image_of(B, cholesky.solve(transposed_image_of(B, v))));
  };
  double low = g.norm() / 2, high = (low + gram.norm()) * tuning::bracket_margin + underflow_error;
  double best = -infinity<double>, best_t = not_a_number<double>;
  if (!(low < t && t < high)) t = high;
  x.setZero(g.size());
  for (int step = 0; step < tuning::most_newton_steps; ++step) {
    Eigen::MatrixXd shifted = -gram;
    for (Index k = 0; k < gram.rows(); ++k) shifted(k, k) += t;
    if (!cholesky.factor(std::move(shifted))) {
      low = t;
      t = std::isnan(best_t) ? std::min(t * (tuning::failed_shift_growth + step), high) : low / 2 + high / 2;
      continue;
    }
    const Eigen::VectorXd p = -0.5 * solve(g), z = solve(p);
    if (const double bound = g.dot(p) / 2 - t; bound > best) std::tie(best, best_t, x) = std::tuple(bound, t, p);
    const double squared = p.squaredNorm();
    (squared > 1 ? low : high) = t;
    low = std::fmax(low, t - z.dot(p) / z.squaredNorm());  // by Rayleigh's quotient, no less leaves H semidefinite
    const double newton = t + squared / p.dot(z) * (std::sqrt(squared) - 1);
    const double next =
        low < newton && newton < high ? newton : tuning::bracket_lean * low + (1 - tuning::bracket_lean) * high;
    if (std::abs((next - t) * (squared - 1)) < tuning::newton_tolerance * t) break;
    t = next;
  }
  t = best_t;
  const Eigen::VectorXd Hx = best_t * x - image_of(B, transposed_image_of(B, x)), residual = g + 2 * Hx;
  // The factorisation shows only that H is semidefinite but for this share of its size.
  const double size = static_cast<double>(gram.rows()) * best_t + B.squaredNorm() + g.norm(), reach = 1 + x.norm();
  const double bound = -best_t - x.dot(Hx) - residual.norm() - sum_error(B.rows() + B.cols()) * size * reach * reach;
  return std::isfinite(bound) ? bound : -infinity<double>;
}

}  // namespace deept::detail
