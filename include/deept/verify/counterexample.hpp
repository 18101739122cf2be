#pragma once

#include <vector>

#include <deept/verify/network.hpp>

namespace deept {

/// An input on which the claim fails, as `is_misclassified` has confirmed.
/// Where it can be, it is exact in the network's input type, and wins by enough to survive float32 inference.
struct Counterexample {
  std::vector<double> input;  ///< all of it, in row-major order
  double distance;            ///< the least radius at which the perturbation reaches it
  Prediction prediction;      ///< what the network gave on exactly this input
};

/// How hard an attack tries.
struct AttackOptions {
  int steps = 30;  ///< gradient steps from each start
  int starts = 3;  ///< for each rival; the first is the input itself, and the others are random
  int rivals = 9;  ///< how many classes, or other ways to fail, to aim for, from the nearest on
  unsigned seed = 0;
};

}  // namespace deept
