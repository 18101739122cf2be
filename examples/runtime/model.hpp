#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <deept/graph/graph_spec.hpp>
#include <deept/io/head.hpp>
#include <deept/verify/substitutions.hpp>

#include "request.hpp"

namespace deept {
class ModelFolder;
}  // namespace deept

namespace runtime {

/// What a result is about: a float type, or else the real numbers.
inline const char* name_of_numbers(const std::optional<deept::FloatType>& inference) {
  return inference ? name_of(*inference) : "real";
}

/// The numbers of those of a model's inputs that do not move, such as a mask, by name.
using Constants = std::map<std::string, std::vector<double>>;

/// Whether the mask among them hides a token.
inline bool is_hidden(Index token, const Constants& constants) {
  const auto mask = constants.find("attention_mask");
  return mask != constants.end() && token < std::ssize(mask->second) && mask->second[token] == 0;
}

/// One of a model's inputs, which an array of the data fills.
struct NamedInput {
  std::string name;
  deept::Shape shape;
  bool moves;  ///< otherwise it is one of the `Constants`
};

/// What parts the two classes of a model with one output. Rounding may leave it between two numbers.
struct Threshold {
  double least;
  double most = least;

  bool operator==(const Threshold&) const = default;
};

/// What reading a model's inputs needs to know of it.
class InputForm {
 public:
  virtual ~InputForm() = default;

  /// How many outputs it has.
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
  virtual deept::GraphSpec graph(const std::vector<Index>& ids, std::optional<Index> second,
                                 const Constants& constants) const = 0;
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
  std::optional<Threshold> threshold = {};
  std::vector<std::string> class_names = {};  ///< from an ONNX file itself
  bool predicts_tokens = false;               ///< its classes are its vocabulary
  std::optional<deept::Head> head = {};       ///< of a folder's text model
  std::optional<Index> read = {};  ///< the token that a folder's network classifies, if that is not its usual one
  /// The main one first. Those that move are the graph's input, one after another. Empty for a folder's images.
  std::vector<NamedInput> inputs = {};
  /// For an ONNX model of real numbers: its graph with other constants.
  std::function<deept::GraphSpec(const Constants&)> graph_with = nullptr;

  bool is_onnx() const { return graph || sentences; }
  /// Whether each sentence has its own token to read: its mask.
  bool reads_mask() const { return head == deept::Head::masked_word && !read; }
};

/// The shape of an input of real numbers, in which `--position` finds the rows. `flat` is its `image_shape`.
inline deept::Shape own_shape(const Model& model, const deept::Shape& flat) {
  return model.graph && !model.folder ? model.graph->input_shape() : flat;
}

/// Whether `path` ends in .onnx or .onnx.gz.
bool names_onnx(const std::string& path);

/// `path`, or its ONNX file if it is a folder with no other weights.
std::string weights_in(const std::string& path);

Model read_model(const Request& request);

}  // namespace runtime
