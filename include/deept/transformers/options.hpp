#pragma once

#include <deept/backend/backend.hpp>

namespace deept {

/// The family of formulas that a non-linear transformer uses.
enum class Method {
  fast,     ///< DeepT-Fast
  precise,  ///< DeepT-Precise: products take time quadratic in the number of l-inf symbols
  tight,    ///< ellipsoids and l2 error balls (docs/tight.md)
};

/// Which side of a mixed product Eq. 5 of the DeepT paper bounds first (its section 6.5).
enum class DualNormOrder { linf_first, lp_first };

/// How to trade tightness for time. Every choice is sound.
struct Options {
  Method method = Method::tight;
  /// A network reduces to this many symbols before each layer.
  Index max_symbols = 14'000;
  /// Whether the paper's softmax uses that its results sum to 1 (DeepT, 5.3). The tight one always does.
  bool sum_refinement = true;
  DualNormOrder order = DualNormOrder::linf_first;

  friend bool operator==(const Options&, const Options&) = default;
};

}  // namespace deept
