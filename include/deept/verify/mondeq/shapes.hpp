#pragma once

#include <deept/verify/mondeq/algebra.hpp>

// Shapes `K` of ellipsoids `{K^1/2 xi : |xi|_2 <= 1}`, rounded outwards.

namespace deept::detail::sdp {

/// Holds `G xi` wherever `sum d_j xi_j^2 <= 1`. The weights `d` lie in `(0, 1]`, and may have been rounded when they
/// were scaled to sum to 1.
inline Matrix shape_around(const Matrix& G, const Vector& d) {
  Matrix weighted = G;
  for (Index j = 0; j < G.cols(); ++j) weighted.col(j) *= 1 / d[j];
  Matrix K = symmetric_product_of(weighted, G);
  for (Index i = 0; i < K.rows(); ++i) K(i, i) = above(K(i, i) * (1 + diagonal_share(K.rows(), G.cols())));
  return K;
}

/// Holds every point within `distance > 0` of the ellipsoid `K`, and so does `L L'` if Cholesky's method gives `L`.
/// That is true of `(1 + theta) K + (1 + 1 / theta) distance^2 I` for any positive `theta`.
inline Matrix shape_within(Matrix K, double distance) {
  const Index n = K.rows();
  const double square = distance * distance, theta = distance / std::sqrt(K.diagonal().mean() + square);
  K *= 1 + theta;
  for (Index i = 0; i < n; ++i) K(i, i) = (K(i, i) + (1 + 1 / theta) * square) * (1 + diagonal_share(n, n));
  return K;
}

}  // namespace deept::detail::sdp
