#pragma once

#include <cmath>
#include <numbers>

#include <deept/transformers/sigmoid.hpp>

namespace deept {
namespace detail {

struct GeluCurve {
  /// The second derivative is a positive multiple of `2 - x^2`.
  static constexpr double bend = std::numbers::sqrt2;

  static DEEPT_HD Tangent at(double x) {
    const double z = x * (std::numbers::sqrt2 / 2), gate = std::erfc(-z) / 2;  // 1 + erf(z) would cancel on the left
    return {x, x * gate, gate + z * std::numbers::inv_sqrtpi * std::exp(-z * z)};
  }
};

/// `x sigmoid(a)` for `a = c (x + k x^3)`, since `1 + tanh(a / 2) = 2 sigmoid(a)`.
struct GeluTanhCurve {
  /// For `x > 0`, the second derivative is a positive multiple of
  /// `(2 + 12 k x^2) / (c x (1 + 3 k x^2)^2) - tanh(a / 2)`, which falls all the way. It is even in `x`.
  static constexpr double bend = 1.4185040087908283;

  static DEEPT_HD Tangent at(double x) {
    const Tangent gate = gate_at(x);
    return {x, x * gate.value, gate.value + x * gate.slope * c * (1 + 3 * k * square(x))};
  }

  /// The second derivative.
  static DEEPT_HD double curvature_at(double x) {
    const Tangent gate = gate_at(x);
    const double rise = c * (1 + 3 * k * square(x));
    return gate.slope * (2 * rise + 6 * c * k * square(x) + x * rise * rise * (1 - 2 * gate.value));
  }

 private:
  static constexpr double c = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi, k = 0.044715;

  /// Beyond 100 the gate is 0 or 1 to the last bit.
  static DEEPT_HD double square(double x) { return std::fmin(x * x, 1e4); }
  static DEEPT_HD Tangent gate_at(double x) { return SigmoidCurve::at(c * x * (1 + k * square(x))); }
};

}  // namespace detail

/// Within about 1% of the narrowest band of any slope.
using GeluRelaxation = detail::SmoothRelaxation<detail::GeluCurve>;
/// As `GeluRelaxation`, for `gelu_tanh`.
using GeluTanhRelaxation = detail::SmoothRelaxation<detail::GeluTanhCurve>;

/// `x (1 + erf(x / sqrt(2))) / 2`, as in `torch.nn.GELU()`. Adds one symbol an entry.
template <Zonotope Z>
Z gelu(Z x) {
  if (detail::is_traced(x)) return detail::traced_step(detail::op::Activate{Activation::gelu}, x);
  return elementwise(std::move(x), GeluRelaxation{}, "gelu");
}

/// `x (1 + tanh(sqrt(2 / pi) (x + 0.044715 x^3))) / 2`, as in `torch.nn.GELU("tanh")`. Adds one symbol an entry.
template <Zonotope Z>
Z gelu_tanh(Z x) {
  if (detail::is_traced(x)) return detail::traced_step(detail::op::Activate{Activation::gelu_tanh}, x);
  return elementwise(std::move(x), GeluTanhRelaxation{}, "gelu");
}

}  // namespace deept
