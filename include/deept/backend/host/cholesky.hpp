#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include <deept/backend/host/matrix.hpp>
#include <deept/backend/rounding/host_bounds.hpp>
#include <deept/backend/rounding/ridge.hpp>

namespace deept::detail {

/// The share of its diagonal that outweighs an error of `sum_error(terms) sqrt(S_ii S_jj)` in each entry of a symmetric
/// matrix `S`. Gram matrices and Cholesky's method make errors of that form.
inline double diagonal_share(Index order, Index terms) { return static_cast<double>(order) * sum_error(terms); }

/// Half-open.
struct IndexRange {
  Index begin, end;

  Index size() const { return end - begin; }
};

/// `x(rows, columns) -= a(rows, terms) L(columns, terms)'`.
inline void subtract_product(Eigen::MatrixXd& x, const Eigen::MatrixXd& a, const Eigen::MatrixXd& L, IndexRange rows,
                             IndexRange columns, IndexRange terms) {
  if (rows.size() == 0 || terms.size() == 0) return;
  const Eigen::MatrixXd factors = -L.block(columns.begin, terms.begin, columns.size(), terms.size()).transpose();
  multiply_on_this_thread<double>({.rows = columns.size(),
                                   .columns = rows.size(),
                                   .depth = terms.size(),
                                   .a = {factors.data(), terms.size()},
                                   .b = {&a(rows.begin, terms.begin), a.rows()},
                                   .c = {&x(rows.begin, columns.begin), x.rows()},
                                   .accumulate = true});
}

/// Overwrites `x` with `x L'^-1`, column by column. If `L` is `x` itself, that is Cholesky's method on the lower
/// triangle, which returns false at a pivot that is not positive and finite. Eigen's own takes twice as long at the
/// orders that deept meets.
inline bool eliminate(Eigen::MatrixXd& x, const Eigen::MatrixXd& L, bool x_is_upper = false) {
  constexpr Index narrow = 8, wide = 4 * narrow;
  const bool factoring = &x == &L;
  const Index n = L.rows();
  for (Index j = 0; j < n; ++j) {
    const IndexRange rows{factoring ? j : 0, x_is_upper ? j + 1 : x.rows()};
    // A block of columns takes what all earlier blocks owe it in one product.
    if (j % wide == 0) {
      subtract_product(x, x, L, rows, {j, std::min(n, j + wide)}, {0, j});
    } else if (j % narrow == 0) {
      subtract_product(x, x, L, rows, {j, std::min(n, j + narrow)}, {j - j % wide, j});
    }
    double* column = x.col(j).data();
    for (Index k = j - j % narrow; k < j; ++k) {
      const double factor = L(j, k), *earlier = x.col(k).data();
      DEEPT_OMP(simd)
      for (Index i = rows.begin; i < rows.end; ++i) column[i] -= factor * earlier[i];
    }
    if (factoring && !(L(j, j) > 0 && L(j, j) < infinity<double>)) return false;
    x.col(j).segment(rows.begin, rows.size()) *= 1 / (factoring ? std::sqrt(L(j, j)) : L(j, j));
  }
  return true;
}

/// Replaces `S`, of which only the lower triangle is read, by a lower triangular `L` with `L L' = S`, or returns false.
inline bool factor_in_place(Eigen::MatrixXd& S) {
  if (!eliminate(S, S)) return false;
  S.triangularView<Eigen::StrictlyUpper>().setZero();
  return true;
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
  Matrix whitened_rows(Matrix rows) const {
    eliminate(rows, L_);
    return rows;
  }

  /// `S^-1 x`.
  Vector solve(const Vector& x) const { return L_.transpose().triangularView<Eigen::Upper>().solve(whitened(x)); }

  /// `L'^-1`.
  Matrix inverse_root() const {
    Matrix root = Matrix::Identity(L_.rows(), L_.rows());
    eliminate(root, L_, /*x_is_upper=*/true);
    return root;
  }

  /// The Gram matrix of that, a strip at a time, which skips its zeros.
  Matrix inverse() const {
    constexpr Index strip = 16;
    const Matrix root = inverse_root();
    const Index n = root.rows();
    Matrix negated = Matrix::Zero(n, n);
    for (Index j = 0; j < n; j += strip) {
      const Index end = std::min(n, j + strip);
      subtract_product(negated, root, root, {0, end}, {j, end}, {j, n});
    }
    return mirrored_upper(-negated);
  }

 private:
  Matrix L_;
};

}  // namespace deept::detail
