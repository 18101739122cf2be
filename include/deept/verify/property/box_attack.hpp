#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <random>
#include <vector>

#include <deept/verify/property/violation.hpp>

namespace deept::detail::branching {

namespace tuning {
inline constexpr double last_step = 0.01;  ///< as a share of the first
inline constexpr int suspect_steps = 24;   ///< from a point that seems to be a witness
inline constexpr double suspect_pace = 0.02;
}  // namespace tuning

/// A box, with shrinking steps by the signs of the slope.
class BoxRegion final : public AttackRegion {
 public:
  explicit BoxRegion(Box box) : box_(std::move(box)) {}

  Eigen::VectorXd centre() const override { return box_.nearest(box_.centre()); }

  Descent random_descent(int steps, std::mt19937& random) const override {
    Eigen::VectorXd x = box_.centre();
    for (Index i = 0; i < x.size(); ++i) x[i] += box_.radius(i) * std::uniform_real_distribution<>(-1, 1)(random);
    return {box_.nearest(x), steps};
  }

  Eigen::VectorXd step(const Descent& descent, int k, const Eigen::VectorXd& x,
                       const Eigen::VectorXd& slope) const override {
    const double length = descent.pace * std::pow(tuning::last_step, static_cast<double>(k) / descent.steps);
    Eigen::VectorXd next = x;
    for (Index i = 0; i < x.size(); ++i) next[i] -= length * box_.radius(i) * ((slope[i] > 0) - (slope[i] < 0));
    return box_.nearest(next);
  }

 private:
  Box box_;
};

/// Looks for witnesses in one case. A descent goes on past its first violation, since a deeper one survives another
/// program's rounding. It refers to all that it is given.
template <Backend B>
class BoxAttack {
  using Lowest = typename GradientAttack<B>::Lowest;

 public:
  BoxAttack(const Subject<B>& subject, const PropertyCase& one, const std::function<bool()>& stop, unsigned seed)
      : subject_(subject),
        case_(one),
        region_(witness_box(one)),
        stop_(stop),
        gradients_([&subject](auto x) { return subject.on_point(std::move(x), {}); },
                   [&stop](const auto&, const auto&) { return stop(); }, seed) {}

  /// On the clauses in `open`. Throws `Interrupted` if it is stopped.
  std::optional<Witness> search(const std::vector<Index>& open, const AttackEffort& effort) {
    std::vector<const Clause*> clauses;
    for (const Index k : open) clauses.push_back(&case_.bad[k]);
    std::optional<Witness> found;
    gradients_.search(region_, clauses, effort, [&](const Clause& clause, const Lowest& lowest) {
      found = witness_at(clause, lowest);
      if (!found && stop_()) throw Interrupted();
      return found.has_value();
    });
    return found;
  }

  /// A witness at or near `x`, which seems to be one.
  std::optional<Witness> confirm(const Eigen::VectorXd& x) const {
    const Eigen::VectorXd y = outputs_of(subject_, x);
    for (const Clause& clause : case_.bad) {
      if (shortfall(clause, x, y) <= 0)
        return witness_at(clause,
                          gradients_.descend(region_, clause, {x, tuning::suspect_steps, tuning::suspect_pace}));
    }
    return std::nullopt;
  }

 private:
  std::optional<Witness> witness_at(const Clause& clause, const Lowest& lowest) const {
    return lowest.shortfall > 0 ? std::nullopt : witness_near(subject_, case_, clause, lowest.x);
  }

  const Subject<B>& subject_;
  const PropertyCase& case_;
  BoxRegion region_;
  const std::function<bool()>& stop_;
  GradientAttack<B> gradients_;
};

}  // namespace deept::detail::branching
