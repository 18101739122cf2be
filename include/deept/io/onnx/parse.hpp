#pragma once

#include <google/protobuf/arena.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <onnx/onnx_pb.h>

#include <memory>
#include <string>
#include <string_view>

#include <deept/io/files/file.hpp>
#include <deept/io/onnx/model_parts.hpp>

// From the bytes of an ONNX file to plain structs. Nothing else knows protobuf.

namespace deept::detail::importing {

namespace proto = ::ONNX_NAMESPACE;

/// Two bytes of a file can become a message of a few hundred. All messages may take this much, and some more for each
/// byte of the file.
inline constexpr std::size_t free_message_bytes = 64 * mebibyte, message_bytes_per_byte = 4;

/// Hands a file to the parser piece by piece, and breaks off once the parser's `arena` passes `limit`.
class WatchedInput final : public google::protobuf::io::CopyingInputStream {
 public:
  WatchedInput(std::string_view bytes, const google::protobuf::Arena& arena, std::size_t limit)
      : rest_(bytes), arena_(arena), limit_(limit) {}

  bool is_over() const { return arena_.SpaceAllocated() > limit_; }

  int Read(void* buffer, int size) override {
    const std::size_t count = is_over() ? 0 : rest_.copy(static_cast<char*>(buffer), size);
    rest_.remove_prefix(count);
    return static_cast<int>(count);
  }

 private:
  std::string_view rest_;
  const google::protobuf::Arena& arena_;
  std::size_t limit_;
};

inline bool is_standard(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

/// The result points into `tensor`.
inline StoredTensor tensor_of(const proto::TensorProto& tensor) {
  StoredTensor stored{tensor.name(), {tensor.dims().begin(), tensor.dims().end()}, tensor.data_type(), {}};
  const auto point_to = [&](const auto& list) { stored.data = std::span(list.data(), list.size()); };
  if (tensor.data_location() == proto::TensorProto::EXTERNAL) {
    ExternalData& external = stored.data.emplace<ExternalData>();
    for (const auto& entry : tensor.external_data()) {
      if (entry.key() == "location") external.location = entry.value();
      if (entry.key() == "offset") external.offset = entry.value();
      if (entry.key() == "length") external.length = entry.value();
    }
  } else if (tensor.has_raw_data()) {
    stored.data = std::string_view(tensor.raw_data());
  } else if (stored.type == data_type::float32) {
    point_to(tensor.float_data());
  } else if (stored.type == data_type::float64) {
    point_to(tensor.double_data());
  } else if (stored.type == data_type::int64) {
    point_to(tensor.int64_data());
  } else {
    point_to(tensor.int32_data());
  }
  return stored;
}

inline ModelGraph graph_of(const proto::GraphProto& graph, const std::string& file);

inline Attribute attribute_of(const proto::AttributeProto& each, const std::string& file) {
  switch (each.type()) {
    case proto::AttributeProto::INT:
      return {each.name(), Index{each.i()}};
    case proto::AttributeProto::FLOAT:
      return {each.name(), double{each.f()}};
    case proto::AttributeProto::STRING:
      return {each.name(), each.s()};
    case proto::AttributeProto::INTS:
      return {each.name(), Dims(each.ints().begin(), each.ints().end())};
    case proto::AttributeProto::FLOATS:
      return {each.name(), std::vector<double>(each.floats().begin(), each.floats().end())};
    case proto::AttributeProto::STRINGS:
      return {each.name(), std::vector<std::string>(each.strings().begin(), each.strings().end())};
    case proto::AttributeProto::TENSOR:
      return {each.name(), tensor_of(each.t())};
    case proto::AttributeProto::GRAPH:
      return {each.name(), std::make_shared<const ModelGraph>(graph_of(each.g(), file))};
    default:
      return {each.name(), {}};
  }
}

inline ModelGraph graph_of(const proto::GraphProto& graph, const std::string& file) {
  require_in(file, graph.sparse_initializer().empty(), "sparse tensors are not supported");
  ModelGraph plain;
  for (const auto& input : graph.input()) {
    const auto& type = input.type().tensor_type();
    Dims dims;
    for (const auto& dim : type.shape().dim()) dims.push_back(dim.dim_value());
    plain.inputs.push_back({input.name(), type.elem_type(), type.has_shape() ? std::optional(dims) : std::nullopt});
  }
  for (const auto& tensor : graph.initializer()) plain.tensors.push_back(tensor_of(tensor));
  for (const auto& node : graph.node()) {
    plain.nodes.push_back({node.name(),
                           is_standard(node.domain()) ? node.op_type() : node.domain() + "." + node.op_type(),
                           {node.input().begin(), node.input().end()},
                           {node.output().begin(), node.output().end()},
                           {}});
    for (const auto& each : node.attribute()) plain.nodes.back().attributes.push_back(attribute_of(each, file));
  }
  for (const auto& output : graph.output()) plain.outputs.push_back(output.name());
  return plain;
}

inline ModelParts parse_model(const std::string& bytes, const std::string& file) {
  require_in(file, !bytes.starts_with("version https://git-lfs"),
             "is a Git LFS pointer; fetch the model with git lfs pull");
  require_in(file, !bytes.starts_with("PK\3\4"),
             "is a zip archive, perhaps of torch.save; export the model with torch.onnx.export");
  const auto arena = std::make_shared<google::protobuf::Arena>();
  proto::ModelProto* model = proto::ModelProto::default_instance().New(arena.get());
  const std::size_t limit = free_message_bytes + message_bytes_per_byte * bytes.size();
  WatchedInput input(bytes, *arena, limit);
  google::protobuf::io::CopyingInputStreamAdaptor stream(&input);
  const bool parsed = bytes.size() < max_file_bytes && model->ParseFromZeroCopyStream(&stream);
  require_in(file, !input.is_over(), "its messages expand past the limit of ", limit, " bytes");
  require_in(file, parsed && model->has_graph(), "is not an ONNX model, or is truncated");
  ModelParts parts{graph_of(model->graph(), file), 0, bytes.size(), arena};
  for (const auto& opset : model->opset_import()) {
    if (is_standard(opset.domain())) parts.opset = opset.version();
  }
  return parts;
}

}  // namespace deept::detail::importing
