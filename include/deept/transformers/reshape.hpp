#pragma once

#include <algorithm>
#include <numeric>
#include <optional>
#include <vector>

#include <deept/domain/maps/join.hpp>
#include <deept/transformers/tracing/tape.hpp>

// Transformers that only move entries. All are exact, add no symbols, and throw if an axis or range is not there.

namespace deept {
namespace detail {

/// Entry `e` of the result is entry `source[e]` of `x`.
template <Zonotope Z>
Z gathered(const Z& x, const Ids& source, const Shape& shape) {
  if (is_traced(x)) return traced_step<Z>(op::Gather{source}, {x}, shape);
  return Z(Ranged<BackendOf<Z>>{gather(form_of(x), source, shape), known_ranges_of(x).gathered(source)});
}

/// For index `(i_0, i_1, ...)` of `shape`, the entry `offset + sum_a i_a strides[a]`.
inline Ids strided_ids(const Shape& shape, const std::vector<Index>& strides, Index offset = 0) {
  return make_ids(shape.size(), [&](Index e) {
    Index from = offset;
    for (Index axis = shape.rank() - 1; axis >= 0; e /= shape.extents()[axis--])
      from += e % shape.extents()[axis] * strides[axis];
    return from;
  });
}

inline std::vector<Index> strides_of(const Shape& shape) {
  std::vector<Index> strides;
  for (Index axis = 0; axis < shape.rank(); ++axis) strides.push_back(shape.stride(axis));
  return strides;
}

/// The entry of a value of shape `from` that each entry of `shape` repeats.
inline Ids broadcast_ids(const char* function, const Shape& from, const Shape& shape) {
  std::vector<Index> strides(shape.rank(), 0);
  for (Index axis = -1; axis >= -from.rank(); --axis) {
    require(axis >= -shape.rank() && (from[axis] == shape[axis] || from[axis] == 1), function, ": shape ", from,
            " does not broadcast to ", shape);
    if (from[axis] > 1) strides[shape.index_of(axis)] = from.stride(axis);
  }
  return strided_ids(shape, strides);
}

/// Index `i` along `axis` of the result is index `picks[i]` of `x`, or zeros for -1.
template <Zonotope Z>
Z picked_along(const Z& x, Index axis, const std::vector<Index>& picks) {
  const Index inner = x.shape().stride(axis), count = std::ssize(picks), extent = x.shape()[axis];
  const Shape shape = x.shape().with(axis, count);
  const auto source = [&](Index e) {
    const Index pick = picks[e / inner % count];
    return pick < 0 ? -1 : (e / inner / count * extent + pick) * inner + e % inner;
  };
  return gathered(x, make_ids(shape.size(), source), shape);
}

/// The shape to which NumPy's rules broadcast both.
inline Shape common_shape(const char* function, const Shape& a, const Shape& b) {
  Shape common = a.rank() > b.rank() ? a : b;
  for (Index axis = -1; axis >= -std::min(a.rank(), b.rank()); --axis) {
    require(a[axis] == b[axis] || a[axis] == 1 || b[axis] == 1, function, ": shapes ", a, " and ", b,
            " do not broadcast");
    common = common.with(axis, std::max(a[axis], b[axis]));
  }
  return common;
}

/// The entries of `tensor`, repeated to fill `shape`.
template <Backend B>
Buffer<B> broadcast(const char* function, const Tensor<B>& tensor, const Shape& shape) {
  if (tensor.shape() == shape) return buffer_of(tensor);
  return gather(point_form(tensor), broadcast_ids(function, tensor.shape(), shape), shape).centre;
}

}  // namespace detail

/// The same entries under another shape. Copies nothing.
template <Zonotope Z>
Z reshape(Z x, const Shape& shape) {
  detail::require(shape.size() == x.size(), "reshape: shape ", x.shape(), " cannot become ", shape);
  if (detail::is_traced(x)) return Z(shape, traced_value_of(x));
  auto value = ranged(std::move(x));
  value.form.shape = shape;
  return Z(std::move(value));
}

/// `x` repeated to fill `shape`, by NumPy's rules.
template <Zonotope Z>
Z broadcast(Z x, const Shape& shape) {
  if (x.shape() == shape) return x;
  return detail::gathered(x, detail::broadcast_ids("broadcast", x.shape(), shape), shape);
}

namespace detail {

/// Broadcasts all of `operands` to one shape.
template <Zonotope... Z>
void match_shapes(const char* function, Z&... operands) {
  Shape common{1};
  ((common = common_shape(function, common, operands.shape())), ...);
  ((operands = deept::broadcast(std::move(operands), common)), ...);
}

}  // namespace detail

/// Indices `begin` up to, but without, `end` along `axis`.
template <Zonotope Z>
Z slice(const Z& x, Index axis, Index begin, Index end) {
  const Shape& shape = x.shape();
  detail::require(0 <= begin && begin < end && end <= shape[axis], "slice: [", begin, ", ", end,
                  ") is not a range of axis ", axis, " of shape ", shape);
  const Shape part = shape.with(axis, end - begin);
  return detail::gathered(x, detail::strided_ids(part, detail::strides_of(shape), begin * shape.stride(axis)), part);
}

/// Entry `e` of the result is the entry of `x` whose row-major index is `entries[e]`.
template <Zonotope Z>
Z take(const Z& x, const std::vector<Index>& entries, const Shape& shape) {
  detail::require(std::ssize(entries) == shape.size(), "take: ", entries.size(), " entries do not fill shape ", shape);
  for (const Index e : entries)
    detail::require(0 <= e && e < x.size(), "take: entry ", e, " is outside shape ", x.shape());
  return detail::gathered(x, detail::Ids(entries.begin(), entries.end()), shape);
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
  return detail::gathered(x, detail::strided_ids(Shape(extents), strides), Shape(extents));
}

/// Swaps two axes.
template <Zonotope Z>
Z swap_axes(Z x, Index first, Index second) {
  std::vector<Index> axes(x.shape().rank());
  std::iota(axes.begin(), axes.end(), 0);
  std::swap(axes[x.shape().index_of(first)], axes[x.shape().index_of(second)]);
  if (std::ranges::is_sorted(axes)) return x;
  return transpose(x, axes);
}

/// Swaps the last two axes.
template <Zonotope Z>
Z transpose(const Z& x) {
  detail::require(x.shape().rank() >= 2, "transpose: x needs two axes, but has shape ", x.shape());
  return swap_axes(x, -2, -1);
}

/// Joins values that agree in every extent but that along `axis`.
template <Zonotope Z>
Z concatenate(const std::vector<Z>& parts, Index axis) {
  detail::require(!parts.empty(), "concatenate: parts is empty");
  detail::op::Join join{{}, axis};
  Index extent = 0;
  for (const Z& part : parts) {
    detail::require(part.shape().with(axis, 1) == parts[0].shape().with(axis, 1), "concatenate: shapes ",
                    parts[0].shape(), " and ", part.shape(), " differ off axis ", axis);
    join.operands.push_back(part.shape());
    extent += part.shape()[axis];
  }
  if (std::ranges::any_of(parts, [](const Z& part) { return detail::is_traced(part); }))
    return detail::traced_step<Z>(std::move(join), parts, parts[0].shape().with(axis, extent));
  std::vector<detail::AffineForm<BackendOf<Z>>> forms;
  for (const Z& part : parts) forms.push_back(form_of(part));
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
