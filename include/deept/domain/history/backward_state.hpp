#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>
#include <vector>

#include <deept/domain/history/input_terms.hpp>

namespace deept::detail {

namespace tuning {
inline constexpr double step_growth = 1.2;  ///< of a knob's step, while its way stays the same
inline constexpr double step_cut = 0.5;     ///< when it turns
}  // namespace tuning

/// A non-linear step's part in a backward pass. Its address is its name in a `BackwardState`.
struct Rule {};

/// What a rule's `pull` leaves for its `push`.
struct Notes {
  Eigen::VectorXd weights;
  Eigen::VectorXd worst = {};
};

/// What a rule remembers from one round to the next.
struct Choices {
  Eigen::MatrixXd knobs;  ///< each in [0, 1], and sound at any setting
  Eigen::MatrixXd moves;  ///< the last step of each knob, or 0
  Eigen::VectorXd sides;  ///< for each neuron, the sign that this branch assumes, or 0
  InputTerms::Costs costs = InputTerms::Costs::constant;

  /// Moves a knob the way of `slope`. Its step grows while the way stays the same, and halves when it turns (Rprop).
  void climb(Index neuron, Index knob, double slope, double longest) {
    double& move = moves(neuron, knob);
    const double size =
        move == 0 ? longest
                  : std::min(std::abs(move) * (move * slope > 0 ? tuning::step_growth : tuning::step_cut), longest);
    move = size * ((slope > 0) - (slope < 0));
    knobs(neuron, knob) = std::clamp(knobs(neuron, knob) + move, 0.0, 1.0);
  }
};

/// A neuron that a bound could branch on, and at most how much of the bound its relaxation costs.
struct Split {
  const Rule* rule;
  Index neuron;
  double gap;
};

/// The running total of a backward pass: `constant`, a linear term for each origin, and the costs in `input`.
class BackwardState {
 public:
  explicit BackwardState(const Origin* input_origin) : input(input_origin) {}

  /// The coefficients of an origin's symbols, to add to.
  Eigen::VectorXd& coefficients(const Origin& origin) {
    const auto [found, is_new] = place_.try_emplace(&origin, terms_.size());
    if (is_new) terms_.push_back({&origin, Eigen::VectorXd::Zero(origin.symbols()), {}});
    return terms_[found->second].coefficients;
  }

  /// Ends a round: the least value of the total, or -infinity if that is not finite.
  double finish() {
    double bound = std::exchange(constant, 0);
    if (input.origin()) coefficients(*input.origin());
    for (Term& term : terms_) {
      if (term.origin == input.origin()) {
        bound += input.minimise(term.coefficients);
        term.worst = input.worst();
      } else {
        bound -= support(*term.origin, -term.coefficients, term.worst);
      }
      term.coefficients.setZero();
    }
    return std::isfinite(bound) ? bound - underflow_error : -infinity<double>;
  }

  /// The values of an origin's symbols in the last round's worst case.
  const Eigen::VectorXd& worst(const Origin& origin) const { return terms_[place_.at(&origin)].worst; }

  double constant = 0;
  InputTerms input;
  std::unordered_map<const Rule*, Choices> choices;
  std::unordered_map<const Rule*, Notes> notes;
  std::vector<Split> splits;
  double step_size = 0;  ///< how far this round may move a knob

 private:
  struct Term {
    const Origin* origin;
    Eigen::VectorXd coefficients;
    Eigen::VectorXd worst;
  };

  std::vector<Term> terms_;
  std::unordered_map<const Origin*, std::size_t> place_;
};

}  // namespace deept::detail
