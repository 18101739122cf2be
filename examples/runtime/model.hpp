#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <deept/graph/graph_spec.hpp>
#include <deept/verify/substitutions.hpp>

#include "request.hpp"

namespace deept {
class ModelFolder;
struct VnnlibProperty;
}  // namespace deept

namespace runtime {

/// What a result is about: a float type, or else the real numbers.
inline const char* name_of_numbers(const std::optional<deept::FloatType>& inference) {
  return inference ? name_of(*inference) : "real";
}

/// What reading a model's inputs needs to know of it.
class InputForm {
 public:
  virtual ~InputForm() = default;

  virtual Index classes() const = 0;
  /// The features of a Transformer's token, or 0 for another network.
  virtual Index width() const = 0;
  /// Empty for a text model.
  virtual std::optional<deept::Shape> image_shape() const = 0;
  /// The embeddings of every sentence whose token `i` is one of `ids[i]`. A pair's second sentence starts at `second`.
  virtual deept::Substitutions embed(const std::vector<std::vector<Index>>& ids, std::optional<Index> second) const = 0;
};

/// An ONNX model that reads token ids. Its graph depends on the sentence.
class SentenceGraphs : public InputForm {
 public:
  virtual deept::GraphSpec graph(const std::vector<Index>& ids, std::optional<Index> second) const = 0;
};

/// What `MODEL` names, on no backend yet.
struct Model {
  std::string path;
  /// Beside an ONNX file it has no weights, and is null unless the inputs have Hugging Face's names.
  std::shared_ptr<const deept::ModelFolder> folder = nullptr;
  std::optional<deept::GraphSpec> graph = {};
  std::shared_ptr<const SentenceGraphs> sentences = nullptr;
  std::vector<std::filesystem::path> weight_files = {};
  std::optional<deept::FloatType> inference = {};  ///< whose rounding the graphs cover
};

/// Whether `path` ends in .onnx or .onnx.gz.
bool names_onnx(const std::string& path);

Model read_model(const Request& request);

/// The graph that `property` asks about. Throws if they do not match, or this build cannot read ONNX.
deept::GraphSpec read_graph(const Request& request, const deept::VnnlibProperty& property);

}  // namespace runtime
