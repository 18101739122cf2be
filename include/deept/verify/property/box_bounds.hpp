#pragma once

#include <memory>

#include <deept/backend/time_limit.hpp>
#include <deept/verify/property/excess.hpp>

namespace deept::detail::branching {

/// What the bounds on a box leave to those on the boxes inside it. May be null.
using Inheritance = std::shared_ptr<const Eigen::VectorXd>;

/// Bounds a network on one box at a time. Not for several threads at once.
class BoxBounds {
 public:
  virtual ~BoxBounds() = default;

  /// Moves to `box`, which lies inside the one that left `inherited`.
  virtual Inheritance enter(const Box& box, const Inheritance& inherited) = 0;

  /// How large each output can be.
  virtual const Eigen::VectorXd& output_sizes() const = 0;

  /// How far a runtime's rounding can move each output, roughly. No halving makes that less.
  virtual Eigen::VectorXd output_noise() const = 0;

  /// A plane below each objective, quickly.
  virtual std::vector<Plane> planes_below(const std::vector<Objective>& objectives) = 0;

  /// A plane below one objective, tuned to be high on `part` of the box. Unless it is positive there, adds to `blame`
  /// how much of the plane's distance from the objective each input's width causes.
  virtual Plane tuned_plane(const Objective& objective, const Box& part, Eigen::VectorXd& blame) = 0;

  /// Whether branching on neurons shows that the objective is positive throughout the box, before the deadline.
  virtual bool positive_by_neurons(const Objective&, const Deadline&) { return false; }

  /// The outputs at a point, or nearly so.
  virtual Eigen::VectorXd outputs_at(const Eigen::VectorXd& x) = 0;
};

}  // namespace deept::detail::branching
