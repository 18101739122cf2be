#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <deept/graph/graph_spec.hpp>
#include <deept/graph/passes/recognise.hpp>
#include <deept/io/onnx/operators.hpp>
#include <deept/io/onnx/runtime_constants.hpp>

namespace deept {

/// Which numbers the bounds on an ONNX model are about (docs/float-inference.md).
enum class Inference {
  real_unless_half,  ///< the real numbers, unless the model computes in float16 or bfloat16: then as `as_typed`
  as_typed,          ///< each operator rounds to its own type
  float32,           ///< the same, with float32 in place of float64
};

}  // namespace deept

namespace deept::detail::importing {

/// Thrown by an import over the real numbers that meets a half-precision value, and so must start again.
struct MustRound {};

/// One walk through the nodes of an ONNX graph.
class Importer {
 public:
  Importer(Builder& graph, const TensorReader& reader, Index opset, Inference inference)
      : graph_(graph), reader_(reader), opset_(opset), inference_(inference) {}

  /// The graph's input, of the shape and type of `x`. Where rounding counts, it is rounded on the way in.
  Value input(const Value& x) {
    input_type_ = x.type;
    const Value given = x.from(graph_.add(op::Input{}, {}, x.shape()));
    return rounds() ? with_error(graph_, given, RuntimeError::of_one_rounding(rounding_to(x.type))) : given;
  }

  void define(const std::string& name, const Value& value) {
    if (!rounds() && is_half(value.type) && !value.is_constant()) throw MustRound();
    require(!stored_.contains(name) && values_.try_emplace(name, value).second, "value ", excerpt(name),
            " is defined twice");
  }

  Value operator[](const std::string& name) {
    if (const auto found = values_.find(name); found != values_.end()) return found->second;
    require(!nan_tests_.contains(name), "IsNaN is supported only in Where(IsNaN(x), c, x)");
    const auto found = stored_.find(name);
    require(found != stored_.end(), "value ", excerpt(name), " is not defined, or is an output that is not supported");
    return reader_(graph_, *found->second);
  }

  /// A node that its caller carries out.
  struct Replacement {
    const ModelNode* node;
    std::function<void()> run;
  };

  /// Runs the nodes that `outputs` need.
  void run(const ModelGraph& graph, const std::vector<std::string>& outputs, const Replacement& replacement = {}) {
    const std::vector<bool> needed = needed_nodes(graph, outputs);
    for (const StoredTensor& tensor : graph.tensors) {
      require(!values_.contains(tensor.name) && stored_.try_emplace(tensor.name, &tensor).second, "value ",
              excerpt(tensor.name), " is defined twice");
    }
    for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
      if (!needed[i]) continue;
      const ModelNode& node = graph.nodes[i];
      const std::string name =
          concat("node ", node.name.empty() ? concat(i) : excerpt(node.name), ", operator ", excerpt(node.type));
      try {
        graph_.name = name;
        &node == replacement.node ? replacement.run() : run(node);
      } catch (const ArgumentError& error) {
        raise<ArgumentError>(name, ": ", error.what());
      }
    }
  }

  GraphSpec finish(const Value& result) {
    const Index last = node_of(graph_, result);
    Nodes nodes = recognised(graph_.nodes(), last, graph_.budget());
    require(std::ssize(nodes) <= max_steps, "the graph has ", nodes.size(), " steps, over the limit of ", max_steps);
    for (const SpecNode& node : nodes) {
      const auto* matrix = std::any_cast<SharedMatrix>(&node.on_backend);
      require(matrix ? is_finite(matrix->weights->largest())
                     : !node.weight || std::ranges::all_of(*node.weight, is_finite<double>),
              "a weight is infinite, and is not a mask that all heads of an attention share");
    }
    return {std::move(nodes), result.shape(), {float_type_of(input_type_), float_type_of(result.type), coarsest_}};
  }

 private:
  /// A branch may read any name, so an `If` needs all that comes before it.
  static std::vector<bool> needed_nodes(const ModelGraph& graph, const std::vector<std::string>& outputs) {
    std::set<std::string_view> names(outputs.begin(), outputs.end());
    std::vector<bool> needed(graph.nodes.size());
    bool needs_all = false;
    for (std::size_t i = needed.size(); i-- > 0;) {
      const ModelNode& node = graph.nodes[i];
      const auto is_read = [&](const std::string& name) { return !name.empty() && names.contains(name); };
      needed[i] = needs_all || std::ranges::any_of(node.outputs, is_read);
      if (!needed[i]) continue;
      names.insert(node.inputs.begin(), node.inputs.end());
      needs_all = needs_all || node.type == "If";
    }
    return needed;
  }

  bool rounds() const { return inference_ != Inference::real_unless_half; }

  FloatType runtime_type(int type) const {
    return inference_ == Inference::float32 ? coarser(float_type_of(type), FloatType::float32) : float_type_of(type);
  }

  /// The same, for a step that is about to round to it.
  FloatType rounding_to(int type) {
    coarsest_ = coarser(runtime_type(type), coarsest_.value_or(FloatType::float64));
    return runtime_type(type);
  }

  void run(const ModelNode& node) {
    if (skips_nan_guard(node) || follows_sequence(node)) return;
    require(operators::table().contains(node.type) || node.type == "If", "this operator is not supported");
    require(!node.outputs.empty(), "it has no output");
    const Operands operands = operands_of(node);
    std::vector<Value> results = evaluate(node, operands);
    const bool may_round = is_real(results[0].type) || (node.type == "QuantizeLinear" && !results[0].is_constant());
    if (may_round && node.type != "If") follow_runtime(node, operands, results);
    for (int i = 0; i < std::min(std::ssize(node.outputs), std::ssize(results)); ++i) {
      const Value& value = results[i];
      require(value.size() > 0 || value.is_constant(), "its result is empty");
      check_integers(node.type, operands, value);
      if (!node.outputs[i].empty()) define(node.outputs[i], value);
    }
  }

  /// A node that `decides` gets them as a runtime has them.
  Operands operands_of(const ModelNode& node) {
    Operands operands;
    for (const std::string& name : node.inputs) {
      auto& x = operands.emplace_back(name.empty() ? std::nullopt : std::optional((*this)[name]));
      if (!x) continue;
      graph_.spend(x->size());
      if (x->is_constant() && runtime_type(x->type) != float_type_of(x->type) && is_real(x->type))
        x = rounded_to(graph_, *x, runtime_type(x->type));
    }
    if (!decides(node, operands) || !runtime_.is_constant(node, operands)) return operands;
    const auto in_runtime = runtime_.of(node, std::move(operands));
    require(in_runtime.has_value(), "its result depends on how a runtime rounds the constants before it");
    return *in_runtime;
  }

  /// Whether the last digits of an operand can change the result by far more.
  static bool decides(const ModelNode& node, const Operands& operands) {
    const auto is_coarse = [](Index type) { return type != data_type::float32 && type != data_type::float64; };
    if (node.type == "CastLike") return operands.size() > 1 && operands[1] && is_coarse(operands[1]->type);
    if (node.type != "Cast") return rounding_of(node.type) == Rounds::to_whole;
    const auto* to = node.find<Index>("to");
    return to != nullptr && is_coarse(*to);
  }

  /// Over the real numbers.
  std::vector<Value> evaluate(const ModelNode& node, const Operands& operands) {
    Call call(graph_, reader_, node, operands, opset_);
    const Value first = node.type == "If" ? run_branch(node, call) : operators::table().at(node.type)(call);
    call.check_attributes();
    call.further_outputs.insert(call.further_outputs.begin(), first);
    return std::move(call.further_outputs);
  }

  /// Gives real `results` the rounding that counts, and notes what a runtime makes of other constants.
  void follow_runtime(const ModelNode& node, const Operands& operands, std::vector<Value>& results) {
    const bool counts = rounds() || is_half(results[0].type);
    const Rounds kind = rounding_of(node.type);
    if (!runtime_.is_constant(node, operands)) {
      if (!counts) return;
      if (!rounds()) throw MustRound();
      results[0] = with_rounding(node, operands, results[0]);
      return;
    }
    if (kind == Rounds::to_whole || (kind == Rounds::never && !runtime_.affect(node))) return;
    const auto in_runtime = constants_as_run(node, operands, results);
    const bool is_cast = node.type.starts_with("Cast") && results[0].is_constant();
    for (int i = 0; i < std::min(std::ssize(node.outputs), std::ssize(results)); ++i) {
      if (in_runtime[i] && results[i].error == 0 && in_runtime[i]->numbers == results[i].numbers) continue;
      if (counts && is_cast && in_runtime[i]) {
        results[i] = *in_runtime[i];
      } else {  // a runtime may fold constants in a wider type, so its value is good only for deciding shapes
        runtime_.set(node.outputs[i], in_runtime[i]);
        if (counts && i == 0) results[0] = with_rounding(node, operands, results[0]);
      }
    }
  }

  Value with_rounding(const ModelNode& node, const Operands& operands, const Value& y) {
    const auto first_result = [this](const ModelNode& other, const Operands& its) { return evaluate(other, its)[0]; };
    return NodeRounding(graph_, node, operands, rounding_to(y.type), first_result)(y);
  }

  /// A runtime's value for each of the real `results` of a node on constants.
  std::vector<std::optional<Value>> constants_as_run(const ModelNode& node, const Operands& operands,
                                                     std::vector<Value> results) {
    std::vector<std::optional<Value>> values(results.size());
    const auto in_runtime = runtime_.of(node, operands);
    if (!in_runtime) return values;
    try {
      if (runtime_.affect(node)) results = evaluate(node, *in_runtime);
    } catch (const ArgumentError&) {
      return values;  // as when a divisor is 0 only there
    }
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = as_run(graph_, node.type, *in_runtime, results[i], runtime_type(results[i].type));
    return values;
  }

  /// Exporters guard a softmax with `Where(IsNaN(x), c, x)`. That is read as `x`, which is unbounded wherever it can be
  /// undefined. No other node may read the test.
  bool skips_nan_guard(const ModelNode& node) {
    if (std::ssize(node.outputs) != 1) return false;
    if (node.type == "IsNaN" && std::ssize(node.inputs) == 1) {
      nan_tests_[node.outputs[0]] = node.inputs[0];
      return true;
    }
    if (node.type != "Where" || std::ssize(node.inputs) != 3 || values_.contains(node.inputs[0])) return false;
    const auto test = nan_tests_.find(node.inputs[0]);
    if (test == nan_tests_.end() || test->second != node.inputs[2]) return false;
    const Value x = (*this)[node.inputs[2]];
    define(node.outputs[0], expanded(graph_, x, common_dims(x.dims, (*this)[node.inputs[1]].dims)));
    return true;
  }

  /// A sequence is never a value. Each `SequenceAt` takes its part from the tensor that was split.
  bool follows_sequence(const ModelNode& node) {
    if (node.type == "SplitToSequence" && node.outputs.size() == 1)
      return splits_.try_emplace(node.outputs[0], &node).second;
    if (node.type != "SequenceAt" || node.inputs.size() != 2 || !splits_.contains(node.inputs[0])) return false;
    ModelNode part = *splits_.at(node.inputs[0]);
    part.type = "SplitPart";
    part.inputs.resize(2);
    part.inputs.push_back(node.inputs[1]);
    part.outputs = node.outputs;
    run(part);
    return true;
  }

  /// `If`, on a constant. Names are unique across branches, so one table serves.
  Value run_branch(const ModelNode& node, Call& call) {
    const auto *yes = call.attribute<Branch>("then_branch"), *no = call.attribute<Branch>("else_branch");
    require(yes != nullptr && no != nullptr, "a branch is missing");
    const ModelGraph& branch = **(call.number(0) != 0 ? yes : no);
    require(branch.outputs.size() == node.outputs.size(), "the branch has another number of outputs");
    run(branch, branch.outputs);
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
      runtime_.copy(branch.outputs[i], node.outputs[i]);
      if (i > 0) call.further_outputs.push_back((*this)[branch.outputs[i]]);
    }
    return (*this)[branch.outputs[0]];
  }

  Builder& graph_;
  const TensorReader& reader_;
  Index opset_;
  Inference inference_;
  int input_type_ = data_type::float64;
  std::optional<FloatType> coarsest_;  ///< of the types that values are rounded to
  RuntimeConstants runtime_;
  std::map<std::string, Value> values_;
  std::map<std::string, std::string> nan_tests_;    ///< what each result of `IsNaN` tested
  std::map<std::string, const ModelNode*> splits_;  ///< what made each sequence
  std::map<std::string, const StoredTensor*> stored_;
};

}  // namespace deept::detail::importing
