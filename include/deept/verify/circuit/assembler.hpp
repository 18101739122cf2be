#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include <deept/transformers/tracing/node.hpp>
#include <deept/verify/circuit/circuit.hpp>

// Builds a circuit. Moves, sums and scalings stay expressions, so they cost a pass nothing.

namespace deept::detail::circuit {

namespace tuning {
inline constexpr Index most_variables = Index{1} << 21;
inline constexpr Index most_terms = Index{1} << 24;
inline constexpr Index longest_expression = 32;  ///< that is multiplied out into others
inline constexpr Index sparse_density = 8;       ///< a matrix with fewer than one in so many entries is multiplied out
inline constexpr Index small_matrix = 32;        ///< and so is one with at most so many
}  // namespace tuning

/// A network that is too large for a circuit, or has a step that one cannot express.
struct NoCircuit {};

using Expressions = std::vector<Expression>;

/// Adds up multiples of expressions, and keeps track of the rounding.
class ExpressionSum {
 public:
  /// The true factor may be off by `share` of its size.
  ExpressionSum& add(double factor, const Expression& x, double share = weight_error) {
    if (factor == 0) return *this;
    const bool is_exact = share == 0 && std::abs(factor) == 1;
    const auto error_of = [&](double number, double error) {
      if (is_exact || (number == 0 && error == 0)) return error;
      return std::abs(factor) * (error * (1 + slack<double> + share) + (share + sum_error(0)) * std::abs(number)) +
             smallest_normal<double>;
    };
    for (const Term& term : x.terms)
      sum_.terms.push_back({term.variable, factor * term.weight, error_of(term.weight, term.error)});
    join(sum_.constant, sum_.error, factor * x.constant, error_of(x.constant, x.error));
    return *this;
  }

  Expression result() {
    std::vector<Term>& terms = sum_.terms;
    if (!std::ranges::is_sorted(terms, {}, &Term::variable)) std::ranges::stable_sort(terms, {}, &Term::variable);
    std::size_t kept = 0;
    for (const Term term : terms) {
      if (kept > 0 && terms[kept - 1].variable == term.variable) {
        join(terms[kept - 1].weight, terms[kept - 1].error, term.weight, term.error);
      } else {
        terms[kept++] = term;
      }
    }
    terms.resize(kept);
    return std::move(sum_);
  }

 private:
  static void join(double& sum, double& error, double more, double its_error) {
    const double rounding = is_exact_sum(sum, more, sum + more) ? 0 : sum_error(0) * std::abs(sum + more);
    sum += more;
    error = (error + its_error) * (1 + slack<double>)+rounding;
  }

  Expression sum_;
};

/// A circuit under construction. Its functions throw `NoCircuit` past the limits.
class Assembler {
 public:
  explicit Assembler(Index inputs) {
    circuit_.inputs = inputs;
    circuit_.stage_of.assign(inputs, -1);
  }

  /// One new gate for each operand, or for each pair of a product.
  Expressions gates(Stage::Kind kind, Expressions operands, Curve function = {}) {
    Stage stage{kind, 0, 0, {}, std::move(operands), std::move(function)};
    for (const Expression& operand : stage.operands) spend(std::ssize(operand.terms));
    const Index count = std::ssize(stage.operands) / stage.arity();
    return append(std::move(stage), count);
  }

  /// `x`, with each entry that `is_long` replaced by a variable of its own.
  template <class IsLong>
  Expressions shortened(Expressions x, IsLong is_long) {
    Expressions operands;
    std::vector<Expression*> places;
    for (Expression& entry : x) {
      if (!is_long(entry)) continue;
      places.push_back(&entry);
      operands.push_back(std::move(entry));
    }
    Expressions copies = gates(Stage::copy, std::move(operands));
    for (std::size_t k = 0; k < places.size(); ++k) *places[k] = std::move(copies[k]);
    return x;
  }

  /// For each run of `columns` of `reads`, which are entries of `x` or -1 for 0, `matrix` times those.
  Expressions products(std::span<const double> matrix, Index columns, const Ids& reads, Expressions x) {
    const Index size = std::ssize(matrix), rows = size / columns, filled = size - std::ranges::count(matrix, 0.0);
    if (filled <= tuning::small_matrix || filled * tuning::sparse_density < size || rows == 1)
      return multiplied_out(matrix, columns, reads, std::move(x));
    x = shortened(std::move(x), [](const Expression& e) { return !e.is_variable() && !e.is_zero(); });
    auto weights =
        std::make_shared<Weights>(Weights{columns, {matrix.begin(), matrix.end()}, std::vector<double>(rows)});
    for (Index e = 0; e < size; ++e) weights->row_sizes[e / columns] += std::abs(matrix[e]);
    spend(std::ssize(reads));
    Stage stage{Stage::layers, 0, 0};
    for (Index run = 0; run < std::ssize(reads) / columns; ++run) {
      const auto operand = [&](Index k) {
        const Index e = reads[run * columns + k];
        return e < 0 || x[e].is_zero() ? -1 : x[e].terms[0].variable;
      };
      stage.each_layer.push_back(
          {weights, make_ids(columns, operand), static_cast<Variable>(circuit_.size() + run * rows)});
    }
    return append(std::move(stage), std::ssize(reads) / columns * rows);
  }

  /// The circuit of these `outputs`, of which those that are not `wanted` become 0.
  Circuit finish(Expressions outputs, const std::vector<bool>& wanted) && {
    circuit_.needed.assign(circuit_.size(), 0);
    const auto need = [&](const Expression& x) {
      for (const Term& term : x.terms) circuit_.needed[term.variable] = 1;
      circuit_.work += std::ssize(x.terms);
    };
    for (std::size_t k = 0; k < outputs.size(); ++k) need(wanted[k] ? outputs[k] : outputs[k] = {});
    for (auto stage = circuit_.stages.rbegin(); stage != circuit_.stages.rend(); ++stage) {
      for (const Layer& layer : stage->each_layer) {
        const auto rows = circuit_.needed.begin() + layer.first;
        const Index count = std::count(rows, rows + layer.weights->rows(), 1);
        circuit_.work += count * layer.weights->columns;
        for (const Variable v : layer.operands) {
          if (count > 0 && v >= 0) circuit_.needed[v] = 1;
        }
      }
      for (Index k = 0; k < std::ssize(stage->operands); ++k) {
        char& is_needed = circuit_.needed[stage->first + k / stage->arity()];
        if (stage->kind == Stage::curve) is_needed = 1;  // it may be undefined, which even a weight of 0 passes on
        if (is_needed != 0) need(stage->operands[k]);
      }
    }
    circuit_.outputs = std::move(outputs);
    circuit_.share_lost = sum_error(4 * circuit_.size() + std::ssize(circuit_.outputs) + most_readers());
    return std::move(circuit_);
  }

 private:
  void spend(Index terms) {
    terms_ += terms;
    if (terms_ > tuning::most_terms) throw NoCircuit();
    check_time_limit();
  }

  /// That of any variable among the layers, or the most columns of one.
  Index most_readers() const {
    std::vector<Index> readers(circuit_.size());
    Index most = 0;
    for (const Stage& stage : circuit_.stages) {
      for (const Layer& layer : stage.each_layer) {
        most = std::max(most, layer.weights->columns);
        for (const Variable v : layer.operands) most = std::max(most, v < 0 ? 0 : readers[v] += layer.weights->rows());
      }
    }
    return most;
  }

  Expressions append(Stage stage, Index count) {
    if (count == 0) return {};
    if (circuit_.size() + count > tuning::most_variables) throw NoCircuit();
    stage.first = static_cast<Variable>(circuit_.size());
    stage.end = static_cast<Variable>(stage.first + count);
    circuit_.stage_of.resize(stage.end, static_cast<std::int32_t>(circuit_.stages.size()));
    Expressions results;
    for (Variable v = stage.first; v < stage.end; ++v) results.push_back(Expression::of(v));
    circuit_.stages.push_back(std::move(stage));
    return results;
  }

  Expressions multiplied_out(std::span<const double> matrix, Index columns, const Ids& reads, Expressions x) {
    x = shortened(std::move(x), [](const Expression& e) { return std::ssize(e.terms) > tuning::longest_expression; });
    Expressions results;
    for (Index start = 0; start < std::ssize(reads); start += columns) {
      for (Index row = 0; row < std::ssize(matrix); row += columns) {
        ExpressionSum sum;
        for (Index k = 0; k < columns; ++k) {
          if (matrix[row + k] != 0 && reads[start + k] >= 0) sum.add(matrix[row + k], x[reads[start + k]]);
        }
        spend(std::ssize(results.emplace_back(sum.result()).terms));
      }
    }
    return results;
  }

  Circuit circuit_;
  Index terms_ = 0;
};

}  // namespace deept::detail::circuit
