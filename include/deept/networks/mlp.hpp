#pragma once

#include <vector>

#include <deept/graph/schedule.hpp>
#include <deept/networks/pixels.hpp>
#include <deept/transformers/linear.hpp>
#include <deept/transformers/relu.hpp>

namespace deept {

/// Linear layers with a ReLU between each two.
template <Backend B>
struct Mlp {
  using BackendType = B;

  PixelNormalisation<B> pixels;
  std::vector<Linear<B>> layers;
};

/// From raw pixels to logits of shape `(1, classes)`. Nothing here has options: there is one ReLU band, and no more
/// symbols than neurons.
template <Zonotope Z>
Z propagate(const Mlp<BackendOf<Z>>& model, Z x, const Schedule& schedule = {}) {
  x = reshape(normalise(std::move(x), model.pixels), {1, model.pixels.mean.size()});
  for (std::size_t i = 0; i < model.layers.size(); ++i) {
    x = linear(i > 0 ? relu(std::move(x)) : std::move(x), model.layers[i]);
    schedule.report(x);
  }
  return x;
}

}  // namespace deept
