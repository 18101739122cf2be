#pragma once

#include <algorithm>
#include <string>

#include <deept/io/onnx/call.hpp>
#include <deept/transformers/common/spreading.hpp>
#include <deept/transformers/pooling.hpp>

// Convolution and pooling.

namespace deept::detail::importing::operators {

/// `x` as `(channels, ...)`, with the channels of a batch one after another.
inline Shape channels_first(const Value& x) {
  require(x.rank() > 2, "the input needs three axes or more");
  Dims dims(x.dims.begin() + 1, x.dims.end());
  dims[0] *= x.dims[0];
  return Shape(dims);
}

inline Window window_of(Call& call, const Dims& size, const Shape& operand) {
  Window window{call.list("kernel_shape").value_or(size), call.list("strides").value_or(Dims()),
                call.list("pads").value_or(Dims()), call.list("dilations").value_or(Dims())};
  const std::string padding = call.text("auto_pad", "NOTSET");
  require(padding == "NOTSET" || padding == "VALID" || padding == "SAME_UPPER" || padding == "SAME_LOWER", "auto_pad ",
          excerpt(padding), " is not supported");
  require(padding == "NOTSET" || std::count(window.pads.begin(), window.pads.end(), 0) == std::ssize(window.pads),
          "it has both pads and auto_pad");
  window.round_up = call.integer("ceil_mode", 0) != 0;
  const bool is_pooling = size.empty(),
             is_dilated = std::ranges::any_of(window.dilations, [](Index d) { return d != 1; });
  require(!(is_pooling && is_dilated && padding.starts_with("SAME")) && !(window.round_up && padding == "VALID"),
          "onnxruntime and the standard differ on auto_pad ", padding, " with ",
          padding == "VALID" ? "ceil_mode" : "dilations");
  window.round_up = window.round_up && padding == "NOTSET";
  if (padding.starts_with("SAME")) {
    window.pads.assign(2 * window.size.size(), Index{1} << 30);  // room for any window, to read its other settings
    const auto axes = window_axes(window, operand);
    for (std::size_t a = 0; a < axes.size(); ++a) {
      const WindowAxis& axis = axes[a];
      const Index last = (axis.extent - 1) / axis.stride * axis.stride;
      const Index total = std::max<Index>(last + (axis.size - 1) * axis.dilation + 1 - axis.extent, 0);
      window.pads[a] = padding == "SAME_UPPER" ? total / 2 : total - total / 2;
      window.pads[axes.size() + a] = total - window.pads[a];
    }
  }
  const Index reads = size_of({windowed(window, operand).size(), size_of(window.size)});
  call.graph.spend(reads);
  return window;
}

/// A node that slides over `x`, and gives `channels` for each member of the batch.
inline Value slid(Builder& graph, const Value& x, const Operation& operation, const Window& window, Index channels,
                  Numbers weight = nullptr, bool has_exact_weight = false) {
  Value y{windowed(window, channels_first(x)).with(0, channels).extents(), x.type};
  y.dims.insert(y.dims.begin(), x.dims[0]);
  return y.from(graph.add(operation, {node_of(graph, x)}, y.shape(), std::move(weight), has_exact_weight));
}

/// With the bias of `call`.
inline Value convolved(Call& call, const Value& x, const Value& weight, const Window& window, Index groups) {
  const Shape operand = channels_first(x);
  const Index batch = x.dims[0];
  check_convolution(operand.with(0, x.dims[1]), weight.shape(), window, groups);
  // The members of a batch are further groups.
  const Value repeated = expanded(call.graph, reshaped(weight, {weight.size()}), {batch, weight.size()});
  Value y = slid(call.graph, x, op::Convolve{operand, window, batch * groups}, window, weight.dims[0], repeated.numbers,
                 weight.error == 0);
  if (!call.has(2)) return y;
  Dims each_channel(y.rank() - 1, 1);
  each_channel[0] = weight.dims[0];
  return sum(call.graph, y, reshaped(call[2], each_channel));
}

/// The extents of the weight's filters.
inline Dims filter_size(const Call& call) {
  const Value& weight = call.constant(1);
  require(weight.rank() == call[0].rank() && weight.rank() > 2, "a weight of shape ", format(weight.dims),
          " does not take an input of shape ", format(call[0].dims));
  return {weight.dims.begin() + 2, weight.dims.end()};
}

inline Value convolution(Call& call) {
  const Window window = window_of(call, filter_size(call), channels_first(call[0]));
  return convolved(call, call[0], call[1], window, size_of({call.integer("group", 1)}));
}

inline Value transposed_convolution(Call& call) {
  Builder& graph = call.graph;
  const Dims size = filter_size(call);
  const std::size_t rank = size.size();
  const Index groups = size_of({call.integer("group", 1)});
  require(call.list("kernel_shape").value_or(size) == size, "kernel_shape is not the weight's");
  const std::string padding = call.text("auto_pad", "NOTSET");
  require((padding == "NOTSET" || padding == "VALID") && !call.list("output_shape"),
          "runtimes have differed on output_shape and auto_pad, so it needs explicit pads");
  Window window{size, call.list("strides").value_or(Dims()), call.list("pads").value_or(Dims(2 * rank)),
                call.list("dilations").value_or(Dims())};
  require(padding == "NOTSET" || window.pads == Dims(2 * rank), "it has both pads and auto_pad");
  const Dims extra = call.list("output_padding").value_or(Dims(rank));
  require(window.pads.size() == 2 * rank && extra.size() == rank, "its pads do not suit its ", rank, " axes");
  Value x = call[0];
  for (std::size_t a = 0; a < rank; ++a) {
    window.pads[rank + a] -= extra[a];
    x = picked(graph, x, static_cast<Index>(a) + 2, spread_picks(window, a, x.dims[a + 2]));
  }
  const Shape weight = call[1].shape(), reversed = reversed_filter_shape(weight, groups);
  graph.spend(size_of({x.size(), size_of(size)}));
  const Value filters = moved(graph, call[1], reversed.extents(), reversed_filter_ids(weight, groups));
  return convolved(call, x, filters, {.size = size, .dilations = window.dilations}, groups);
}

inline Value average_pool(Call& call) {
  const Shape operand = channels_first(call[0]);
  const Window window = window_of(call, {}, operand);
  const Taps taps(window, operand);
  const Padding padding = call.integer("count_include_pad", 0) != 0 ? Padding::counted : Padding::ignored;
  const Numbers ones = call.graph.numbers(operand[0] * taps.count(), [](Index) { return 1; });
  const Value sums =
      slid(call.graph, call[0], op::Convolve{operand, window, operand[0]}, window, call[0].dims[1], ones);
  const Value counts{{sums.dims.begin() + 2, sums.dims.end()}, sums.type, share(window_counts(taps, padding))};
  return quotient(call.graph, sums, counts);
}

inline Value max_pool(Call& call) {
  call.ignore("storage_order");
  const Shape operand = channels_first(call[0]);
  const Window window = window_of(call, {}, operand);
  window_counts(Taps(window, operand), Padding::ignored);
  return slid(call.graph, call[0], op::MaxPool{operand, window}, window, call[0].dims[1]);
}

}  // namespace deept::detail::importing::operators
