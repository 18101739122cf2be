#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <deept/io/onnx/operators.hpp>
#include <deept/io/onnx/prune.hpp>

namespace deept::detail::importing {

using GraphProto = ::ONNX_NAMESPACE::GraphProto;

inline bool is_standard(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

/// One walk through the nodes of an ONNX graph.
class Importer {
 public:
  Importer(Builder& graph, const TensorReader& reader, Index opset) : graph_(graph), reader_(reader), opset_(opset) {}

  void define(const std::string& name, const Value& value) {
    require(!stored_.contains(name) && values_.try_emplace(name, value).second, "value ", excerpt(name),
            " is defined twice");
  }

  /// Stored tensors are read at each use, so that those which are only transposed do not stay in memory.
  Value operator[](const std::string& name) {
    if (const auto found = values_.find(name); found != values_.end()) return found->second;
    require(!nan_tests_.contains(name), "IsNaN is supported only in Where(IsNaN(x), c, x)");
    const auto found = stored_.find(name);
    require(found != stored_.end(), "value ", excerpt(name), " is not defined, or is an output that is not supported");
    return reader_(graph_, *found->second);
  }

  /// Runs every node but `skipped`, whose output must have been defined.
  void run(const GraphProto& graph, const NodeProto* skipped = nullptr) {
    require(graph.sparse_initializer().empty(), "sparse tensors are not supported");
    for (const TensorProto& tensor : graph.initializer()) {
      require(!values_.contains(tensor.name()) && stored_.try_emplace(tensor.name(), &tensor).second, "value ",
              excerpt(tensor.name()), " is defined twice");
    }
    for (int i = 0; i < graph.node_size(); ++i) {
      const NodeProto& node = graph.node(i);
      try {
        if (&node != skipped) run(node);
      } catch (const ArgumentError& error) {
        const std::string type = is_standard(node.domain()) ? node.op_type() : node.domain() + "." + node.op_type();
        raise<ArgumentError>("node ", node.name().empty() ? concat(i) : excerpt(node.name()), ", operator ",
                             excerpt(type), ": ", error.what());
      }
    }
  }

  GraphSpec finish(const std::string& output) {
    const Value result = (*this)[output];
    std::vector<SpecNode> nodes = pruned(graph_, node_of(graph_, result));
    require(std::ssize(nodes) <= max_steps, "the graph has ", nodes.size(), " steps, over the limit of ", max_steps);
    for (const SpecNode& node : nodes) {
      require(!node.weight || std::all_of(node.weight->begin(), node.weight->end(), is_finite<double>),
              "a weight is infinite, and is not a mask that all heads of an attention share");
    }
    return {std::move(nodes), result.shape()};
  }

 private:
  void run(const NodeProto& node) {
    if (is_standard(node.domain()) && skips_nan_guard(node)) return;
    const auto found = operators::table().find(node.op_type());
    require(is_standard(node.domain()) && (found != operators::table().end() || node.op_type() == "If"),
            "this operator is not supported");
    require(node.output_size() > 0, "it has no output");
    std::vector<std::optional<Value>> operands;
    for (const std::string& name : node.input()) {
      operands.push_back(name.empty() ? std::nullopt : std::optional((*this)[name]));
      if (operands.back()) graph_.spend(operands.back()->size());
    }
    Call call(graph_, reader_, node, std::move(operands), opset_);
    const Value first = node.op_type() == "If" ? run_branch(call) : found->second(call);
    call.check_attributes();
    call.further_outputs.insert(call.further_outputs.begin(), first);
    for (int i = 0; i < std::min<Index>(node.output_size(), std::ssize(call.further_outputs)); ++i) {
      const Value& value = call.further_outputs[i];
      require(value.size() > 0 || value.is_constant(), "its result is empty");
      require(is_real(value.type) || value.is_constant(), "it is supported only for real numbers");
      if (!node.output(i).empty()) define(node.output(i), value);
    }
  }

  /// Exporters guard a softmax with `Where(IsNaN(x), c, x)`. That is read as `x`, which is unbounded wherever it can be
  /// undefined. No other node may read the test.
  bool skips_nan_guard(const NodeProto& node) {
    if (node.output_size() != 1) return false;
    if (node.op_type() == "IsNaN" && node.input_size() == 1) {
      nan_tests_[node.output(0)] = node.input(0);
      return true;
    }
    if (node.op_type() != "Where" || node.input_size() != 3 || values_.contains(node.input(0))) return false;
    const auto test = nan_tests_.find(node.input(0));
    if (test == nan_tests_.end() || test->second != node.input(2)) return false;
    const Value x = (*this)[node.input(2)];
    define(node.output(0), expanded(graph_, x, common_dims(x.dims, (*this)[node.input(1)].dims)));
    return true;
  }

  /// `If`, on a constant. Names are unique across branches, so one table serves.
  Value run_branch(Call& call) {
    const auto *yes = call.attribute("then_branch", AttributeProto::GRAPH),
               *no = call.attribute("else_branch", AttributeProto::GRAPH);
    require(yes != nullptr && no != nullptr, "a branch is missing");
    const GraphProto& branch = (call.number(0) != 0 ? yes : no)->g();
    require(branch.output_size() == call.outputs(), "the branch has another number of outputs");
    run(branch);
    for (int i = 1; i < branch.output_size(); ++i) call.further_outputs.push_back((*this)[branch.output(i).name()]);
    return (*this)[branch.output(0).name()];
  }

  Builder& graph_;
  const TensorReader& reader_;
  Index opset_;
  std::map<std::string, Value> values_;
  std::map<std::string, std::string> nan_tests_;  ///< what each result of `IsNaN` tested
  std::map<std::string, const TensorProto*> stored_;
};

}  // namespace deept::detail::importing
