#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include <deept/backend/host/inverse.hpp>
#include <deept/verify/property/circuit_bounds.hpp>
#include <deept/verify/property/input_set.hpp>

// An equation seldom holds at any double, so no point can be shown to satisfy it. But if `m` continuous functions each
// change sign between two opposite faces of an `m`-dimensional box, they are all 0 at some point of that box. That is
// the theorem of Poincaré and Miranda.

namespace deept::detail::branching {

namespace tuning {
inline constexpr int newton_steps = 40;
inline constexpr double newton_ridge = 1e-12;   ///< as a share of each row's square
inline constexpr double inward_aim = 1e-4;      ///< for an inequality, as a share of how far the box moves it
inline constexpr double edge_clearance = 0.99;  ///< the share of the way to the box's edge that a step may go
inline constexpr double root_reach = 1e-8;      ///< of the box around a root, as a share of the room there
inline constexpr Index most_equations = 64;
}  // namespace tuning

/// A clause, as the equations and the inequalities that it asks for.
class Equations {
 public:
  explicit Equations(const Clause& clause) {
    Clause others;
    for (auto each = clause.begin(); each != clause.end(); ++each) {
      const bool is_pair = each + 1 != clause.end() && !each[0].strict && !each[1].strict &&
                           (each->starts_equation || each->error == 0) && is_multiple(each[0], each[1], -1);
      (is_pair ? rows_ : others).push_back(is_pair ? *each++ : *each);
    }
    count_ = std::ssize(rows_);
    rows_.insert(rows_.end(), others.begin(), others.end());
  }

  bool are_worth_solving() const { return count_ > 0 && std::ssize(rows_) <= tuning::most_equations; }
  bool name_outputs() const {
    return std::any_of(rows_.begin(), rows_.begin() + count_, [](const auto& row) { return !row.outputs.empty(); });
  }

  /// A point next to which the clause provably holds within `box`, by Newton's steps from `x`. `is_fixed` marks inputs
  /// that must not move. `around` gives a box that holds a true input at a point.
  template <class Around>
  std::optional<Eigen::VectorXd> solved(const circuit::Circuit& network, const Box& box, Eigen::VectorXd x,
                                        const std::vector<bool>& is_fixed, const Around& around) const {
    circuit::Points points(network, std::ssize(rows_));
    Eigen::MatrixXd slopes;  // of each row, in units of each input's room
    Eigen::VectorXd room(x.size());
    for (int step = 0;; ++step) {
      check_time_limit();
      for (Index i = 0; i < x.size(); ++i)
        room[i] = is_fixed[i] ? 0 : std::min(x[i] - box.lower[i], box.upper[i] - x[i]);
      Eigen::VectorXd excesses;
      std::tie(excesses, slopes) = linearised(points, x);
      slopes = slopes.array().rowwise() * room.transpose().array();
      if (!slopes.allFinite() || !excesses.allFinite()) return std::nullopt;
      if (step == tuning::newton_steps) break;
      x = box.nearest(x - room.cwiseProduct(newton_step(slopes, excesses)));
    }
    return has_root(network, around(x), slopes.topRows(count_), room) ? std::optional(x) : std::nullopt;
  }

 private:
  std::pair<Eigen::VectorXd, Eigen::MatrixXd> linearised(circuit::Points& points, const Eigen::VectorXd& x) const {
    const Index count = std::ssize(rows_);
    points.run(x.replicate(1, count));
    const Eigen::VectorXd y = points.outputs(0);
    Eigen::VectorXd excesses(count);
    Eigen::MatrixXd aims = Eigen::MatrixXd::Zero(y.size(), count), direct = Eigen::MatrixXd::Zero(x.size(), count);
    for (Index k = 0; k < count; ++k) {
      excesses[k] = excess(rows_[k], x, y);
      for (const LinearTerm& term : rows_[k].outputs) aims(term.entry, k) += term.coefficient;
      for (const LinearTerm& term : rows_[k].inputs) direct(term.entry, k) += term.coefficient;
    }
    return {excesses, (points.gradients(aims, {}) + direct).transpose()};
  }

  /// The shortest step that meets the equations, and those inequalities that do not yet hold.
  Eigen::VectorXd newton_step(Eigen::MatrixXd slopes, Eigen::VectorXd excesses) const {
    for (Index k = count_; k < excesses.size(); ++k) {
      const double aim = tuning::inward_aim * slopes.row(k).cwiseAbs().sum();
      if (excesses[k] < -aim / 2) slopes.row(k).setZero();
      excesses[k] = excesses[k] < -aim / 2 ? 0 : excesses[k] + aim;
    }
    Eigen::MatrixXd gram = slopes.lazyProduct(slopes.transpose());
    gram.diagonal().array() = gram.diagonal().array() * (1 + tuning::newton_ridge) + smallest_normal<float>;
    const Eigen::VectorXd step = slopes.transpose().lazyProduct(inverted(gram).lazyProduct(excesses).eval());
    return step / std::max(1.0, step.cwiseAbs().maxCoeff() / tuning::edge_clearance);
  }

  /// Mixes the equations until each depends on an input of its own, widens `box` along those, and looks at its faces.
  bool has_root(const circuit::Circuit& network, Box box, Eigen::MatrixXd slopes, const Eigen::VectorXd& room) const {
    Eigen::MatrixXd mix = Eigen::MatrixXd::Identity(count_, count_);
    std::vector<Index> own(count_);
    for (Index k = 0; k < count_; ++k) {
      if (!(slopes.row(k).cwiseAbs().maxCoeff(&own[k]) > 0)) return false;
      const Eigen::VectorXd factors = slopes.col(own[k]) - Eigen::VectorXd::Unit(count_, k);
      const double pivot = slopes(k, own[k]);
      for (Eigen::MatrixXd* each : {&slopes, &mix}) *each -= factors.lazyProduct((each->row(k) / pivot).eval());
      if (std::count(own.begin(), own.begin() + k, own[k]) > 0) return false;
      box.lower[own[k]] -= tuning::root_reach * room[own[k]];
      box.upper[own[k]] += tuning::root_reach * room[own[k]];
    }
    CircuitBounds bounds(network);
    bounds.enter(box, nullptr);
    if (!bounds.output_sizes().allFinite()) return false;
    const auto is_positive = [&](const Clause& terms, const Eigen::VectorXd& shares, const Box& where) {
      return least(bounds.planes_below({objective_of(terms, shares, box, bounds.output_sizes())})[0], where) > 0;
    };
    const Clause equations(rows_.begin(), rows_.begin() + count_);
    for (Index k = 0; k < count_; ++k) {
      Box below = box, above = box;
      below.upper[own[k]] = box.lower[own[k]];
      above.lower[own[k]] = box.upper[own[k]];
      const Eigen::VectorXd shares = mix.row(k);
      if (!is_positive(equations, shares, above) || !is_positive(equations, -shares, below)) return false;
    }
    return std::all_of(rows_.begin() + count_, rows_.end(),
                       [&](const Inequality& each) { return is_positive({each}, -Eigen::VectorXd::Ones(1), box); });
  }

  Clause rows_;  // the equations come first
  Index count_;
};

}  // namespace deept::detail::branching
