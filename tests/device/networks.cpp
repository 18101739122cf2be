// Each kind of network runs on the checking device, and gives what it gives on Eigen.

#include <deept/networks/gpt2.hpp>
#include <deept/networks/llama.hpp>
#include <deept/networks/mondeq.hpp>
#include <deept/networks/vit.hpp>
#include <deept/verify/certify.hpp>

#include "../../bench/random_bert.hpp"
#include "checking_device.hpp"
#include "graph/random_network.hpp"
#include "support/mondeq.hpp"
#include "support/soundness.hpp"

namespace deept::test {

using CheckedZonotope = MultiNormZonotope<Rigorous<Checked>, L2>;

TEST_CASE("random networks are sound on the checking device", "[device]") {
  using Z = CheckedZonotope;
  for (unsigned seed = 0; seed < 48; ++seed) {
    const RandomNetwork<Z> network(seed, 3);
    CAPTURE(seed, network.recipe());
    std::mt19937 random(seed);
    const Z x = balls_in<Z>(all_norms[seed % 3], random_matrix(3, 4, random), {0, 2}, 0.02);
    Options options = seed < 32 ? Options() : all_options()[seed / 3 % 3];
    options.max_symbols = seed % 2 ? 0 : 30;
    const Index last = network.streams().back();
    const Z y = run_traced([&](Z z) { return network.value(last, std::move(z), options); }, recorded(x), options);
    if (!half_widths(y).allFinite()) continue;
    check_holds(x, y, [&](const Matrix& at) { return network.exact(last, at); }, random);
    const Matrix at_centre = network.exact(last, to_matrix(x.centre()));
    CHECK(lower_margin(row(y, 0), 0) <= at_centre(0, 0) - at_centre.row(0).tail(3).maxCoeff());
  }
}

/// `logits(x)` builds a network on the backend of `x`, and runs it. Row 1 of the `input` moves.
template <class Logits>
void check_like_eigen(const Matrix& input, double radius, const Logits& logits) {
  const auto margin_in = [&]<class Z>(std::type_identity<Z>, NormKind norm) {
    return lower_margin(
        run_traced([&](const Z& z) { return logits(z); }, recorded(balls_in<Z>(norm, input, {1}, radius))), 0);
  };
  for (const NormKind norm : all_norms) {
    CAPTURE(norm);
    const double expected = margin_in(std::type_identity<MultiNormZonotope<Rigorous<Float64>, L2>>(), norm);
    REQUIRE(std::isfinite(expected));
    check_close(margin_in(std::type_identity<CheckedZonotope>(), norm), expected, 1e-4);
  }
}

TEST_CASE("each kind of network agrees with Eigen", "[device]") {
  std::mt19937 random(1);
  const Matrix input = random_matrix(4, 4, random);
  const plain::Bert parts(2, LayerNormKind::mean_and_variance, random);
  const plain::Linear of_four(4, 4, random), of_sixteen(16, 4, random), to_classes(3, 16, random);

  SECTION("BERT") {
    check_like_eigen(input, 0.05, [&]<class Z>(Z x) { return propagate(parts.on<BackendOf<Z>>(), std::move(x)); });
  }
  SECTION("a wide BERT with GELU") {
    const bench::BertShape shape{2, 264, 12, 48, LayerNormKind::mean_and_variance, Activation::gelu};
    check_like_eigen(random_matrix(3, shape.width, random), 0.001,
                     [&]<class Z>(Z x) { return propagate(bench::random_bert<BackendOf<Z>>(shape, 3), std::move(x)); });
  }
  SECTION("GPT-2") {
    check_like_eigen(input, 0.02, [&]<class Z>(Z x) {
      const auto bert = parts.on<BackendOf<Z>>();
      const Gpt2<BackendOf<Z>> model{parts.words, parts.positions, bert.layers, {bert.embedding_norm, bert.classifier}};
      return propagate(model, std::move(x));
    });
  }
  SECTION("Llama") {
    const plain::LayerNorm rms(4, LayerNormKind::root_mean_square, random);
    const plain::Linear query(8, 4, random), output(4, 8, random, 0.25), gate(40, 4, random), up(40, 4, random),
        down(4, 40, random, 0.125);
    check_like_eigen(input, 0.02, [&]<class Z>(Z x) {
      using B = BackendOf<Z>;
      const Attention<B> attention{query.on<B>(), of_four.on<B>(), of_four.on<B>(), output.on<B>(), 2};
      const LlamaLayer<B> layer{rms.on<B>(), attention, 1, rms.on<B>(), gate.on<B>(), up.on<B>(), down.on<B>()};
      return propagate(Llama<B>{parts.words, {1, 0.25}, {layer, layer}, {rms.on<B>(), parts.classifier.on<B>()}},
                       std::move(x));
    });
  }
  SECTION("ViT") {
    const Matrix token = random_matrix(1, 4, random);
    check_like_eigen(input, 0.02, [&]<class Z>(Z x) {
      using B = BackendOf<Z>;
      const auto bert = parts.on<B>();
      const Vit<B> model{{Tensor<B>::constant({1, 4, 4}, 0), Tensor<B>::constant({1, 4, 4}, 1)},
                         2,
                         of_four.on<B>(),
                         token,
                         parts.positions,
                         bert.layers,
                         bert.embedding_norm,
                         bert.classifier};
      return propagate(model, std::move(x));
    });
  }
  SECTION("a convolution, a pool and an MLP") {
    check_like_eigen(input, 0.3, [&]<class Z>(Z x) {
      using B = BackendOf<Z>;
      const Tensor<B> filters({4, 1, 2, 2}, of_four.weight.template reshaped<Eigen::RowMajor>());
      x = relu(convolution(reshape(std::move(x), {1, 4, 4}),
                           Convolution<B>{filters, Tensor<B>::constant({4}, 0), {.size = {2, 2}}}));
      return linear(reshape(max_pool(std::move(x), {.size = {2, 2}}), {1, 16}), to_classes.on<B>());
    });
  }
  SECTION("an LSTM") {
    check_like_eigen(input, 0.05, [&]<class Z>(Z x) {
      using B = BackendOf<Z>;
      return row(lstm(std::move(x), Recurrent<B>{of_sixteen.on<B>(), of_sixteen.on<B>()}), 3);
    });
  }
  SECTION("an equilibrium") {
    const plain::MonDeq network(4, 4, 1);
    check_like_eigen(input, 0.05,
                     [&]<class Z>(const Z& x) { return equilibrium(row(x, 1), network.on<BackendOf<Z>>().layer); });
  }
}

TEST_CASE("a radius search narrows and branches on the checking device", "[device]") {
  std::mt19937 random(1);
  const plain::Bert parts(1, LayerNormKind::mean, random);
  const Matrix input = random_matrix(3, 4, random);
  Index label = 0;
  parts(input).row(0).maxCoeff(&label);
  const auto radius_on = [&]<class B>(std::type_identity<B>) {
    return certified_radius(parts.on<B>(), input, {NormKind::l2, 1}, label, {}, {.tolerance = 0.02}).radius;
  };
  const double expected = radius_on(std::type_identity<Float64>());
  CHECK(expected > 0);
  check_close(radius_on(std::type_identity<Checked>()), expected, 0.03 * expected);
}

}  // namespace deept::test
