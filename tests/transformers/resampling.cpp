#include <deept/transformers/einsum.hpp>
#include <deept/transformers/resize.hpp>
#include <deept/transformers/transposed_convolution.hpp>

#include "support/soundness.hpp"

namespace deept::test {

TEMPLATE_LIST_TEST_CASE("a transposed convolution is sound", "[transformers]", Zonotopes) {
  using Z = TestType;
  std::mt19937 random(1);
  const Matrix weight = random_matrix(4, 6, random);  // two groups, each from two channels to two, with three taps
  const TensorOf<Z> filters({4, 2, 3}, weight.reshaped<Eigen::RowMajor>());
  const Convolution<BackendOf<Z>> layer{filters, TensorOf<Z>::constant({4}, 0.5), {{3}, {2}, {1, -1}, {2}}, 2};
  const auto exact = [&](const Matrix& x) {
    Matrix y = Matrix::Constant(4, 9, 0.5);
    for (Index channel = 0; channel < 4; ++channel) {
      for (Index k = 0; k < 6; ++k) {
        for (Index i = 0; i < 3; ++i) {
          if (const Index place = 2 * i + 2 * (k % 3) - 1; place >= 0)
            y(channel / 2 * 2 + k / 3, place) += weight(channel, k) * x(channel, i);
        }
      }
    }
    return y;
  };
  check_sound<Z>([&](const Z& x) { return transposed_convolution(x, layer); }, exact,
                 {.rows = 4, .columns = 3, .widths = {0, 0.6}});
}

TEMPLATE_LIST_TEST_CASE("resize and einsum are sound", "[transformers]", Zonotopes) {
  using Z = TestType;
  const Matrix stretch{{1, 0, 0}, {0.5, 0.5, 0}, {0, 1, 0}, {0, 0.5, 0.5}, {0, 0, 1}};
  check_sound<Z>([](const Z& x) { return resize(x, {5, 4}, Interpolation::linear_align_corners); },
                 [&](const Matrix& x) -> Matrix { return stretch * x; }, {.widths = {0, 0.6}});
  check_sound<Z>([](const Z& x) { return einsum("ij,ik->kj", x, slice(x, 1, 0, 2)); },
                 [](const Matrix& x) -> Matrix { return x.leftCols(2).transpose() * x; }, {.widths = {0, 1e-4, 0.6}});
}

TEST_CASE("resize and einsum give PyTorch's and NumPy's numbers, and add no width", "[transformers]") {
  using Numbers = std::vector<double>;
  const auto numbers = [](const Z2& z) { return z.centre().values(); };
  const Z2 line = Z2::point(Eigen::Vector2d(0, 4)), square = Z2::point(Tensor64({2, 2}, {1, 2, 3, 4}));
  CHECK(numbers(resize(line, {5})) == Numbers{0, 0, 0, 4, 4});
  CHECK(numbers(resize(line, {4}, Interpolation::linear)) == Numbers{0, 1, 3, 4});
  CHECK(numbers(resize(square, {1, 1}, Interpolation::linear)) == Numbers{2.5});
  CHECK(numbers(einsum("ii", square)) == Numbers{5});
  CHECK(numbers(einsum("ba", square)) == Numbers{1, 3, 2, 4});
  CHECK(numbers(einsum("...j, j", square, line)) == Numbers{8, 16});
  CHECK(numbers(einsum("ij,k->ik", square, line)) == Numbers{0, 12, 0, 28});
  const ZInf x = intervals({{0, 4}});
  check_bounds(resize(concatenate({x, -x}, 0), {4}, Interpolation::linear), 1, 0, 2);
  check_bounds(einsum("i->", concatenate({x, -x}, 0)), 0, 0, 0);
  const Convolution<Float64> overlap{Tensor64({1, 1, 2}, {1, -1}), Tensor64({1}, {0}), {{2}}};
  check_bounds(transposed_convolution(broadcast(x, {1, 2}), overlap), 1, 0, 0);
  check_refused([&] { return einsum("ijk", square); }, "has 2 axes");
  check_refused([&] { return einsum("ij->k", square); }, "each axis of the result");
  check_refused([&] { return resize(square, {4}); }, "cannot become");
}

}  // namespace deept::test
