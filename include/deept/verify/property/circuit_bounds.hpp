#pragma once

#include <memory>
#include <vector>

#include <deept/verify/circuit/assembler.hpp>
#include <deept/verify/circuit/gate_search.hpp>
#include <deept/verify/circuit/points.hpp>
#include <deept/verify/property/box_bounds.hpp>

namespace deept::detail::branching {

namespace tuning {
inline constexpr circuit::Effort plane_effort{.rounds = 3, .step = 0.7, .decay = 0.7};
inline constexpr circuit::Effort range_effort{.rounds = 8, .step = 0.7, .decay = 0.8};
inline constexpr double share_for_ranges = 0.6;  ///< of the time that is left
inline constexpr double slope_blame = 0.1;
}  // namespace tuning

/// Bounds any circuit by substituting backwards, from each gate that bends and from the outputs.
class CircuitBounds final : public BoxBounds {
 public:
  /// Refers to `network`.
  explicit CircuitBounds(const circuit::Circuit& network) : circuit_(network), relaxer_(network), points_(network, 1) {}

  Inheritance enter(const Box& box, const Inheritance& inherited) override {
    return relax(box, inherited, {0}, tuning::share_for_ranges);
  }

  Inheritance enter_closely(const Box& box, const Inheritance& inherited, double share) override {
    return relax(box, inherited, tuning::range_effort, share);
  }

  const Eigen::VectorXd& output_sizes() const override { return sizes_; }
  Eigen::VectorXd output_noise() const override { return noise_; }

  std::vector<Plane> planes_below(const std::vector<Objective>& objectives) override {
    std::vector<Plane> planes;
    circuit::Walk& walk = relaxer_.tuners.first().walk;
    for (Index first = 0; first < std::ssize(objectives); first += circuit::tuning::columns_a_walk) {
      const Index count = std::min(circuit::tuning::columns_a_walk, std::ssize(objectives) - first);
      walk.start(count);
      for (Index c = 0; c < count; ++c) add_seeds(walk.seeds, objectives[first + c], c);
      if (is_finite_) walk.back(box_);
      for (Index c = 0; c < count; ++c) planes.push_back(plane_of(walk, c, objectives[first + c]));
    }
    return planes;
  }

  Plane tuned_plane(const Objective& objective, const Box& part, Eigen::VectorXd& blame) override {
    circuit::Tuner& tuner = relaxer_.tuners.first();
    Plane best{Eigen::VectorXd::Zero(box_.size()), -infinity<double>};
    if (!is_finite_) return best;
    tuner.walk.start(1);
    add_seeds(tuner.walk.seeds, objective, 0);
    const circuit::Expression inputs = expression_of(objective.inputs.slope);
    tuner.walk.seeds.push_back({&inputs, 0, 1});
    double highest = -infinity<double>;
    tuner.climb(part, tuning::plane_effort, [&] {
      Plane plane = sum_of(tuner.walk.plane(0), {Eigen::VectorXd::Zero(box_.size()), objective.inputs.offset}, box_);
      if (const double low = least(plane, part); low > highest)
        std::tie(best, highest) = std::pair(std::move(plane), low);
      return highest > 0 || relaxer_.relaxed.loose.empty();
    });
    if (highest <= 0) add_blame(tuner.walk, best, blame);
    return best;
  }

  bool positive_by_neurons(const Objective& objective, const std::vector<Objective>& excesses, const Deadline& deadline,
                           const Inspect& inspect) override {
    const circuit::Expression inputs = expression_of(objective.inputs.slope);
    circuit::Goal goal{
        {{&inputs, 0, 1}}, sum_error(0) * std::abs(objective.inputs.offset) - objective.inputs.offset, {}};
    if (!is_finite_ || !std::isfinite(goal.level)) return false;
    add_seeds(goal.terms, objective, 0);
    for (const Objective& excess : excesses) {
      if (reads_only_needed_inputs(excess))
        goal.constraints.push_back(expression_of(excess, steepness(objective) / steepness(excess)));
    }
    return exceeds_by_gates(relaxer_, box_, std::move(goal), deadline, inspect);
  }

  /// A jump stays open however small a box around it is. So once few are left, the first is split by cases.
  std::vector<Inheritance> cases_of(const Inheritance& inherited) const override {
    const auto jump = relaxer_.lone_jump();
    if (!is_finite_ || !jump) return {};
    std::vector<Inheritance> cases;
    for (const Interval& side : jump->sides) {
      auto ends = std::make_shared<Eigen::VectorXd>(*inherited);
      ends->segment<2>(2 * jump->operand) << side.low, side.high;
      cases.push_back(std::move(ends));
    }
    return cases;
  }

  Eigen::VectorXd outputs_at(const Eigen::VectorXd& x) override {
    points_.run(x);
    return points_.outputs(0);
  }

 private:
  Inheritance relax(const Box& box, const Inheritance& inherited, const circuit::Effort& effort, double share_of_time) {
    box_ = box;
    auto ends = std::make_shared<Eigen::VectorXd>(inherited ? *inherited : relaxer_.no_ends());
    is_finite_ = relaxer_.relax(box, *ends, effort, Deadline(share_of_time * TimeLimit::seconds_left()));
    sizes_.setConstant(std::ssize(circuit_.outputs), infinity<double>);
    noise_.setZero(sizes_.size());
    for (Index k = 0; k < sizes_.size() && is_finite_; ++k) {
      sizes_[k] = circuit_.outputs[k].is_zero() ? 0 : relaxer_.range_of(circuit_.outputs[k]).magnitude();
      noise_[k] = relaxer_.relaxed.pad_of(circuit_.outputs[k]);
      for (const circuit::Term& term : circuit_.outputs[k].terms)
        noise_[k] += std::abs(term.weight) * relaxer_.relaxed.pads[term.variable];
    }
    return is_finite_ ? ends : inherited;
  }

  static circuit::Expression expression_of(const Eigen::VectorXd& slope) {
    circuit::Expression sum;
    for (circuit::Variable v = 0; v < slope.size(); ++v) {
      if (slope[v] != 0) sum.terms.push_back({v, slope[v]});
    }
    return sum;
  }

  /// `objective` times `factor`, which is positive.
  circuit::Expression expression_of(const Objective& objective, double factor) const {
    circuit::ExpressionSum sum;
    sum.add(1, expression_of(objective.inputs.slope), 0).add(1, {{}, objective.inputs.offset}, 0);
    for (Index k = 0; k < objective.outputs.size(); ++k) sum.add(objective.outputs[k], circuit_.outputs[k], 0);
    return circuit::ExpressionSum().add(factor, sum.result(), 0).result();
  }

  /// An equality that has removed an input does not. Its multiplier could gain nothing, and would unsettle the others.
  bool reads_only_needed_inputs(const Objective& objective) const {
    for (Index i = 0; i < box_.size(); ++i) {
      if (objective.inputs.slope[i] != 0 && box_.is_free(i) && circuit_.needed[i] == 0) return false;
    }
    return true;
  }

  /// How far a plane below `objective` falls across the box.
  double steepness(const Objective& objective) {
    return planes_below({objective})[0].slope.cwiseAbs().dot(box_.upper - box_.lower) + underflow_error;
  }

  void add_seeds(std::vector<circuit::Seed>& seeds, const Objective& objective, Index column) const {
    for (Index k = 0; k < objective.outputs.size(); ++k) {
      if (objective.outputs[k] != 0) seeds.push_back({&circuit_.outputs[k], column, objective.outputs[k]});
    }
  }

  Plane plane_of(const circuit::Walk& walk, Index column, const Objective& objective) const {
    if (!is_finite_) return {Eigen::VectorXd::Zero(box_.size()), relaxer_.is_empty ? 1 : -infinity<double>};
    return sum_of(walk.plane(column), objective.inputs, box_);
  }

  /// A gate's looseness is blamed on the inputs as far as they move it.
  void add_blame(const circuit::Walk& walk, const Plane& plane, Eigen::VectorXd& blame) const {
    const auto& loose = relaxer_.relaxed.loose;
    for (Index g = 0; g < std::ssize(loose); ++g) {
      const double cost = 2 * std::abs(walk.weight(loose[g].variable, 0)) * loose[g].lines.band_radius;
      const auto moves = relaxer_.moves_of(g);
      for (Index i = 0; i < moves.size(); ++i) blame[relaxer_.free_inputs[i]] += cost * moves[i];
    }
    for (const Index i : relaxer_.free_inputs)
      blame[i] += tuning::slope_blame * std::abs(plane.slope[i]) * box_.radius(i);
  }

  const circuit::Circuit& circuit_;
  circuit::Relaxer relaxer_;
  circuit::Points points_;
  Box box_;
  bool is_finite_ = false;
  Eigen::VectorXd sizes_;
  Eigen::VectorXd noise_;
};

}  // namespace deept::detail::branching
