#pragma once

#include <algorithm>
#include <string>

#include <deept/io/onnx/call.hpp>

// The operators that only move entries, of constants and of other values alike.

namespace deept::detail::importing::operators {

inline Value reshape(Call& call) {
  const Value& x = call[0];
  const bool zero_copies = call.integer("allowzero", 0) == 0;
  Dims dims = call.indices(1);
  for (Index axis = 0; axis < std::min(x.rank(), std::ssize(dims)); ++axis) {
    if (dims[axis] == 0 && zero_copies) dims[axis] = x.dims[axis];
  }
  if (const auto open = std::find(dims.begin(), dims.end(), -1); open != dims.end()) {
    *open = 1;
    *open = x.size() / std::max<Index>(size_of(dims), 1);
  }
  return reshaped(x, dims);
}

inline Value flatten(Call& call) {
  const Value& x = call[0];
  const Index given = call.integer("axis", 1), axis = given == x.rank() ? given : axis_of(given, x.rank());
  return reshaped(x, {size_of(x.dims, 0, axis), size_of(x.dims, axis, x.rank())});
}

inline Value squeeze(Call& call) {
  const Value& x = call[0];
  const Dims axes = axes_of(call.list("axes", 1).value_or(Dims()), x.rank());
  Dims dims;
  for (Index axis = 0; axis < x.rank(); ++axis) {
    if (axes.empty() ? x.dims[axis] != 1 : std::count(axes.begin(), axes.end(), axis) == 0)
      dims.push_back(x.dims[axis]);
  }
  return reshaped(x, dims);
}

inline Value unsqueeze(Call& call) {
  Dims dims = call[0].dims, axes = call.list("axes", 1).value_or(Dims());
  require(axes.size() <= max_stored_rank, "there are too many axes");
  axes = axes_of(axes, std::ssize(dims) + std::ssize(axes));
  std::sort(axes.begin(), axes.end());
  for (const Index axis : axes) dims.insert(dims.begin() + axis, 1);
  return reshaped(call[0], dims);
}

inline Value transpose(Call& call) {
  const Dims all = all_axes(call[0].rank());
  const Dims axes = axes_of(call.list("perm").value_or(Dims(all.rbegin(), all.rend())), call[0].rank());
  require(axes.size() == all.size(), "perm must name each of ", all.size(), " axes");
  return transposed(call.graph, call[0], axes);
}

inline Value expand(Call& call) { return expanded(call.graph, call[0], common_dims(call[0].dims, call.indices(1))); }

/// `f(0), ..., f(count - 1)`, as picks along an axis.
template <class F>
Dims picks_of(Builder& graph, Index count, F f) {
  const Ids picks = graph.ids(size_of({count}), f);
  return {picks.begin(), picks.end()};
}

inline Value tile(Call& call) {
  Value x = call[0];
  const Dims repeats = call.indices(1);
  require(std::ssize(repeats) == x.rank(), "there must be a number of repeats for each axis");
  for (Index axis = 0; axis < x.rank(); ++axis) {
    const Index extent = x.dims[axis];
    x = picked(call.graph, x, axis,
               picks_of(call.graph, size_of({extent, repeats[axis]}), [&](Index i) { return i % extent; }));
  }
  return x;
}

inline Value slice(Call& call) {
  Value x = call[0];
  const Dims starts = call.list("starts", 1).value_or(Dims()), ends = call.list("ends", 2).value_or(Dims());
  const Dims axes = axes_of(call.list("axes", 3).value_or(all_axes(std::ssize(starts))), x.rank());
  const Dims steps = call.has(4) ? call.indices(4) : Dims(starts.size(), 1);
  require(ends.size() == starts.size() && axes.size() == starts.size() && steps.size() == starts.size(),
          "starts, ends, axes and steps differ in length");
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Index extent = x.dims[axes[i]], step = steps[i];
    require(step != 0, "a step is 0");
    require(step > 0 || (ends[i] != std::numeric_limits<std::int32_t>::max() && ends[i] != to_index(infinity<double>)),
            "onnxruntime and the standard differ on a negative step to the largest integer");
    const auto clamped = [&](Index at, Index least) {
      return std::min(std::max(at < 0 ? at + extent : at, least), step > 0 ? extent : extent - 1);
    };
    const Index start = clamped(starts[i], 0), end = clamped(ends[i], step > 0 ? 0 : -1);
    const Index count = std::max<Index>((end - start + step - (step > 0 ? 1 : -1)) / step, 0);
    x = picked(call.graph, x, axes[i], picks_of(call.graph, count, [&](Index k) { return start + k * step; }));
  }
  return x;
}

inline Value split(Call& call) {
  const Value& x = call[0];
  const Index axis = axis_of(call.integer("axis", 0), x.rank()), extent = x.dims[axis], parts = call.outputs();
  call.expect("num_outputs", parts);
  const Index even = (extent + parts - 1) / parts;
  const auto sizes = call.list("split", 1);
  require(!sizes || std::ssize(*sizes) == parts, "there must be a size for each of ", parts, " outputs");
  std::vector<Value> results;
  Index start = 0;
  for (Index part = 0; part < parts; ++part) {
    const Index size = sizes ? (*sizes)[part] : std::min(even, extent - start);
    require(size <= extent - start, "the parts are longer than the axis");
    results.push_back(picked(call.graph, x, axis, picks_of(call.graph, size, [&](Index k) { return start + k; })));
    start += size;
  }
  require(start == extent, "the parts are shorter than the axis");
  call.further_outputs.assign(results.begin() + 1, results.end());
  return results[0];
}

/// `SequenceAt` of `SplitToSequence`, which the importer joins. The inputs are the tensor, the sizes and the index.
inline Value split_part(Call& call) {
  const Value& x = call[0];
  const Index axis = axis_of(call.integer("axis", 0), x.rank()), extent = x.dims[axis];
  const bool keeps_axis = call.integer("keepdims", 1) != 0 || call.has(1);
  Dims sizes = call.has(1) ? call.indices(1) : Dims{1};
  require(!sizes.empty() && std::ranges::all_of(sizes, [&](Index size) { return size > 0; }), "a size is not positive");
  if (!call.has(1) || call[1].rank() == 0) sizes.resize((extent + sizes[0] - 1) / sizes[0], Index{sizes[0]});
  const Index count = std::ssize(sizes), given = to_index(call.number(2)), part = given < 0 ? given + count : given;
  require(0 <= part && part < count, "there is no part ", given, " among ", count);
  Index start = 0;
  for (Index k = 0; k < part; ++k) start += std::min(sizes[k], extent);
  require(start < extent, "the parts are longer than the axis");
  const Value picks = sliced(call.graph, x, axis, start, std::min(sizes[part], extent - start));
  Dims dims = picks.dims;
  if (!keeps_axis) dims.erase(dims.begin() + axis);
  return reshaped(picks, dims);
}

inline Value concatenate(Call& call) {
  std::vector<Value> parts;
  for (Index i = 0; i < call.count(); ++i) parts.push_back(call[i]);
  return concatenated(call.graph, parts, axis_of(call.integer("axis"), call[0].rank()));
}

inline Value pad(Call& call) {
  Value x = call[0];
  const std::string mode = call.text("mode", "constant");
  require(mode == "constant" || mode == "edge" || mode == "reflect" || mode == "wrap", "mode ", excerpt(mode),
          " is not supported");
  const Dims pads = call.list("pads", 1).value_or(Dims());
  const Dims axes = axes_of(call.has(3) ? call.indices(3) : all_axes(x.rank()), x.rank());
  require(pads.size() == 2 * axes.size(), "there must be two pads for each axis");
  Value inside = expanded(call.graph, scalar(1), x.dims);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Index extent = x.dims[axes[i]], before = pads[i], after = pads[axes.size() + i];
    require(mode == "constant" || (std::min(before, after) >= 0 && std::max(before, after) < extent) ||
                (mode == "edge" && std::min(before, after) >= 0 && extent > 0),
            "pads of ", before, " and ", after, " do not suit an axis of ", extent, " in mode ", mode);
    const Dims picks = picks_of(call.graph, before + extent + after, [&](Index k) -> Index {
      const Index at = k - before;
      if (0 <= at && at < extent) return at;
      if (mode == "reflect") return at < 0 ? -at : 2 * (extent - 1) - at;
      if (mode == "wrap") return (at + extent) % extent;
      return mode == "edge" ? std::clamp<Index>(at, 0, extent - 1) : -1;
    });
    x = picked(call.graph, x, axes[i], picks);
    inside = picked(call.graph, inside, axes[i], picks);
  }
  const Value filler = call.has(2) ? reshaped(call[2], {}) : scalar(call.real("value", 0), x.type);
  return sum(call.graph, x, chosen(call.graph, inside, scalar(0, x.type), filler));
}

/// An index that may count from the end.
inline Index position_of(Index index, Index extent) {
  require(-extent <= index && index < extent, "index ", index, " is outside an axis of ", extent);
  return index < 0 ? index + extent : index;
}

inline Value gather(Call& call) {
  const Value& x = call[0];
  const Index axis = axis_of(call.integer("axis", 0), x.rank());
  Dims picks = call.indices(1), dims = x.dims;
  for (Index& pick : picks) pick = position_of(pick, x.dims[axis]);
  dims.insert(dims.erase(dims.begin() + axis), call[1].dims.begin(), call[1].dims.end());
  return reshaped(picked(call.graph, x, axis, picks), dims);
}

inline Value gather_elements(Call& call) {
  const Value& x = call[0];
  const Index axis = axis_of(call.integer("axis", 0), x.rank());
  const Dims picks = call.indices(1), strides = strides_of(x.dims), &dims = call[1].dims;
  require(dims.size() == x.dims.size(), "the indices must have as many axes as the data");
  return moved(call.graph, x, dims, call.graph.ids(std::ssize(picks), [&](Index e) {
    Index entry = 0;
    for (Index a = x.rank() - 1, rest = e; a >= 0; rest /= dims[a--])
      entry += position_of(a == axis ? picks[e] : rest % dims[a], x.dims[a]) * strides[a];
    return entry;
  }));
}

inline Value gather_nd(Call& call) {
  call.expect("batch_dims", 0);
  const Value& x = call[0];
  const Dims picks = call.indices(1), strides = strides_of(x.dims);
  Dims dims = call[1].dims;
  require(!dims.empty() && 0 < dims.back() && dims.back() <= x.rank(), "the indices do not suit the data");
  const Index depth = dims.back(), inner = size_of(x.dims, depth, x.rank());
  dims.pop_back();
  dims.insert(dims.end(), x.dims.begin() + depth, x.dims.end());
  return moved(call.graph, x, dims, call.graph.ids(size_of(dims), [&](Index e) {
    Index entry = e % inner;
    for (Index a = 0; a < depth; ++a) entry += position_of(picks[e / inner * depth + a], x.dims[a]) * strides[a];
    return entry;
  }));
}

inline Value triangle(Call& call) {
  const Value& x = call[0];
  require(x.rank() >= 2, "the input needs two axes");
  const Index rows = x.dims.end()[-2], columns = x.dims.back(), diagonal = call.has(1) ? to_index(call.number(1)) : 0;
  const bool upper = call.integer("upper", 1) != 0;
  return moved(call.graph, x, x.dims, call.graph.ids(x.size(), [&](Index e) {
    const Index above = e % columns - e / columns % rows;
    return (upper ? above >= diagonal : above <= diagonal) ? e : -1;
  }));
}

}  // namespace deept::detail::importing::operators
