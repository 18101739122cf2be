#pragma once

#include <algorithm>
#include <vector>

#include <deept/graph/running/intervals.hpp>
#include <deept/verify/circuit/from_graph.hpp>
#include <deept/verify/claims/formula.hpp>
#include <deept/verify/property/circuit_bounds.hpp>
#include <deept/verify/property/input_set.hpp>
#include <deept/verify/radius_search.hpp>

// Where a zonotope fails on a box, a circuit may not: it bounds each neuron by a backward pass of its own.

namespace deept::detail {

namespace tuning {
inline constexpr Index most_circuit_work = Index{1} << 23;  ///< past this, an attempt would take minutes
inline constexpr int brief_gate_rounds = 6;
inline constexpr double hopeless_circuit = 3;  ///< times the zonotope's shortfall
}  // namespace tuning

/// Lower bounds on some sums of a circuit's outputs, over a box.
class CircuitMargins {
 public:
  /// Refers to `network`.
  CircuitMargins(const circuit::Circuit& network, branching::Box box, const std::vector<LinearSum>& sums)
      : bounds_(network), box_(std::move(box)), lower_(Eigen::VectorXd::Constant(std::ssize(sums), -infinity<double>)) {
    inherited_ = bounds_.enter(box_, nullptr);
    for (const LinearSum& sum : sums) {
      const Clause failure{{.inputs = {}, .outputs = sum.terms, .bound = -sum.constant.low}};
      objectives_.push_back(objective_of(failure, Eigen::VectorXd::Ones(1), box_, bounds_.output_sizes()));
    }
    raise();
  }

  double least() const { return lower_.minCoeff(); }

  void tighten() {
    bounds_.enter_closely(box_, inherited_, 1);
    raise();
  }

  /// Whether a few splits make them all positive.
  bool are_positive() {
    return std::ranges::all_of(ascending_order(lower_.size(), [&](Index k) { return lower_[k]; }), [&](Index k) {
      int rounds = 0;
      const auto is_enough = [&](const Eigen::VectorXd&) { return ++rounds > tuning::brief_gate_rounds; };
      return lower_[k] > 0 || bounds_.positive_by_neurons(objectives_[k], {}, Deadline::none(), is_enough);
    });
  }

 private:
  void raise() {
    Eigen::VectorXd blame = Eigen::VectorXd::Zero(box_.size());
    for (Index k = 0; k < lower_.size(); ++k) {
      check_time_limit();
      if (lower_[k] <= 0)
        lower_[k] = std::max(lower_[k], branching::least(bounds_.tuned_plane(objectives_[k], box_, blame), box_));
    }
  }

  branching::CircuitBounds bounds_;
  branching::Box box_;
  branching::Inheritance inherited_;
  std::vector<branching::Objective> objectives_;
  Eigen::VectorXd lower_;
};

/// `failed`, an attempt to show that all `sums` of the outputs of `graph` are positive on `region`, raised by what a
/// circuit shows on the box around that.
template <Backend B>
Attempt with_second_opinion(Attempt failed, const Graph<B>& graph, const AffineForm<B>& region,
                            const std::vector<LinearSum>& sums) {
  circuit::Demand demand{branching::InputSet().expressions(region.size()),
                         std::vector<bool>(graph.output_shape().size(), true)};
  const auto network = circuit::circuit_of(graph, demand);
  if (!network || network->work > tuning::most_circuit_work) return failed;
  const Buffer<B> reach = radii(region);
  CircuitMargins margins(*network,
                         {to_vector(ends(region.centre, reach, -1)), to_vector(ends(region.centre, reach, 1))}, sums);
  const bool has_hope = margins.least() > tuning::hopeless_circuit * failed.margin;
  if (has_hope && margins.least() <= 0) margins.tighten();
  failed.opening = std::max(failed.opening, margins.least());
  failed.margin = std::max(failed.margin, margins.least());
  if (has_hope && failed.margin <= 0 && margins.are_positive()) failed.margin = smallest_normal<double>;
  failed.gain = failed.margin - failed.opening;
  ++failed.passes;
  return failed;
}

}  // namespace deept::detail
