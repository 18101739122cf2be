#include <deept/backward/gradient.hpp>

#include "support/plain.hpp"
#include "support/soundness.hpp"

namespace deept::test {

TEST_CASE("the gradient of a network matches finite differences", "[domain]") {
  std::mt19937 random(3);
  const plain::Bert bert(2, GENERATE(LayerNormKind::mean, LayerNormKind::mean_and_variance), random);
  const Matrix input = random_matrix(3, 4, random);
  const Matrix expected = Matrix::NullaryExpr(3, 4, [&](Index i, Index j) {
    Matrix step = Matrix::Zero(3, 4);
    step(i, j) = 1e-6;
    return (bert(input + step) - bert(input - step)).sum() / 2e-6;
  });
  for (const Options& options : all_options()) {
    const Z2 x = recorded(Z2::point(input));
    check_close(to_matrix(gradient(propagate(bert.on<Float64>(), x, options), x)), expected, 1e-7);
  }
}

TEST_CASE("a gradient adds up repeated entries, and needs a recorded input", "[domain]") {
  const Z2 plain = Z2::point(Eigen::Vector2d(1, 3)), x = recorded(plain);
  CHECK(gradient(broadcast(square(x), {3, 2}), x).values() == std::vector<double>{6, 18});
  CHECK(gradient(plain, x).values() == std::vector<double>{0, 0});
  check_refused([&] { gradient(x, plain); }, "not recorded");
}

}  // namespace deept::test
