#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <optional>
#include <random>
#include <vector>

#include <deept/backward/gradient.hpp>
#include <deept/verify/property/violation.hpp>

namespace deept::detail::branching {

/// Projected descent on a clause's largest excess, within the box of one case. It refers to all that it is given.
template <Backend B>
class BoxAttack {
 public:
  struct Effort {
    Index clauses;  ///< those nearest to holding at the centre
    int starts;     ///< for each: the centre, and then random points
    int steps;
  };

  BoxAttack(const Subject<B>& subject, const PropertyCase& one, const std::function<bool()>& stop, unsigned seed)
      : subject_(subject), case_(one), box_(witness_box(one)), stop_(stop), random_(seed) {}

  /// Throws `Interrupted` if it is stopped.
  std::optional<Witness> search(const std::vector<Index>& open, const Effort& effort) {
    if (open.empty()) return std::nullopt;
    const Eigen::VectorXd centre = box_.nearest(box_.centre()), y = outputs_of(subject_, centre);
    auto order = ascending_order(std::ssize(open), [&](Index k) { return shortfall(case_.bad[open[k]], centre, y); });
    order.resize(std::min(std::ssize(order), effort.clauses));
    for (int start = 0; start < effort.starts; ++start) {
      for (const Index k : order) {
        if (auto found = descend(case_.bad[open[k]], start == 0 ? centre : random_point(), effort.steps, 1))
          return found;
        if (stop_()) throw Interrupted();
      }
    }
    return std::nullopt;
  }

  /// A witness at or near `x`, which seems to be one.
  std::optional<Witness> confirm(const Eigen::VectorXd& x) const {
    const Eigen::VectorXd y = outputs_of(subject_, x);
    for (const Clause& clause : case_.bad) {
      if (shortfall(clause, x, y) <= 0) return descend(clause, x, 24, 0.02);
    }
    return std::nullopt;
  }

 private:
  Eigen::VectorXd random_point() {
    Eigen::VectorXd x = box_.centre();
    for (Index i = 0; i < x.size(); ++i) x[i] += box_.radius(i) * std::uniform_real_distribution<>(-1, 1)(random_);
    return box_.nearest(x);
  }

  /// Steps shrink from `stride` times the box's radii to a hundredth of that. It goes on past the first violation,
  /// since a deeper one survives another program's rounding.
  std::optional<Witness> descend(const Clause& clause, Eigen::VectorXd x, int steps, double stride) const {
    using Point = typename Subject<B>::Point;
    Eigen::VectorXd best = x;
    double lowest = infinity<double>;
    for (int step = 0; step < steps && (step == 0 || !stop_()); ++step) {
      const Point input = recorded(Point::point(flat_tensor<B>(x))), output = subject_.on_point(input, {});
      const Eigen::VectorXd y = to_vector(form_of(output).centre);
      const double now = shortfall(clause, x, y);
      if (now < lowest) std::tie(lowest, best) = std::pair(now, x);
      if (!std::isfinite(now)) break;
      const Index worst = ascending_order(std::ssize(clause), [&](Index k) { return -excess(clause[k], x, y); })[0];
      const Objective objective = objective_of(clause, Eigen::VectorXd::Unit(std::ssize(clause), worst), box_, y);
      const auto slope = gradient(weighted_sum(output, objective.outputs), input).values();
      const double length = stride * std::pow(0.01, static_cast<double>(step) / steps);
      for (Index i = 0; i < x.size(); ++i) {
        const double rise = slope[i] + objective.inputs.slope[i];
        x[i] -= length * box_.radius(i) * ((rise > 0) - (rise < 0));
      }
      x = box_.nearest(x);
    }
    return lowest > 0 ? std::nullopt : witness_near(subject_, case_, clause, best);
  }

  const Subject<B>& subject_;
  const PropertyCase& case_;
  Box box_;
  const std::function<bool()>& stop_;
  std::mt19937 random_;
};

}  // namespace deept::detail::branching
