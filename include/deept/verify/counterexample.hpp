#pragma once

#include <vector>

#include <deept/verify/network.hpp>

namespace deept {

/// An input on which another class has a strictly larger logit than the label, as `is_misclassified` has confirmed.
/// Where it can be, it is exact in the network's input type, and wins by enough to survive float32 inference.
struct Counterexample {
  std::vector<double> input;  ///< all of it, in row-major order
  double distance;            ///< from the original, in the perturbation's norm
  Prediction prediction;      ///< what the network gave on exactly this input
};

struct AttackOptions {
  int steps = 30;  ///< gradient steps from each start
  int starts = 3;  ///< for each rival class; the first is the input itself, and the others are random
  int rivals = 9;  ///< how many classes to aim for, from the runner-up down
  unsigned seed = 0;
};

}  // namespace deept
