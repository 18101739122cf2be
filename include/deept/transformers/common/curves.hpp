#pragma once

#include <cmath>
#include <numbers>

#include <deept/transformers/common/smooth_relaxation.hpp>
#include <deept/transformers/sigmoid.hpp>

// Bands for the functions of `op::Curve` (docs/tight.md, lemma 5).

namespace deept::detail {

/// The sine, or with `IsCosine` the cosine. Each bends at its zeros.
template <bool IsCosine>
struct WaveCurve {
  static DEEPT_HD Tangent at(double x) {
    return IsCosine ? Tangent{x, std::cos(x), -std::sin(x)} : Tangent{x, std::sin(x), std::cos(x)};
  }

  static DEEPT_HD double next_bend(double x) {
    const double phase = IsCosine ? 0.5 : 0, turns = std::floor(x / std::numbers::pi - phase) + phase;
    const double bend = (turns + 1) * std::numbers::pi;
    return bend > x ? bend : (turns + 2) * std::numbers::pi;
  }

  /// Over two periods no slope gains much. Past `far`, a bend is too far from the nearest double to be found.
  static DEEPT_HD Relaxation<double> relax(double lower, double upper) {
    constexpr double far = 0x1p26;
    const bool is_far = lower < upper && std::fmax(-lower, upper) > far;
    if (is_far || upper - lower > 4 * std::numbers::pi) return {0, 0, 1};
    // A slope times a huge argument would swamp the value.
    if (std::abs(lower) > far) return {0, at(lower).value, 0};
    return SmoothRelaxation<WaveCurve>{}(lower, upper);
  }
};

struct AtanCurve {
  static constexpr double bend = 0;

  static DEEPT_HD Tangent at(double x) { return {x, std::atan(x), 1 / (1 + x * x)}; }
};

/// Convex throughout.
struct SoftplusCurve {
  static DEEPT_HD double next_bend(double) { return infinity<double>; }

  static DEEPT_HD Tangent at(double x) {
    return {x, std::fmax(x, 0.0) + std::log1p(std::exp(-std::abs(x))), SigmoidCurve::at(x).value};
  }
};

struct MishCurve {
  static DEEPT_HD double next_bend(double x) {
    constexpr double first = -2.2563763963607931, second = 1.4905711794854285;
    return x < first ? first : x < second ? second : infinity<double>;
  }

  static DEEPT_HD Tangent at(double x) {
    const Tangent soft = SoftplusCurve::at(x);
    const double gate = std::tanh(soft.value), secant = 1 / std::cosh(soft.value);
    return {x, x * gate, gate + x * secant * secant * soft.slope};
  }
};

/// With a factor of 1, which makes it convex and smooth.
struct EluCurve {
  static constexpr double bend = 0;

  static DEEPT_HD Tangent at(double x) { return x > 0 ? Tangent{x, x, 1} : Tangent{x, std::expm1(x), std::exp(x)}; }
};

/// The logarithm is concave, and is as steep as `slope` at `1 / slope`.
DEEPT_HD inline Relaxation<double> relax_log(double lower, double upper) {
  if (!(lower > 0)) return no_relaxation<double>();
  const double width = upper - lower, slope = width > 0 ? std::log1p(width / lower) / width : 1 / lower;
  const double touch = std::fmin(std::fmax(1 / slope, lower), upper);
  return Band<double>(slope)
      .through(lower, std::log(lower))
      .through(touch, std::log(touch))
      .through(upper, std::log(upper))
      .relaxation();
}

/// `x^p`, for `x >= 0` and `p` neither 0 nor 1, is convex or concave.
DEEPT_HD inline Relaxation<double> relax_power(double lower, double upper, double p) {
  constexpr double narrow = 1e-5;  // a chord's slope would lose its digits
  if (lower < 0) return no_relaxation<double>();
  const double first = std::pow(lower, p), last = std::pow(upper, p), width = upper - lower;
  if (upper == 0) return {0, first, 0};
  const double slope = width > narrow * upper ? (last - first) / width : p * std::pow(upper - width / 2, p - 1);
  const double touch = std::fmin(std::fmax(std::pow(slope / p, 1 / (p - 1)), lower), upper);
  return Band<double>(slope).through(lower, first).through(touch, std::pow(touch, p)).through(upper, last).relaxation();
}

/// None of the staircases ever falls.
DEEPT_HD inline double staircase_at(op::Curve::Kind kind, double x) {
  if (kind == op::Curve::floor) return std::floor(x);
  if (kind == op::Curve::round) return std::rint(x);
  return x > 0 ? 1 : x < 0 && kind == op::Curve::sign ? -1 : 0;
}

/// A band is at least as wide as a jump, so a level one is the best across one jump, and a diagonal one across more.
DEEPT_HD inline Relaxation<double> relax_staircase(op::Curve::Kind kind, double lower, double upper) {
  const double low = staircase_at(kind, lower), high = staircase_at(kind, upper);
  if (kind != op::Curve::sign && high - low > 1) return {1, kind == op::Curve::floor ? -0.5 : 0, 0.5};
  return {0, low / 2 + high / 2, high / 2 - low / 2};
}

struct CurveRelaxation {
  op::Curve curve;

  DEEPT_HD Relaxation<double> operator()(double lower, double upper) const {
    switch (curve.kind) {
      case op::Curve::sin:
        return WaveCurve<false>::relax(lower, upper);
      case op::Curve::cos:
        return WaveCurve<true>::relax(lower, upper);
      case op::Curve::atan:
        return SmoothRelaxation<AtanCurve>{}(lower, upper);
      case op::Curve::log:
        return relax_log(lower, upper);
      case op::Curve::softplus:
        return SmoothRelaxation<SoftplusCurve>{}(lower, upper);
      case op::Curve::mish:
        return SmoothRelaxation<MishCurve>{}(lower, upper);
      case op::Curve::elu:
        return SmoothRelaxation<EluCurve>{}(lower, upper);
      case op::Curve::power:
        return relax_power(lower, upper, curve.exponent);
      default:
        return relax_staircase(curve.kind, lower, upper);
    }
  }
};

template <Backend B>
AffineForm<B> apply_curve(AffineForm<B> x, const op::Curve& curve, const Interval& known) {
  constexpr const char* labels[] = {"sin", "cos", "atan", "log",   "softplus", "mish",
                                    "elu", "pow", "sign", "floor", "round",    "comparison"};
  return elementwise(std::move(x), CurveRelaxation{curve}, labels[curve.kind], known);
}

template <Zonotope Z>
Z curved(Z x, const op::Curve& curve) {
  if (is_traced(x)) return traced_step(curve, x);
  const Interval known = known_ranges_of(x).hull();
  return limited(Z(apply_curve(form_of(std::move(x)), curve, known)), range_of(curve));
}

}  // namespace deept::detail
