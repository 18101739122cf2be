#pragma once

#include <algorithm>
#include <map>
#include <string>

#include <deept/io/onnx/operator_model.hpp>
#include <deept/io/vnnlib.hpp>

// Matches a VNN-LIB file with an ONNX model (docs/vnnlib.md). Needs the target `deept::io`.

namespace deept {
namespace detail::vnnlib {

inline std::string listed(const std::vector<std::string>& names) {
  std::string text;
  for (const std::string& name : names) text += (text.empty() ? "" : ", ") + excerpt(name);
  return text;
}

/// The model's names for the tensors that a file of version 2 declares on a side. They are its own, in any order. Or
/// else the file declares them all, in the model's order, by names that the model does not use.
inline std::vector<std::string> matched_names(const OperatorModel& model, const std::vector<VnnlibTensor>& declared,
                                              Side side) {
  auto own = side == input ? model.input_names() : model.output_names();
  const auto others = side == input ? model.output_names() : model.input_names();
  const char* kind = side == input ? "input" : "output";
  const auto is_used = [&](const VnnlibTensor& tensor) {
    return std::ranges::count(own, tensor.name) + std::ranges::count(others, tensor.name) > 0;
  };
  require_in(model.file(), side == output || declared.size() == own.size(), "has the inputs ", listed(own),
             ", but the query declares ", declared.size());
  if (declared.size() == own.size() && std::ranges::none_of(declared, is_used)) return own;
  std::vector<std::string> names;
  for (const VnnlibTensor& tensor : declared) {
    require_in(model.file(), std::ranges::count(own, tensor.name) > 0, "has no ", kind, ' ', excerpt(tensor.name),
               ", which the query declares, but ", listed(own));
    names.push_back(tensor.name);
  }
  return names;
}

/// The `count` inputs from `first` on, if every case fixes them at the same small whole numbers, as a mask is.
inline std::vector<double> fixed_numbers(const Property& property, Index first, Index count) {
  constexpr double largest_in_any_type = 256;
  std::vector<double> numbers;
  for (Index e = first; e < first + count && e < property.inputs && !property.cases.empty(); ++e) {
    const double number = property.cases[0].lower[e];
    const auto fixes = [&](const PropertyCase& one) {
      const bool is_exact = one.inner_lower.empty() || (one.inner_lower[e] == number && one.inner_upper[e] == number);
      return one.lower[e] == number && one.upper[e] == number && is_exact;
    };
    if (number != std::floor(number) || std::abs(number) > largest_in_any_type ||
        !std::ranges::all_of(property.cases, fixes))
      return {};
    numbers.push_back(number);
  }
  return std::ssize(numbers) == count ? numbers : std::vector<double>();
}

/// A file of version 1 numbers the model's inputs through. It may leave out those that accompany a sentence.
inline std::vector<GraphInput> inputs_for(const VnnlibProperty& property, const OperatorModel& model) {
  const auto& declared = property.input_tensors;
  const std::vector<std::string> names = declared.empty() ? model.input_names() : matched_names(model, declared, input);
  std::vector<GraphInput> inputs;
  Index own_entries = 0;
  for (std::size_t k = 0; k < names.size(); ++k) {
    inputs.push_back({names[k], declared.empty() ? std::vector<Index>() : declared[k].extents});
    if (!OperatorModel::accompanies_sentence(names[k])) own_entries += model.shape_of(inputs[k]).size();
  }
  if (declared.empty() && own_entries >= property.inputs)
    std::erase_if(inputs, [](const GraphInput& each) { return OperatorModel::accompanies_sentence(each.name); });
  Index first = 0;
  for (GraphInput& each : inputs) {
    const Index size = model.shape_of(each).size();
    if (OperatorModel::accompanies_sentence(each.name)) each.fixed = fixed_numbers(property, first, size);
    first += size;
  }
  return inputs;
}

/// A file of version 1 numbers the outputs through too, unless it is about the `logits` that come first.
inline JoinedGraph joined_for(const VnnlibProperty& property, const OperatorModel& model) {
  const std::vector<GraphInput> inputs = inputs_for(property, model);
  if (!property.output_tensors.empty())
    return model.joined_graph(inputs, matched_names(model, property.output_tensors, output));
  const std::vector<std::string>& outputs = model.output_names();
  if (outputs.size() > 1 && outputs[0] == "logits") {
    JoinedGraph logits = model.joined_graph(inputs, {"logits"});
    if (logits.graph.output_shape().size() >= property.outputs) return logits;
  }
  return model.joined_graph(inputs, outputs);
}

inline const char* name_of_type(const TensorForm& form) { return form.type ? deept::name_of(*form.type) : "integer"; }

inline void check_side(const OperatorModel& model, const char* kind, const std::vector<VnnlibTensor>& declared,
                       std::optional<FloatType> type, const std::vector<TensorForm>& forms) {
  for (std::size_t k = 0; k < declared.size(); ++k) {
    const bool is_scalar = declared[k].extents.empty() && forms[k].shape == Shape{1};
    require_in(model.file(), is_scalar || declared[k].extents == forms[k].shape.extents(), "has ",
               name_of_type(forms[k]), ' ', bracketed(forms[k].shape.extents()), " where the query declares ",
               declared[k].name, ' ', declared[k].type, ' ', bracketed(declared[k].extents));
  }
  for (const TensorForm& form : forms) {
    if (type && type != form.type)
      raise<FileError>(model.file(), ": its ", kind, " is ", name_of_type(form), ", but the query declares ",
                       deept::name_of(*type));
  }
}

}  // namespace detail::vnnlib

/// The ONNX operators that a model may have, and for each whether a query in a float type may have it too.
inline std::map<std::string, bool> supported_operators() {
  using namespace detail::importing;
  std::map<std::string, bool> all{{"If", true}};
  for (const auto& entry : operators::table()) {
    const std::string name(entry.first);
    all[name] = rounding_of(name) != Rounds::unknown;
  }
  return all;
}

/// The graph that `property` asks about: between the tensors that it names, and with the model's own rounding if it
/// declares a float type. Throws `FileError` unless its names, shapes and types are the model's.
inline GraphSpec graph_for(const VnnlibProperty& property, OperatorModel model) {
  using namespace detail::vnnlib;
  if ((property.input_type || property.output_type) && model.inference != Inference::float32)
    model.inference = Inference::as_typed;
  const auto [graph, inputs, outputs] = joined_for(property, model);
  check_side(model, "input", property.input_tensors, property.input_type, inputs);
  check_side(model, "output", property.output_tensors, property.output_type, outputs);
  detail::require_in(model.file(),
                     property.inputs == graph.input_shape().size() && property.outputs == graph.output_shape().size(),
                     "the query declares ", property.inputs, " inputs and ", property.outputs,
                     " outputs, but the model has ", graph.input_shape().size(), " and ", graph.output_shape().size(),
                     outputs.size() > 1 ? " in " + listed(model.output_names()) : "");
  return graph;
}

}  // namespace deept
