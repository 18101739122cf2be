#pragma once

#include <algorithm>
#include <functional>
#include <random>
#include <vector>

#include <deept/backward/gradient.hpp>
#include <deept/transformers/linear.hpp>
#include <deept/verify/property/excess.hpp>

namespace deept::detail {

template <Backend B>
Tensor<B> flat_tensor(const Eigen::VectorXd& values) {
  return {{values.size()}, to_buffer<B>(values)};
}

/// `weights . x`, for a flat `x`.
template <Zonotope Z>
Z weighted_sum(Z x, const Eigen::VectorXd& weights) {
  return linear(std::move(x), flat_tensor<BackendOf<Z>>(weights));
}

/// Where a descent starts, and how far it goes.
struct Descent {
  Eigen::VectorXd from;
  int steps;
  double pace = 1;  ///< the share of the region's reach that its first step covers
};

/// Where an attack may go, and how it moves there.
class AttackRegion {
 public:
  virtual ~AttackRegion() = default;

  virtual Eigen::VectorXd centre() const = 0;
  virtual Descent random_descent(int steps, std::mt19937& random) const = 0;
  /// The point after step `k` of `descent`, which goes from `x` against `slope`.
  virtual Eigen::VectorXd step(const Descent& descent, int k, const Eigen::VectorXd& x,
                               const Eigen::VectorXd& slope) const = 0;
  /// The share of step `k`'s aim that comes from the inequalities that were worst before.
  virtual double memory(int /*k*/) const { return 0; }
};

struct AttackEffort {
  Index clauses;  ///< those nearest to holding at the centre
  int starts;     ///< for each: the centre, and then random points
  int steps;
};

/// Descends on the largest excess of a clause, to find a point at which the clause holds.
template <Backend B>
class GradientAttack {
 public:
  using Point = MultiNormZonotope<B, L2>;
  using Network = std::function<Point(Point)>;  ///< from a flat input to a flat output
  /// Sees the inputs and outputs at each point, and says whether to end the descent there.
  using EndsAt = std::function<bool(const Eigen::VectorXd&, const Eigen::VectorXd&)>;

  /// The point of a descent at which a clause came nearest to holding.
  struct Lowest {
    Eigen::VectorXd x;
    double shortfall = infinity<double>;
  };

  GradientAttack(Network network, EndsAt ends_at, unsigned seed)
      : network_(std::move(network)), ends_at_(std::move(ends_at)), random_(seed) {}

  /// Descends on one clause after another, until `is_enough` says so of where one got to.
  void search(const AttackRegion& region, const std::vector<const Clause*>& clauses, const AttackEffort& effort,
              const std::function<bool(const Clause&, const Lowest&)>& is_enough) {
    if (clauses.empty()) return;
    const Eigen::VectorXd centre = region.centre();
    const Eigen::VectorXd y = to_vector(form_of(network_(Point::point(flat_tensor<B>(centre)))).centre);
    auto order =
        ascending_order(std::ssize(clauses), [&](Index k) { return branching::shortfall(*clauses[k], centre, y); });
    order.resize(std::clamp<Index>(effort.clauses, 0, std::ssize(order)));
    for (int start = 0; start < effort.starts; ++start) {
      for (const Index k : order) {
        const Descent descent =
            start == 0 ? Descent{centre, effort.steps} : region.random_descent(effort.steps, random_);
        if (is_enough(*clauses[k], descend(region, *clauses[k], descent))) return;
      }
    }
  }

  Lowest descend(const AttackRegion& region, const Clause& clause, const Descent& descent) const {
    Lowest lowest{descent.from};
    Eigen::VectorXd x = descent.from, aim;
    for (int k = 0;; ++k) {
      const Point input = recorded(Point::point(flat_tensor<B>(x))), output = network_(input);
      const Eigen::VectorXd y = to_vector(form_of(output).centre);
      const double now = branching::shortfall(clause, x, y);
      if (now < lowest.shortfall) lowest = {x, now};
      if (!std::isfinite(now) || ends_at_(x, y) || k >= descent.steps) return lowest;
      const Inequality& worst =
          *std::ranges::max_element(clause, {}, [&](const Inequality& each) { return branching::excess(each, x, y); });
      const Eigen::VectorXd own = coefficients_in(worst.outputs, y.size());
      aim = k > 0 ? own + region.memory(k) * (aim - own) : own;
      const Point sum = weighted_sum(output, aim);
      x = region.step(descent, k, x,
                      to_vector(buffer_of(gradient(sum, input))) + coefficients_in(worst.inputs, x.size()));
    }
  }

 private:
  static Eigen::VectorXd coefficients_in(const std::vector<LinearTerm>& terms, Index size) {
    Eigen::VectorXd coefficients = Eigen::VectorXd::Zero(size);
    for (const LinearTerm& term : terms) coefficients[term.entry] += term.coefficient;
    return coefficients;
  }

  Network network_;
  EndsAt ends_at_;
  std::mt19937 random_;
};

}  // namespace deept::detail
