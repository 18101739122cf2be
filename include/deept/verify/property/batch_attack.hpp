#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <random>
#include <vector>

#include <deept/verify/circuit/points.hpp>
#include <deept/verify/property/input_set.hpp>

namespace deept::detail::branching {

namespace tuning {
inline constexpr double last_step = 0.01;  ///< as a share of the first
inline constexpr int deepening_steps = 4;  ///< past the first violation, so that another program's rounding keeps it
inline constexpr double least_softness = 0.05, most_softness = 1;
inline constexpr double jump_momentum = 0.8;  ///< a jump's gradient is only a guess, so several are averaged
}  // namespace tuning

/// Descents on a circuit that go side by side, a column each, by the signs of their gradients. It refers to all that it
/// is given, and is for one thread.
class BatchAttack {
 public:
  struct Plan {
    int samples;  ///< rounds of random points, of which each column starts from its best
    int steps;
    double pace = 1;  ///< the share of the box's radius that the first step covers
  };

  BatchAttack(const circuit::Circuit& network, const InputSet& set, Index columns, unsigned seed)
      : circuit_(network), set_(set), points_(network, columns), columns_(columns), random_(seed) {}

  /// The point nearest to a violation of one of `clauses`, if it seems to be one. The first column starts at `from`, as
  /// all do without samples. Column `c` aims at clause `first + c` by their order there.
  std::optional<Eigen::VectorXd> descend(const Box& box, const std::vector<const Clause*>& clauses, Index first,
                                         const Eigen::VectorXd& from, const Plan& plan, const Deadline& deadline) {
    Eigen::MatrixXd x = set_.nearest(from, box).replicate(1, columns_);
    points_.run(x);
    const Eigen::VectorXd y = points_.outputs(0);
    const auto order =
        ascending_order(std::ssize(clauses), [&](Index k) { return shortfall(*clauses[k], x.col(0), y); });
    Descents all{box, clauses, x, Eigen::VectorXd::Constant(columns_, infinity<double>), {}};
    for (Index c = 0; c < columns_; ++c) all.aims.push_back(clauses[order[(first + c) % order.size()]]);
    note(all, x);
    if (plan.samples > 0) all.lowest.tail(columns_ - (first == 0 ? 1 : 0)).setConstant(infinity<double>);
    for (int round = 0; round < plan.samples && !all.found && !deadline.passed(); ++round) {
      for (Index c = 0; c < columns_; ++c) x.col(c) = set_.nearest(sample(box, round % 2 == 1), box);
      points_.run(x);
      note(all, x);
    }
    x = all.best;
    Eigen::MatrixXd heading = Eigen::MatrixXd::Zero(x.rows(), columns_);
    for (int k = 0, deepened = 0; !deadline.passed(); ++k) {
      points_.run(x);
      note(all, x);
      if (k == plan.steps || (all.found && deepened++ == tuning::deepening_steps)) break;
      step(all, x, heading, plan.pace * std::pow(tuning::last_step, static_cast<double>(k) / plan.steps));
    }
    return all.found;
  }

 private:
  struct Descents {
    const Box& box;
    const std::vector<const Clause*>& clauses;
    Eigen::MatrixXd best;
    Eigen::VectorXd lowest;  ///< each column's shortfall at its best point
    std::vector<const Clause*> aims;
    std::optional<Eigen::VectorXd> found = {};
    double depth = 0;  ///< the shortfall there
  };

  /// Anywhere in the box, or else with some entries at their ends.
  Eigen::VectorXd sample(const Box& box, bool near_corners) {
    Eigen::VectorXd x = box.centre();
    std::uniform_real_distribution<> share(near_corners ? -2 : -1, near_corners ? 2 : 1);
    for (Index i = 0; i < x.size(); ++i)
      x[i] += box.radius(i) > 0 ? box.radius(i) * std::clamp(share(random_), -1.0, 1.0) : 0;
    return x;
  }

  void note(Descents& all, const Eigen::MatrixXd& x) const {
    for (Index c = 0; c < columns_; ++c) {
      const Eigen::VectorXd point = x.col(c), y = points_.outputs(c);
      if (const double own = shortfall(*all.aims[c], point, y); own < all.lowest[c]) {
        all.lowest[c] = own;
        all.best.col(c) = point;
      }
      for (const Clause* clause : all.clauses) {
        const double lacking = shortfall(*clause, point, y);
        if (lacking <= 0 && (!all.found || lacking < all.depth))
          std::tie(all.found, all.depth) = std::pair(point, lacking);
      }
    }
  }

  /// A column that has overflowed goes half of the way back to its best point.
  void step(const Descents& all, Eigen::MatrixXd& x, Eigen::MatrixXd& heading, double length) {
    Eigen::MatrixXd aims = Eigen::MatrixXd::Zero(std::ssize(circuit_.outputs), columns_), direct = 0 * heading;
    Eigen::VectorXd softness(columns_);
    for (Index c = 0; c < columns_; ++c) {
      softness[c] =
          tuning::least_softness * std::pow(tuning::most_softness / tuning::least_softness, (c + 0.5) / columns_);
      const Eigen::VectorXd point = x.col(c), y = points_.outputs(c);
      if (all.aims[c]->empty()) continue;
      const Inequality& worst =
          *std::ranges::max_element(*all.aims[c], {}, [&](const Inequality& each) { return excess(each, point, y); });
      for (const LinearTerm& term : worst.outputs) aims(term.entry, c) += term.coefficient;
      for (const LinearTerm& term : worst.inputs) direct(term.entry, c) += term.coefficient;
    }
    const Eigen::MatrixXd slopes = points_.gradients(aims, softness) + direct;
    const Eigen::ArrayXd reach = length * (all.box.upper / 2 - all.box.lower / 2);
    for (Index c = 0; c < columns_; ++c) {
      const double size = slopes.col(c).cwiseAbs().sum();
      if (!std::isfinite(size) || !points_.outputs(c).allFinite()) {
        x.col(c) = set_.nearest(x.col(c) / 2 + all.best.col(c) / 2, all.box);
        continue;
      }
      heading.col(c) = (circuit_.has_jumps() ? tuning::jump_momentum : 0) * heading.col(c) +
                       slopes.col(c) / (size + smallest_normal<double>);
      x.col(c) = set_.nearest(x.col(c).array() - reach * heading.col(c).array().sign(), all.box);
    }
  }

  const circuit::Circuit& circuit_;
  const InputSet& set_;
  circuit::Points points_;
  Index columns_;
  std::mt19937 random_;
};

}  // namespace deept::detail::branching
