#pragma once

#include <functional>
#include <utility>

#include <deept/backend/time_limit.hpp>
#include <deept/verify/mondeq/algebra.hpp>

// Newton's method on `objective(y) - mu (log det(a matrix of y) + sum log y_a)`, which is all the solver that the
// monDEQ programs need. Every iterate is strictly feasible, so any of them gives a valid bound.

namespace deept::detail::sdp {

namespace tuning {
inline constexpr double hessian_ridge = 1e-12;
inline constexpr int most_backtracks = 60;
inline constexpr double backtrack = 0.7;
}  // namespace tuning

/// Throws unless `seconds` is 0 or more. It may be infinite. The thread's `TimeLimit` counts too.
inline Deadline deadline_of(const char* function, double seconds) {
  require(seconds >= 0, function, ": seconds must not be negative, but is ", seconds);
  return Deadline(seconds).or_sooner(Deadline::of_this_thread());
}

struct Derivatives {
  Vector gradient;
  Vector drift;    ///< the gradient's derivative with respect to `mu`
  Matrix hessian;  ///< only the lower triangle is read
};

class BarrierProblem {
 public:
  virtual ~BarrierProblem() = default;

  /// The barrier function, or infinity where `y` is not feasible.
  double barrier(const Vector& y, double mu) {
    if (!y.allFinite() || !(y.head(positive()).array() > 0).all()) return infinity<double>;
    const double value = evaluate(y, mu) - mu * y.head(positive()).array().log().sum();
    return std::isfinite(value) ? value : infinity<double>;
  }

  /// Moves a feasible `y` until the squared Newton decrement is below `mu / 2`, and leaves the problem evaluated there.
  /// False if it got stuck, or `stop` said so first.
  bool centre(Vector& y, double mu, const std::function<bool()>& stop) {
    constexpr int most_steps = 100;
    double value = barrier(y, mu);
    for (int step = 0; step < most_steps && std::isfinite(value) && !stop(); ++step) {
      // A fresh Hessian at each step would cost a fifth of the time, in page faults.
      Derivatives found{Vector(y.size()), Vector(y.size()), hessian_.release()};
      auto& [gradient, drift, hessian] = found;
      hessian.setZero(y.size(), y.size());
      differentiate(mu, found);
      gradient.head(positive()) -= mu * y.head(positive()).cwiseInverse();
      drift.head(positive()) -= y.head(positive()).cwiseInverse();
      hessian.diagonal().head(positive()) += mu * y.head(positive()).cwiseAbs2().cwiseInverse();
      hessian.diagonal() *= 1 + tuning::hessian_ridge;
      if (!hessian_.factor(std::move(hessian))) return false;
      const Vector direction = hessian_.solve(-gradient);
      if (-gradient.dot(direction) < mu / 2) {
        correction_ = direction;
        tangent_ = hessian_.solve(-drift);
        return true;
      }
      const double length = step_length(y, direction, mu, value);
      y += length * direction;
      value = barrier(y, mu);
      if (length == 0) return false;
    }
    return false;
  }

  /// After `centre` has succeeded, lowers `mu` and moves `y` along the tangent of the path of centres. A plain Newton
  /// step would overshoot here, and end so near the boundary that the next ones stall.
  void advance(Vector& y, double& mu) {
    constexpr double shrink = 0.3;
    const Vector direction = correction_ - (1 - shrink) * mu * tangent_;
    mu *= shrink;
    y += step_length(y, direction, mu, barrier(y, mu)) * direction;
  }

 protected:
  /// How many of the multipliers, from the first, must be positive.
  virtual Index positive() const = 0;
  /// The barrier function without the logarithms of `y`. Not finite if the matrix is not positive definite.
  virtual double evaluate(const Vector& y, double mu) = 0;
  /// Fills in its derivatives where it was last evaluated. They come with the right sizes, and a Hessian of zeros.
  virtual void differentiate(double mu, Derivatives& result) = 0;

 private:
  /// Backtracks while the value falls. The first feasible step after an infeasible one is skipped: it lies so near the
  /// boundary that the next steps would be short.
  double step_length(const Vector& y, const Vector& direction, double mu, double value) {
    double best = 0, length = 1;
    bool was_feasible = true;
    for (int trial = 0; trial < tuning::most_backtracks; ++trial, length *= tuning::backtrack) {
      const double tried = barrier(y + length * direction, mu);
      if (!std::exchange(was_feasible, std::isfinite(tried))) continue;
      if (tried < value) {
        value = tried;
        best = length;
      } else if (best > 0) {
        break;
      }
    }
    return best;
  }

  Cholesky hessian_;
  Vector correction_, tangent_;  ///< at the last centre: the Newton step, and `dy / dmu`
};

}  // namespace deept::detail::sdp
