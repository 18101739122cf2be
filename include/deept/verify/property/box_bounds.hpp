#pragma once

#include <functional>
#include <memory>

#include <deept/backend/time_limit.hpp>
#include <deept/verify/property/excess.hpp>

namespace deept::detail::branching {

/// What the bounds on a box leave to those on the boxes inside it. May be null.
using Inheritance = std::shared_ptr<const Eigen::VectorXd>;

/// Bounds a network on one box at a time. Not for several threads at once.
class BoxBounds {
 public:
  /// Is shown a point at which a bound is lowest, and says whether to end the search.
  using Inspect = std::function<bool(const Eigen::VectorXd&)>;

  virtual ~BoxBounds() = default;

  /// Moves to `box`, which lies inside the one that left `inherited`.
  virtual Inheritance enter(const Box& box, const Inheritance& inherited) = 0;

  /// The same, with tighter bounds if there are any, in up to `share` of the time that is left. Null if there are none.
  virtual Inheritance enter_closely(const Box&, const Inheritance&, double /*share*/) { return nullptr; }

  /// How large each output can be.
  virtual const Eigen::VectorXd& output_sizes() const = 0;

  /// How far a runtime's rounding can move each output, roughly. No halving makes that less.
  virtual Eigen::VectorXd output_noise() const = 0;

  /// A plane below each objective, quickly.
  virtual std::vector<Plane> planes_below(const std::vector<Objective>& objectives) = 0;

  /// A plane below one objective, tuned to be high on `part` of the box. Unless it is positive there, adds to `blame`
  /// how much of the plane's distance from the objective each input's width causes.
  virtual Plane tuned_plane(const Objective& objective, const Box& part, Eigen::VectorXd& blame) = 0;

  /// Whether branching on neurons shows that the objective is positive, before the deadline, at every point of the
  /// box where none of the `excesses` is.
  virtual bool positive_by_neurons(const Objective&, const std::vector<Objective>& /*excesses*/, const Deadline&,
                                   const Inspect&) {
    return false;
  }

  /// Assumptions that cover those of `inherited`, which the last `enter` left. Empty if halving the box does more.
  virtual std::vector<Inheritance> cases_of(const Inheritance&) const { return {}; }

  /// The outputs at a point, or nearly so.
  virtual Eigen::VectorXd outputs_at(const Eigen::VectorXd& x) = 0;
};

}  // namespace deept::detail::branching
