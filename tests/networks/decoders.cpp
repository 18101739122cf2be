#include <deept/networks/gpt2.hpp>
#include <deept/networks/llama.hpp>

#include "support/plain.hpp"
#include "support/soundness.hpp"

namespace deept::test {

TEMPLATE_LIST_TEST_CASE("GPT-2 is sound", "[networks]", Zonotopes) {
  using Z = TestType;
  using B = BackendOf<Z>;
  std::mt19937 random(1);
  const plain::Bert parts(2, LayerNormKind::mean_and_variance, random);
  const Bert<B> weights = parts.on<B>();
  const Gpt2<B> model{parts.words, parts.positions, weights.layers, {weights.embedding_norm, weights.classifier}};
  const auto exact = [&](Matrix x) {
    for (const plain::EncoderLayer& layer : parts.layers) {
      const Matrix h = layer.first_norm(x);
      for (Index t = 0; t < x.rows(); ++t) x.row(t) += layer.attention(h.row(t), h.topRows(t + 1));
      x += layer.feed_forward(layer.second_norm(x));
    }
    return parts.classifier(parts.norm(x.bottomRows(1)));
  };
  check_sound<Z>([&](const Z& x) { return propagate(model, x, Options{.max_symbols = 60}); }, exact,
                 {.widths = {0, 0.01}});
}

TEMPLATE_LIST_TEST_CASE("Llama is sound", "[networks]", Zonotopes) {
  using Z = TestType;
  using B = BackendOf<Z>;
  std::mt19937 random(1);
  // Two heads of four features share their keys and values. Both layers have the same weights.
  const plain::LayerNorm norm(4, LayerNormKind::root_mean_square, random);
  const plain::Linear query(8, 4, random), key(4, 4, random), value(4, 4, random), output(4, 8, random, 0.25);
  const plain::Linear gate(5, 4, random), up(5, 4, random), down(4, 5, random, 0.25), classifier(3, 4, random);
  const std::vector<double> frequencies{1, 0.25};
  const Attention<B> attention{query.on<B>(), key.on<B>(), value.on<B>(), output.on<B>(), 2};
  const LlamaLayer<B> layer{norm.on<B>(), attention, 1, norm.on<B>(), gate.on<B>(), up.on<B>(), down.on<B>()};
  const Index read = GENERATE(1, 2);
  const Llama<B> model{
      random_matrix(8, 4, random), frequencies, {layer, layer}, {norm.on<B>(), classifier.on<B>(), read}};
  const auto exact = [&](Matrix x) {
    for (int depth = 0; depth < 2; ++depth) {
      const Matrix q = plain::rotary(query(norm(x)), frequencies), k = plain::rotary(key(norm(x)), frequencies);
      const Matrix v = value(norm(x));
      for (Index t = 0; t < x.rows(); ++t) {
        const Matrix heads = Matrix::Map(q.row(t).data(), 2, 4);
        const Matrix mixed = plain::softmax(heads * k.topRows(t + 1).transpose() / 2) * v.topRows(t + 1);
        x.row(t) += output(Matrix::Map(mixed.data(), 1, 8));
      }
      const Matrix opening = gate(norm(x));
      x += down(opening.array() / (1 + (-opening).array().exp()) * up(norm(x)).array());
    }
    return classifier(norm(x.row(read)));
  };
  check_sound<Z>([&](const Z& x) { return propagate(model, x, Options{.max_symbols = 60}); }, exact,
                 {.widths = {0, 0.01}});
}

}  // namespace deept::test
