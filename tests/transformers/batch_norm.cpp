#include <deept/transformers/batch_norm.hpp>

#include "support/soundness.hpp"

namespace deept::test {

/// Its gains are 1, -1/3 and 1/2.
template <Backend B>
BatchNorm<B> three_channels() {
  using T = Tensor<B>;
  return {T({3}, {2, -1, 0.5}), T({3}, {0, 1, -2}), T({3}, {0.5, 0, -1}), T({3}, {3.75, 8.75, 0.75}), 0.25};
}

TEMPLATE_LIST_TEST_CASE("batch normalisation is sound", "[transformers]", Zonotopes) {
  const Eigen::Array3d gain(1, -1.0 / 3, 0.5), mean(0.5, 0, -1), bias(0, 1, -2);
  check_sound<TestType>(
      [](const auto& x) { return batch_norm(x, three_channels<BackendOf<TestType>>()); },
      [&](const Matrix& x) -> Matrix { return ((x.array().colwise() - mean).colwise() * gain).colwise() + bias; },
      {.widths = {0, 0.6}});
}

TEST_CASE("batch normalisation is exact along any axis, and checks its statistics", "[transformers]") {
  auto norm = three_channels<Float64>();
  const ZInf x = ZInf::ball(Tensor64::constant({2, 3}, 3), 3), y = batch_norm(x, norm, -1);
  check_bounds(y, 3, -0.5, 5.5);
  check_bounds(y, 4, -1, 1);
  check_bounds(y, 5, -1.5, 1.5);
  check_refused([&] { batch_norm(x, norm); }, "3 numbers do not match axis 0");
  norm.epsilon = -0.75;
  check_refused([&] { batch_norm(x, norm, 1); }, "not positive");
}

}  // namespace deept::test
