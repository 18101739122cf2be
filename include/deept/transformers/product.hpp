#pragma once

#include <string>

#include <deept/transformers/linear.hpp>
#include <deept/transformers/paper/fast_remainder.hpp>
#include <deept/transformers/paper/precise_remainder.hpp>
#include <deept/transformers/reciprocal.hpp>
#include <deept/transformers/reshape.hpp>
#include <deept/transformers/tight/ellipsoid_remainder.hpp>
#include <deept/transformers/tracing/tape.hpp>

// Products of two zonotopes (DeepT, 4.8 and 4.9). Each adds one l-inf symbol for each entry of its result, and throws
// if the shapes do not match.

namespace deept {
namespace detail {

namespace tuning {
/// The tight bound costs the cube of the length for each pair of rows. Attention's products do not count.
inline constexpr Index longest_tight_product = 1024;
}  // namespace tuning

/// Both hold, so their overlap does. If rounding leaves none, or `b` is not finite, `a` stands.
template <Backend B>
Intervals<B> overlap(const Intervals<B>& a, const Intervals<B>& b) {
  const Intervals<B> both{Buffer<B>(a.radii.size()), Buffer<B>(a.radii.size())};
  const auto *ac = a.centres.data(), *ar = a.radii.data(), *bc = b.centres.data(), *br = b.radii.data();
  auto *centre = both.centres.data(), *radius = both.radii.data();
  for_each_index<B>(a.radii.size(), [=] DEEPT_HD(Index e) {
    const auto low = std::fmax(ac[e] - ar[e], bc[e] - br[e]), high = std::fmin(ac[e] + ar[e], bc[e] + br[e]);
    const bool usable = low <= high && is_finite(ac[e] + ar[e] + bc[e] + br[e]);
    centre[e] = usable ? low / 2 + high / 2 : ac[e];
    radius[e] = usable ? high / 2 - low / 2 : ar[e];
  });
  return both;
}

template <Backend B>
Intervals<B> bound_remainder(Bilinear product, const AffineForm<B>& a, AffineForm<B> b, const Options& options) {
  const auto paper = options.method == Method::precise ? precise_remainder<B> : fast_remainder<B>;
  Intervals<B> remainder = paper(product, SplitOperand<B>(a), SplitOperand<B>(b), options.order);
  // No term of the paper's sums is larger than its part of this.
  if (a.rigorous()) remainder.radii = plus(remainder.radii, product(radii(a), radii(b)), 2 * slack<ScalarOf<B>>);
  if (options.method != Method::tight || product.depth > tuning::longest_tight_product) return remainder;
  if (product.right.column_stride != 1) {
    b = gather(b, entries_of(product.right, product.batches, product.columns, product.depth), b.shape);
    product.right = View::row_major(product.columns, product.depth);
  }
  return overlap(remainder, ellipsoid_remainder(product, a, b));
}

/// The linear part, and a new symbol for each entry's remainder.
template <Backend B>
AffineForm<B> multiply(const Bilinear& product, AffineForm<B> a, AffineForm<B> b, const Intervals<B>& remainder,
                       std::string label) {
  return add_box(shifted(linear_part(product, std::move(a), std::move(b)), remainder.centres), remainder.radii,
                 std::move(label));
}

template <Backend B>
AffineForm<B> multiply(const Bilinear& product, AffineForm<B> a, AffineForm<B> b, const Options& options,
                       std::string label) {
  if (a.is_point() || b.is_point()) return linear_part(product, std::move(a), std::move(b));
  if (a.blocks.empty() || b.blocks.empty()) {
    const Buffer<B> of_rounding = product(radii(a), radii(b));
    return charge_error(linear_part(product, std::move(a), std::move(b)), of_rounding, 2);
  }
  const Intervals<B> remainder = bound_remainder(product, a, b, options);
  return multiply(product, std::move(a), std::move(b), remainder, std::move(label));
}

/// The batched product `a b'`, or `a b` if `b_is_transposed` is false. A value with one axis is one row.
inline Bilinear matrix_product(const char* function, const Shape& a, const Shape& b, bool b_is_transposed) {
  const bool alike =
      a.rank() == b.rank() && (a.rank() > 1 || b_is_transposed) &&
      std::equal(a.extents().begin(), a.extents().end() - std::min<Index>(2, a.rank()), b.extents().begin());
  require(alike && a[-1] == b[b_is_transposed ? -1 : -2], function, ": shapes ", a, " and ", b, " do not match");
  const Index rows = a.rank() > 1 ? a[-2] : 1, depth = a[-1];
  const Index batches = a.rows() / rows, columns = b.size() / batches / depth;
  const View right = b_is_transposed ? View::row_major(columns, depth) : View::row_major(depth, columns).transposed();
  return {batches,
          rows,
          columns,
          depth,
          View::row_major(rows, depth),
          right,
          View::row_major(rows, columns),
          a.with(-1, columns)};
}

}  // namespace detail

/// `a * b`, entry by entry, with NumPy's broadcasting.
template <Zonotope Z>
Z product(Z a, Z b, const Options& options = {}) {
  detail::match_shapes("product", a, b);
  if (detail::is_traced(a, b)) return detail::traced_step<Z>(detail::op::Product{}, {a, b}, a.shape(), {options});
  const detail::View each{1, 1, 1};
  const detail::Bilinear plan{a.size(), 1, 1, 1, each, each, each, a.shape()};
  return Z(detail::multiply(plan, form_of(std::move(a)), form_of(std::move(b)), options, "product"));
}

/// `product`, with the default options.
template <Zonotope Z>
Z operator*(Z a, Z b) {
  return product(std::move(a), std::move(b));
}

/// An entry whose divisor can be 0 becomes unbounded.
template <Zonotope Z>
Z operator/(Z a, Z b) {
  return product(std::move(a), reciprocal(std::move(b)));
}

template <Zonotope Z>
Z operator/(const TensorOf<Z>& dividends, Z x) {
  return reciprocal(std::move(x)) * dividends;
}

template <Zonotope Z>
Z operator/(double dividend, Z x) {
  return reciprocal(std::move(x)) * dividend;
}

/// Every row of `a` with every row of `b`: `(..., n, k)` and `(..., m, k)` give `(..., n, m)`.
template <Zonotope Z>
Z dot_product(Z a, Z b, const Options& options = {}) {
  const auto plan = detail::matrix_product("dot_product", a.shape(), b.shape(), true);
  if (detail::is_traced(a, b)) {
    const Z columns = transpose(reshape(b, {plan.batches, plan.columns, plan.depth}));
    return detail::traced_step<Z>(detail::op::MatMul{plan.batches, plan.depth}, {a, columns}, plan.shape, {options});
  }
  return Z(detail::multiply(plan, form_of(std::move(a)), form_of(std::move(b)), options, "product"));
}

/// The matrix product: `(..., n, k)` and `(..., k, m)` give `(..., n, m)`. Exact if either operand is a point.
template <Zonotope Z>
Z matmul(Z a, Z b, const Options& options = {}) {
  const auto plan = detail::matrix_product("matmul", a.shape(), b.shape(), false);
  if (detail::is_traced(a, b))
    return detail::traced_step<Z>(detail::op::MatMul{plan.batches, plan.depth}, {a, b}, plan.shape, {options});
  return Z(detail::multiply(plan, form_of(std::move(a)), form_of(std::move(b)), options, "product"));
}

/// Exact. A matrix multiplies every row of `x`, whatever other axes that has.
template <Zonotope Z>
Z matmul(Z x, const TensorOf<Z>& matrix) {
  const Shape& shape = matrix.shape();
  if (shape.rank() != 2) return matmul(std::move(x), Z::point(matrix));
  detail::require(x.shape().columns() == shape[0], "matmul: shapes ", x.shape(), " and ", shape, " do not match");
  using Plain = MultiNormZonotope<BackendOf<Z>, L2>;
  return linear(std::move(x), transpose(Plain::point(matrix)).centre());
}

/// Exact. A matrix multiplies every matrix of `x`, or `x` itself if that has one axis.
template <Zonotope Z>
Z matmul(const TensorOf<Z>& matrix, Z x) {
  if (matrix.shape().rank() != 2) return matmul(Z::point(matrix), std::move(x));
  return x.shape().rank() == 1 ? linear(std::move(x), matrix) : transpose(linear(transpose(x), matrix));
}

}  // namespace deept
