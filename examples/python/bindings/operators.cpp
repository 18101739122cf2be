// An ONNX model, from the plain lists that deept/_onnx.py makes of it.

#include <deque>

#include <deept/io/onnx/operator_model.hpp>

#include "bindings.hpp"

namespace python {
namespace {

namespace parts = deept::onnx_parts;

class PartsReader {
 public:
  /// `graph` is its inputs, tensors, nodes and outputs.
  parts::ModelGraph graph_of(nb::handle graph) {
    parts::ModelGraph plain;
    for (const nb::handle input : graph[0])
      plain.inputs.push_back(
          {text(input[0]), nb::cast<int>(input[1]), nb::cast<std::optional<std::vector<Index>>>(input[2])});
    for (const nb::handle tensor : graph[1]) plain.tensors.push_back(tensor_of(tensor));
    for (const nb::handle node : graph[2]) {
      plain.nodes.push_back({text(node[0]), text(node[1]), texts(node[2]), texts(node[3]), {}});
      for (const nb::handle each : node[4]) plain.nodes.back().attributes.push_back(attribute_of(each));
    }
    plain.outputs = texts(graph[3]);
    return plain;
  }

  parts::ModelParts model_of(nb::handle graph, Index opset) {
    parts::ModelParts model{graph_of(graph), opset, 0, data_};
    for (const std::string& bytes : *data_) model.bytes += bytes.size();
    return model;
  }

 private:
  static std::string text(nb::handle value) { return nb::cast<std::string>(value); }
  static std::vector<std::string> texts(nb::handle values) { return nb::cast<std::vector<std::string>>(values); }

  /// `tensor` is its name, shape, type and bytes.
  parts::StoredTensor tensor_of(nb::handle tensor) {
    const auto bytes = nb::cast<nb::bytes>(tensor[3]);
    const std::string_view kept = data_->emplace_back(bytes.c_str(), bytes.size());
    return {text(tensor[0]), nb::cast<std::vector<Index>>(tensor[1]), nb::cast<int>(tensor[2]), kept};
  }

  /// `each` is its name, ONNX's name for its kind, and its value.
  parts::Attribute attribute_of(nb::handle each) {
    const std::string name = text(each[0]), kind = text(each[1]);
    const nb::object value = each[2];
    if (kind == "INT") return {name, nb::cast<Index>(value)};
    if (kind == "FLOAT") return {name, nb::cast<double>(value)};
    if (kind == "STRING") return {name, text(value)};
    if (kind == "INTS") return {name, nb::cast<std::vector<Index>>(value)};
    if (kind == "FLOATS") return {name, nb::cast<std::vector<double>>(value)};
    if (kind == "STRINGS") return {name, texts(value)};
    if (kind == "TENSOR") return {name, tensor_of(value)};
    if (kind == "GRAPH") return {name, std::make_shared<const parts::ModelGraph>(graph_of(value))};
    return {name, {}};
  }

  std::shared_ptr<std::deque<std::string>> data_ = std::make_shared<std::deque<std::string>>();
};

}  // namespace

void bind_operators(nb::module_& module) {
  using deept::OperatorModel;
  nb::class_<OperatorModel>(module, "Operators")
      .def(
          "__init__",
          [](OperatorModel* self, const std::string& name, nb::handle graph, Index opset) {
            new (self) OperatorModel(name, PartsReader().model_of(graph, opset));
          },
          "name"_a, "graph"_a, "opset"_a)
      .def_prop_ro("input_names", &OperatorModel::input_names)
      .def_prop_ro("main_input", &OperatorModel::input_name);
}

}  // namespace python
