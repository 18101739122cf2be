#pragma once

#include <algorithm>
#include <numeric>
#include <optional>
#include <vector>

#include <deept/domain/join.hpp>
#include <deept/domain/multi_norm_zonotope.hpp>

// Transformers that only move entries. All are exact, add no symbols, and throw if an axis or range is not there.

namespace deept {
namespace detail {

/// The value of `shape` whose entry at index `(i_0, i_1, ...)` is entry `offset + sum_a i_a strides[a]` of `x`.
template <Backend B>
AffineForm<B> strided(const AffineForm<B>& x, const Shape& shape, const std::vector<Index>& strides, Index offset = 0) {
  const Ids source = make_ids(shape.size(), [&](Index e) {
    Index from = offset;
    for (Index axis = shape.rank() - 1; axis >= 0; e /= shape.extents()[axis--])
      from += e % shape.extents()[axis] * strides[axis];
    return from;
  });
  return gather(x, source, shape);
}

inline std::vector<Index> strides_of(const Shape& shape) {
  std::vector<Index> strides;
  for (Index axis = 0; axis < shape.rank(); ++axis) strides.push_back(shape.stride(axis));
  return strides;
}

template <Backend B>
AffineForm<B> broadcast(const char* function, const AffineForm<B>& x, const Shape& shape) {
  if (x.shape == shape) return x;
  std::vector<Index> strides(shape.rank(), 0);
  for (Index axis = -1; axis >= -x.shape.rank(); --axis) {
    require(axis >= -shape.rank() && (x.shape[axis] == shape[axis] || x.shape[axis] == 1), function, ": shape ",
            x.shape, " does not broadcast to ", shape);
    if (x.shape[axis] > 1) strides[shape.index_of(axis)] = x.shape.stride(axis);
  }
  return strided(x, shape, strides);
}

/// The entries of `tensor`, repeated to fill `shape`.
template <Backend B>
Buffer<B> broadcast(const char* function, const Tensor<B>& tensor, const Shape& shape) {
  return broadcast(function, point_form(tensor), shape).centre;
}

}  // namespace detail

/// The same entries under another shape. Copies nothing.
template <Zonotope Z>
Z reshape(Z x, const Shape& shape) {
  detail::require(shape.size() == x.size(), "reshape: shape ", x.shape(), " cannot become ", shape);
  auto form = form_of(std::move(x));
  form.shape = shape;
  return Z(std::move(form));
}

/// `x` repeated to fill `shape`, by NumPy's rules.
template <Zonotope Z>
Z broadcast(const Z& x, const Shape& shape) {
  return Z(detail::broadcast("broadcast", form_of(x), shape));
}

/// Indices `begin` up to, but without, `end` along `axis`.
template <Zonotope Z>
Z slice(const Z& x, Index axis, Index begin, Index end) {
  const Shape& shape = x.shape();
  detail::require(0 <= begin && begin < end && end <= shape[axis], "slice: [", begin, ", ", end,
                  ") is not a range of axis ", axis, " of shape ", shape);
  return Z(detail::strided(form_of(x), shape.with(axis, end - begin), detail::strides_of(shape),
                           begin * shape.stride(axis)));
}

/// One row, such as a token, with shape `(1, columns)`.
template <Zonotope Z>
Z row(const Z& x, Index index) {
  detail::require(0 <= index && index < x.shape().rows(), "row: index ", index, " is outside shape ", x.shape());
  return slice(reshape(x, {x.shape().rows(), x.shape().columns()}), 0, index, index + 1);
}

/// Axis `a` of the result is axis `axes[a]` of `x`.
template <Zonotope Z>
Z transpose(const Z& x, const std::vector<Index>& axes) {
  const Shape& shape = x.shape();
  std::vector<Index> all(shape.rank()), extents, strides;
  std::iota(all.begin(), all.end(), 0);
  detail::require(std::is_permutation(axes.begin(), axes.end(), all.begin(), all.end()),
                  "transpose: axes must name each axis of shape ", shape, " once");
  for (const Index axis : axes) {
    extents.push_back(shape[axis]);
    strides.push_back(shape.stride(axis));
  }
  return Z(detail::strided(form_of(x), Shape(extents), strides));
}

/// Swaps the last two axes.
template <Zonotope Z>
Z transpose(const Z& x) {
  detail::require(x.shape().rank() >= 2, "transpose: x needs two axes, but has shape ", x.shape());
  std::vector<Index> axes(x.shape().rank());
  std::iota(axes.begin(), axes.end(), 0);
  std::swap(axes.rbegin()[0], axes.rbegin()[1]);
  return transpose(x, axes);
}

/// Joins values that agree in every extent but that along `axis`.
template <Zonotope Z>
Z concatenate(const std::vector<Z>& parts, Index axis) {
  detail::require(!parts.empty(), "concatenate: parts is empty");
  std::vector<detail::AffineForm<BackendOf<Z>>> forms;
  for (const Z& part : parts) {
    detail::require(part.shape().with(axis, 1) == parts[0].shape().with(axis, 1), "concatenate: shapes ",
                    parts[0].shape(), " and ", part.shape(), " differ off axis ", axis);
    forms.push_back(form_of(part));
  }
  return Z(detail::joined(std::move(forms), axis));
}

template <Zonotope Z>
Z concatenate(std::initializer_list<Z> parts, Index axis) {
  return concatenate(std::vector<Z>(parts), axis);
}

/// `(tokens, heads * size)` to `(heads, tokens, size)`.
template <Zonotope Z>
Z split_heads(const Z& x, Index heads) {
  const Shape& shape = x.shape();
  detail::require(shape.rank() == 2 && heads > 0 && shape[1] % heads == 0, "split_heads: shape ", shape,
                  " does not split into ", heads, " heads");
  return transpose(reshape(x, {shape[0], heads, shape[1] / heads}), {1, 0, 2});
}

/// `(heads, tokens, size)` to `(tokens, heads * size)`.
template <Zonotope Z>
Z merge_heads(const Z& x) {
  const Shape& shape = x.shape();
  detail::require(shape.rank() == 3, "merge_heads: x needs three axes, but has shape ", shape);
  return reshape(transpose(x, {1, 0, 2}), {shape[1], shape[0] * shape[2]});
}

}  // namespace deept
