#pragma once

#include <Eigen/Cholesky>
#include <utility>

#include <deept/backend/host/matrix.hpp>
#include <deept/backend/rounding/host_bounds.hpp>
#include <deept/backend/rounding/ridge.hpp>

namespace deept::detail {

/// The share of its diagonal that outweighs an error of `sum_error(terms) sqrt(S_ii S_jj)` in each entry of a symmetric
/// matrix `S`. Gram matrices and Cholesky's method make errors of that form.
inline double diagonal_share(Index order, Index terms) { return static_cast<double>(order) * sum_error(terms); }

/// Replaces `S`, of which only the lower triangle is read, by a lower triangular `L` with `L L' = S`. Returns false at
/// a pivot that is not positive and finite.
template <class T>
bool factor_in_place(Eigen::MatrixX<T>& S) {
  if (Eigen::LLT<Eigen::Ref<Eigen::MatrixX<T>>>(S).info() != Eigen::Success) return false;
  S.template triangularView<Eigen::StrictlyUpper>().setZero();
  return S.diagonal().allFinite();
}

/// `rows L'^-1`, by substitution.
template <class T>
Eigen::MatrixX<T> divided_by_transpose(Eigen::MatrixX<T> rows, const Eigen::MatrixX<T>& L) {
  L.transpose().template triangularView<Eigen::Upper>().template solveInPlace<Eigen::OnTheRight>(rows);
  return rows;
}

/// A batch, in float64 whatever its type.
template <class T>
void factor_on_host(const CholeskyBatch<T>& batch) {
  using RowMajor = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  constexpr Index entries_worth_threads = 16'384;
  const Index n = batch.order;
  const auto try_factor = [n](const T* Q, double ridge, T* L) {
    Eigen::MatrixXd S = RowMajor::Map(Q, n, n).template cast<double>();
    S.diagonal().array() += ridge;
    if (!factor_in_place(S)) return false;
    RowMajor::Map(L, n, n) = S.cast<T>();
    return true;
  };
  side_by_side(batch.count, batch.count * n * n > entries_worth_threads,
               [&](Index k) { factor_with_ridge(batch, k, try_factor); });
}

/// `S = L L'`, up to rounding. Only the lower triangle of `S` is read. Nothing else may be called after a failure.
class Cholesky {
  using Matrix = Eigen::MatrixXd;
  using Vector = Eigen::VectorXd;

 public:
  /// False unless every pivot is positive and finite.
  bool factor(Matrix S) {
    L_ = std::move(S);
    return factor_in_place(L_);
  }

  /// Factors a matrix a little below `S`. Success proves `S >= L L'`, with room for as much error again in `S`.
  bool factor_strictly(Matrix S) {
    const double keep = 1 - diagonal_share(S.rows(), S.rows());
    for (Index i = 0; i < S.rows(); ++i) S(i, i) = keep * S(i, i) - underflow_error;
    return factor(std::move(S));
  }

  /// Hands over its memory, for the next matrix to be built in.
  Matrix release() { return std::move(L_); }

  const Matrix& lower() const { return L_; }

  double log_determinant() const { return 2 * L_.diagonal().array().log().sum(); }

  /// `L^-1 x`. Substitution leaves a residual within `sum_error(order) |L| |result|`.
  Vector whitened(const Vector& x) const { return L_.triangularView<Eigen::Lower>().solve(x); }

  /// The same for each row of `rows`.
  Matrix whitened_rows(Matrix rows) const { return divided_by_transpose(std::move(rows), L_); }

  /// `S^-1 x`.
  Vector solve(const Vector& x) const { return L_.transpose().triangularView<Eigen::Upper>().solve(whitened(x)); }

  /// `L'^-1`.
  Matrix inverse_root() const { return whitened_rows(Matrix::Identity(L_.rows(), L_.rows())); }

  Matrix inverse() const { return gram_of(inverse_root()); }

 private:
  Matrix L_;
};

}  // namespace deept::detail
