#pragma once

#include <algorithm>
#include <vector>

#include <deept/verify/mondeq/robustness.hpp>

namespace deept {

/// The points `centre + shape^1/2 xi` with `|xi|_2 <= 1`. After overflow it is not finite, and stands for everything.
struct Ellipsoid {
  Eigen::VectorXd centre;
  Eigen::MatrixXd shape;

  /// The logarithm of its volume over that of the unit ball, or infinity.
  double log_volume() const {
    detail::Cholesky cholesky;
    return centre.allFinite() && cholesky.factor(shape) ? cholesky.log_determinant() / 2 : detail::infinity<double>;
  }

  /// A lower bound on `x[label] - x[rival]` within it, or -infinity. Throws unless both are among its axes.
  double margin(Index label, Index rival) const {
    detail::require(std::min(label, rival) >= 0 && std::max(label, rival) < centre.size(), "Ellipsoid::margin: label ",
                    label, " and rival ", rival, " must be among ", centre.size(), " classes");
    using detail::above;
    const double sum = shape(label, label) + shape(rival, rival);
    const double radius = above(std::sqrt(above(sum) - 2 * shape(label, rival)));
    const double least = -above(above(centre[rival] - centre[label]) + radius);
    return std::isfinite(least) ? least : -detail::infinity<double>;
  }
};

/// Two ellipsoids that each hold every output. The smaller does not always certify more.
struct OutputEllipsoids {
  Ellipsoid least;        ///< the least that was found; never larger than the other
  Ellipsoid closed_form;  ///< around the output zonotope

  /// A lower bound on every margin of `label`, from the better ellipsoid for each rival.
  double lower_margin(Index label) const {
    double margin = detail::infinity<double>;
    for (Index k = 0; k < least.centre.size(); ++k) {
      if (k != label) margin = std::min(margin, std::max(least.margin(label, k), closed_form.margin(label, k)));
    }
    return margin;
  }
};

namespace detail::sdp {

namespace tuning {
inline constexpr int closed_form_rounds = 30;
inline constexpr double least_theta = 1e-200;
}  // namespace tuning

/// Split the output zonotope into blocks `G_k`: an l2 ball, or one column. For any positive `theta`, the shape
/// `(sum theta_k) (sum G_k G_k' / theta_k)` covers it, and `theta_k^2 = tr(G_k' shape^-1 G_k)` lowers the volume.
inline Ellipsoid ellipsoid_around(const Problem& problem, const EquilibriumBand& band) {
  const Matrix through = product_of(problem.C, band.inverse), scaled = through * band.slope.asDiagonal();
  const Index inputs = problem.V.cols();
  Matrix G(through.rows(), inputs + through.cols());
  G.leftCols(inputs) = product_of(scaled, problem.V);
  G.rightCols(through.cols()) = Matrix(through * band.h.asDiagonal());
  const Index ball = problem.norm == NormKind::linf ? 1 : inputs;  // the columns of the first block

  Matrix shape, whitened = G.transpose();
  for (int round = 0; round < tuning::closed_form_rounds; ++round) {
    Vector theta = Vector::Zero(G.cols());
    for (Index k = 0; k < G.rows(); ++k) theta += whitened.col(k).cwiseAbs2();
    theta.head(ball).setConstant(theta.head(ball).sum());
    theta = theta.cwiseMax(tuning::least_theta).cwiseSqrt();
    shape = shape_around(G, theta / (theta[0] + theta.tail(G.cols() - ball).sum()));
    shape.diagonal().array() += tuning::shape_ridge * shape.diagonal().mean() + tuning::least_shape_ridge;
    Cholesky cholesky;
    if (!cholesky.factor(shape)) break;
    whitened = cholesky.whitened_rows(G.transpose());
  }
  const Drive& drive = problem.drive;
  const Vector error = absolute_image(problem.C, band.error) + drive.rounding * problem.c.cwiseAbs();
  return {image_of(through, band.slope.cwiseProduct(drive.centre) + band.h) + problem.c,
          shape_within(shape, norm_above(error, through.cols()))};
}

}  // namespace detail::sdp

/// The ellipsoid model of Chen et al. (2021): the ellipsoid of least volume that the constraints of `sdp_margins` prove
/// to hold the logits of the whole region (shor_dual.hpp), beside the closed form. `options.converge` only adds digits.
/// Throws if an argument does not fit `model`.
inline OutputEllipsoids output_ellipsoids(const HostMonDeq& model, const HostTensor& input,
                                          const Perturbation& perturbation, double radius,
                                          const SdpOptions& options = {.neuron_bounds = true}) {
  using namespace detail::sdp;
  const StandardArithmetic arithmetic;
  const detail::Deadline limit = deadline_of("output_ellipsoids", options.seconds);
  const Problem problem("output_ellipsoids", model, input, perturbation, radius);
  const detail::EquilibriumBand band = problem.band();
  const Ellipsoid closed_form = ellipsoid_around(problem, band);
  OutputEllipsoids result{closed_form, closed_form};

  const Vector none = Vector::Constant(problem.feedback.size(), detail::infinity<double>);
  Cover cover(problem.V, problem.norm, Vector::Zero(problem.V.cols()));
  ShorDual dual(problem, options.neuron_bounds ? band.bounds : detail::NeuronBounds{none, none}, nullptr);
  const Effort effort = options.converge ? to_optimum : rough_ellipsoid;
  follow_path(dual, cover, problem.feedback.matrix(), 1, effort, limit, [&](const Vector&) {
    const auto [centre, shape] = dual.ellipsoid();
    const Ellipsoid found{centre, shape};
    if (found.log_volume() < result.least.log_volume()) result.least = found;
  });
  return result;
}

}  // namespace deept
