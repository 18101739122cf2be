#pragma once

#include <onnx/onnx_pb.h>

#include <string>
#include <variant>
#include <vector>

#include <deept/backend/backend.hpp>

namespace deept::test {

/// Writes an ONNX model from the input "x" to the output "y", in float64.
struct OnnxWriter {
  explicit OnnxWriter(const std::vector<Index>& shape, int type = onnx::TensorProto::DOUBLE) {
    proto.add_opset_import()->set_version(17);
    graph().add_output()->set_name("y");
    auto& input = *graph().add_input();
    input.set_name("x");
    auto& tensor = *input.mutable_type()->mutable_tensor_type();
    tensor.set_elem_type(type);
    for (const Index extent : shape) tensor.mutable_shape()->add_dim()->set_dim_value(extent);
  }

  onnx::GraphProto& graph() { return *proto.mutable_graph(); }

  OnnxWriter& node(const std::string& type, const std::vector<std::string>& inputs, const std::string& output) {
    auto& node = *graph().add_node();
    node.set_op_type(type);
    node.set_name("makes_" + output);
    for (const std::string& input : inputs) node.add_input(input);
    node.add_output(output);
    return *this;
  }

  /// Gives the latest node a list of integers.
  OnnxWriter& with(const std::string& name, const std::vector<Index>& list) {
    auto& attribute = *graph().mutable_node()->rbegin()->add_attribute();
    attribute.set_name(name);
    attribute.set_type(onnx::AttributeProto::INTS);
    attribute.mutable_ints()->Add(list.begin(), list.end());
    return *this;
  }

  /// Gives the latest node an integer, or a text.
  OnnxWriter& set(const std::string& name, const std::variant<Index, std::string>& value) {
    auto& attribute = *graph().mutable_node()->rbegin()->add_attribute();
    attribute.set_name(name);
    attribute.set_type(value.index() == 0 ? onnx::AttributeProto::INT : onnx::AttributeProto::STRING);
    value.index() == 0 ? attribute.set_i(std::get<0>(value)) : attribute.set_s(std::get<1>(value));
    return *this;
  }

  OnnxWriter& reals(const std::string& name, const std::vector<Index>& shape, const std::vector<double>& values) {
    tensor(name, shape, onnx::TensorProto::DOUBLE).mutable_double_data()->Add(values.begin(), values.end());
    return *this;
  }

  OnnxWriter& integers(const std::string& name, const std::vector<Index>& values) {
    tensor(name, {std::ssize(values)}, onnx::TensorProto::INT64)
        .mutable_int64_data()
        ->Add(values.begin(), values.end());
    return *this;
  }

  /// One float64 in another file.
  OnnxWriter& external(const std::string& name, const std::string& location, const std::string& offset = "0") {
    auto& stored = tensor(name, {1}, onnx::TensorProto::DOUBLE);
    stored.set_data_location(onnx::TensorProto::EXTERNAL);
    for (const auto& [key, value] : {std::pair{"location", location}, {"offset", offset}}) {
      auto& entry = *stored.add_external_data();
      entry.set_key(key);
      entry.set_value(value);
    }
    return *this;
  }

  onnx::TensorProto& tensor(const std::string& name, const std::vector<Index>& shape, int type) {
    auto& stored = *graph().add_initializer();
    stored.set_name(name);
    stored.set_data_type(type);
    stored.mutable_dims()->Add(shape.begin(), shape.end());
    return stored;
  }

  std::string bytes() const { return proto.SerializeAsString(); }

  onnx::ModelProto proto;
};

}  // namespace deept::test
