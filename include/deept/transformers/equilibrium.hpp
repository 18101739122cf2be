#pragma once

#include <vector>

#include <deept/domain/bounds.hpp>
#include <deept/transformers/common/equilibrium_band.hpp>
#include <deept/transformers/linear.hpp>

namespace deept {

/// The implicit layer of a monotone equilibrium network: `z = relu(W z + U x + u)`.
template <Backend B>
struct Equilibrium {
  Linear<B> input;            ///< `U` and `u`
  MonotoneOperator feedback;  ///< `W`
};

namespace detail {

template <Backend B>
Eigen::VectorXd to_vector(const Tensor<B>& tensor) {
  return to_vector(buffer_of(tensor));
}

/// A tensor that, unlike a weight, may hold NaN or overflow: what it is applied to is then unbounded.
template <Backend B>
Tensor<B> unchecked_tensor(const Eigen::MatrixXd& values) {
  std::vector<ScalarOf<B>> flat(values.size());
  Tensor<B>::Matrix::Map(flat.data(), values.rows(), values.cols()) = values.cast<ScalarOf<B>>();
  return {{values.rows(), values.cols()}, Buffer<B>(flat)};
}

/// The fixed points for `b` of shape `(1, neurons)`.
template <Zonotope Z>
Z fixed_points(Z b, const MonotoneOperator& feedback) {
  using B = BackendOf<Z>;
  const Z moving = b - b.centre();
  const Eigen::VectorXd centre = to_vector(b.centre()), radii = to_vector(bounds(moving).upper);
  if (!centre.allFinite() || !radii.allFinite())
    return std::move(b) + unchecked_tensor<B>(Eigen::MatrixXd::Constant(1, 1, not_a_number<double>));
  const RadiiOfMap radii_of = [&](const Eigen::MatrixXd& map) {
    return to_vector(bounds(linear(moving, unchecked_tensor<B>(map))).upper);
  };
  const Drive drive = drive_of(feedback, centre, radii, Eigen::VectorXd::Zero(centre.size()), 0, Z::rigorous);
  const Eigen::MatrixXd& M = feedback.matrix();
  const EquilibriumBand band = tightest_band(M, drive, radii_of, first_bounds(M, drive));
  const Tensor<B> h = unchecked_tensor<B>(band.h.transpose());
  Z z = linear(add_noise(std::move(b) * unchecked_tensor<B>(band.slope.transpose()) + h, h, "equilibrium"),
               unchecked_tensor<B>(band.inverse));
  if constexpr (Z::rigorous) z = Z(charge_error(form_of(std::move(z)), buffer_of(unchecked_tensor<B>(band.error))));
  return z;
}

}  // namespace detail

/// The solution of `z = relu(W z + U row + u)` for each row of `x`, so `(..., inputs)` becomes `(..., neurons)`.
/// equilibrium_band.hpp gives the formula. It is exact where no neuron changes sign, so a point gets the true Jacobian.
/// A rigorous zonotope holds the solution for the exact `W`, even if that was folded from factors.
///
/// Adds one symbol for each neuron that can be both on and off. A row takes a few rounds, each an inverse on the host
/// and a `neurons x neurons` linear map. Throws if the sizes do not match, if `I - W` is too ill-conditioned
/// for the scalar, or as `MonotoneOperator::solve` does.
template <Zonotope Z>
Z equilibrium(Z x, const Equilibrium<BackendOf<Z>>& layer) {
  detail::require(layer.input.weight.shape().rows() == layer.feedback.size(), "equilibrium: the input weight of shape ",
                  layer.input.weight.shape(), " does not drive ", layer.feedback.size(), " neurons");
  const double least =
      1e3 * detail::epsilon<typename Z::Scalar> * layer.feedback.matrix().cwiseAbs().rowwise().sum().maxCoeff();
  detail::require(layer.feedback.monotonicity() > least, "equilibrium: at monotonicity ", layer.feedback.monotonicity(),
                  ", below ", least, ", rounding would swamp the bounds; use float64");
  if (detail::is_traced(x)) {
    const auto step = [layer](detail::AffineForm<BackendOf<Z>> form) {
      return detail::as_zonotope(std::move(form), [&](auto z) { return form_of(equilibrium(std::move(z), layer)); });
    };
    return detail::traced_custom_step(x, x.shape().with(-1, layer.feedback.size()), false, step);
  }
  const Z b = linear(std::move(x), layer.input);
  if (b.shape().rows() == 1) return reshape(detail::fixed_points(reshape(b, {1, b.size()}), layer.feedback), b.shape());
  std::vector<Z> rows;
  rows.reserve(b.shape().rows());
  for (Index i = 0; i < b.shape().rows(); ++i) rows.push_back(detail::fixed_points(row(b, i), layer.feedback));
  return reshape(concatenate(rows, 0), b.shape());
}

}  // namespace deept
