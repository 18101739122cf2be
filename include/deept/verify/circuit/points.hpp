#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include <deept/verify/circuit/circuit.hpp>
#include <deept/verify/circuit/sparse_rows.hpp>

namespace deept::detail::circuit {

/// A circuit in plain arithmetic on many points at once, and its gradients there. What depends on no input that has
/// changed is not worked out again. It refers to the circuit, and is for one thread.
class Points {
 public:
  Points(const Circuit& circuit, Index count)
      : circuit_(circuit),
        width_(in_lanes(count)),
        values_(circuit.size()),
        slopes_(circuit.size()),
        gradients_(circuit.size()),
        has_changed_(circuit.size(), 1),
        spreads_(circuit.stages.size()),
        first_(width_),
        second_(width_) {
    values_.restart(width_);
    slopes_.restart(width_);
  }

  /// `inputs` has a column for each point.
  void run(const Eigen::MatrixXd& inputs) {
    for (Variable v = 0; v < circuit_.inputs; ++v) {
      double* value = values_[v];
      bool differs = is_first_;
      for (Index c = 0; c < inputs.cols(); ++c)
        differs = std::exchange(value[c], inputs(v, c)) != inputs(v, c) || differs;
      has_changed_[v] = static_cast<char>(differs);
    }
    count_ = inputs.cols();
    for (std::size_t s = 0; s < circuit_.stages.size(); ++s) {
      const Stage& stage = circuit_.stages[s];
      for (const Layer& layer : stage.each_layer) run_layer(layer);
      if (stage.kind != Stage::layers) run_gates(stage, spreads_[s]);
    }
    is_first_ = false;
  }

  Eigen::VectorXd outputs(Index point) const {
    Eigen::VectorXd y(circuit_.outputs.size());
    for (Index k = 0; k < y.size(); ++k) {
      y[k] = circuit_.outputs[k].constant;
      for (const Term& term : circuit_.outputs[k].terms) y[k] += term.weight * values_.at(term.variable)[point];
    }
    return y;
  }

  /// For each point of the last run, the gradient of its column of `aims` times the outputs. A jump has no slope, so it
  /// counts as a smooth step, as wide as the point's `softness` times its stage's usual operand.
  Eigen::MatrixXd gradients(const Eigen::MatrixXd& aims, const Eigen::VectorXd& softness) {
    gradients_.restart(width_);
    for (Index e = 0; e < aims.size(); ++e) {
      if (aims(e) == 0) continue;
      for (const Term& term : circuit_.outputs[e % aims.rows()].terms)
        gradients_[term.variable][e / aims.rows()] += aims(e) * term.weight;
    }
    for (std::size_t s = circuit_.stages.size(); s-- > 0;) {
      const Stage& stage = circuit_.stages[s];
      for (const Layer& layer : stage.each_layer) pull_layer(layer);
      for (Variable v = stage.first; v < stage.end && stage.kind != Stage::layers; ++v) {
        if (gradients_.has(v)) pull_gate(stage, v, spreads_[s], softness);
      }
    }
    Eigen::MatrixXd result(circuit_.inputs, aims.cols());
    for (Variable v = 0; v < circuit_.inputs; ++v) result.row(v) = Eigen::RowVectorXd::Map(gradients_[v], aims.cols());
    return result;
  }

 private:
  bool is_zero(const double* row) const {
    return std::all_of(row, row + count_, [](double x) { return x == 0; });
  }

  void evaluate(const Expression& x, std::vector<double>& sums) const {
    fill_columns(sums.data(), width_, x.constant);
    for (const Term& term : x.terms) add_multiple(sums.data(), term.weight, values_.at(term.variable), width_);
  }

  void run_layer(const Layer& layer) {
    const Weights& matrix = *layer.weights;
    const bool has_changed =
        is_first_ || std::ranges::any_of(layer.operands, [&](Variable v) { return v >= 0 && has_changed_[v] != 0; });
    std::fill_n(has_changed_.begin() + layer.first, matrix.rows(), has_changed);
    for (Variable v = layer.first; v < layer.first + matrix.rows() && has_changed; ++v) {
      if (circuit_.needed[v] == 0) continue;
      fill_columns(values_[v], width_, 0);
      product_.to.push_back({values_[v], (v - layer.first) * matrix.columns});
    }
    for (Index k = 0; k < matrix.columns && !product_.to.empty(); ++k) {
      const Variable v = layer.operands[k];
      if (v >= 0 && !is_zero(values_.at(v))) product_.from.push_back({values_.at(v), k});
    }
    product_.add(matrix.entries.data(), width_);
  }

  /// For a stage with jumps, a gate's slope holds its operand, and `spread` becomes their mean size.
  void run_gates(const Stage& stage, double& spread) {
    const auto reads_change = [&](const Expression& x) {
      return std::ranges::any_of(x.terms, [&](const Term& term) { return has_changed_[term.variable] != 0; });
    };
    for (Variable v = stage.first; v < stage.end; ++v) {
      if (circuit_.needed[v] == 0) continue;
      has_changed_[v] = static_cast<char>(is_first_ || reads_change(stage.operand(v)) ||
                                          reads_change(stage.operand(v, stage.arity() - 1)));
      if (has_changed_[v] == 0) continue;
      evaluate(stage.operand(v), first_);
      if (stage.kind == Stage::product) evaluate(stage.operand(v, 1), second_);
      double* value = values_[v];
      const double* z = first_.data();
      if (stage.kind == Stage::copy) std::copy_n(z, width_, value);
      if (stage.kind == Stage::relu) for_each_column(width_, [=](Index c) { value[c] = z[c] < 0 ? 0 : z[c]; });
      if (stage.kind == Stage::product) std::transform(z, z + width_, second_.begin(), value, std::multiplies());
      for (Index c = 0; c < count_ && stage.kind == Stage::curve; ++c) {
        const Relaxation<double> band =
            std::isfinite(z[c]) ? stage.function.relax(z[c], z[c]) : no_relaxation<double>();
        value[c] = is_bounded<double>(band) ? band.slope * z[c] + band.offset : not_a_number<double>;
        slopes_[v][c] = stage.function.has_jumps ? z[c] : band.slope;
      }
      if (is_first_) spread += std::abs(z[0]) / (stage.end - stage.first);
    }
  }

  void pull_layer(const Layer& layer) {
    const Weights& matrix = *layer.weights;
    for (Variable v = layer.first; v < layer.first + matrix.rows(); ++v) {
      if (gradients_.has(v) && !is_zero(gradients_.at(v)))
        product_.from.push_back({gradients_.at(v), (v - layer.first) * matrix.columns});
    }
    for (Index k = 0; k < matrix.columns && !product_.from.empty(); ++k) {
      if (layer.operands[k] >= 0) product_.to.push_back({gradients_[layer.operands[k]], k});
    }
    product_.add(matrix.entries.data(), width_);
  }

  void pull_gate(const Stage& stage, Variable v, double spread, const Eigen::VectorXd& softness) {
    const double* gradient = gradients_.at(v);
    for (Index which = 0; which < stage.arity(); ++which) {
      if (stage.kind == Stage::product) evaluate(stage.operand(v, 1 - which), first_);
      double* pulled = first_.data();
      const double *value = values_.at(v), *slope = stage.kind == Stage::curve ? slopes_.at(v) : pulled;
      if (stage.kind == Stage::copy) {
        std::copy_n(gradient, width_, pulled);
      } else if (stage.kind == Stage::relu) {
        for_each_column(width_, [=](Index c) { pulled[c] = (value[c] > 0 ? 1 : 0) * gradient[c]; });
      } else if (stage.function.has_jumps) {
        for (Index c = 0; c < count_; ++c) {
          const double width = softness[c] * spread + underflow_error;
          pulled[c] = gradient[c] * width / (width * width + slope[c] * slope[c]);
        }
      } else {
        for_each_column(width_, [=](Index c) { pulled[c] = slope[c] * gradient[c]; });
      }
      for (const Term& term : stage.operand(v, which).terms)
        add_multiple(gradients_[term.variable], term.weight, first_.data(), width_);
    }
  }

  const Circuit& circuit_;
  Index width_;
  Index count_ = 0;
  SparseRows values_, slopes_, gradients_;
  std::vector<char> has_changed_;
  std::vector<double> spreads_;
  std::vector<double> first_, second_;
  ScatteredProduct product_;
  bool is_first_ = true;
};

}  // namespace deept::detail::circuit
