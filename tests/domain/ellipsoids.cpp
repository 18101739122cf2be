#include <deept/domain/ellipsoids/ellipsoids.hpp>

#include "support/soundness.hpp"

namespace deept::test {

inline Matrix as_matrix(const detail::SquareMatrices<Float64>& q) {
  return to_matrix(Tensor64({q.order, q.order}, q.values));
}

TEST_CASE("the sum rule weighs each ball by its size", "[domain]") {
  const ZInf box = intervals({{-1, 1}, {-3, 3}});
  const auto q = detail::enclose(form_of(box).blocks, 2, 2);
  check_close(as_matrix(q), Eigen::Matrix2d{{4, 0}, {0, 12}});
  check_close(detail::longest_axes(q).to_host()[0], std::sqrt(12), 1e-6);
}

TEST_CASE("the ellipsoid around an l1 ball holds each corner, with nearly the least trace", "[domain]") {
  // Many copies of the same two corners would inflate a plain Gram matrix. The best shape is diag(1, 9).
  const Tensor64 generators = Eigen::Matrix2d{{1, 0}, {0, 3}}.replicate(1, 20);
  const Matrix q = as_matrix(detail::enclose_corners(buffer_of(generators), 40, 2));
  CHECK((q(0, 0) >= 1 && q(1, 1) >= 9 && q.trace() < 10.5));
}

TEMPLATE_LIST_TEST_CASE("a Cholesky factor covers a singular matrix, and is infinite for a broken one", "[domain]",
                        Backends) {
  using T = ScalarOf<TestType>;
  const std::vector<T> values{1, 1, 1, 1, 0, 0, 0, 0, 1, NAN, NAN, 1};
  const auto l = detail::cholesky_factors<TestType>({2, detail::Buffer<TestType>(values)}).values.to_host();
  CHECK((l[0] >= 1 && l[3] > 0 && l[3] < 2e-3 && l[4] == 0 && std::isinf(l[8])));
}

TEST_CASE("a wide row's ellipsoid and its factor are those of the formulas", "[domain]") {
  std::mt19937 random(1);
  const Matrix generators = random_matrix(530, 5, random), sides = random_matrix(1, 530, random).cwiseAbs() / 100;
  const Z2 x = add_noise(linear(Z2::ball(Tensor64::constant({1, 5}, 0), 1), generators), Tensor64(sides));
  const auto q = detail::enclose(form_of(x).blocks, 530, 530);
  Matrix expected = generators * generators.transpose() / generators.norm();
  expected.diagonal() += sides.transpose();
  expected *= generators.norm() + sides.sum();
  check_close(as_matrix(q), expected);
  const Matrix factor = as_matrix(detail::cholesky_factors(q));
  check_close(factor * factor.transpose(), expected, 1e-5);
}

}  // namespace deept::test
