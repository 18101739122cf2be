#pragma once

#include <algorithm>
#include <string>

#include <deept/io/onnx.hpp>
#include <deept/io/vnnlib.hpp>

// Matches a VNN-LIB file with an ONNX model (docs/vnnlib.md). Needs the targets `deept::io` and `deept::onnx`.

namespace deept {
namespace detail::vnnlib {

inline std::string listed(const std::vector<std::string>& names) {
  std::string text;
  for (const std::string& name : names) text += (text.empty() ? "" : ", ") + excerpt(name);
  return text;
}

/// The one tensor that a file of version 2 declares on a side. It may have a name of its own, but not one that the
/// model uses for something else.
inline const VnnlibTensor& only_tensor(const OnnxModel& model, const std::vector<VnnlibTensor>& declared, Side side) {
  const auto own = side == input ? model.input_names() : model.output_names(),
             others = side == input ? model.output_names() : model.input_names();
  const char* kind = side == input ? "input" : "output";
  require_in(model.file(), declared.size() == 1 && (side == output || own.size() == 1), "has the ", kind, "s ",
             listed(own), ", and the query declares ", declared.size(), ", but only one can be verified");
  const std::string& name = declared[0].name;
  require_in(model.file(),
             std::ranges::count(own, name) > 0 || (own.size() == 1 && std::ranges::count(others, name) == 0), "has no ",
             kind, ' ', excerpt(name), ", which the query declares, but ", listed(own));
  return declared[0];
}

inline void check_shape(const OnnxModel& model, const VnnlibTensor& declared, const Shape& shape, FloatType type) {
  const bool is_scalar = declared.extents.empty() && shape == Shape{1};
  require_in(model.file(), is_scalar || declared.extents == shape.extents(), "has ", deept::name_of(type), ' ',
             bracketed(shape.extents()), " where the query declares ", declared.name, ' ', declared.type, ' ',
             bracketed(declared.extents));
}

inline void check_type(const OnnxModel& model, const char* kind, std::optional<FloatType> declared, FloatType type) {
  if (declared && declared != type) {
    raise<FileError>(model.file(), ": its ", kind, " is ", deept::name_of(type), ", but the query declares ",
                     deept::name_of(*declared));
  }
}

}  // namespace detail::vnnlib

/// The graph that `property` asks about: up to the output that it names, and with the model's own rounding if it
/// declares a float type. Throws `FileError` unless its names, shapes and types are the model's.
inline GraphSpec graph_for(const VnnlibProperty& property, OnnxModel model) {
  using namespace detail::vnnlib;
  if ((property.input_type || property.output_type) && model.inference != Inference::float32)
    model.inference = Inference::as_typed;
  const bool has_tensors = !property.input_tensors.empty();
  const std::vector<std::string> outputs = model.output_names();
  std::vector<Index> extents;
  if (has_tensors) {
    extents = only_tensor(model, property.input_tensors, input).extents;
    const std::string& name = only_tensor(model, property.output_tensors, output).name;
    model.output = outputs.size() == 1 ? outputs[0] : name;
  } else {
    detail::require_in(model.file(), outputs.size() <= 1 || outputs[0] == "logits", "has the outputs ", listed(outputs),
                       ", so name the one that is meant, in a query of version 2");
  }
  GraphSpec graph = model.graph(extents);
  if (has_tensors) {
    check_shape(model, property.input_tensors[0], graph.input_shape(), graph.types().input);
    check_shape(model, property.output_tensors[0], graph.output_shape(), graph.types().output);
  }
  check_type(model, "input", property.input_type, graph.types().input);
  check_type(model, "output", property.output_type, graph.types().output);
  detail::require_in(model.file(),
                     property.inputs == graph.input_shape().size() && property.outputs == graph.output_shape().size(),
                     "the query declares ", property.inputs, " inputs and ", property.outputs,
                     " outputs, but the model has ", graph.input_shape().size(), " and ", graph.output_shape().size());
  return graph;
}

}  // namespace deept
