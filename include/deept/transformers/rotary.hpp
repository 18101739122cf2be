#pragma once

#include <cmath>
#include <vector>

#include <deept/transformers/arithmetic.hpp>

namespace deept {
namespace detail {

/// Up to this angle, the cosine of the angle's own rounding error is within 2^-59 of 1.
inline constexpr double largest_rotary_angle = 0x1p24;

/// How many times larger than its correction a cosine or sine must be for their sum to keep its relative precision.
inline constexpr double least_lead_over_correction = 16;

/// For each row, the factors on a head's entries and on their partners in the head's other half.
struct Turn {
  Turn(Index rows, Index head_size) : own(rows, head_size), partner(rows, head_size) {}

  void set(Index row, Index pair, double cosine, double sine) {
    const Index other = pair + own.cols() / 2;
    own(row, pair) = own(row, other) = cosine;
    partner(row, pair) = -sine;
    partner(row, other) = sine;
  }

  template <Zonotope Z>
  Z operator()(Z x) const {
    const Index size = own.cols(), heads = x.shape().columns() / size;
    const Ids partners = make_ids(x.size(), [&](Index e) { return e - e % size + (e + size / 2) % size; });
    Z across = gathered(x, partners, x.shape()) * TensorOf<Z>(partner.replicate(1, heads));
    return std::move(x) * TensorOf<Z>(own.replicate(1, heads)) + std::move(across);
  }

  Eigen::ArrayXXd own, partner;
};

}  // namespace detail

/// `base^(-2 i / head_size)` for each pair `i` of a head. Throws unless `head_size` is positive and even, and `base` is
/// positive.
inline std::vector<double> rotary_frequencies(Index head_size, double base = 10'000) {
  detail::require(head_size > 0 && head_size % 2 == 0,
                  "rotary_frequencies: head_size must be positive and even, but is ", head_size);
  detail::require(base > 0, "rotary_frequencies: base must be positive, but is ", base);
  std::vector<double> frequencies;
  for (Index twice = 0; twice < head_size; twice += 2)
    frequencies.push_back(std::pow(base, -static_cast<double>(twice) / static_cast<double>(head_size)));
  return frequencies;
}

/// Rotary positions, as Llama has them. `x` is `(tokens, features)` with its heads side by side, each twice as wide as
/// there are `frequencies`. In row `p`, entry `i` of a head and entry `i` of its second half turn by the angle
/// `p frequencies[i]`. Exact, and adds no symbols. Throws if the heads do not fit, or an angle is over 2^24.
template <Zonotope Z>
Z rotary(Z x, const std::vector<double>& frequencies) {
  const Shape shape = x.shape();
  const Index pairs = std::ssize(frequencies);
  detail::require(shape.rank() == 2 && pairs > 0 && shape[1] % (2 * pairs) == 0, "rotary: x of shape ", shape,
                  " does not split into heads for ", pairs, " frequencies");
  // A product with a tensor is charged for factors that are within `weight_error` of themselves. Near
  // a zero of the cosine or sine, an angle's rounding is no small share, so it is corrected for.
  detail::Turn turn(shape[0], 2 * pairs), correction = turn;
  for (Index p = 0; p < shape[0]; ++p) {
    for (Index i = 0; i < pairs; ++i) {
      const auto position = static_cast<double>(p);
      const double angle = std::fma(position, frequencies[i], 0.0), rest = std::fma(position, frequencies[i], -angle);
      detail::require(std::abs(angle) <= detail::largest_rotary_angle, "rotary: frequencies give token ", p,
                      " the angle ", angle, ", which is over 2^24");
      const auto cosine = static_cast<double>(std::cos(static_cast<long double>(angle)));
      const auto sine = static_cast<double>(std::sin(static_cast<long double>(angle)));
      turn.set(p, i, cosine, sine);
      correction.set(p, i, -rest * sine, rest * cosine);
    }
  }
  const auto may_cancel = [](const Eigen::ArrayXXd& factors, const Eigen::ArrayXXd& corrections) {
    return (factors.abs() < detail::least_lead_over_correction * corrections.abs()).any();
  };
  if (may_cancel(turn.own, correction.own) || may_cancel(turn.partner, correction.partner))
    return turn(x) + correction(x);
  turn.own += correction.own;
  turn.partner += correction.partner;
  return turn(std::move(x));
}

}  // namespace deept
