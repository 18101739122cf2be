#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include <deept/io/arrays/stored_array.hpp>
#include <deept/io/onnx/limits.hpp>
#include <deept/io/onnx/model_parts.hpp>

// The values of an ONNX graph while it is imported, and the ways to move their entries.

namespace deept::detail::importing {

inline std::string format(const Dims& dims) {
  std::string text = "[";
  for (const Index extent : dims) text += concat(text.size() > 1 ? ", " : "", extent);
  return text + "]";
}

/// Throws unless the number of entries fits an `Ids`, even with the empty axes left out.
inline Index size_of(const Dims& dims) {
  require(dims.size() <= max_stored_rank, "a value has ", dims.size(), " axes, over the limit of ", max_stored_rank);
  Index size = 1;
  for (const Index extent : dims) {
    if (extent < 0 || extent > std::numeric_limits<std::int32_t>::max() / size)
      raise<ArgumentError>("the shape ", format(dims), " is negative or too large");
    size *= std::max<Index>(extent, 1);
  }
  return std::count(dims.begin(), dims.end(), 0) > 0 ? 0 : size;
}

inline Index size_of(const Dims& dims, Index begin, Index end) {
  return size_of(Dims(dims.begin() + begin, dims.begin() + end));
}

inline Shape shape_of(const Dims& dims) { return dims.empty() ? Shape{1} : Shape(dims); }

/// An axis of `rank`, which may count from the end, counted from 0.
inline Index axis_of(Index axis, Index rank) {
  require(-rank <= axis && axis < rank, "there is no axis ", axis, " among ", rank);
  return axis < 0 ? axis + rank : axis;
}

inline bool is_real(int type) {
  return type == data_type::float32 || type == data_type::float64 || type == data_type::float16 ||
         type == data_type::bfloat16;
}

inline bool is_half(int type) { return type == data_type::float16 || type == data_type::bfloat16; }

/// Integers count as float64, which is how they are held here.
inline FloatType float_type_of(int type) {
  if (is_half(type)) return type == data_type::float16 ? FloatType::float16 : FloatType::bfloat16;
  return type == data_type::float32 ? FloatType::float32 : FloatType::float64;
}

/// A constant, or the result of a node.
struct Value {
  Dims dims;
  int type = data_type::float32;
  Numbers numbers = nullptr;  ///< null unless it is a constant
  double error = 0;           ///< what folding has lost, as a share of each number
  Index node = -1;
  // Where a runtime's rounding counts: the sum that made it, which later steps may be fused into.
  Index terms = 0;
  Index weighted = -1;                                    ///< the node whose entries that sum multiplies by weights
  std::shared_ptr<const SharedWeights> stored = nullptr;  ///< the model's tensor that it is, or was made from

  bool is_constant() const { return numbers != nullptr; }
  Index rank() const { return std::ssize(dims); }
  Index size() const { return size_of(dims); }
  Shape shape() const { return shape_of(dims); }
  double operator[](Index e) const { return (*numbers)[e]; }

  /// A value of the same shape and type that is the result of another node.
  Value from(Index other) const { return {.dims = dims, .type = type, .node = other}; }
};

inline Value scalar(double number, int type = data_type::float32) { return {{}, type, share({number})}; }

inline Value integers(const Dims& list) {
  return {{std::ssize(list)}, data_type::int64, share({list.begin(), list.end()})};
}

inline Value with_type(Value x, int type) {
  x.type = type;
  return x;
}

/// A constant that goes to a backend once, however many steps use it.
inline Value kept(Value x) {
  x.stored = std::make_shared<const SharedWeights>(x.numbers);
  return x;
}

inline Index node_of(Builder& graph, const Value& x) {
  return x.is_constant() ? graph.add(op::Constant{}, {}, x.shape(), x.numbers, x.error == 0) : x.node;
}

/// An operation that keeps the shape.
inline Value applied(Builder& graph, const Operation& operation, const Value& x) {
  return x.from(graph.add(operation, {node_of(graph, x)}, x.shape()));
}

inline Value reshaped(Value x, const Dims& dims) {
  if (size_of(dims) != x.size()) raise<ArgumentError>("shape ", format(x.dims), " cannot become ", format(dims));
  x.dims = dims;
  return x;
}

/// Entry `e` of the result is entry `source[e]` of `x`, or 0 for -1.
inline Value moved(Builder& graph, Value x, const Dims& dims, Ids source) {
  if (x.is_constant() || source.empty()) {
    x.numbers = graph.numbers(std::ssize(source), [&](Index e) { return source[e] < 0 ? 0 : x[source[e]]; });
  } else {
    x.node = graph.gather(x.node, std::move(source), shape_of(dims));
  }
  x.dims = dims;
  return x;
}

inline Dims strides_of(const Dims& dims) {
  Dims strides(dims.size(), 1);
  for (Index axis = std::ssize(dims) - 2; axis >= 0; --axis) strides[axis] = strides[axis + 1] * dims[axis + 1];
  return strides;
}

/// The value of `dims` whose entry at `(i_0, i_1, ...)` is entry `offset + sum_a i_a strides[a]` of `x`.
inline Value strided(Builder& graph, const Value& x, const Dims& dims, const Dims& strides, Index offset = 0) {
  Dims at(dims.size());
  return moved(graph, x, dims, graph.ids(size_of(dims), [&](Index) {
    const Index entry = offset;
    for (Index axis = std::ssize(dims) - 1; axis >= 0; --axis) {
      offset += strides[axis];
      if (++at[axis] < dims[axis]) break;
      offset -= strides[axis] * std::exchange(at[axis], 0);
    }
    return entry;
  }));
}

/// Axis `a` of the result is axis `axes[a]` of `x`.
inline Value transposed(Builder& graph, const Value& x, const Dims& axes) {
  const Dims old = strides_of(x.dims);
  Dims dims, strides;
  for (const Index axis : axes) {
    dims.push_back(x.dims[axis]);
    strides.push_back(old[axis]);
  }
  return std::is_sorted(axes.begin(), axes.end()) ? x : strided(graph, x, dims, strides);
}

inline Dims all_axes(Index rank) {
  Dims axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

inline Value swapped(Builder& graph, const Value& x, Index a, Index b) {
  Dims axes = all_axes(x.rank());
  std::swap(axes[axis_of(a, x.rank())], axes[axis_of(b, x.rank())]);
  return transposed(graph, x, axes);
}

/// Index `i` along `axis` of the result is index `picks[i]` of `x`, or zeros for -1.
inline Value picked(Builder& graph, const Value& x, Index axis, const Dims& picks) {
  const Index inner = size_of(x.dims, axis + 1, x.rank()), count = std::ssize(picks);
  Dims dims = x.dims;
  dims[axis] = count;
  return moved(graph, x, dims, graph.ids(size_of(dims), [&](Index e) {
    const Index pick = picks[e / inner % count];
    return pick < 0 ? -1 : (e / inner / count * x.dims[axis] + pick) * inner + e % inner;
  }));
}

/// Indices `first` up to `first + count` along `axis`.
inline Value sliced(Builder& graph, const Value& x, Index axis, Index first, Index count) {
  require(0 <= first && first + count <= x.dims[axis], "shape ", format(x.dims), " is too short along axis ", axis);
  Dims picks(count);
  std::iota(picks.begin(), picks.end(), first);
  return picked(graph, x, axis, picks);
}

/// The shape to which NumPy's rules broadcast both.
inline Dims common_dims(const Dims& a, const Dims& b) {
  Dims dims = a.size() > b.size() ? a : b;
  for (std::size_t back = 0; back < std::min(a.size(), b.size()); ++back) {
    const Index first = a[a.size() - 1 - back], second = b[b.size() - 1 - back];
    if (first != second && first != 1 && second != 1)
      raise<ArgumentError>("shapes ", format(a), " and ", format(b), " do not broadcast");
    dims[dims.size() - 1 - back] = first == 1 ? second : first;
  }
  return dims;
}

inline Value expanded(Builder& graph, const Value& x, const Dims& dims) {
  if (common_dims(x.dims, dims) != dims)
    raise<ArgumentError>("shape ", format(x.dims), " does not broadcast to ", format(dims));
  if (x.size() == size_of(dims)) return reshaped(x, dims);
  const Dims old = strides_of(x.dims);
  Dims strides(dims.size() - old.size(), 0);
  for (Index axis = 0; axis < x.rank(); ++axis) strides.push_back(x.dims[axis] == 1 ? 0 : old[axis]);
  return strided(graph, x, dims, strides);
}

}  // namespace deept::detail::importing
