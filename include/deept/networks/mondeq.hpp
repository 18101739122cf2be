#pragma once

#include <deept/graph/schedule.hpp>
#include <deept/networks/pixels.hpp>
#include <deept/transformers/equilibrium.hpp>

namespace deept {

/// A fully connected monotone equilibrium network: `logits = C z + c`, where `z = relu(W z + U x + u)`.
template <Backend B>
struct MonDeq {
  using BackendType = B;

  PixelNormalisation<B> pixels;
  Equilibrium<B> layer;
  Linear<B> classifier;
};

/// From raw pixels to logits of shape `(1, classes)`. Nothing here has options; verify/mondeq.hpp has tighter bounds.
template <Zonotope Z>
Z propagate(const MonDeq<BackendOf<Z>>& model, Z x, const Schedule& schedule = {}) {
  x = reshape(normalise(std::move(x), model.pixels), {1, model.pixels.mean.size()});
  x = equilibrium(std::move(x), model.layer);
  schedule.report(x);
  x = linear(std::move(x), model.classifier);
  schedule.report(x);
  return x;
}

}  // namespace deept
