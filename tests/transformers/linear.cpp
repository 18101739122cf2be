#include <deept/transformers/linear.hpp>

#include "support/plain.hpp"
#include "support/soundness.hpp"

namespace deept::test {

TEMPLATE_LIST_TEST_CASE("linear is sound", "[transformers]", Zonotopes) {
  std::mt19937 random(1);
  const plain::Linear layer(5, 4, random);
  check_sound<TestType>([&](const auto& x) { return linear(x, layer.on<BackendOf<TestType>>()); }, layer);
}

TEST_CASE("linear is exact", "[transformers]") {
  std::mt19937 random(1);
  const Matrix w = random_matrix(3, 4, random);
  const Z2 x = Z2::ball(random_matrix(1, 4, random), 2);
  check_close(half_widths(linear(x, w)), 2 * w.rowwise().norm().transpose());
  check_close(half_widths(linear(x, w) + linear(x, -w)), Matrix::Zero(1, 3));
  check_refused([&] { linear(x, w.transpose()); }, "(4, 3) does not take x of shape (1, 4)");
  check_refused([&] { linear(x, w, Eigen::Vector2d(0, 0)); }, "bias");
}

TEST_CASE("wide rows with a symbol for some entries are mapped exactly", "[transformers]") {
  std::mt19937 random(1);
  const Matrix sides = random_matrix(2, 300, random).cwiseMax(0), weight = random_matrix(3, 300, random);
  const ZInf x = ZInf::box(Tensor64(Matrix(-sides)), Tensor64(sides)), y = linear(x, weight);
  check_close(half_widths(y), sides * weight.cwiseAbs().transpose());
  const SymbolValues values = sample_symbols(x, random, Sample::corner);
  check_close(to_matrix(evaluate(y, values)), to_matrix(evaluate(x, values)) * weight.transpose());
}

}  // namespace deept::test
