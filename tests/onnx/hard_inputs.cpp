// Small graphs of the kinds that have broken other verifiers, and constants that folding would spoil.

#include <deept/io/onnx.hpp>

#include "support/onnx_writer.hpp"
#include "support/zonotopes.hpp"

namespace deept::test {

using ZRigorous = MultiNormZonotope<Rigorous<Float64>, L2>;

inline ZRigorous through(const OnnxWriter& model, const ZRigorous& x) {
  return propagate(Graph<Float64>(OnnxModel("m.onnx", model.bytes()).graph()), x);
}

inline bool holds(const ZRigorous& z, double low, double high, Index entry = 0) {
  const auto [lower, upper] = bounds(z);
  return lower[entry] <= low && high <= upper[entry];
}

TEST_CASE("a radius is in raw units, before each channel's normalisation", "[onnx]") {
  OnnxWriter model({1, 2, 1, 1});
  model.reals("mean", {2, 1, 1}, {0.4, 0.6}).reals("deviation", {2, 1, 1}, {0.2, 0.5});
  model.node("Sub", {"x", "mean"}, "c").node("Div", {"c", "deviation"}, "n").node("ReduceSum", {"n"}, "y");
  const double half = 0.1 * std::sqrt(29);
  check_bounds(through(model, ZRigorous::ball(Eigen::Vector2d(0.4, 0.6), 0.1)), 0, -half, half, 1e-8);
}

TEST_CASE("two branches of a graph cancel, but their errors do not", "[onnx]") {
  const auto square = intervals<ZRigorous>({{-1, 1}, {-1, 1}});
  OnnxWriter opposed({2});
  opposed.reals("w", {2, 1}, {0.3, -7}).node("Neg", {"w"}, "v").node("MatMul", {"x", "w"}, "a");
  opposed.node("MatMul", {"x", "v"}, "b").node("Add", {"a", "b"}, "y");
  check_bounds(through(opposed, square), 0, 0, 0, 1e-12);

  OnnxWriter absolutes({2});
  absolutes.integers("0", {0}).integers("1", {1}).node("Gather", {"x", "0"}, "a").node("Gather", {"x", "1"}, "b");
  absolutes.node("Abs", {"a"}, "c").node("Abs", {"b"}, "d").node("Sub", {"c", "d"}, "y");
  CHECK(holds(through(absolutes, square), -1, 1));
  check_bounds(through(absolutes, square), 0, -1, 1, 1e-8);
}

TEST_CASE("min of max holds both its ends", "[onnx]") {
  OnnxWriter model({1});
  model.reals("low", {}, {0.5})
      .reals("high", {}, {0.75})
      .node("Max", {"x", "low"}, "a")
      .node("Min", {"a", "high"}, "y");
  const ZRigorous y = through(model, intervals<ZRigorous>({{0, 1}}));
  CHECK((holds(y, 0.5, 0.75) && half_widths(y)(0, 0) < 0.5));
}

TEST_CASE("one free pixel is followed through a residual convolution", "[onnx]") {
  OnnxWriter model({1, 1, 3});
  model.reals("w", {1, 1, 3}, {1, -2, 0.5}).node("Conv", {"x", "w"}, "a").with("pads", {1, 1}).node("Relu", {"a"}, "b");
  model.node("Conv", {"b", "w"}, "c").with("pads", {1, 1}).node("Add", {"x", "c"}, "y");
  const ZRigorous y = through(model, intervals<ZRigorous>({{0.125, 0.125}, {0, 1}, {0.25, 0.25}}));
  const Eigen::Matrix3d w{{-2, 0.5, 0}, {1, -2, 0.5}, {0, 1, -2}};
  for (int step = 0; step <= 64; ++step) {
    const Eigen::Vector3d x(0.125, step / 64.0, 0.25), exact = x + w * (w * x).cwiseMax(0);
    for (Index e = 0; e < 3; ++e) CHECK(holds(y, exact[e], exact[e], e));
  }
}

TEST_CASE("constants that cancel are not folded", "[onnx]") {
  OnnxWriter model({1});  // x + ((2^60 + 1) - 2^60), which float64 would make x
  model.reals("huge", {}, {0x1p60}).reals("one", {}, {1}).node("Add", {"huge", "one"}, "a");
  model.node("Sub", {"a", "huge"}, "b").node("Add", {"x", "b"}, "y");
  CHECK(holds(through(model, intervals<ZRigorous>({{0, 0}})), 1, 1));
}

TEST_CASE("a whole part follows a runtime's rounding at each step", "[onnx]") {
  for (int divisor = 1; divisor < 100; ++divisor) {
    OnnxWriter model({1}, onnx::TensorProto::FLOAT);  // x + floor(1 / divisor * divisor)
    model.integers("1", {1})
        .integers("d", {divisor})
        .node("CastLike", {"1", "x"}, "a")
        .node("CastLike", {"d", "x"}, "b");
    model.node("Div", {"a", "b"}, "q").node("Mul", {"q", "b"}, "p").node("Floor", {"p"}, "f");
    const auto b = static_cast<float>(divisor);
    const double expected = std::floor(1 / b * b);  // 0 for 41, 47, ...
    check_bounds(through(model.node("Add", {"x", "f"}, "y"), intervals<ZRigorous>({{0, 0}})), 0, expected, expected);
  }
}

TEST_CASE("at opset 18 a group normalisation has one weight for each group", "[onnx]") {
  OnnxWriter model({1, 4, 1});
  model.proto.mutable_opset_import(0)->set_version(18);
  model.reals("w", {2}, {2, 3}).reals("b", {2}, {0, 10}).node("GroupNormalization", {"x", "w", "b"}, "y");
  const ZRigorous y = through(model.set("num_groups", 2), intervals<ZRigorous>({{0, 0}, {8, 8}, {8, 8}, {0, 0}}));
  check_close(Matrix::Map(to_matrix(y.centre()).data(), 1, 4), Matrix{{-2, 2, 13, 7}}, 1e-5);
}

TEST_CASE("an attention under Hugging Face's mask stays narrow, though it is not recognised", "[onnx]") {
  OnnxWriter model({1, 2, 1});
  model.reals("mask", {2}, {0, std::numeric_limits<float>::lowest()});
  model.node("Transpose", {"x"}, "k").with("perm", {0, 2, 1}).node("MatMul", {"x", "k"}, "s");
  model.node("Add", {"s", "mask"}, "t").node("Softmax", {"t"}, "p").node("MatMul", {"p", "x"}, "y");
  check_bounds(through(model, intervals<ZRigorous>({{1, 2}, {200, 201}})), 1, 1, 2, 1e-4);
}

TEST_CASE("a factor that only rounds to 1 is not dropped", "[onnx]") {
  OnnxWriter model({1});  // x (1 + 2^-54)^1024, which is above 1 + 2^-44 at 1
  model.reals("tiny", {}, {0x1p-54})
      .reals("one", {}, {1})
      .node("Add", {"one", "tiny"}, "f")
      .node("Identity", {"x"}, "0");
  for (int i = 0; i < 1024; ++i) model.node("Mul", {std::to_string(i), "f"}, i < 1023 ? std::to_string(i + 1) : "y");
  CHECK(holds(through(model, intervals<ZRigorous>({{1, 1}})), 1 + 0x1p-44, 1 + 0x1p-44));
}

TEST_CASE("a GELU with a rounded constant holds the network's own function", "[onnx]") {
  const double root = std::sqrt(2.0F);
  OnnxWriter model({1});
  model.reals("root", {}, {root}).reals("one", {}, {1}).node("Div", {"x", "root"}, "a").node("Erf", {"a"}, "b");
  model.node("Add", {"b", "one"}, "c").node("Mul", {"x", "c"}, "y");
  const ZRigorous y = through(model, intervals<ZRigorous>({{1, 1}}));
  const double exact = 1 + std::erf(1 / root);
  CHECK((holds(y, exact, exact) && half_widths(y)(0, 0) < 1e-7));
}

TEST_CASE("a finite mask hides nothing from scores that can outweigh it", "[onnx]") {
  OnnxWriter model({1, 2, 1});
  model.reals("mask", {2}, {0, -10'000}).node("Transpose", {"x"}, "k").with("perm", {0, 2, 1});
  model.node("MatMul", {"x", "k"}, "s").node("Add", {"s", "mask"}, "t").node("Softmax", {"t"}, "p");
  model.node("MatMul", {"p", "x"}, "y");
  const auto [lower, upper] = bounds(through(model, intervals<ZRigorous>({{1, 1}, {200, 200}})));
  CHECK((lower[1] <= 200 && 200 <= upper[1]));
}

TEST_CASE("a graph's norm and softmax stay bounded, and it keeps what float32 would absorb", "[onnx]") {
  OnnxWriter norm({4}), softmax({2}), absorbs({1});
  norm.reals("ones", {4}, {1, 1, 1, 1}).node("LayerNormalization", {"x", "ones"}, "y");
  const auto flat = ZRigorous::box(Tensor64::constant({4}, 0.99), Tensor64::constant({4}, 1.01));
  CHECK(half_widths(through(norm, flat)).maxCoeff() <= std::sqrt(3) * 1.001);
  const ZRigorous p =
      through(softmax.node("Softmax", {"x"}, "y"), intervals<ZRigorous>({{-1000, 1000}, {-1000, 1000}}));
  CHECK((holds(p, 0, 1) && half_widths(p).allFinite()));
  absorbs.reals("huge", {}, {0x1p24}).node("Add", {"x", "huge"}, "a").node("Sub", {"a", "huge"}, "y");
  CHECK(holds(through(absorbs, intervals<ZRigorous>({{0.25, 0.75}})), 0.25, 0.75));
}

TEST_CASE("a guard against NaN hides nothing", "[onnx]") {
  OnnxWriter model({1});
  model.reals("nine", {}, {9}).node("Sqrt", {"x"}, "r").node("IsNaN", {"r"}, "bad");
  OnnxWriter other = model;
  CHECK(is_unbounded(through(model.node("Where", {"bad", "nine", "r"}, "y"), intervals<ZRigorous>({{-1, 1}}))));
  other.node("Where", {"bad", "nine", "x"}, "y");
  CHECK(contains(message_of<FileError>([&] { through(other, intervals<ZRigorous>({{-1, 1}})); }),
                 "IsNaN is supported only"));
}

}  // namespace deept::test
