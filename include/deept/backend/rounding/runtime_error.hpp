#pragma once

#include <deept/backend/float_type.hpp>

namespace deept::detail {

/// How far a runtime's result may be from the real one, `y`: by `of_result |y| + of_terms S + absolute`, where `S` is
/// the sum of the absolute values of the step's terms.
struct RuntimeError {
  FloatType type;
  double of_result = 0;
  double of_terms = 0;
  double absolute = 0;
  double spread = 1;          ///< how many times larger than a sum of its terms a number within the step can be
  bool is_nearest = false;    ///< IEEE 754 fixes the result: it is the type's number nearest to `y`
  bool may_be_wider = false;  ///< unless the runtime keeps more digits, as it may in all but a cast

  /// One correctly rounded operation. The spare is for a runtime that rounds to a wider type first.
  static RuntimeError of_one_rounding(FloatType type) {
    const FloatFormat format(type);
    constexpr double spare = 1 + 0x1p-12;
    return {type, spare * format.unit(), 0, spare * format.underflow(), 1, true};
  }

  /// A sum of `terms` terms in any order, each of which is itself rounded up to `roundings` times.
  static RuntimeError of_sum(FloatType type, Index terms, Index roundings, double spread) {
    const FloatFormat format(type);
    const double growth = format.growth(terms), underflows = static_cast<double>(terms * roundings) * spread;
    return {type, growth / 2, growth / 2 + (1 + growth) * format.growth(roundings),
            (1 + growth) * underflows * format.underflow(), spread};
  }
};

}  // namespace deept::detail
