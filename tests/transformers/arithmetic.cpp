#include <sstream>

#include <deept/domain/printing.hpp>
#include <deept/transformers/product.hpp>

#include "support/soundness.hpp"

namespace deept::test {

TEMPLATE_LIST_TEST_CASE("sums and multiples are sound", "[transformers]", Zonotopes) {
  const Eigen::RowVector4d t(1, -2, 0.5, 0);
  check_sound<TestType>(
      [&](const auto& x) { return (x * t - 3 * x + t) - 0.5 + broadcast(sum(x) - mean(-x), x.shape()) - t * 2; },
      [&](const Matrix& x) -> Matrix {
        const Matrix scaled = x.array().rowwise() * (t.array() - 3);
        return ((scaled.rowwise() - t).colwise() + 1.25 * x.rowwise().sum()).array() - 0.5;
      });
}

TEMPLATE_LIST_TEST_CASE("formulas read as they are written", "[transformers]", Zonotopes) {
  using Z = TestType;
  const Matrix weights{{1, 2}, {0, -1}, {0.5, 0}, {1, 1}}, mixer{{1, -1, 0.5}};
  const TensorOf<Z> t({4}, {1, -2, 0.5, 4});
  const auto formula = [&](const Z& x) {
    Z y = (1.0 - x) * mean(x, 0) / 4.0 + (t - x) / t;
    y += t * (x - mean(x));
    y -= 2.0 / (x + 16.0) + x / (16.0 + x);
    y *= 0.5;
    return matmul(mixer, matmul(y, weights)) + sum(row(x, 0), 1);
  };
  check_sound<Z>(formula,
                 [&](const Matrix& m) -> Matrix {
                   const auto x = m.array();
                   const Eigen::ArrayXXd each = Eigen::RowVector4d(1, -2, 0.5, 4).replicate(3, 1);
                   const Matrix y = (1 - x) * x.colwise().mean().replicate(3, 1) / 4 + (each - x) / each +
                                    each * (x - x.rowwise().mean().replicate(1, 4)) - (2 + x) / (16 + x);
                   return (mixer * y * weights / 2).array() + x.row(0).sum();
                 },
                 {.widths = {0, 1e-4, 0.6}});
}

TEST_CASE("zonotopes and tensors print their shapes and first entries", "[transformers]") {
  std::ostringstream text;
  text << intervals({{0, 2}, {-1, 1}}) << ' ' << Tensor64::constant({13, 1}, 5);
  CHECK(text.str() == "(2) {[0, 2], [-1, 1]} (13, 1) {5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, ...}");
}

TEST_CASE("a layer can be made empty and filled in, but not used before that", "[transformers]") {
  Linear<Float64> layer;
  const ZInf x = intervals({{0, 2}});
  check_refused([&] { return linear(x, layer); }, "has not been given a value");
  layer.weight = Tensor64({1, 1}, {3});
  layer.bias = Tensor64({1}, {1});
  check_bounds(linear(x, layer), 0, 1, 7);
}

TEST_CASE("shared symbols cancel, and others add", "[transformers]") {
  const ZInf x = intervals({{0, 2}}), other = intervals({{0, 2}});
  check_bounds(x - x, 0, 0, 0);
  check_bounds(x - other, 0, -2, 2);
  check_bounds(add_noise(x, Tensor64({1}, {0.25})) - x, 0, -0.25, 0.25);
  check_refused([&] { return broadcast(x, {3}) + intervals({{0, 1}, {0, 1}}); }, "(3) and (2) do not broadcast");
  check_refused([&] { return broadcast(x, {3}) + Eigen::Vector2d(0, 0); }, "do not broadcast");
  check_refused([&] { return x / 0.0; }, "a divisor is 0");
  check_refused([&] { return x * HUGE_VAL; }, "finite");
}

}  // namespace deept::test
