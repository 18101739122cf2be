#include <deept/backend/host/inverse.hpp>
#include <deept/verify/mondeq/algebra.hpp>

#include "support/mondeq.hpp"

namespace deept::test {

TEST_CASE("host products and factors are right on both sides of each block size", "[mondeq]") {
  std::mt19937 random(1);
  for (const Index n : {1, 5, 7, 8, 9, 17, 32, 33, 49, 131}) {
    CAPTURE(n);
    const Matrix a = random_matrix(n, n + 3, random), identity = Matrix::Identity(n, n);
    const Matrix turned = a.transpose(), gram = a.lazyProduct(turned), S = gram + identity;
    check_close(detail::product_of(a, turned), gram, 0);
    check_close(detail::gram_of(a), gram, 0);
    detail::Cholesky cholesky;
    REQUIRE(cholesky.factor(S));
    check_close(detail::gram_of(cholesky.lower()), S);
    check_close(detail::product_of(cholesky.inverse(), S), identity);
    check_close(cholesky.whitened_rows(cholesky.lower().transpose()), identity);
    check_close(cholesky.solve(S.col(0)), identity.col(0));
  }
}

TEST_CASE("an inverse is right whether or not it needs pivots across its halves", "[mondeq]") {
  std::mt19937 random(1);
  for (const Index n : {5, 25, 87}) {
    const Eigen::MatrixXd identity = Eigen::MatrixXd::Identity(n, n),
                          near = identity + random_matrix(n, n, random, 0.0625);
    for (const Eigen::MatrixXd& a : {near, Eigen::MatrixXd(identity.rowwise().reverse())})
      CHECK((detail::inverted(a) * a - identity).norm() < 1e-12);
  }
}

TEST_CASE("a strict factorisation refuses singular matrices that a plain one takes", "[mondeq]") {
  std::mt19937 random(2);
  detail::Cholesky cholesky;
  int taken = 0;
  for (Index n = 2; n < 40; ++n) {
    CAPTURE(n);
    const Eigen::MatrixXd singular = detail::gram_of(random_matrix(n, n - 1, random));  // with no rounding
    taken += cholesky.factor(singular);
    CHECK(!cholesky.factor_strictly(singular));
    CHECK(detail::eigenvalue_floor(singular) <= 0);
  }
  CHECK(taken > 0);
  for (const double bad : {HUGE_VAL, std::nan("")}) {
    CHECK(!cholesky.factor(Matrix{{bad, 0}, {0, 1}}));
    CHECK(!cholesky.factor(Matrix{{1, bad}, {bad, 1}}));
  }
}

TEST_CASE("the spectral norm of one row is just above its length, at any scale", "[mondeq]") {
  std::mt19937 random(3);
  for (const double scale : {1e-40, 0.3, 1e200}) {
    const Matrix row = scale * random_matrix(1, 500, random);
    Real squares = 0;
    for (Index j = 0; j < row.size(); ++j) squares += Real(row(0, j)) * row(0, j);
    const double norm = detail::spectral_norm(row);
    CHECK((sqrt(squares) <= norm && norm <= sqrt(squares) * (1 + 1e-11)));
  }
}

}  // namespace deept::test
