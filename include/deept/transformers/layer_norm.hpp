#pragma once

#include <cmath>

#include <deept/transformers/arithmetic.hpp>
#include <deept/transformers/inverse_sqrt.hpp>
#include <deept/transformers/kinds.hpp>
#include <deept/transformers/product.hpp>
#include <deept/transformers/tight/unit_rows.hpp>

namespace deept {

/// The weights of `torch.nn.LayerNorm`, or of another `kind`, with one number for each column.
template <Backend B>
struct LayerNorm {
  Tensor<B> weight;
  Tensor<B> bias;
  LayerNormKind kind = LayerNormKind::mean_and_variance;
  double epsilon = 1e-5;  ///< added to the variance, or to the mean square
};

namespace detail {

/// `gains * (x - mean of its row)`, in one pass.
template <Backend B>
AffineForm<B> subtract_mean(AffineForm<B> x, const Buffer<B>& gains) {
  const auto share = filled<B>(1, x.size(), static_cast<ScalarOf<B>>(-1.0 / static_cast<double>(x.shape.columns())));
  return map_rows(std::move(x), RowMap<B>{gains, gains, share});
}

template <Backend B>
AffineForm<B> subtract_mean(AffineForm<B> x) {
  const Buffer<B> ones = filled<B>(1, x.size(), 1);
  return subtract_mean(std::move(x), ones);
}

template <Backend B>
void check_norm(const LayerNorm<B>& norm, const Shape& shape) {
  const Shape features{shape.columns()};
  require(norm.weight.shape() == features && norm.bias.shape() == features, "layer_norm: weight ", norm.weight.shape(),
          " and bias ", norm.bias.shape(), " do not match x of shape ", shape);
  require(norm.kind == LayerNormKind::mean || norm.epsilon > 0, "layer_norm: epsilon must be positive, but is ",
          norm.epsilon);
}

/// Whether the tight method's steps can give the rows of `x` unit length.
template <Backend B>
bool takes_unit_rows(const AffineForm<B>& x, const Options& options) {
  return options.method == Method::tight && !x.blocks.empty() && affords_ellipsoids(x, x.shape.columns());
}

/// Whether `norm` centres `x`, and then divides it by those steps.
template <Backend B>
bool divides_tightly(const AffineForm<B>& x, const LayerNorm<B>& norm, const Options& options) {
  return norm.kind == LayerNormKind::mean_and_variance && takes_unit_rows(x, options);
}

/// The epsilon of `norm`, as an addition to a row's squared length.
template <Backend B>
double row_epsilon(const LayerNorm<B>& norm) {
  return norm.epsilon * static_cast<double>(norm.weight.size());
}

/// The result of `norm`, from its rows of unit length.
template <Zonotope Z>
Z from_unit_rows(Z rows, const LayerNorm<BackendOf<Z>>& norm) {
  return std::move(rows) * std::sqrt(norm.weight.size()) * norm.weight + norm.bias;
}

/// `1 / sqrt(variance + epsilon)`, knowing that no variance is negative, whatever its bounds say.
struct InverseDeviation {
  double epsilon;

  DEEPT_HD Relaxation<double> operator()(double lower, double upper) const {
    auto band = InverseSqrtRelaxation{}(std::fmax(lower, 0.0) + epsilon, std::fmax(upper, 0.0) + epsilon);
    band.offset += band.slope * epsilon;
    return band;
  }
};

/// The identity on values known to lie within `limit` of 0. Gives up an entry's symbols if that interval is narrower.
struct KnownWithin {
  double limit;

  DEEPT_HD Relaxation<double> operator()(double lower, double upper) const {
    if (upper - lower <= 2 * limit) return {1, 0, 0};
    const double low = std::fmax(lower, -limit), high = std::fmin(upper, limit);
    return {0, low / 2 + high / 2, high / 2 - low / 2};
  }
};

/// The squared length of each row. The remainder of a product with itself is not negative, which halves its range.
template <Backend B>
AffineForm<B> squared_lengths(AffineForm<B> x, const Options& options) {
  const Shape each_row{x.shape.rows(), 1, x.shape.columns()};
  const Bilinear product = matrix_product("layer_norm", each_row, each_row, true);
  const Intervals<B> remainder = x.is_point() ? Intervals<B>{zeros<B>(each_row[0]), zeros<B>(each_row[0])}
                                              : bound_remainder(product, x, x, options);
  const Buffer<B> centre = x.centre, halves = times(plus(remainder.centres, remainder.radii), 0.5);
  AffineForm<B> y = contract(std::move(x), times(centre, 2), product.of_left(), product.shape);
  return add_box(with_centre(std::move(y), plus(product(centre, centre), halves)), halves, "layer norm");
}

/// Divides rows by their root mean square (DeepT, 6.6). No entry of the result passes `sqrt(columns)`, or
/// `sqrt(columns - 1)` if the rows are `centred`.
template <Zonotope Z>
Z divide_by_deviation(Z x, double epsilon, bool centred, const Options& options) {
  const Shape shape = x.shape();
  const Z variance = Z(squared_lengths(form_of(x), options)) * (1.0 / shape.columns());
  const Z factor = elementwise(variance, InverseDeviation{epsilon}, "layer norm");
  const auto each_row = matrix_product("layer_norm", {shape.rows(), shape.columns(), 1}, {shape.rows(), 1, 1}, true);
  Z normalised(multiply(each_row, form_of(std::move(x)), form_of(factor), options, "layer norm"));
  const KnownWithin limit{std::sqrt(shape.columns() - (centred ? 1 : 0))};
  return elementwise(reshape(std::move(normalised), shape), limit, "layer norm");
}

}  // namespace detail

/// Normalises each row, then applies the weight and bias. `LayerNormKind::mean` is exact. Under the others, bounds stay
/// finite even where the divisor may vanish. Throws unless weight and bias have one entry for each column, and
/// `epsilon` is positive.
template <Zonotope Z>
Z layer_norm(Z x, const LayerNorm<BackendOf<Z>>& norm, const Options& options = {}) {
  detail::check_norm(norm, x.shape());
  if (detail::is_traced(x))
    return detail::traced_step(detail::op::Norm{norm.kind, norm.epsilon}, x, {options}) * norm.weight + norm.bias;
  if (norm.kind == LayerNormKind::mean) {
    const auto gains = detail::broadcast("layer_norm", norm.weight, x.shape());
    return Z(detail::subtract_mean(form_of(std::move(x)), gains)) + norm.bias;
  }
  const bool centred = norm.kind == LayerNormKind::mean_and_variance;
  if (centred) x = Z(detail::subtract_mean(form_of(std::move(x))));
  if (detail::takes_unit_rows(form_of(x), options)) {
    const auto ones = detail::filled<BackendOf<Z>>(1, x.shape().rows(), 1);
    Z rows(detail::unit_rows(form_of(std::move(x)), detail::row_epsilon(norm), ones, centred));
    return detail::from_unit_rows(std::move(rows), norm);
  }
  return detail::divide_by_deviation(std::move(x), norm.epsilon, centred, options) * norm.weight + norm.bias;
}

}  // namespace deept
