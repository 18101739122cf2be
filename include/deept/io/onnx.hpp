#pragma once

#include <filesystem>
#include <string>

#include <deept/io/onnx/operator_model.hpp>
#include <deept/io/onnx/parse.hpp>
#include <deept/networks/graph.hpp>

// ONNX models (docs/onnx.md). Needs the target `deept::onnx`.

namespace deept {

/// A parsed ONNX file. Every function throws `FileError`, which names the file, and the node if one is at fault.
class OnnxModel : public OperatorModel {
 public:
  /// The file may be gzipped.
  explicit OnnxModel(const std::filesystem::path& path) : OnnxModel(path, detail::read_bytes(path)) {}

  /// From the contents of the file at `path`. Importing may work out `free_numbers` numbers beyond its share for each
  /// byte of the model.
  OnnxModel(const std::filesystem::path& path, const std::string& bytes,
            Index free_numbers = detail::importing::free_numbers)
      : OperatorModel(path, detail::importing::parse_model(bytes, path.string()), free_numbers) {}
};

/// The graph of a model that reads real numbers.
inline GraphSpec read_onnx(const std::filesystem::path& path, Inference inference = Inference::real_unless_half) {
  OnnxModel model(path);
  model.inference = inference;
  return model.graph();
}

/// The same, on a backend.
template <Backend B>
Graph<B> load_onnx(const std::filesystem::path& path, Inference inference = Inference::real_unless_half) {
  return Graph<B>(read_onnx(path, inference));
}

}  // namespace deept
