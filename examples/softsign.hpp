#pragma once

// A transformer that deept does not have (docs/new-transformer.md).

#include <algorithm>
#include <cmath>

#include <deept/transformers/elementwise.hpp>

/// The narrowest band around `x / (1 + |x|)` that has the slope of its chord.
struct Softsign {
  DEEPT_HD deept::Relaxation<double> operator()(double lower, double upper) const {
    const auto f = [](double x) { return x / (1 + std::abs(x)); };
    const bool across_zero = lower < 0 && 0 < upper;
    const double slope =
        across_zero ? (f(upper) - f(lower)) / (upper - lower) : 1 / (1 + std::abs(lower)) / (1 + std::abs(upper));
    // The band must hold both ends, and any point between where the derivative, 1 / (1 + |x|)^2, is the slope.
    const double touch = 1 / std::sqrt(slope) - 1;
    deept::Band band(slope);
    for (const double x : {lower, upper, std::clamp(touch, lower, upper), std::clamp(-touch, lower, upper)})
      band.through(x, f(x));
    return band.relaxation();
  }
};

template <deept::Zonotope Z>
Z softsign(Z x) {
  return elementwise(std::move(x), Softsign{}, "softsign");
}
