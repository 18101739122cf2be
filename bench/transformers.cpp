// Times each transformer, and a whole pass, in the backend that BENCH_BACKEND names.

#include <deept/graph/trace.hpp>
#include <deept/networks/bert.hpp>
#ifdef DEEPT_WITH_THRUST
#include <deept/backend/thrust.hpp>
#endif

#include "timing.hpp"

namespace bench {
namespace {

using namespace deept;
using B = Counting<BENCH_BACKEND>;
#ifdef BENCH_RIGOROUS
using Arithmetic = Rigorous<B>;
#else
using Arithmetic = B;
#endif

Linear<B> random_linear(Index outputs = features) {
  return {random_tensor<B>(outputs, features, 0.04), random_tensor<B>(1, outputs, 0.1)};
}
Attention<B> random_attention() { return {random_linear(), random_linear(), random_linear(), random_linear(), 4}; }
LayerNorm<B> unit_norm(LayerNormKind kind) {
  return {Tensor<B>::constant({features}, 1), Tensor<B>::constant({features}, 0), kind};
}

template <Zonotope Z>
void add_pass(const std::string& name, const Options& options) {
  add(name,
      [options](benchmark::State& state) {
        const LayerNorm<B> centre = unit_norm(LayerNormKind::mean);
        const EncoderLayer<B> layer{random_attention(), centre, random_linear(), random_linear(), centre};
        const Tensor<B> input = random_tensor<B>(state.range(0), features, 0.1);
        const Bert<B> model{input,           input,           centre, std::vector(state.range(1), layer),
                            random_linear(), random_linear(2)};
        measure<B>(state, [&] {
          benchmark::DoNotOptimize(lower_margin(propagate(model, Z::ball_around_row(input, 1, 0.005), options), 0));
        });
      })
      ->ArgNames({"tokens", "layers"})
      ->ArgsProduct({{8, 20}, {3, 12}});
}

template <Zonotope Z>
void add_all(const std::string& norm) {
  const auto each = [&](const std::string& name, const std::function<Z(const Z&)>& transformer,
                        Index most_symbols = 4096) { time<Z>(name + "/" + norm, transformer, most_symbols); };
  each("linear", [layer = random_linear()](const Z& x) { return linear(x, layer); });
  each("sum", [](const Z& x) { return x + x; });
  each("heads", [](const Z& x) { return split_heads(x, 4); });
  each("concatenate", [](const Z& x) { return concatenate({x, x}, 0); });
  each("mean_pool", [](const Z& x) { return mean_pool(x); });
  each("relu", [](const Z& x) { return relu(x - 2.0); });
  each("allow_rounding", [](const Z& x) { return allow_rounding(x, 1); });
  each("round_to", [](const Z& x) { return round_to(x, FloatType::float16); });
  each("leaky_relu", [](const Z& x) { return leaky_relu(x - 2.0, 0.1); });
  each("gelu", [](const Z& x) { return gelu(x); });
  each("gelu_tanh", [](const Z& x) { return gelu_tanh(x); });
  each("gate_then_linear", [layer = random_linear()](const Z& x) {
    return run_traced([&](const Z& h) { return linear(silu(h) * h, layer); }, x);
  });
  each("gelu_then_linear",
       [layer = random_linear()](const Z& x) { return activate_then_linear(x, Activation::gelu, layer); });
  each("silu", [](const Z& x) { return silu(x); });
  each("sigmoid", [](const Z& x) { return sigmoid(x); });
  each("tanh", [](const Z& x) { return tanh(x); });
  each("erf", [](const Z& x) { return erf(x); });
  each("exp", [](const Z& x) { return exp(x); });
  each("reciprocal", [](const Z& x) { return reciprocal(x); });
  each("square", [](const Z& x) { return square(x); });
  each("sqrt", [](const Z& x) { return sqrt(x); });
  each("inverse_sqrt", [](const Z& x) { return inverse_sqrt(x); });
  each("sin", [](const Z& x) { return sin(x); });
  each("atan", [](const Z& x) { return atan(x); });
  each("log", [](const Z& x) { return log(x); });
  each("pow", [](const Z& x) { return pow(x, 1.5); });
  each("softplus", [](const Z& x) { return softplus(x); });
  each("mish", [](const Z& x) { return mish(x); });
  each("selu", [](const Z& x) { return selu(x - 2.0); });
  each("clamp", [](const Z& x) { return clamp(x, 1.5, 2); });
  each("round", [](const Z& x) { return round(x); });
  each("where", [](const Z& x) { return where(greater(x, 2.0), x, -x); });
  each("arg_max", [](const Z& x) { return arg_max(x); });
  each("resize", [](const Z& x) { return resize(x, x.shape().with(-1, 2 * features), Interpolation::linear); });
  each(
      "lstm",
      [layer = Recurrent<B>{random_linear(4 * features), random_linear(4 * features)}](const Z& x) {
        return lstm(x, layer);
      },
      512);
  each("rotary", [frequencies = rotary_frequencies(features / 4)](const Z& x) { return rotary(x, frequencies); });
  each("log_softmax", [](const Z& x) { return log_softmax(reshape(x, {x.size() / 16, 16})); });
  each("layer_norm/mean", [norm = unit_norm(LayerNormKind::mean)](const Z& x) { return layer_norm(x, norm); });

  const auto image = [](const Z& x) { return reshape(x, {8, x.size() / 128, 16}); };
  const Tensor<B> ones = Tensor<B>::constant({8}, 1);
  const Convolution<B> filter{{{8, 8, 3, 3}, random_tensor<B>(8, 72, 0.1).values()}, ones, {{3, 3}}};
  each("convolution", [=](const Z& x) { return convolution(image(x), filter); });
  each("transposed_convolution", [=](const Z& x) { return transposed_convolution(image(x), filter); });
  each("batch_norm", [=](const Z& x) { return batch_norm(image(x), {ones, ones, ones, ones}); });
  each("average_pool", [=](const Z& x) { return average_pool(image(x), {{2, 2}, {2, 2}}); });
  each("max_pool", [=](const Z& x) { return max_pool(image(x), {{2, 2}, {2, 2}}); });

  each("dot_product/precise", [](const Z& x) { return dot_product(x, x, {.method = Method::precise}); }, 512);
  for (const Method method : {Method::fast, Method::tight}) {
    const std::string name = method == Method::fast ? "fast" : "tight";
    const Options o{.method = method};
    each("reduce_symbols/" + name, [o](const Z& x) { return reduce_symbols(x, {o.method, 3000}); });
    each("product/" + name, [o](const Z& x) { return product(x, x, o); });
    each("dot_product/" + name, [o](const Z& x) { return dot_product(x, x, o); });
    each("softmax/" + name, [o](const Z& x) { return softmax(reshape(x, {x.size() / 16, 16}), o); });
    each("attention/" + name, [o, weights = random_attention()](const Z& x) { return self_attention(x, weights, o); });
    each("layer_norm/" + name,
         [o, norm = unit_norm(LayerNormKind::mean_and_variance)](const Z& x) { return layer_norm(x, norm, o); });
    each("rms_norm/" + name,
         [o, norm = unit_norm(LayerNormKind::root_mean_square)](const Z& x) { return layer_norm(x, norm, o); });
    add_pass<Z>(std::string("pass/").append(name).append("/").append(norm), o);
  }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  bench::add_all<deept::MultiNormZonotope<bench::Arithmetic, deept::L1>>("l1");
  bench::add_all<deept::MultiNormZonotope<bench::Arithmetic, deept::L2>>("l2");
  bench::add_all<deept::MultiNormZonotope<bench::Arithmetic, deept::LInf>>("linf");
  return ::bench::run(argc, argv);
}
