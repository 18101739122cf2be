#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <memory>
#include <vector>

#include <deept/verify/circuit/relaxed.hpp>
#include <deept/verify/circuit/sparse_rows.hpp>

namespace deept::detail::circuit {

/// The weight of one column on an expression.
struct Seed {
  const Expression* expression;
  Index column;
  double weight;
};

/// A column's assumption that a loose gate's operand lies in a part of its range.
struct Cut {
  Index gate;  ///< among the loose ones
  Interval range;
  std::shared_ptr<const Lines> lines;
  double scale;           ///< of the multiplier
  double multiplier = 0;  ///< on the lower end if it is positive, and otherwise on the upper
};

/// A cut, and the column that makes it.
struct PlacedCut {
  Cut* cut;
  Index column;
  double operand = 0;  ///< in the worst case
};

/// An expression that is not positive where it matters, so that a column may add any multiple of it.
struct Constraint {
  const Expression* expression;
  Index column;
  double* multiplier;
  double value = 0;  ///< in the worst case
};

/// Substitutes backwards from some expressions to the inputs, as CROWN does, for many columns at once. Each column has
/// its own knobs and cuts. It refers to the relaxed circuit, and is for one thread.
class Walk {
 public:
  explicit Walk(const Relaxed& relaxed)
      : relaxed_(relaxed),
        circuit_(relaxed.circuit),
        weights_(circuit_.size()),
        values_(circuit_.size()),
        knobs_(circuit_.size()),
        waiting_(circuit_.size() / word + 1) {}

  /// Forgets the seeds, the cuts and the knobs.
  void start(Index columns) {
    width_ = in_lanes(columns);
    seeds.clear();
    cuts.clear();
    constraints.clear();
    knobs_.restart(width_);
    for (auto* each : {&offsets_, &bounds_, &first_, &second_, &spare_}) each->resize(width_);
  }

  Index width() const { return width_; }

  /// Bounds each column from below, for free inputs in `box`.
  void back(const branching::Box& box) {
    weights_.restart(width_);
    visited_.clear();
    std::ranges::fill(offsets_, 0);
    std::ranges::fill(waiting_, 0);
    const auto gate_of = [&](const PlacedCut& each) { return relaxed_.loose[each.cut->gate].variable; };
    if (!std::ranges::is_sorted(cuts, {}, gate_of)) std::ranges::stable_sort(cuts, {}, gate_of);
    next_cut_ = cuts.rbegin();
    for (const PlacedCut& placed : cuts) weight_on(relaxed_.loose[placed.cut->gate].variable);
    for (const Seed& seed : seeds) plant(seed);
    for (const Constraint& each : constraints) plant({each.expression, each.column, *each.multiplier});
    bounds_.assign(width_, 0);
    for (Index k = std::ssize(waiting_) - 1; k >= 0; --k) {
      while (waiting_[k] != 0) pull(static_cast<Variable>(k * word + std::bit_width(waiting_[k]) - 1), box);
    }
    for (Index c = 0; c < width_; ++c)
      bounds_[c] = std::isfinite(bounds_[c] + offsets_[c]) ? bounds_[c] + offsets_[c] : -infinity<double>;
  }

  double bound(Index column) const { return bounds_[column]; }

  /// The plane over the inputs that gave that bound.
  branching::Plane plane(Index column) const {
    branching::Plane plane{Eigen::VectorXd::Zero(circuit_.inputs),
                           std::isfinite(bounds_[column]) ? offsets_[column] : -infinity<double>};
    for (auto v = visited_.rbegin(); v != visited_.rend() && *v < circuit_.inputs && std::isfinite(plane.offset); ++v)
      plane.slope[*v] = weights_.at(*v)[column];
    return plane;
  }

  double weight(Variable v, Index column) const { return weights_.has(v) ? weights_.at(v)[column] : 0; }

  /// Those of a loose gate, for each column. Any setting from -1 to 1 is sound.
  double* knobs(Variable gate) {
    const bool is_new = !knobs_.has(gate);
    double* row = knobs_[gate];
    if (is_new) fill_columns(row, width_, relaxed_.loose[relaxed_.loose_index[gate]].lines.first_knob);
    return row;
  }

  /// Follows the lines of the last `back` forwards, from the corner at which its plane is lowest. At each loose gate it
  /// calls `visit(gate, weights, first operands, second operands, values)`, with a number for each column.
  template <class Visit>
  void forth(const branching::Box& box, Visit visit) {
    values_.restart(width_);
    auto cut = cuts.begin();
    for (auto v = visited_.rbegin(); v != visited_.rend(); ++v) {
      if (*v < circuit_.inputs) {
        double* value = values_[*v];
        const double* weight = weights_.at(*v);
        for (Index c = 0; c < width_; ++c)
          value[c] = weight[c] > 0 ? box.lower[*v] : weight[c] < 0 ? box.upper[*v] : box.centre(*v);
        continue;
      }
      const Stage& stage = circuit_.stages[circuit_.stage_of[*v]];
      if (stage.kind == Stage::layers) {
        push_layer(stage.layer_of(*v));
        continue;
      }
      for (Index which = 0; which < stage.arity(); ++which)
        evaluate(stage.operand(*v, which), which == 0 ? first_ : second_);
      double* value = values_[*v];
      const double *z1 = first_.data(), *z2 = stage.arity() > 1 ? second_.data() : z1;
      if (relaxed_.roles[*v] == Role::linear) {
        const Line band = relaxed_.bands[*v];
        for_each_column(width_, [=](Index c) { value[c] = band(z1[c], z2[c]); });
        continue;
      }
      const Index index = relaxed_.loose_index[*v];
      const Fan below = relaxed_.loose[index].lines.below, above = relaxed_.loose[index].lines.above;
      const double *weight = weights_.at(*v), *knob = knobs(*v);
      for_each_column(width_, [=](Index c) {
        const double low = below.at(knob[c])(z1[c], z2[c]), high = -above.at(knob[c])(z1[c], z2[c]);
        value[c] = weight[c] < 0 ? high : low;
      });
      for (; cut != cuts.end() && cut->cut->gate == index; ++cut) {
        const Index c = cut->column;
        cut->operand = z1[c];
        value[c] = (weight[c] < 0 ? -1 : 1) * cut->cut->lines->for_weight(weight[c]).at(knob[c])(z1[c], 0);
      }
      visit(relaxed_.loose[index], weight, z1, z2, value);
    }
    for (Constraint& each : constraints) {
      each.value = each.expression->constant;
      for (const Term& term : each.expression->terms) each.value += term.weight * value_of(term.variable)[each.column];
    }
  }

  std::vector<Seed> seeds;
  std::vector<Constraint> constraints;
  std::vector<PlacedCut> cuts;  ///< at most one for a gate and a column, and none on a product

 private:
  static constexpr Index word = 64;

  double* weight_on(Variable v) {
    waiting_[v / word] |= std::uint64_t{1} << v % word;
    return weights_[v];
  }

  void plant(const Seed& seed) {
    const auto& [expression, column, weight] = seed;
    offsets_[column] += weight * expression->constant - std::abs(weight) * relaxed_.pad_of(*expression);
    for (const Term& term : expression->terms) {
      if (relaxed_.roles[term.variable] != Role::zero) weight_on(term.variable)[column] += weight * term.weight;
    }
  }

  void mark_done(Variable v) { waiting_[v / word] &= ~(std::uint64_t{1} << v % word); }

  /// `sums += weights * range`, at its worst.
  void add_least(std::vector<double>& sums, const double* weight, const Interval& range) const {
    const double pad = circuit_.share_lost * range.magnitude(), low = range.low - pad, high = range.high + pad;
    double* sum = sums.data();
    for_each_column(width_, [=](Index c) { sum[c] += weight[c] * (weight[c] > 0 ? low : high); });
  }

  void charge(const double* weight, double pad, double offset = 0) {
    double* sum = offsets_.data();
    for_each_column(width_, [=](Index c) { sum[c] += weight[c] * offset - std::abs(weight[c]) * pad; });
  }

  void pull(Variable v, const branching::Box& box) {
    if (!relaxed_.moves(v)) {
      mark_done(v);
      return add_least(offsets_, weights_.at(v), relaxed_.ranges[v]);
    }
    visited_.push_back(v);
    if (v < circuit_.inputs) {
      mark_done(v);
      return add_least(bounds_, weights_.at(v), {box.lower[v], box.upper[v]});
    }
    const Stage& stage = circuit_.stages[circuit_.stage_of[v]];
    if (stage.kind == Stage::layers) return pull_layer(stage.layer_of(v));
    mark_done(v);
    if (relaxed_.roles[v] == Role::loose) return pull_loose(stage, v);
    const Line& band = relaxed_.bands[v];
    charge(weights_.at(v), relaxed_.pads[v],
           band(stage.operand(v).constant, stage.operand(v, stage.arity() - 1).constant));
    for (Index which = 0; which < stage.arity(); ++which)
      spread(stage.operand(v, which), weights_.at(v), which == 0 ? band.first : band.second);
  }

  /// Passes `factor * weights` on to the terms of `x`.
  void spread(const Expression& x, const double* weight, double factor) {
    for (const Term& term : x.terms) {
      if (factor != 0 && relaxed_.roles[term.variable] != Role::zero)
        add_multiple(weight_on(term.variable), factor * term.weight, weight, width_);
    }
  }

  void pull_layer(const Layer& layer) {
    const Weights& matrix = *layer.weights;
    for (Variable v = layer.first; v < layer.first + matrix.rows(); ++v) {
      if (!weights_.has(v)) continue;
      mark_done(v);
      charge(weights_.at(v), relaxed_.pads[v]);
      product_.from.push_back({weights_.at(v), (v - layer.first) * matrix.columns});
    }
    for (Index k = 0; k < matrix.columns && !product_.from.empty(); ++k) {
      const Variable v = layer.operands[k];
      if (v >= 0 && relaxed_.roles[v] != Role::zero) product_.to.push_back({weight_on(v), k});
    }
    product_.add(matrix.entries.data(), width_);
  }

  void pull_loose(const Stage& stage, Variable v) {
    const Index index = relaxed_.loose_index[v];
    const LooseGate& gate = relaxed_.loose[index];
    const Fan below = gate.lines.below, above = gate.lines.above;
    const double *weight = weights_.at(v), *knob = knobs(v), pad = relaxed_.pads[v];
    const double c1 = stage.operand(v).constant, c2 = stage.operand(v, stage.arity() - 1).constant;
    double *first = first_.data(), *second = second_.data(), *offset = spare_.data();
    for_each_column(width_, [=](Index c) {
      const double up = weight[c] > 0 ? weight[c] : 0, down = up - weight[c];
      const Line line = Line().plus(up, below.at(knob[c])).plus(down, above.at(knob[c]));
      first[c] = line.first;
      second[c] = line.second;
      offset[c] = line(c1, c2) - (up + down) * pad;
    });
    for (; next_cut_ != cuts.rend() && next_cut_->cut->gate == index; ++next_cut_) {
      const Index c = next_cut_->column;
      const Cut& cut = *next_cut_->cut;
      // The multiplier times the operand less its end is never negative on the branch, so it may be taken away.
      const Line line =
          Line{-cut.multiplier, 0, cut.multiplier * (cut.multiplier > 0 ? cut.range.low : cut.range.high)}.plus(
              std::abs(weight[c]), cut.lines->for_weight(weight[c]).at(knob[c]));
      first[c] = line.first;
      offset[c] = line(c1, 0) - std::abs(weight[c]) * relaxed_.pad_of(*cut.lines, {gate.operand}, {gate.operand_pad}) -
                  std::abs(cut.multiplier) * (gate.operand_pad + 2 * circuit_.share_lost * gate.operand.magnitude());
    }
    add_multiple(offsets_.data(), 1, offset, width_);
    for (Index which = 0; which < stage.arity(); ++which)
      spread(stage.operand(v, which), which == 0 ? first : second, 1);
  }

  /// One that the last `back` did not walk through has no weight, and any value serves.
  const double* value_of(Variable v) {
    if (!values_.has(v)) fill_columns(values_[v], width_, relaxed_.ranges[v].low / 2 + relaxed_.ranges[v].high / 2);
    return values_.at(v);
  }

  void evaluate(const Expression& x, std::vector<double>& sums) {
    fill_columns(sums.data(), width_, x.constant);
    for (const Term& term : x.terms) {
      if (relaxed_.roles[term.variable] != Role::zero)
        add_multiple(sums.data(), term.weight, value_of(term.variable), width_);
    }
  }

  void push_layer(const Layer& layer) {
    const Weights& matrix = *layer.weights;
    for (Variable v = layer.first; v < layer.first + matrix.rows(); ++v) {
      if (weights_.has(v)) product_.to.push_back({values_[v], (v - layer.first) * matrix.columns});
    }
    for (Index k = 0; k < matrix.columns; ++k) {
      const Variable v = layer.operands[k];
      if (v >= 0 && relaxed_.roles[v] != Role::zero) product_.from.push_back({value_of(v), k});
    }
    product_.add(matrix.entries.data(), width_);
  }

  const Relaxed& relaxed_;
  const Circuit& circuit_;
  Index width_ = 0;
  SparseRows weights_;
  SparseRows values_;
  SparseRows knobs_;
  std::vector<std::uint64_t> waiting_;  // a bit for each variable whose weight has not been passed on
  std::vector<Variable> visited_;       // latest first, with one for each layer
  std::vector<PlacedCut>::reverse_iterator next_cut_;
  std::vector<double> offsets_, bounds_, first_, second_, spare_;
  ScatteredProduct product_;
};

}  // namespace deept::detail::circuit
