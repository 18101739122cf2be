#include <deept/transformers/convolution.hpp>

#include "support/soundness.hpp"
#include "support/windows.hpp"

namespace deept::test {

template <Backend B>
Convolution<B> unbiased_convolution(const plain::Sliding& sliding, const Matrix& weight) {
  const Index inputs = weight.cols() / sliding.taps();
  return {{{weight.rows(), inputs, sliding.window.size[0], sliding.window.size[1]}, plain::flat(weight)},
          Tensor<B>::constant({weight.rows()}, 0),
          sliding.window,
          sliding.image[0] / inputs};
}

TEMPLATE_LIST_TEST_CASE("convolution is sound", "[transformers]", Zonotopes) {
  std::mt19937 random(1);
  const plain::Sliding sliding = plain::small_sliding();
  const Matrix weight = random_matrix(2, GENERATE(4, 8), random);  // in two groups, and in one
  const auto layer = unbiased_convolution<BackendOf<TestType>>(sliding, weight);
  check_sound<TestType>([&](const auto& x) { return convolution(reshape(x, sliding.image), layer); },
                        [&](const Matrix& x) { return plain::one_row(sliding.convolution(plain::flat(x), weight)); },
                        {.widths = {0, 0.6}});
}

TEST_CASE("convolution is exact, and so is its gradient", "[transformers]") {
  std::mt19937 random(1);
  const plain::Sliding sliding{{4, 5, 4}, {{2, 3}, {1, 2}, {1, 0, 3, 1}, {2, 1}}};  // the last row sees only padding
  const Matrix weight = random_matrix(6, 12, random), image = random_matrix(1, 80, random);
  auto layer = unbiased_convolution<Float64>(sliding, weight);
  layer.bias = Tensor64::constant({6}, 2);
  const auto by_loops = [&](const Matrix& x, const Matrix& w) {
    return plain::one_row(sliding.convolution(plain::flat(x), w));
  };
  const Tensor64 centre(sliding.image, plain::flat(image));

  const ZInf y = convolution(ZInf::ball(centre, 1), layer), row = reshape(y, {y.size()});
  CHECK(y.shape() == Shape{6, 7, 2});
  check_close(to_matrix(row.centre()), by_loops(image, weight).array() + 2);
  check_close(half_widths(row), by_loops(Matrix::Ones(1, 80), weight.cwiseAbs()));

  const Z2 x = recorded(Z2::point(centre));
  const Matrix shares = random_matrix(1, y.size(), random);
  const Tensor64 slopes = gradient(reshape(convolution(x, layer), {1, y.size()}) * Tensor64(shares), x);
  for (Index e = 0; e < 80; ++e)
    check_close(slopes[e], by_loops(Eigen::RowVectorXd::Unit(80, e), weight).cwiseProduct(shares).sum());
}

TEST_CASE("an entry of a convolution stores only the symbols of its window", "[transformers]") {
  const Convolution<Float64> layer{Tensor64::constant({2, 1, 3, 3}, 1), Tensor64::constant({2}, 0), {{3, 3}}};
  const ZInf y = convolution(ZInf::ball(Tensor64::constant({1, 20, 20}, 0), 1), layer);
  REQUIRE(form_of(y).blocks.size() == 1);
  CHECK(form_of(y).blocks[0].width() == 9);
}

TEST_CASE("convolution refuses what does not fit", "[transformers]") {
  const Z2 x = Z2::point(Tensor64::constant({2, 3}, 0));
  const auto refused = [&](const Shape& weight, const Window& window, Index groups, const std::string& part) {
    check_refused([&] { convolution(x, {Tensor64::constant(weight, 1), Tensor64::constant({2}, 0), window, groups}); },
                  part);
  };
  refused({2, 1, 2}, {{2}}, 1, "does not take x of shape (2, 3)");
  refused({2, 2}, {{2}}, 1, "does not take x of shape (2, 3)");
  refused({2, 1, 2}, {{2}}, 0, "0 groups");
  refused({2, 2, 2}, {{3}}, 1, "the window's size");
  refused({2, 2, 4}, {{4}}, 1, "larger than axis 1");
  refused({2, 2, 2}, {{2}, {0}}, 1, "strides");
  refused({2, 2, 2}, {{2}, {1}, {1}}, 1, "pads must have 2 numbers");
  refused({3, 2, 2}, {{2}}, 1, "bias");
}

}  // namespace deept::test
