#pragma once

#include <cmath>
#include <functional>
#include <memory>
#include <vector>

#include <deept/backend/host/scattered_product.hpp>
#include <deept/domain/storage/known_ranges.hpp>
#include <deept/transformers/relaxation.hpp>

// A graph as single numbers that are made from earlier ones (docs/vnnlib.md, "Circuits"). Everything that walks it
// does so for many columns at once: bounds, branches, or points of an attack. It is all on the host, in float64.

namespace deept::detail::circuit {

using Variable = std::int32_t;

/// The true weight is within `error` of this one.
struct Term {
  Variable variable;
  double weight;
  double error = 0;
};

/// A sum of terms, in the order of their variables, and a constant.
struct Expression {
  std::vector<Term> terms = {};
  double constant = 0;
  double error = 0;  ///< of the constant

  static Expression of(Variable variable) { return {{{variable, 1}}}; }

  bool is_zero() const { return terms.empty() && constant == 0 && error == 0; }
  bool is_variable() const {
    return terms.size() == 1 && terms[0].weight == 1 && terms[0].error == 0 && constant == 0 && error == 0;
  }
};

/// A dense matrix, each of whose true entries is within `weight_error` of its own.
struct Weights {
  Index columns;
  std::vector<double> entries;
  std::vector<double> row_sizes;  ///< the sums of their absolute values

  Index rows() const { return std::ssize(row_sizes); }
};

/// The variables from `first` on are `weights` times some earlier ones: a dense layer, or a convolution at one place.
struct Layer {
  std::shared_ptr<const Weights> weights;
  std::vector<Variable> operands;  ///< -1 stands for 0
  Variable first;
};

/// A function of one number.
struct Curve {
  std::function<Relaxation<double>(double, double)> relax;
  Interval range = no_limits;
  double mismatch = 0;  ///< the true function is within this share of its operand
  bool has_jumps = false;
};

/// Variables that do not read each other, all made the same way. Each but those of `layers` is a *gate*.
struct Stage {
  enum Kind { layers, copy, relu, curve, product };

  Kind kind;
  Variable first;
  Variable end;
  std::vector<Layer> each_layer = {};     ///< all with as many rows
  std::vector<Expression> operands = {};  ///< of each gate in turn
  Curve function = {};

  Index arity() const { return kind == product ? 2 : 1; }
  const Expression& operand(Variable gate, Index which = 0) const { return operands[(gate - first) * arity() + which]; }
  const Layer& layer_of(Variable v) const { return each_layer[(v - first) / each_layer[0].weights->rows()]; }
};

struct Circuit {
  Index inputs = 0;  ///< the first variables
  std::vector<Stage> stages;
  Ids stage_of;  ///< each variable, or -1 for an input
  std::vector<Expression> outputs;
  std::vector<char> needed;  ///< whether an output that was asked for depends on each variable
  Index work = 0;            ///< products in one pass over those
  /// Bounds the rounding of any sum in a pass, as a share of its terms.
  double share_lost = 0;

  Index size() const { return std::ssize(stage_of); }
  bool has_jumps() const {
    return std::ranges::any_of(stages, [](const Stage& stage) { return stage.function.has_jumps; });
  }
};

/// Calls `f(c)` for each of `width` columns, which are whole registers.
template <class F>
DEEPT_INLINE void for_each_column(Index width, F f) {
  for (Index first = 0; first < width; first += ScatteredProduct::lanes) {
    DEEPT_OMP(simd simdlen(8))
    for (Index k = 0; k < ScatteredProduct::lanes; ++k) f(first + k);
  }
}

inline void fill_columns(double* row, Index width, double value) {
  for_each_column(width, [=](Index c) { row[c] = value; });
}

/// `to += factor * from`.
inline void add_multiple(double* to, double factor, const double* from, Index width) {
  for_each_column(width, [=](Index c) { to[c] += factor * from[c]; });
}

}  // namespace deept::detail::circuit
