#pragma once

#include <functional>
#include <utility>

#include <deept/transformers/monotone_operator.hpp>

// The relaxation of an equilibrium layer. If `0 <= z <= Z` and `0 <= w <= Omega`, then `z w = 0` gives
// `0 <= z / Z + w / Omega <= 1`. With `slope = Z / (Z + Omega)`, `h = slope Omega / 2` and `w = M z - b`, that is
//
//     z = (I - diag(slope) + diag(slope) M)^-1 (slope b + h + h eta),   eta in [-1, 1]^n.
//
// Monotonicity makes the matrix invertible. The range of `z_i - w_i / M_ii` under this form gives better `Z` and
// `Omega`, and so on. Every round is sound, and so is its rounding (docs/mondeq.md).

namespace deept::detail {

/// Upper bounds on `z` and `w`. A neuron is stable if either is 0.
struct NeuronBounds {
  Eigen::VectorXd z;
  Eigen::VectorXd w;
};

/// The formula above.
struct EquilibriumBand {
  NeuronBounds bounds;
  Eigen::VectorXd slope;
  Eigen::VectorXd h;
  Eigen::MatrixXd inverse;
  /// How far `z` can be from the formula. `|D| error` also covers the rounding in a bound on `D z`.
  Eigen::VectorXd error;
};

/// What drives the layer: `b` is `centre`, plus a deviation, plus at most `error`. The true `z` and `w` are exactly the
/// equilibrium of the rounded `M` for some such `b`, since `error` includes what that rounding does to `M z`.
struct Drive {
  Eigen::VectorXd centre;
  Eigen::VectorXd radii;  ///< of the deviation and the error together
  Eigen::VectorXd error;
  Eigen::VectorXd z;  ///< the computed equilibrium at `centre`
  double reach;       ///< an upper bound on the l2 distance from that to any other, from `|dz| <= |db| / m`
  double rounding;    ///< the `sum_error` of the longest chain of sums in a bound, or 0 if rounding is ignored
};

/// For a deviation within `radii`, whose images the caller bounds by sums of `terms` products.
template <class = void>
Drive drive_of(const MonotoneOperator& feedback, const Eigen::VectorXd& centre, const Eigen::VectorXd& radii,
               const Eigen::VectorXd& error, Index terms, bool rigorous = true) {
  auto [z, distance] = feedback.solve(centre);
  const double reach = above(norm_above(radii + error) / feedback.monotonicity() + distance);
  Drive drive{centre, radii, error, std::move(z), reach, rigorous ? sum_error(2 * centre.size() + terms) : 0};
  const double folding = feedback.matrix_error() * (norm_above(drive.z) + reach);
  for (Index i = 0; rigorous && i < centre.size(); ++i) {
    drive.error[i] = above(error[i] + folding);
    drive.radii[i] = above(radii[i] + drive.error[i]);
  }
  return drive;
}

/// How far each entry of `G` times the deviation can move, given `G`.
using RadiiOfMap = std::function<Eigen::VectorXd(const Eigen::MatrixXd&)>;

/// Uses that `z_i - w_i / M_ii` lies within `radii` of `centre`, once the error of `b_i / M_ii` is added. An entry that
/// is not finite says nothing.
inline void tighten(NeuronBounds& bounds, const Eigen::MatrixXd& M, const Drive& drive, const Eigen::VectorXd& centre,
                    const Eigen::VectorXd& radii) {
  for (Index i = 0; i < centre.size(); ++i) {
    const double error = drive.error[i] + drive.rounding * (std::abs(drive.centre[i]) + drive.radii[i]);
    const double radius = (1 + drive.rounding) * (radii[i] + error / M(i, i));
    if (!std::isfinite(centre[i] + radius)) continue;
    bounds.z[i] = std::min(bounds.z[i], std::max(radius + centre[i], 0.0));
    bounds.w[i] = std::min(bounds.w[i], M(i, i) * std::max(radius - centre[i], 0.0));
  }
}

/// `I - diag(M)^-1 M`, so that `z_i - w_i / M_ii` is this times `z`, plus `b_i / M_ii`.
template <class = void>
Eigen::MatrixXd coupling_of(const Eigen::MatrixXd& M) {
  Eigen::MatrixXd coupling = -(M.array().colwise() / M.diagonal().array());
  coupling.diagonal().setZero();
  return coupling;
}

/// Bounds from `drive.reach` alone. Plain inference takes the computed equilibrium as it is, and so gets no symbols.
template <class = void>
NeuronBounds first_bounds(const Eigen::MatrixXd& M, const Drive& drive) {
  NeuronBounds bounds{drive.z, Eigen::VectorXd::Constant(M.rows(), infinity<double>)};
  if (drive.rounding == 0 && drive.radii.isZero(0)) {
    const Eigen::VectorXd w = image_of(M, drive.z) - drive.centre;
    for (Index i = 0; i < M.rows(); ++i) bounds.w[i] = drive.z[i] > 0 ? 0 : std::abs(w[i]);
    return bounds;
  }
  const Eigen::MatrixXd coupling = coupling_of(M);
  Eigen::VectorXd centre = image_of(coupling, drive.z), radii = absolute_image(coupling, drive.z);
  for (Index i = 0; i < M.rows(); ++i) {
    bounds.z[i] = above(drive.z[i] + drive.reach);
    centre[i] += drive.centre[i] / M(i, i);
    radii[i] = drive.rounding * radii[i] + drive.reach * above(coupling.row(i).norm()) + drive.radii[i] / M(i, i);
  }
  tighten(bounds, M, drive, centre, radii);
  return bounds;
}

/// For any `X`, `z = X A z + (I - X A) z`, and `0 <= z <= Z` bounds the second term. The rest is a priori.
template <class = void>
Eigen::VectorXd band_error(const Eigen::MatrixXd& A, const EquilibriumBand& band, const Drive& drive) {
  Eigen::MatrixXd residual = product_of(band.inverse, A);
  residual.diagonal().array() -= 1;
  Eigen::VectorXd error = absolute_image(A, band.bounds.z);
  for (Index i = 0; i < A.rows(); ++i) {
    const double terms = error[i] + band.slope[i] * (std::abs(drive.centre[i]) + drive.radii[i]) + 2 * band.h[i];
    error[i] = band.slope[i] * drive.error[i] + drive.rounding * terms;
  }
  return (1 + drive.rounding) * (absolute_image(residual, band.bounds.z) + absolute_image(band.inverse, error));
}

/// Bounds that are not finite give a band of NaN, which leaves its result unbounded.
template <class = void>
EquilibriumBand band_within(const Eigen::MatrixXd& M, const Drive& drive, const NeuronBounds& bounds) {
  const Eigen::VectorXd sum = bounds.z + bounds.w;
  EquilibriumBand band{bounds, sum, sum, {}, Eigen::VectorXd::Zero(M.rows())};
  Eigen::MatrixXd A = M;
  for (Index i = 0; i < M.rows(); ++i) {
    const double slope = sum[i] > 0 ? bounds.z[i] / sum[i] : 0;
    band.slope[i] = slope;
    band.h[i] = std::max(slope * bounds.w[i], (1 - slope) * bounds.z[i]) / 2;  // equal, but for the slope's rounding
    A.row(i) *= slope;
    A(i, i) += 1 - slope;
  }
  band.inverse = inverted_on(A, band.slope);
  if (!sum.allFinite()) band.inverse.setConstant(not_a_number<double>);
  if (drive.rounding > 0) band.error = band_error(A, band, drive);
  return band;
}

/// Tightens `bounds` until the band stops shrinking. The result holds wherever `bounds` did.
template <class = void>
EquilibriumBand tightest_band(const Eigen::MatrixXd& M, const Drive& drive, const RadiiOfMap& radii_of,
                              NeuronBounds bounds) {
  constexpr int most_rounds = 30;
  constexpr double least_gain = 0.05;
  EquilibriumBand band = band_within(M, drive, bounds);
  for (int round = 0; round < most_rounds && band.h.sum() > 0; ++round) {
    const Eigen::MatrixXd coupling = coupling_of(M), through = product_of(coupling, band.inverse);
    Eigen::MatrixXd map = through * band.slope.asDiagonal();
    map.diagonal() += M.diagonal().cwiseInverse();
    tighten(bounds, M, drive, image_of(map, drive.centre) + image_of(through, band.h),
            radii_of(map) + absolute_image(through, band.h) + absolute_image(coupling, band.error));
    const double before = band.h.sum();
    band = band_within(M, drive, bounds);
    if (band.h.sum() > (1 - least_gain) * before) break;
  }
  return band;
}

}  // namespace deept::detail
