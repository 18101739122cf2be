#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include <deept/backend/host/matrix.hpp>
#include <deept/backend/rounding/host_bounds.hpp>

namespace deept::detail {

/// The share of its diagonal that outweighs an error of `sum_error(terms) sqrt(S_ii S_jj)` in each entry of a symmetric
/// matrix `S`. Gram matrices and Cholesky's method make errors of that form.
inline double diagonal_share(Index order, Index terms) { return static_cast<double>(order) * sum_error(terms); }

/// Overwrites `x` with `x L'^-1`, column by column. If `L` is `x` itself, that is Cholesky's method on the lower
/// triangle, which returns false at a pivot that is not positive and finite.
inline bool eliminate(Eigen::MatrixXd& x, const Eigen::MatrixXd& L, bool x_is_upper = false) {
  constexpr Index narrow = PartialProduct::width, wide = 4 * narrow;
  const bool factoring = &x == &L;
  const Index n = L.rows();
  for (Index j = 0; j < n; ++j) {
    // A block of columns takes what all earlier blocks owe it in one product.
    const Index end = std::min(n, j + (j % wide == 0 ? wide : narrow)), paid = j % wide == 0 ? 0 : j - j % wide;
    const Index top = factoring ? j : 0, bottom = x_is_upper ? j + 1 : x.rows();
    if (j % narrow == 0)
      PartialProduct{x, L.data(), 1, n, {top, bottom}, {j, end}, {paid, j}, -1, x_is_upper, factoring}.add_to(x);
    auto column = x.col(j).segment(top, bottom - top);
    for (Index k = j - j % narrow; k < j; ++k) column -= L(j, k) * x.col(k).segment(top, bottom - top);
    if (factoring && !(L(j, j) > 0 && L(j, j) < infinity<double>)) return false;
    column *= 1 / (factoring ? std::sqrt(L(j, j)) : L(j, j));
  }
  return true;
}

/// `S = L L'`, up to rounding. Only the lower triangle of `S` is read. Nothing else may be called after a failure.
class Cholesky {
  using Matrix = Eigen::MatrixXd;
  using Vector = Eigen::VectorXd;

 public:
  /// False unless every pivot is positive and finite.
  bool factor(Matrix S) {
    L_ = std::move(S);
    if (!eliminate(L_, L_)) return false;
    for (Index j = 0; j < L_.cols(); ++j) std::fill_n(&L_(0, j), j, 0.0);
    return true;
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

  double log_determinant() const {
    double sum = 0;
    for (Index i = 0; i < L_.rows(); ++i) sum += std::log(L_(i, i));
    return 2 * sum;
  }

  /// `L^-1 x`. Substitution leaves a residual within `sum_error(order) |L| |result|`.
  Vector whitened(Vector x) const {
    for (Index j = 0, n = x.size(); j < n; ++j) {
      x[j] /= L_(j, j);
      x.tail(n - j - 1) -= x[j] * L_.col(j).tail(n - j - 1);
    }
    return x;
  }

  /// The same for each row of `rows`.
  Matrix whitened_rows(Matrix rows) const {
    eliminate(rows, L_);
    return rows;
  }

  /// `S^-1 x`.
  Vector solve(Vector x) const {
    x = whitened(std::move(x));
    for (Index n = x.size(), j = n - 1; j >= 0; --j)
      x[j] = (x[j] - x.tail(n - j - 1).dot(L_.col(j).tail(n - j - 1))) / L_(j, j);
    return x;
  }

  /// `L'^-1`.
  Matrix inverse_root() const {
    Matrix root = Matrix::Identity(L_.rows(), L_.rows());
    eliminate(root, L_, true);
    return root;
  }

  Matrix inverse() const {
    const Matrix root = inverse_root();
    return symmetric_product_of(root, root, true);
  }

 private:
  Matrix L_;
};

}  // namespace deept::detail
