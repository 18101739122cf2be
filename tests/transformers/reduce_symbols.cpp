#include <deept/transformers/reduce_symbols.hpp>
#include <deept/transformers/tight/row_compression.hpp>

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

TEST_CASE("wide rows merge at any width, unless that would add symbols", "[transformers]") {
  const Tensor64 one = Tensor64::constant({1}, 1);
  const auto merged = [&](Index columns, int boxes) {
    ZInf x = ZInf::point(Tensor64::constant({1, columns}, 0));
    for (int box = 0; box < boxes; ++box) x = add_noise(x, one);
    return reduce_symbols(x, {});
  };
  CHECK(symbol_count(merged(257, 2)) == 257);
  CHECK(symbol_count(merged(256, 2)) == 512);
  CHECK(origins(merged(1030, 2)).at(0)->norm == NormKind::l2);
  CHECK(symbol_count(reduce_symbols(ZInf::ball(Tensor64::constant({1, 257}, 0), 1), {.max_symbols = 0})) == 257);
}

TEST_CASE("a merged error keeps its cause", "[transformers]") {
  const auto noise = [](double size, const char* label) {
    return add_noise(ZInf::point(Tensor64::constant({2}, 0)), Tensor64::constant({1}, size), label);
  };
  for (const Method method : {Method::fast, Method::tight}) {
    const ZInf once = reduce_symbols(noise(1, "small") + noise(3, "large"), {method, 0});
    const auto widths = explain(reduce_symbols(once + noise(2, "late"), {method, 0})).half_widths;
    CHECK(widths.size() == 3);
    check_close(widths.at("large"), 3 * widths.at("small"));
  }
}

TEMPLATE_LIST_TEST_CASE("expanding rows undoes their compression", "[transformers]", Zonotopes) {
  using Z = TestType;
  std::mt19937 random(1);
  const TensorOf<Z> mix = random_matrix(260, 260, random, 0.06);
  Z x = Z::ball_around_row(random_matrix(2, 260, random), 0, 0.1);
  for (int k = 0; k < 2; ++k) x = add_noise(linear(x, mix), TensorOf<Z>::constant({1}, 0.01));
  x = linear(x, mix);
  const auto compressed = detail::with_rows_compressed(form_of(x), true, {});
  const Z y = linear(Z(compressed), mix), exact = linear(x, mix);
  CHECK(symbol_count(y) < symbol_count(x));
  const double size = half_widths(exact).maxCoeff();
  CHECK(half_widths(y - exact).minCoeff() > size / 2);
  const Z expanded(detail::with_rows_expanded(form_of(y), form_of(x), compressed));
  CHECK(half_widths(expanded - exact).maxCoeff() < (sizeof(typename Z::Scalar) > 4 ? 1e-7 : 1e-3) * size);
}

}  // namespace deept::test
