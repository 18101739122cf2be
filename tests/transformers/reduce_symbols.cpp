#include <deept/transformers/reduce_symbols.hpp>

#include "support/plain.hpp"
#include "support/soundness.hpp"

namespace deept::test {

TEMPLATE_LIST_TEST_CASE("reduce_symbols is sound", "[transformers]", Zonotopes) {
  for (const Index budget : {0, 20, 28}) {
    CAPTURE(budget);
    const auto reduce = [&](const TestType& x, const Options& o) { return reduce_symbols(x, {o.method, budget}); };
    check_sound_with_options<TestType>(reduce, [](const Matrix& x) { return x; }, {.widths = {0, 1e-12, 1}});
  }
}

TEST_CASE("the tight reduction merges a row's errors into their ellipsoid", "[transformers]") {
  // Two symbols along (1, 1), which a box would make a square.
  const ZInf x = broadcast(sum(add_noise(ZInf::point(Tensor64::constant({2}, 0)), Tensor64({2}, {1, 2}))), {2});
  const ZInf reduced = reduce_symbols(x, {.max_symbols = 0});
  check_bounds(sum(reduced), 0, -6, 6, 1e-8);
  check_bounds(linear(reduced, Eigen::RowVector2d(1, -1)), 0, 0, 0,
               6.1 * std::sqrt(4 * detail::slack<double>));  // the ridge
}

TEST_CASE("the paper's reduction keeps the bounds, the input and the largest errors", "[transformers]") {
  const ZInf zero = ZInf::point(Tensor64::constant({4}, 0));
  const ZInf errors = sum(add_noise(zero, Tensor64({4}, {1, 8, 2, 4})));
  const ZInf x = broadcast(errors + intervals({{-0.5, 0.5}}), {2}), reduced = reduce_symbols(x, {Method::fast, 4});
  CHECK(symbol_count(reduced) == 4);
  check_bounds(reduced, 0, -15.5, 15.5);
  check_bounds(reduced - x, 0, -14, 14);
  check_bounds(reduce_symbols(x, {Method::fast, 0}) - x, 0, -30, 30);
  check_bounds(reduce_symbols(x, {Method::fast, 5}) - x, 0, 0, 0);
  check_refused([&] { reduce_symbols(x, {Method::fast, -1}); }, "max_symbols");
}

TEMPLATE_LIST_TEST_CASE("the steps that wide rows take are sound", "[transformers]", Zonotopes) {
  using B = BackendOf<TestType>;
  std::mt19937 random(1);
  const plain::Linear expand(260, 4, random, 1), project(3, 260, random, 0.125);
  check_sound<TestType>(
      [&](const TestType& x) {
        const TestType wide = linear(x, expand.on<B>()), hidden = relu(wide);
        return linear(hidden, project.on<B>()) +
               linear(reduce_symbols(hidden + tanh(wide), {.max_symbols = 0}), project.on<B>());
      },
      [&](const Matrix& x) -> Matrix {
        const Matrix wide = expand(x), hidden = wide.cwiseMax(0);
        return project(hidden) + project(hidden + wide.array().tanh().matrix());
      },
      {.rows = 2, .widths = {0.6}});
}

TEST_CASE("wide rows merge within a layer, unless that would add symbols", "[transformers]") {
  const Tensor64 one = Tensor64::constant({1}, 1);
  const auto merged = [&](Index columns, int boxes, Method method = Method::tight) {
    ZInf x = ZInf::point(Tensor64::constant({1, columns}, 0));
    for (int box = 0; box < boxes; ++box) x = add_noise(x, one);
    const detail::Node<Float64> within_layer{detail::op::Reduce{.only_if_wide = true}, {0}, x.shape()};
    return symbol_count(ZInf(detail::apply_node(within_layer, {form_of(x)}, {method, 0})));
  };
  CHECK(merged(257, 2) == 257);
  CHECK(merged(256, 2) == 512);
  CHECK(merged(257, 2, Method::fast) == 514);
  CHECK(symbol_count(reduce_symbols(ZInf::ball(Tensor64::constant({1, 257}, 0), 1), {.max_symbols = 0})) == 257);
}

}  // namespace deept::test
