#pragma once

// The types that the numeric tests run over. The same test files are compiled once for each family of backends.

#include <Eigen/Core>
#include <array>
#include <cmath>
#include <random>
#include <tuple>

#include <deept/zonotope.hpp>

#include "support/catch.hpp"

#ifdef DEEPT_WITH_THRUST
#include <deept/backend/thrust.hpp>
#endif

namespace deept::test {

#ifdef __CUDACC__
extern bool needs_gpu;
inline const bool announced_gpu = needs_gpu = true;
#endif

#ifdef DEEPT_WITH_THRUST
using Float32 = ThrustBackend<float>;
using Float64 = ThrustBackend<double>;
#else
using Float32 = EigenBackend<float>;
using Float64 = EigenBackend<double>;
#endif

using Backends = std::tuple<Float32, Float64>;
template <class... Each>
using UnderEachNorm =
    std::tuple<MultiNormZonotope<Each, L1>..., MultiNormZonotope<Each, L2>..., MultiNormZonotope<Each, LInf>...>;
using ZonotopesOfEachNorm = UnderEachNorm<Float32, Float64, Rigorous<Float64>>;

/// One type for each arithmetic. The norm tag only chooses the input's ball, so tests over these vary that at run time,
/// with `balls_in`, and take a third as long to compile.
using Zonotopes = std::tuple<MultiNormZonotope<Float32, L2>, MultiNormZonotope<Float64, L2>,
                             MultiNormZonotope<Rigorous<Float64>, L2>>;
inline constexpr std::array all_norms{NormKind::l1, NormKind::l2, NormKind::linf};

/// `ball_around_each_row` in any norm, as a `Z`.
template <Zonotope Z>
Z balls_in(NormKind norm, const TensorOf<Z>& centre, const std::vector<Index>& rows, double radius) {
  return visit_norm(norm, [&]<Norm P>(P) {
    return Z(form_of(MultiNormZonotope<typename Z::ArithmeticType, P>::ball_around_each_row(centre, rows, radius)));
  });
}

// For worked examples.
using Z1 = MultiNormZonotope<Float64, L1>;
using Z2 = MultiNormZonotope<Float64, L2>;
using ZInf = MultiNormZonotope<Float64, LInf>;
using Tensor64 = Tensor<Float64>;

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// How far rounding may move a number near 1.
template <class T>
inline constexpr double tolerance = sizeof(T) == 4 ? 5e-5 : 1e-11;

/// Multiples of 1/256 between `-scale` and `scale`, so that float32 holds them exactly if `scale` is a power of two.
inline Matrix random_matrix(Index rows, Index columns, std::mt19937& random, double scale = 1) {
  return Matrix::NullaryExpr(rows, columns, [&] { return scale * (static_cast<double>(random() % 513) / 256 - 1); });
}

template <Backend B>
Matrix to_matrix(const Tensor<B>& tensor) {
  return tensor.matrix().template cast<double>();
}

template <Zonotope Z>
Matrix half_widths(const Z& z) {
  const auto [lower, upper] = bounds(Z(form_of(z)));
  return (to_matrix(upper) - to_matrix(lower)) / 2;
}

/// The box with these intervals, along one axis.
template <Zonotope Z = ZInf>
Z intervals(std::initializer_list<std::pair<double, double>> ends) {
  std::vector<double> lower, upper;
  for (const auto& [low, high] : ends) {
    lower.push_back(low);
    upper.push_back(high);
  }
  return Z::box({{std::ssize(lower)}, lower}, {{std::ssize(upper)}, upper});
}

inline void check_close(double actual, double expected, double within = 1e-9) {
  CAPTURE(actual, expected);
  CHECK(std::abs(actual - expected) <= within);
}

inline void check_close(const Matrix& actual, const Matrix& expected, double within = 1e-9) {
  CAPTURE(actual, expected);
  REQUIRE((actual.rows() == expected.rows() && actual.cols() == expected.cols()));
  CHECK(((actual - expected).array().abs() <= within).all());
}

/// Of the zonotope alone, without its known range.
template <Zonotope Z>
void check_bounds(const Z& z, Index entry, double lower, double upper, double within = 1e-9) {
  const auto found = bounds(Z(form_of(z)));
  check_close(found.lower[entry], lower, within);
  check_close(found.upper[entry], upper, within);
}

template <Zonotope Z>
bool is_unbounded(const Z& z, Index entry = 0) {
  const auto found = bounds(z);
  return found.lower[entry] == -HUGE_VAL && found.upper[entry] == HUGE_VAL;
}

template <class Action>
void check_refused(Action action, const std::string& part) {
  const std::string message = message_of<ArgumentError>(action);
  CAPTURE(message, part);
  CHECK(contains(message, part));
}

}  // namespace deept::test
