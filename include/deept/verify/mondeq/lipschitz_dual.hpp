#pragma once

#include <deept/transformers/monotone_operator.hpp>
#include <deept/verify/mondeq/barrier.hpp>
#include <deept/verify/mondeq/cover.hpp>

// Two equilibria have `dz_i dw_i <= 0`, so `dz' T (M dz - db) <= 0` for any positive diagonal `T`. If also
// `db' K^-1 db <= 1`, then `2 dz' T db <= dz' T K T dz + 1`. Hence
//
//     G = T M + M' T - T K T - kappa R'R > 0    proves    |R dz|_2 <= kappa^-1/2.
//
// `G` is concave in `y = (t, kappa)`, so maximising `log kappa` is a convex program.

namespace deept::detail::sdp {

namespace tuning {
inline constexpr int lipschitz_rounds = 10;  ///< of improving a box's weights
inline constexpr int most_shrinks = 500;
inline constexpr double shrink = 0.97;
}  // namespace tuning

class LipschitzDual final : public BarrierProblem {
 public:
  /// Each entry of `R` may have been rounded once.
  LipschitzDual(const MonotoneOperator& feedback, const Matrix& R, const Cover& cover)
      : M_(feedback.matrix()),
        R_(R),
        M_error_(feedback.matrix_error()),
        transposed_M_(M_.transpose()),
        gram_(gram_of(R.transpose())),
        M_sums_(absolute_image(M_, Vector::Ones(M_.rows()))),
        gram_sums_(absolute_image(R.transpose(), absolute_image(R, Vector::Ones(M_.rows())))),
        cover_(cover) {}

  /// The least constant proved so far.
  double best_constant() const { return best_; }
  /// `T G^-1 T`, the derivative of the barrier with respect to `K`, where `centre` last succeeded.
  Matrix moment() const { return t_.asDiagonal() * S_ * t_.asDiagonal(); }

 private:
  Index positive() const override { return M_.rows() + 1; }

  double evaluate(const Vector& y, double mu) override {
    t_ = y.head(M_.rows());
    kappa_ = y[M_.rows()];
    const Index n = M_.rows();
    const Matrix& K = cover_.K();
    Matrix G(n, n);
    for (Index j = 0; j < n; ++j)
      G.col(j) = t_.cwiseProduct(M_.col(j) - t_[j] * K.col(j)) + t_[j] * transposed_M_.col(j) - kappa_ * gram_.col(j);
    // By Gershgorin's theorem, the sum of a row's errors on its diagonal outweighs them.
    const Vector K_sums = absolute_image(K, t_), column_sums = absolute_image(transposed_M_, t_);
    const double folding = above(2 * t_.maxCoeff() * M_error_);
    for (Index i = 0; i < n; ++i) {
      const double terms = t_[i] * (M_sums_[i] + K_sums[i]) + column_sums[i] + kappa_ * gram_sums_[i];
      G(i, i) -= sum_error(R_.rows()) * terms + folding;
    }
    if (!G_.factor_strictly(std::move(G))) return infinity<double>;
    best_ = std::min(best_, above(1 / std::sqrt(kappa_)));
    return -std::log(kappa_) - mu * G_.log_determinant();
  }

  /// `dG / dt_i` is row `i` of `A = M - K T`, plus its transpose.
  void differentiate(double mu, Derivatives& result) override {
    const Index n = M_.rows();
    S_ = G_.inverse();
    const Matrix A = M_ - cover_.K() * t_.asDiagonal(), AS = product_of(A, S_), ASA = symmetric_product_of(AS, A);
    const Matrix SR = product_of(S_, R_.transpose()), RSR = product_of(R_, SR), ASR = product_of(A, SR);
    result.drift << -2 * AS.diagonal(), RSR.trace();
    result.gradient = mu * result.drift;
    result.gradient[n] -= 1 / kappa_;
    result.hessian.topLeftCorner(n, n) = 2 * mu * (AS.cwiseProduct(AS.transpose()) + S_.cwiseProduct(ASA + cover_.K()));
    result.hessian.bottomLeftCorner(1, n) = -2 * mu * ASR.cwiseProduct(SR).rowwise().sum().transpose();
    result.hessian(n, n) = mu * RSR.squaredNorm() + 1 / (kappa_ * kappa_);
  }

  const Matrix &M_, &R_;
  double M_error_;
  Matrix transposed_M_, gram_;
  Vector M_sums_, gram_sums_;  ///< of the terms in each row
  const Cover& cover_;
  Vector t_;
  Cholesky G_;
  Matrix S_;
  double kappa_ = 0, best_ = infinity<double>;
};

/// An upper bound on `|R dz|_2` when `db = U dx` and `|dx| <= 1`, or infinity.
inline double lipschitz_bound(const MonotoneOperator& feedback, const Matrix& U, const Matrix& R, NormKind norm,
                              const Deadline& limit) {
  constexpr double coarse_gap = 0.05, final_gap = 1e-5;
  if (R.isZero(0)) return 0;
  if (limit.passed()) return infinity<double>;
  const Matrix& M = feedback.matrix();
  const Index n = M.rows();
  const Vector pulled = transposed_image_of(inverted(M), transposed_image_of(R, Vector::Ones(R.rows())));
  Cover cover(U, norm, transposed_image_of(U, pulled));
  LipschitzDual dual(feedback, R, cover);

  // With `T = t I`, `G >= (2 m t - |K| t^2 - kappa |R|^2) I`.
  const double t = feedback.monotonicity() / cover.K().norm(), barriers = 2 * static_cast<double>(n) + 1;
  Vector y = Vector::Constant(n + 1, t);
  y[n] = feedback.monotonicity() * t / R.squaredNorm() / 2;
  const int rounds = cover.is_box() ? tuning::lipschitz_rounds : 0;
  double mu = 1 / barriers;
  for (int round = 0; dual.centre(y, mu, [&] { return limit.passed(); });) {
    if (mu * barriers > (round == rounds ? final_gap : coarse_gap)) {
      dual.advance(y, mu);
      continue;
    }
    if (round == rounds) break;
    cover.reweight(dual.moment(), round++);
    // Scaling `t` by a factor below 1, and `kappa` by its square, makes `G` definite again.
    for (int feasible = 0, trial = 0; feasible < 2 && trial < tuning::most_shrinks; ++trial) {
      y *= tuning::shrink;
      y[n] *= tuning::shrink;
      feasible += std::isfinite(dual.barrier(y, mu)) ? 1 : 0;
    }
  }
  return dual.best_constant();
}

}  // namespace deept::detail::sdp
