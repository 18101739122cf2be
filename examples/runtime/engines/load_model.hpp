#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include <deept/io/any_model.hpp>
#include <deept/io/pixel_settings.hpp>
#include <deept/networks/graph.hpp>

#include "../model.hpp"

namespace runtime {

/// An ONNX model, from raw pixels if its folder says how to normalise them.
template <deept::Backend B>
struct GraphNetwork {
  using BackendType = B;

  deept::Graph<B> graph;
  std::optional<deept::PixelNormalisation<B>> pixels = {};

  /// An image processor works in float32, whatever the model does.
  deept::GraphTypes types() const { return pixels ? deept::GraphTypes{deept::FloatType::float32} : graph.types(); }
};

template <deept::Zonotope Z>
Z propagate(const GraphNetwork<deept::BackendOf<Z>>& network, Z x, const deept::Schedule& schedule) {
  if (network.pixels) x = normalise(std::move(x), *network.pixels);
  return reshape(propagate(network.graph, std::move(x), schedule), {1, network.graph.output_shape().size()});
}

/// A graph's input as data files are read for it: three axes, or else one.
inline deept::Shape as_image(const deept::Shape& input) {
  std::vector<Index> extents = input.extents();
  while (extents.size() > 3 && extents[0] == 1) extents.erase(extents.begin());
  if (extents.size() == 2) extents.insert(extents.begin(), 1);
  const bool is_flat = extents.size() != 3 || (input.rank() < 4 && std::ranges::count(extents, input.size()) > 0);
  return is_flat ? deept::Shape{input.size()} : deept::Shape(extents);
}

/// `model` on a backend. An ONNX model that reads text must have one sentence's graph.
template <deept::Backend B>
deept::AnyModel<B> load_model(const Model& model) {
  if (!model.graph) {
    deept::AnyModel<B> loaded = deept::load_model<B>(*model.folder);
    if (model.read) loaded.network = loaded.reading(*model.read);
    return loaded;
  }
  try {
    const deept::Shape input = as_image(model.graph->input_shape());
    GraphNetwork<B> network{deept::Graph<B>(*model.graph)};
    if (model.folder) network.pixels = deept::load_pixel_normalisation<B>(*model.folder, input);
    const Index width = network.graph.attention_width();
    return {deept::AnyNetwork<B>(std::move(network)), model.graph->output_shape().size(), width, input};
  } catch (const deept::ArgumentError&) {
    throw deept::FileError(model.path + ": a weight is too large for this arithmetic");
  }
}

}  // namespace runtime
