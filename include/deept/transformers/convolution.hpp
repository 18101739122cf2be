#pragma once

#include <utility>
#include <vector>

#include <deept/transformers/arithmetic.hpp>
#include <deept/transformers/window.hpp>

namespace deept {

/// The weights of `torch.nn.Conv1d`, `Conv2d` or `Conv3d`.
template <Backend B>
struct Convolution {
  Tensor<B> weight;  ///< `outputs x (channels / groups) x window.size`
  Tensor<B> bias;    ///< one for each output channel
  Window window;
  Index groups = 1;
};

namespace detail {

/// One tap of a convolution, as a matrix for each group, from rows of gathered channels to `(channels, positions)`.
inline Contraction tap_contraction(Index groups, Index positions, Index inputs, Index outputs) {
  return {groups, positions, inputs, outputs, View::row_major(positions, inputs), {outputs * positions, 1, positions}};
}

/// The convolution of a block in which the channels of a group share their list at each place. Each tap is multiplied
/// at the block's own width, and only then spread over the symbols of its whole window.
template <Backend B>
Block<B> convolve_block(const Block<B>& block, const Buffer<B>& weight, const Taps& taps, const Contraction& c) {
  const Index positions = c.rows;
  const Ids row_of_result = row_of_each_entry(c.out, c.batches, positions, c.outputs);
  std::vector<Layout> layouts;
  for (Index tap = 0; tap < taps.count(); ++tap) {
    layouts.push_back(block.layout.gathered(make_ids(c.results(), [&](Index e) {
      return taps.entry_or_other(row_of_result[e] / positions * c.inputs, e % positions, tap);
    })));
  }
  const LayoutUnion all(layouts, row_of_result);
  const Buffer<B> sum = filled<B>(c.results(), all.layout().width(), 0);
  for (Index tap = 0; tap < taps.count(); ++tap) {
    const Index width = layouts[tap].width();
    if (width == 0) continue;
    const Buffer<B, std::int32_t> sources(make_ids(c.batches * positions * c.inputs, [&](Index e) {
      const Index row = e / c.inputs;
      return taps.entry(row / positions * c.inputs + e % c.inputs, row % positions, tap);
    }));
    const Buffer<B> read = gather_entries(block.coefficients(), block.width(), width, sources);
    const auto* each = weight.data() + tap;
    const Index count = taps.count();
    const Buffer<B> matrices =
        tabulate<B>(1, weight.size() / count, [=] DEEPT_HD(Index, Index i) { return each[i * count]; });
    if (layouts[tap] == all.layout()) {
      contract_entries(read, matrices, c, sum, true);
    } else {
      add_placed(sum, {layouts[tap], contract_entries(read, matrices, c, width)}, all.placement(tap));
    }
  }
  return {all.layout(), sum};
}

/// Without a bias. `weight` must be `outputs x (channels / groups) x window.size`.
template <Backend B>
AffineForm<B> convolve(AffineForm<B> x, const Buffer<B>& weight, const Window& window, Index groups) {
  const Taps taps(window, x.shape);
  const Index size = x.size(), places = x.shape.stride(0), positions = taps.positions(), inputs = x.shape[0] / groups,
              terms = inputs * taps.count(), outputs = weight.size() / terms / groups;

  // One number an entry is cheap to copy into a row for each window.
  const Ids source = make_ids(groups * positions * terms, [&](Index e) {
    const Index row = e / terms;
    return taps.entry(row / positions * inputs + e % terms / taps.count(), row % positions, e % taps.count());
  });
  const Buffer<B, std::int32_t> sources(source);
  const auto by_rows = Contraction::row_major(groups, positions, terms, outputs);
  const auto map = [=](const Buffer<B>& values, const Buffer<B>& matrices) {
    return pack(contract_entries(gather_entries(values, 1, 1, sources), matrices, by_rows), by_rows.out.transposed(),
                groups, outputs, positions);
  };
  const Buffer<B> sizes = sizes_for_rounding(x);
  AffineForm<B> y{windowed(window, x.shape).with(0, groups * outputs), map(x.centre, weight)};
  if (x.history) {
    const Contraction c = tap_contraction(groups, positions, terms, outputs);
    const auto push = [=](const Buffer<B>& values, Index walks) {
      return walks == 1 ? map(values, weight)
                        : contract_entries(gather_entries(values, walks, walks, sources), weight, c, walks);
    };
    const auto pull = [scatter = Scatter<B>(source, size), transpose = transpose_of(weight, c)](
                          const Buffer<B>& weights, Index walks) { return scatter(transpose(weights, walks), walks); };
    y.history = mapped(x.history, push, pull);
  }

  const Ids place_in_group = make_ids(size, [&](Index e) { return e / (inputs * places) * places + e % places; });
  for (auto& stored : align(std::move(x.blocks), place_in_group)) {
    Block<B> block = std::move(stored);  // its memory is free for the next block's result
    block = convolve_block(block, weight, taps, tap_contraction(groups, positions, inputs, outputs));
    if (block.width() > 0) y.blocks.push_back(std::move(block));
  }
  if (!x.rigorous()) return y;
  const Buffer<B> absolute = absolutes(weight);
  return with_mapped_rounding(std::move(y), x.rounding, {sizes}, terms,
                              [&](const Buffer<B>& values) { return map(values, absolute); });
}

/// Throws unless a weight of shape `weight` can slide over `x`.
inline void check_convolution(const Shape& x, const Shape& weight, const Window& window, Index groups) {
  require(groups > 0 && weight[0] % groups == 0, "convolution: weight of shape ", weight, " does not split into ",
          groups, " groups");
  require(weight.rank() == x.rank() + 1 && x.rank() > 1 && weight[1] * groups == x[0], "convolution: weight of shape ",
          weight, " in ", groups, " groups does not take x of shape ", x);
  require(std::equal(window.size.begin(), window.size.end(), weight.extents().begin() + 2, weight.extents().end()),
          "convolution: the window's size is not that of the weight of shape ", weight);
}

/// One number for each index along `axis` of `shape`, as a tensor that broadcasts to it.
template <Backend B>
Tensor<B> along_axis(const char* function, const Tensor<B>& values, const Shape& shape, Index axis) {
  require(values.size() == shape[axis], function, ": ", values.size(), " numbers do not match axis ", axis,
          " of shape ", shape);
  return {Shape(std::vector<Index>(shape.rank(), 1)).with(axis, values.size()), buffer_of(values)};
}

/// `convolve` on a zonotope, with `channels` in its result.
template <Zonotope Z>
Z convolved(Z x, const Buffer<BackendOf<Z>>& weight, Index channels, const Window& window, Index groups) {
  if (!is_traced(x)) return Z(convolve(form_of(std::move(x)), weight, window, groups));
  const Shape shape = windowed(window, x.shape()).with(0, channels);
  return traced_step<Z>(op::Convolve{x.shape(), window, groups}, {x}, shape, {.on_backend = weight});
}

}  // namespace detail

/// `(channels, ...)` becomes `(outputs, ...)`, with zeros for padding. Exact. An entry stores only the symbols that its
/// window can see. Throws if the shapes do not match.
template <Zonotope Z>
Z convolution(Z x, const Convolution<BackendOf<Z>>& layer) {
  detail::check_convolution(x.shape(), layer.weight.shape(), layer.window, layer.groups);
  Z y = detail::convolved(std::move(x), buffer_of(layer.weight), layer.weight.shape()[0], layer.window, layer.groups);
  const auto bias = detail::along_axis("convolution's bias", layer.bias, y.shape(), 0);
  return std::move(y) + bias;
}

}  // namespace deept
