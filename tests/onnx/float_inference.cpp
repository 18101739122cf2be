// Bounds that cover a runtime's rounding, against that arithmetic carried out here in several orders.

#include <numeric>

#include <deept/io/onnx.hpp>

#include "support/onnx_writer.hpp"
#include "support/zonotopes.hpp"

namespace deept::test::float_inference {

using Z = MultiNormZonotope<Rigorous<Float64>, LInf>;
using Numbers = std::vector<double>;

Graph<Float64> imported(const OnnxWriter& writer, Inference inference = Inference::real_unless_half) {
  OnnxModel model("m.onnx", writer.bytes());
  model.inference = inference;
  return Graph<Float64>(model.graph());
}

/// The sum of `terms`, rounded at each step, in each of several orders: shuffled, and from the largest down and back.
template <class T>
Numbers sums_of(std::vector<T> terms, std::mt19937& random) {
  Numbers sums;
  for (int order = 0; order < 20; ++order) {
    std::ranges::shuffle(terms, random);
    if (order < 2) std::sort(terms.begin(), terms.end(), [&](T a, T b) { return order == 0 ? a < b : b < a; });
    sums.push_back(static_cast<float>(std::accumulate(terms.begin(), terms.end(), T(0))));
  }
  return sums;
}

/// A dense layer and a convolution with one output, whose operands are cast to `type`, which is `T`.
template <class T>
void check_weighted_sum(int type, FloatType name) {
  constexpr Index n = 24;
  for (unsigned seed = 0; seed < 40; ++seed) {
    CAPTURE(type, seed);
    std::mt19937 random(seed);
    const auto draw = [&](Index count, int exponent) {
      Numbers all(count);
      for (double& x : all)
        x = static_cast<float>(T(std::ldexp(static_cast<float>(random() % 4096) - 1500, exponent - random() % 4)));
      return all;
    };
    const Numbers x = draw(n, seed % 4 == 0 ? -24 : -9), w = draw(n, -12), b = draw(1, seed % 3 == 0 ? -2 : -24);
    const bool convolves = seed % 2 == 1;
    OnnxWriter model(convolves ? std::vector<Index>{1, 2, n / 2} : std::vector<Index>{1, n}, type);
    model.reals("W", convolves ? std::vector<Index>{1, 2, n / 2} : std::vector<Index>{n, 1}, w).reals("B", {1}, b);
    model.node("CastLike", {"W", "x"}, "w").node("CastLike", {"B", "x"}, "b");
    convolves ? model.node("Conv", {"x", "w", "b"}, "y")
              : model.node("MatMul", {"x", "w"}, "p").node("Add", {"p", "b"}, "y");
    const Graph<Float64> graph = imported(model, Inference::as_typed);
    REQUIRE(graph.types().inference == name);
    const auto [lower, upper] = bounds(propagate(graph, Z::point(Tensor64(graph.input_shape(), x))));

    std::vector<T> terms{T(static_cast<float>(b[0]))};
    double size = std::abs(b[0]);
    for (Index k = 0; k < n; ++k) {
      terms.push_back(T(static_cast<float>(x[k])) * T(static_cast<float>(w[k])));
      size += std::abs(x[k] * w[k]);
    }
    for (const double sum : sums_of(terms, random)) CHECK((lower[0] <= sum && sum <= upper[0]));
    // The textbook's bound is `n` roundings of the terms' sizes, and an unfused bias pays that again.
    const detail::FloatFormat format(name);
    CHECK((upper[0] - lower[0]) / 2 < 3 * n * (format.unit() * size + 4 * format.underflow()));
  }
}

TEST_CASE("bounds hold a sum in its own type, in any order", "[onnx]") {
  check_weighted_sum<Eigen::half>(onnx::TensorProto::FLOAT16, FloatType::float16);
  check_weighted_sum<Eigen::bfloat16>(onnx::TensorProto::BFLOAT16, FloatType::bfloat16);
  check_weighted_sum<float>(onnx::TensorProto::FLOAT, FloatType::float32);
}

TEST_CASE("half precision always counts, and float32 when it is asked for", "[onnx]") {
  OnnxWriter absorbs({1}), half({1}, onnx::TensorProto::FLOAT16);
  absorbs.reals("huge", {}, {0x1p24}).node("Add", {"x", "huge"}, "a").node("Sub", {"a", "huge"}, "y");
  const Z x = intervals<Z>({{0.25, 0.75}});
  CHECK(!imported(absorbs).types().inference);
  CHECK(bounds(propagate(imported(absorbs), x)).lower[0] > 0.24);
  CHECK(bounds(propagate(imported(absorbs, Inference::float32), x)).lower[0] <= 0);

  half.node("Add", {"x", "x"}, "y");
  CHECK(imported(half).types().inference == FloatType::float16);
  CHECK(is_unbounded(propagate(imported(half), intervals<Z>({{0, 40'000}}))));
}

TEST_CASE("bounds hold what a runtime's folding and fusing give", "[onnx]") {
  const auto range = [](OnnxWriter& model, const std::vector<std::string>& constants, const Tensor64& x) {
    OnnxWriter typed = model;
    typed.graph().clear_node();
    for (const std::string& name : constants) typed.node("CastLike", {name + "64", "x"}, name);
    typed.graph().mutable_node()->MergeFrom(model.graph().node());
    return bounds(propagate(imported(typed, Inference::as_typed), Z::point(x)));
  };
  OnnxWriter folds({1}, onnx::TensorProto::FLOAT16);  // (2048 + 1) - 2048 is 0, or 1 in a wider type
  folds.reals("a64", {}, {2048}).reals("b64", {}, {1}).node("Add", {"a", "b"}, "c").node("Sub", {"c", "a"}, "d");
  const auto folded = range(folds.node("Add", {"x", "d"}, "y"), {"a", "b"}, Tensor64({1}, {0}));
  CHECK((folded.lower[0] <= 0 && 1 <= folded.upper[0]));

  OnnxWriter fuses({1, 64}, onnx::TensorProto::FLOAT);  // added to the bias one by one, each term is lost
  fuses.reals("w64", {64, 1}, Numbers(64, 1)).reals("one64", {}, {1}).reals("b64", {1}, {0x1p24});
  fuses.node("MatMul", {"x", "w"}, "p").node("Mul", {"p", "one"}, "q").node("Add", {"q", "b"}, "y");
  CHECK(range(fuses, {"w", "one", "b"}, Tensor64::constant({64}, 0.75)).lower[0] <= 0x1p24);

  OnnxWriter underflows({1, 1, 1}, onnx::TensorProto::FLOAT16);  // the folded weight is 0
  underflows.reals("w64", {1, 1, 1}, {0x1p-13}).reals("s64", {}, {0x1p-13}).node("Conv", {"x", "w"}, "c");
  CHECK(range(underflows.node("Mul", {"c", "s"}, "y"), {"w", "s"}, Tensor64({1}, {255})).lower[0] <= 0);
}

TEST_CASE("bounds hold a norm in float32 by each of its formulas", "[onnx]") {
  constexpr int n = 16;
  OnnxWriter model({n}, onnx::TensorProto::FLOAT);
  model.reals("g64", {n}, Numbers(n, 3))
      .node("CastLike", {"g64", "x"}, "g")
      .node("LayerNormalization", {"x", "g", "g"}, "y");
  const auto graph = imported(model, Inference::as_typed);
  std::mt19937 random(1);
  for (const float offset : {0.0F, 7.3F, 41.7F}) {
    const Eigen::ArrayXf x = random_matrix(n, 1, random).cast<float>().array() / 0.7F + offset;
    const auto [lower, upper] = bounds(propagate(graph, Z::point(x)));
    float mean = 0, squares = 0;  // Welford's
    for (int k = 0; k < n; ++k) {
      const float step = x[k] - mean;
      mean += step / static_cast<float>(k + 1);
      squares += step * (x[k] - mean);
    }
    for (const float variance :
         {squares / n, (x - x.mean()).square().mean(), x.square().mean() - x.mean() * x.mean()}) {
      const float factor = 1 / std::sqrt(variance + 1e-5F);
      for (int e = 0; e < n; ++e) {
        for (const float y : {(x[e] - mean) * factor * 3 + 3, x[e] * (factor * 3) + (3 - x.mean() * factor * 3)})
          CHECK((lower[e] <= y && y <= upper[e]));
        if (offset == 0) CHECK(upper[e] - lower[e] < 1e-3);
      }
    }
  }
}

TEST_CASE("an operator whose rounding has no bound is refused", "[onnx]") {
  OnnxWriter model({2}, onnx::TensorProto::FLOAT16);
  model.node("Sin", {"x"}, "y");
  CHECK(contains(message_of<FileError>([&] { imported(model); }), "its rounding in float16 cannot be bounded"));
}

}  // namespace deept::test::float_inference
