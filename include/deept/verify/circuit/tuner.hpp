#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include <deept/verify/circuit/walk.hpp>

namespace deept::detail::circuit {

/// Rounds of ascent on the knobs and multipliers, by Adam's steps.
struct Effort {
  int rounds;
  double step = 0.5;  ///< of a knob, at first
  double decay = 0.9;
};

namespace tuning {
inline constexpr double momentum = 0.6, size_memory = 0.9;
inline constexpr double multiplier_step = 0.6;  ///< as a share of a knob's, times the cut's scale
inline constexpr double constraint_step = 0.5;  ///< likewise, for a constraint that moves as much as the objective
}  // namespace tuning

/// Raises the bounds of a walk. Every round's are sound, and the best are kept.
class Tuner {
 public:
  explicit Tuner(const Relaxed& relaxed)
      : walk(relaxed), means_(relaxed.circuit.size()), squares_(relaxed.circuit.size()) {}

  /// Ends early once `is_done()`, which is called after each backward pass.
  template <class IsDone>
  void climb(const branching::Box& box, const Effort& effort, IsDone is_done) {
    const Index width = walk.width();
    best.assign(width, -infinity<double>);
    for (int round = 0;; ++round) {
      walk.back(box);
      for (Index c = 0; c < width; ++c) best[c] = std::max(best[c], walk.bound(c));
      if (is_done() || round == effort.rounds) return;
      if (round == 0) restart(width);
      const double step = effort.step * std::pow(effort.decay, round) *
                          std::sqrt(1 - std::pow(tuning::size_memory, round + 1)) /
                          (1 - std::pow(tuning::momentum, round + 1));
      walk.forth(
          box, [&](const LooseGate& gate, const double* weight, const double* z1, const double* z2, const double*) {
            const Fan below = gate.lines.below, above = gate.lines.above;
            double *knob = walk.knobs(gate.variable), *mean = means_[gate.variable], *square = squares_[gate.variable];
            for_each_column(width, [=](Index c) {
              const double low = below.gain(knob[c], z1[c], z2[c]), high = above.gain(knob[c], z1[c], z2[c]);
              const double moved = knob[c] + step * pace(weight[c] * (weight[c] < 0 ? -high : low), mean[c], square[c]);
              knob[c] = moved > -1 ? (moved < 1 ? moved : 1) : -1;  // and not NaN
            });
          });
      for (std::size_t k = 0; k < walk.cuts.size(); ++k) move_multiplier(walk.cuts[k], step, of_cuts_[k]);
      for (std::size_t k = 0; k < walk.constraints.size(); ++k) {
        const Constraint& each = walk.constraints[k];
        const double moved =
            *each.multiplier +
            tuning::constraint_step * step * pace(each.value, of_constraints_[k].mean, of_constraints_[k].square);
        *each.multiplier = moved > 0 ? moved : 0;
      }
    }
  }

  Walk walk;
  std::vector<double> best;  ///< for each column

 private:
  struct Moments {
    double mean = 0;
    double square = 0;
  };

  void restart(Index width) {
    means_.restart(width);
    squares_.restart(width);
    of_cuts_.assign(walk.cuts.size(), {});
    of_constraints_.assign(walk.constraints.size(), {});
  }

  static double pace(double slope, double& mean, double& square) {
    mean += (1 - tuning::momentum) * (slope - mean);
    square += (1 - tuning::size_memory) * (slope * slope - square);
    return mean / (std::sqrt(square) + underflow_error);
  }

  /// It grows while the worst case lies beyond the cut, and stops at 0 on its way to the other end.
  static void move_multiplier(const PlacedCut& placed, double step, Moments& moments) {
    Cut& cut = *placed.cut;
    const double side = cut.multiplier != 0               ? std::copysign(1, cut.multiplier)
                        : placed.operand > cut.range.high ? -1
                        : placed.operand < cut.range.low  ? 1
                                                          : 0;
    const double slope = side == 0 ? 0 : (side > 0 ? cut.range.low : cut.range.high) - placed.operand;
    const double moved =
        cut.multiplier + tuning::multiplier_step * step * cut.scale * pace(slope, moments.mean, moments.square);
    cut.multiplier = side * moved > 0 ? moved : 0;
  }

  SparseRows means_;
  SparseRows squares_;
  std::vector<Moments> of_cuts_;
  std::vector<Moments> of_constraints_;
};

/// A tuner for each thread. It refers to the relaxed circuit.
class Tuners {
 public:
  explicit Tuners(const Relaxed& relaxed) : relaxed_(relaxed) {}

  Tuner& first() { return of_thread(0); }

  /// Calls `work(tuner, k)` for each `k` below `count`, on all threads if they are `worth` starting.
  template <class Work>
  void share(Index count, bool worth, Work work) {
    const Index threads = worth ? std::min<Index>(thread_count(), count) : 1;
    if (count > 0) of_thread(threads - 1);
    std::atomic<Index> next = 0;
    const auto take_turns = [&](Index thread) {
      for (Index k = next++; k < count; k = next++) work(*each_[thread], k);
    };
    if (threads == 1) return take_turns(0);
    side_by_side(threads, true, take_turns);
  }

 private:
  Tuner& of_thread(Index thread) {
    while (std::ssize(each_) <= thread) each_.push_back(std::make_unique<Tuner>(relaxed_));
    return *each_[thread];
  }

  const Relaxed& relaxed_;
  std::vector<std::unique_ptr<Tuner>> each_;
};

}  // namespace deept::detail::circuit
