#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>

#include <deept/backend/backend.hpp>
#include <deept/backend/openmp.hpp>

// Products of small float64 matrices on the host. Eigen's products and factorisations add seconds to every source that
// includes them, so the few that are needed are written on this one kernel. Unlike the backend's product, it skips the
// zeros of triangular factors.

namespace deept::detail {

/// `c(i, j) += sign * sum_k a(i, k) b[j * j_stride + k * k_stride]`, over half-open ranges of `i`, `j` and `k`.
struct PartialProduct {
  const Eigen::MatrixXd& a;
  const double* b;
  Index j_stride, k_stride;
  std::array<Index, 2> i, j, k;
  double sign = 1;
  bool a_is_upper = false;  ///< `a` is zero below its diagonal
  bool lower_only = false;  ///< what `c` then holds above its diagonal means nothing

  void add_to(Eigen::MatrixXd& c) const {
    alignas(64) std::array<double, depth * lanes> panel;
    for (Index block = k[0]; block < k[1]; block += depth) {
      for (Index row = i[0]; row < i[1]; row += lanes) {
        const Index first = a_is_upper ? std::max(block, row) : block, count = std::min(block + depth, k[1]) - first;
        const Index rows = std::min(lanes, i[1] - row), end = lower_only ? std::min(j[1], row + rows) : j[1];
        if (count <= 0) continue;
        pack(a.data() + first * a.rows() + row, rows, count, panel.data());
        for (Index column = j[0]; column < end; column += width) {
          add_tile(panel.data(), b + column * j_stride + first * k_stride, count, &c(row, column), c.rows(), rows,
                   std::min(width, end - column));
        }
      }
    }
  }

  static constexpr Index width = 6, depth = 128, lanes = 2 * std::max(EIGEN_MAX_STATIC_ALIGN_BYTES, 16) / 8;

 private:
  using Lanes = Eigen::Array<double, lanes, 1>;

  /// Copies `rows` entries of `count` columns of `sign a`, padded with zeros.
  void pack(const double* from, Index rows, Index count, double* panel) const {
    const Index stride = a.rows();
    const double factor = sign;
    for (Index step = 0; step < count; ++step) {
      if (rows == lanes) {
        Lanes::Map(panel + step * lanes) = factor * Lanes::Map(from + step * stride);
      } else {
        for (Index r = 0; r < lanes; ++r) panel[step * lanes + r] = r < rows ? factor * from[step * stride + r] : 0;
      }
    }
  }

  /// The sums live in registers. Those past the last column repeat it, and are dropped.
  void add_tile(const double* panel, const double* from, Index count, double* to, Index stride, Index rows,
                Index columns) const {
    std::array<Lanes, width> sums;
    std::array<Index, width> places;
    DEEPT_UNROLL
    for (Index t = 0; t < width; ++t) {
      sums[t].setZero();
      places[t] = std::min(t, columns - 1) * j_stride;
    }
    for (Index step = 0; step < count; ++step) {
      const Lanes part = Lanes::Map(panel + step * lanes);
      DEEPT_UNROLL
      for (Index t = 0; t < width; ++t) sums[t] += from[step * k_stride + places[t]] * part;
    }
    DEEPT_UNROLL
    for (Index t = 0; t < width; ++t) {
      if (t < columns) add(sums[t], to + t * stride, rows);
    }
  }

  EIGEN_ALWAYS_INLINE static void add(const Lanes& sum, double* to, Index rows) {
    if (rows == lanes) {
      Lanes::Map(to) += sum;
      return;
    }
    std::array<double, lanes> spilled;
    Lanes::Map(spilled.data()) = sum;
    for (Index r = 0; r < rows; ++r) to[r] += spilled[r];
  }
};

inline Eigen::MatrixXd product_of(const Eigen::MatrixXd& a, const Eigen::MatrixXd& b) {
  Eigen::MatrixXd result = Eigen::MatrixXd::Zero(a.rows(), b.cols());
  PartialProduct{a, b.data(), b.rows(), 1, {0, a.rows()}, {0, b.cols()}, {0, a.cols()}}.add_to(result);
  return result;
}

/// `a b'`, for factors that make it symmetric. The result is exactly so.
inline Eigen::MatrixXd symmetric_product_of(const Eigen::MatrixXd& a, const Eigen::MatrixXd& b,
                                            bool a_is_upper = false) {
  const Index n = a.rows();
  Eigen::MatrixXd result = Eigen::MatrixXd::Zero(n, n);
  PartialProduct{a, b.data(), 1, n, {0, n}, {0, n}, {0, a.cols()}, 1, a_is_upper, true}.add_to(result);
  for (Index j = 0; j < n; ++j) {
    for (Index i = 0; i < j; ++i) result(i, j) = result(j, i);
  }
  return result;
}

/// `a a'`.
inline Eigen::MatrixXd gram_of(const Eigen::MatrixXd& a) { return symmetric_product_of(a, a); }

/// `a x`.
inline Eigen::VectorXd image_of(const Eigen::MatrixXd& a, const Eigen::VectorXd& x) {
  Eigen::VectorXd result = Eigen::VectorXd::Zero(a.rows());
  for (Index j = 0; j < a.cols(); ++j) result += x[j] * a.col(j);
  return result;
}

/// `a' x`.
inline Eigen::VectorXd transposed_image_of(const Eigen::MatrixXd& a, const Eigen::VectorXd& x) {
  Eigen::VectorXd result(a.cols());
  for (Index j = 0; j < a.cols(); ++j) result[j] = a.col(j).dot(x);
  return result;
}

}  // namespace deept::detail
