#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <deept/backend/backend.hpp>

// An ONNX model as plain structs, which is all that the importer reads. parse.hpp fills them from a file.

namespace deept::detail::importing {

/// Unlike a `Shape`, may have no axis or an empty one.
using Dims = std::vector<Index>;

/// ONNX's numbers for the types that are supported. A file may hold any other.
namespace data_type {
inline constexpr int float32 = 1, uint8 = 2, int8 = 3, uint16 = 4, int16 = 5, int32 = 6, int64 = 7, boolean = 9,
                     float16 = 10, float64 = 11, bfloat16 = 16;
}

/// Where in another file a tensor's bytes are. The numbers are as they were written.
struct ExternalData {
  std::string location;
  std::optional<std::string> offset;
  std::optional<std::string> length;
};

struct StoredTensor {
  std::string name;
  Dims dims;
  int type = data_type::float32;
  /// Little-endian bytes, or a list. Types of under 32 bits keep their bits in the low end of an int32.
  std::variant<std::string_view, ExternalData, std::span<const float>, std::span<const double>,
               std::span<const std::int64_t>, std::span<const std::int32_t>>
      data;
};

struct ModelGraph;
using Branch = std::shared_ptr<const ModelGraph>;

struct Attribute {
  std::string name;
  /// Empty for a kind that no operator reads.
  std::variant<std::monostate, Index, double, std::string, Dims, std::vector<double>, std::vector<std::string>,
               StoredTensor, Branch>
      value;
};

struct ModelNode {
  std::string name;
  std::string type;                 ///< the operator, after its domain and a dot unless that is the standard one
  std::vector<std::string> inputs;  ///< empty where one is left out
  std::vector<std::string> outputs;
  std::vector<Attribute> attributes;

  /// The attribute's value, or null if there is none of that name and kind.
  template <class T>
  const T* find(std::string_view attribute) const {
    for (const Attribute& each : attributes) {
      if (each.name == attribute) return std::get_if<T>(&each.value);
    }
    return nullptr;
  }
};

struct ModelInput {
  std::string name;
  int type = data_type::float32;
  std::optional<Dims> dims;  ///< an open axis is not positive
};

struct ModelGraph {
  std::vector<ModelInput> inputs;
  std::vector<StoredTensor> tensors;
  std::vector<ModelNode> nodes;  ///< each after those that it reads
  std::vector<std::string> outputs;
};

struct ModelParts {
  ModelGraph graph;
  Index opset = 0;
  std::size_t bytes = 0;              ///< of its weights, roughly, which sets how much an import may work out
  std::shared_ptr<const void> owner;  ///< of what the tensors point to
};

}  // namespace deept::detail::importing
