#include <deept/graph/trace.hpp>
#include <deept/verify/certify.hpp>

#include "support/plain.hpp"
#include "support/soundness.hpp"

namespace deept::test {

/// How many nodes of the traced `network` are an `Op`.
template <class Op>
Index count_of(const std::function<Z2(Z2)>& network, const Schedule& schedule = {}, const Shape& shape = {3, 4}) {
  const auto graph = detail::trace<Z2>(network, shape, schedule).value();
  return std::ranges::count_if(nodes_of(graph), [](const auto& node) { return node.template is<Op>(); });
}

/// A BERT as a user might write it, without `attention`, `layer_norm` or any reduction.
struct BertInPieces {
  using BackendType = Float64;
  Bert<Float64> weights;
};

template <Zonotope Z>
Z propagate(const BertInPieces& model, Z x, const Schedule&) {
  const auto norm = [](const Z& h, const LayerNorm<Float64>& layer) {
    const Z centred = h - broadcast(mean(h), h.shape());
    const Z factor = reciprocal(sqrt(mean(product(centred, centred)) + layer.epsilon));
    return product(centred, broadcast(factor, h.shape())) * layer.weight + layer.bias;
  };
  x = norm(x, model.weights.embedding_norm);
  for (const auto& layer : model.weights.layers) {
    const auto heads = [&](const Linear<Float64>& map) { return split_heads(linear(x, map), layer.attention.heads); };
    const Z q = heads(layer.attention.query), k = heads(layer.attention.key), v = heads(layer.attention.value);
    const Z weights = softmax(dot_product(q, k) * (1 / std::sqrt(q.shape().columns())));
    x = norm(x + linear(merge_heads(matmul(weights, v)), layer.attention.output), layer.attention_norm);
    x = norm(x + linear(relu(linear(x, layer.expand)), layer.project), layer.feed_forward_norm);
  }
  return linear(tanh(linear(row(x, 0), model.weights.pooler)), model.weights.classifier);
}

TEST_CASE("a BERT in pieces gets the built-in one's radius, and the passes widen that", "[graph]") {
  std::mt19937 random(1);
  const BertInPieces pieces{plain::Bert(3, LayerNormKind::mean_and_variance, random).on<Float64>()};
  const Tensor64 input = random_matrix(4, 4, random);
  const Index label = predict(pieces, input).label;
  Schedule schedule(Options{.max_symbols = 40});
  const auto radius = [&](const auto& network) {
    return certified_radius(network, input, {NormKind::l2, 1}, label, schedule).radius;
  };
  const double built_in = radius(pieces.weights);
  check_close(radius(pieces) / built_in, 1, 2e-3);
  schedule.skipped_passes = {Pass::attention, Pass::norms};
  CHECK(radius(pieces) < 0.9 * built_in);
}

TEST_CASE("each pass finds its pattern in a BERT", "[graph]") {
  namespace op = detail::op;
  std::mt19937 random(1);
  auto model = plain::Bert(2, LayerNormKind::mean_and_variance, random).on<Float64>();
  model.layers[1].activation = Activation::gelu;
  const auto bert = [&](Z2 x) { return propagate(model, std::move(x)); };
  CHECK(count_of<op::PostponedNorm>(bert) == 1);
  CHECK(count_of<op::GeluLinear>(bert) == 1);
  CHECK(count_of<op::AddLinear>(bert) == 2);
  CHECK(count_of<op::Reduce>(bert) == 2);
  CHECK(count_of<op::Scale>(bert) == 0);
  const auto graph = detail::trace<Z2>(bert, {3, 4}, {}).value();
  CHECK(nodes_of(graph)[1].as<op::Norm>()->reads_region);
  std::vector<Index> queries;
  for (const auto& node : nodes_of(graph)) {
    if (node.is<op::Attend>() && !node.parts.empty()) queries.push_back(node.shape.rows());
  }
  CHECK(queries == std::vector<Index>{3, 1});
}

TEST_CASE("a network that a graph cannot hold runs eagerly", "[graph]") {
  const Z2 x = intervals<Z2>({{-1, 3}});
  const auto calls_of = [&](const std::function<Z2(const Z2&)>& network) {
    int calls = 0;
    check_close(half_widths(run_traced([&](const Z2& z) { return ++calls, network(z); }, x)), half_widths(network(x)),
                0);
    return calls;
  };
  CHECK(calls_of([](const Z2& z) { return add_noise(relu(z), Tensor64({1}, {1})); }) == 1);
  CHECK(calls_of([](const Z2& z) { return z * bounds(z).upper; }) == 2);
  CHECK(calls_of([](const Z2& z) { return z - z.centre(); }) == 2);
  CHECK(calls_of([&](const Z2&) { return relu(x); }) == 2);
  CHECK(calls_of([](const Z2& z) {
          double most = 100;
          message_of<Error>([&] { most = bounds(z).upper[0]; });
          return z * most;
        }) == 2);
  CHECK(calls_of([](const Z2& z) {
          try {
            return z * bounds(z).upper;
          } catch (const std::exception& error) {
            throw std::runtime_error(error.what());
          }
        }) == 2);
  CHECK(calls_of([](const Z2& z) {
          return run_traced([](Z2 y) { return relu(std::move(y)); }, z, Schedule::combined());
        }) == 2);
  std::optional<Z2> kept;
  CHECK(calls_of([&](const Z2& z) { return *(kept = relu(z)); }) == 2);
#ifndef __CUDACC__
  CHECK(calls_of([](Z2 z) {
          static double slope = 0;
          for (const double each : {2, 3}) {
            slope = each;
            z = elementwise(z, [](double, double) { return Relaxation<double>{slope, 0, 0}; });
          }
          return z;
        }) == 2);
  CHECK(calls_of([](const Z2& z) {
          const double slope = 2;
          return elementwise(z, [&, local = &slope](double, double) { return Relaxation<double>{*local, 0, 0}; });
        }) == 2);
#endif
}

struct NeverTraced {
  using BackendType = Float64;
  static constexpr bool traceable = false;
  int* calls;
};

template <Zonotope Z>
Z propagate(const NeverTraced& network, const Z& x, const Schedule&) {
  ++*network.calls;
  return bounds(x).upper[0] > 0 ? x : -x;
}

TEST_CASE("a network can refuse to be traced", "[graph]") {
  int calls = 0;
  check_close(certify(NeverTraced{&calls}, Eigen::Vector2d(1, 0), {NormKind::l1}, 0.25, 0).margin, 0.75);
  CHECK(calls == 1);
}

TEST_CASE("a step keeps options of its own, and otherwise follows its layer", "[graph]") {
  const Z2 x = intervals<Z2>({{-1, 2}, {0, 1}});
  const Options fast{.method = Method::fast};
  const auto width = [&](const Options& own, const Schedule& schedule) {
    return half_widths(run_traced([&](Z2 z) { return softmax(std::move(z), own); }, x, schedule));
  };
  Schedule exception;
  exception.layers[0] = fast;
  REQUIRE(half_widths(softmax(x, fast)) != half_widths(softmax(x)));
  CHECK(width(fast, {}) == half_widths(softmax(x, fast)));
  CHECK(width({}, exception) == half_widths(softmax(x, fast)));
}

TEST_CASE("images can be traced", "[graph]") {
  std::mt19937 random(1);
  const Z2 x = reshape(random_zonotope<Z2>({.rows = 4}, 0.3, 2, random), {1, 4, 4});
  const Matrix taps = random_matrix(2, 4, random);
  const Convolution<Float64> filter{
      {{2, 1, 2, 2}, std::vector(taps.data(), taps.data() + 8)}, {{2}, {0.5, -1}}, {{2, 2}}};
  const auto network = [&](Z2 z) {
    z = average_pool(max_pool(round_to(convolution(std::move(z), filter), FloatType::float16), {{2, 2}}), {{1, 2}});
    return log_softmax(sum(exp(transpose(z, {2, 1, 0}))) * 0.5);
  };
  CHECK(count_of<detail::op::Convolve>(network, {}, x.shape()) == 2);
  check_close(half_widths(run_traced(network, x)), half_widths(network(x)));
}

}  // namespace deept::test
