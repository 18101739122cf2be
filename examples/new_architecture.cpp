// A verifier for a network that you write yourself: a Llama block that reads a digit in strips (docs/tutorial.md).

#include <cmath>
#include <iostream>

#include <deept/io/images.hpp>
#include <deept/io/safetensors.hpp>
#include <deept/verify/attack.hpp>
#include <deept/verify/certify.hpp>
#include <deept/zonotope.hpp>

namespace {

using Backend = deept::EigenBackend<double>;
constexpr deept::Index tokens = 7, heads = 4, shared_heads = 2, head_size = 8;

struct Reader {
  using BackendType = Backend;
  deept::Linear<Backend> embed, query, key, value, output, gate, up, down, classify;
  deept::LayerNorm<Backend> attention_norm, feed_forward_norm, last_norm;
};

template <deept::Zonotope Z>
Z causal_attention(const Reader& model, const Z& x, const deept::Options& options) {
  const auto frequencies = deept::rotary_frequencies(head_size);
  const Z q = rotary(linear(x, model.query), frequencies) / std::sqrt(head_size);
  const Z k = repeat_heads(rotary(linear(x, model.key), frequencies), shared_heads, heads);
  const Z v = repeat_heads(linear(x, model.value), shared_heads, heads);
  return linear(attend(q, k, v, heads, options, deept::causal_mask(tokens)), model.output);
}

template <deept::Zonotope Z>
Z gated_feed_forward(const Reader& model, const Z& x, const deept::Options& options) {
  return linear(product(silu(linear(x, model.gate)), linear(x, model.up), options), model.down);
}

template <deept::Zonotope Z>
Z propagate(const Reader& model, Z strips, const deept::Schedule& schedule) {
  const deept::Options& options = schedule.defaults;
  Z h = linear(std::move(strips), model.embed);
  h += causal_attention(model, layer_norm(h, model.attention_norm, options), options);
  h += gated_feed_forward(model, layer_norm(h, model.feed_forward_norm, options), options);
  return linear(layer_norm(row(h, tokens - 1), model.last_norm, options), model.classify);
}

Reader load_reader(const std::string& path) {
  const auto file = deept::Safetensors::read(path);
  const auto layer = [&](const std::string& name) {
    return deept::Linear<Backend>{file.tensor(name + ".weight"), file.tensor(name + ".bias")};
  };
  const auto norm = [&](const std::string& name) {
    const deept::Tensor<Backend> gain = file.tensor(name + ".weight");
    const auto no_bias = deept::Tensor<Backend>::constant(gain.shape(), 0);
    return deept::LayerNorm<Backend>{gain, no_bias, deept::LayerNormKind::root_mean_square, /*epsilon=*/1e-5};
  };
  return {layer("embed"),
          layer("query"),
          layer("key"),
          layer("value"),
          layer("output"),
          layer("gate"),
          layer("up"),
          layer("down"),
          layer("classify"),
          norm("attention_norm"),
          norm("feed_forward_norm"),
          norm("last_norm")};
}

}  // namespace

int main() try {
  const Reader model = load_reader(DEEPT_MODELS "/digits-llama/model.safetensors");
  const deept::Tensor<Backend> image({tokens, 784 / tokens},
                                     deept::Images::read(DEEPT_MODELS "/seven.png", {784}).at(0));
  const deept::Index label = predict(model, image).label;

  const deept::Perturbation third_strip{.norm = deept::NormKind::l2, .row = 2};
  deept::Schedule schedule;
  schedule.rigorous = true;
  const double radius = certified_radius(model, image, third_strip, label, schedule).radius;
  std::cout << "a " << label << ", certified up to " << radius << " in l2\n";

  const auto broken = nearest_attack(model, image, third_strip, radius, label);
  if (broken) std::cout << (broken->distance > radius ? "broken at " : "WRONG: broken at ") << broken->distance << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
