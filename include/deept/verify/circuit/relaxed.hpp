#pragma once

#include <vector>

#include <deept/verify/circuit/lines.hpp>
#include <deept/verify/property/box.hpp>

namespace deept::detail::circuit {

/// How a variable enters a backward pass.
enum class Role : char {
  zero,      ///< it is exactly 0
  constant,  ///< no free input moves it, so its range says all
  linear,    ///< a free input, a row of a layer, or a gate that is its band but for rounding
  loose,     ///< a gate with lines to tune, which a search may split
};

/// A gate that is not linear on the box.
struct LooseGate {
  Variable variable;
  Interval operand;    ///< the first
  double operand_pad;  ///< the rounding that comes with a unit weight on that
  Lines lines;
};

/// A circuit on one box, as a backward pass needs it. Each vector but the last has an entry for each variable.
struct Relaxed {
  explicit Relaxed(const Circuit& of)
      : circuit(of), roles(of.size()), ranges(of.size()), pads(of.size()), bands(of.size()), loose_index(of.size()) {}

  bool moves(Variable v) const { return roles[v] >= Role::linear; }

  /// Bounds the error of `x` itself, and all the rounding that comes with a unit weight on it.
  double pad_of(const Expression& x) const {
    double pad = x.error + circuit.share_lost * std::abs(x.constant) + underflow_error;
    for (const Term& term : x.terms)
      pad += (term.error + circuit.share_lost * std::abs(term.weight)) * ranges[term.variable].magnitude();
    return pad * length_padding<double>;
  }

  /// The same for a gate with these `lines`, whose operands have these ranges and pads.
  double pad_of(const Lines& lines, const std::array<Interval, 2>& operands,
                const std::array<double, 2>& of_operands) const {
    const Line sizes = lines.sizes();
    return sizes.first * of_operands[0] + sizes.second * of_operands[1] + lines.miss + underflow_error +
           circuit.share_lost * sizes(operands[0].magnitude(), operands[1].magnitude());
  }

  const Circuit& circuit;
  std::vector<Role> roles;
  std::vector<Interval> ranges;
  std::vector<double> pads;  ///< what a unit weight on the variable is charged
  std::vector<Line> bands;   ///< of the linear gates
  Ids loose_index;
  std::vector<LooseGate> loose;
};

}  // namespace deept::detail::circuit
