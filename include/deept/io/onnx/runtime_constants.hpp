#pragma once

#include <cmath>
#include <map>
#include <optional>
#include <string>

#include <deept/io/onnx/operator_rounding.hpp>

// Constants as a runtime works them out, rounding at each step. They decide comparisons and whole parts, and so shapes.

namespace deept::detail::importing {

/// A constant with each number rounded to `type`.
inline Value rounded_to(Builder& graph, Value x, FloatType type) {
  const FloatFormat format(type);
  const auto is_held = [&](double number) { return format.nearest(number) == number; };
  if (!std::ranges::all_of(*x.numbers, is_held))
    x.numbers = graph.numbers(x.size(), [&](Index e) { return format.nearest(x[e]); });
  x.error = 0;
  return x;
}

/// Whether `type` holds every sum of some of the numbers in the real operands.
inline bool holds_every_sum(const Operands& operands, FloatType type) {
  std::vector<double> all;
  double total = 0;
  for (const auto& x : operands) {
    if (x && is_real(x->type)) all.insert(all.end(), x->numbers->begin(), x->numbers->end());
  }
  for (const double number : all) total += std::abs(number);
  const double spacing = FloatFormat(type).spacing(total);
  return std::ranges::all_of(all, [&](double number) { return std::fmod(number, spacing) == 0; });
}

/// What a runtime gets for a node on constants whose real result is `y`. Empty if runtimes may differ.
inline std::optional<Value> as_run(Builder& graph, const std::string& op_type, const Operands& operands, const Value& y,
                                   FloatType type) {
  if (!y.is_constant()) return std::nullopt;
  const Rounds rounds = rounding_of(op_type);
  Value rounded = rounded_to(graph, y, type);
  if (rounds == Rounds::never || rounds == Rounds::once) return rounded;
  const bool adds_up = op_type == "Sum" || op_type == "CumSum" || op_type.starts_with("Reduce");
  const bool is_exact = y.error == 0 && rounded.numbers == y.numbers && (!adds_up || holds_every_sum(operands, type));
  return is_exact ? std::optional(y) : std::nullopt;
}

/// Throws unless a result of an integer type is what a runtime gets, which wraps round and has no fractions.
inline void check_integers(const std::string& op_type, const Operands& operands, const Value& y) {
  if (is_real(y.type) || y.type == data_type::boolean) return;
  if (!y.is_constant()) {
    const bool only_moves = rounding_of(op_type) == Rounds::never && op_type != "Abs" && op_type != "Neg";
    return require(only_moves || op_type.starts_with("Cast") || op_type == "QuantizeLinear",
                   "it is supported only for real numbers");
  }
  for (const double number : *y.numbers) require(fits(number, y.type), "its result ", number, " does not fit its type");
  const auto is_huge = [](const std::optional<Value>& x) {
    return x && x->is_constant() && std::ranges::any_of(*x->numbers, [](double n) { return std::abs(n) > 0x1p53; });
  };
  require(rounding_of(op_type) == Rounds::never || is_huge(y) || std::ranges::none_of(operands, is_huge),
          "arithmetic on integers passes 2^53");
}

/// The named constants whose value in a runtime is not the real one.
class RuntimeConstants {
 public:
  /// Empty for a value on which runtimes may differ.
  void set(const std::string& name, std::optional<Value> value) { values_[name] = std::move(value); }
  void copy(const std::string& from, const std::string& to) {
    if (values_.contains(from)) values_[to] = values_[from];
  }

  bool affect(const ModelNode& node) const {
    return std::ranges::any_of(node.inputs, [&](const std::string& name) { return values_.contains(name); });
  }

  /// Whether a runtime works the node out from constants alone.
  bool is_constant(const ModelNode& node, const Operands& operands) const {
    for (int i = 0; i < values_read(node); ++i) {
      if (operands[i] && !operands[i]->is_constant() && !values_.contains(node.inputs[i])) return false;
    }
    return true;
  }

  /// The operands as a runtime has them. Empty if one is not known.
  std::optional<Operands> of(const ModelNode& node, Operands operands) const {
    for (int i = 0; i < values_read(node); ++i) {
      const auto found = values_.find(node.inputs[i]);
      if (found == values_.end()) continue;
      if (!found->second) return std::nullopt;
      operands[i] = found->second;
    }
    return operands;
  }

 private:
  static Index values_read(const ModelNode& node) {
    return node.type == "CastLike" ? std::min<Index>(std::ssize(node.inputs), 1) : std::ssize(node.inputs);
  }

  std::map<std::string, std::optional<Value>> values_;
};

}  // namespace deept::detail::importing
