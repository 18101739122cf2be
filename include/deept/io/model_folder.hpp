#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <deept/io/folders/settings.hpp>
#include <deept/io/folders/tokenizer_class.hpp>
#include <deept/io/safetensors.hpp>
#ifndef DEEPT_MODELS_ONLY
#include <deept/io/folders/tokenizer_settings.hpp>
#endif

namespace deept {

/// A model in Hugging Face's layout: config.json, model.safetensors or its shards, and the files of a tokenizer or an
/// image processor.
/// `load_bert` and its like turn one into weights on a backend. Every failure is a `FileError`.
class ModelFolder {
 public:
  /// Reads the config and the weights.
  static ModelFolder read(const std::filesystem::path& path) {
    std::error_code ignored;
    detail::require_in(path.string(), std::filesystem::is_directory(path, ignored), "is not a model folder");
    return ModelFolder(path);
  }

  /// The files that accompany weights in another format. Even config.json may be missing.
  static ModelFolder without_weights(const std::filesystem::path& path) {
    return {path, detail::Config::optional(path / "config.json")};
  }

  /// The files that `read` would load the weights from, to tell beforehand how large they are.
  static std::vector<std::filesystem::path> weight_files(const std::filesystem::path& path) {
    return is_sharded(path) ? Safetensors::shards(path / index_name) : std::vector{path / weights_name};
  }

  /// The folder's onnx/model.onnx or model.onnx, if it has that and no safetensors.
  static std::optional<std::filesystem::path> onnx_file(const std::filesystem::path& path) {
    if (!detail::is_absent(path / weights_name) || is_sharded(path)) return std::nullopt;
    for (const auto& file : {path / "onnx" / "model.onnx", path / "model.onnx"}) {
      if (!detail::is_absent(file)) return file;
    }
    return std::nullopt;
  }

  const std::filesystem::path& path() const { return path_; }
  const Safetensors& weights() const {
    detail::require_in(path_.string(), weights_.has_value(), "was read without its weights");
    return *weights_;
  }

  /// The config's `model_type`.
  std::string type() const {
    detail::require_in(config_.file(), config_.has("model_type"), "has no 'model_type'");
    return config_.text("model_type", "");
  }

  /// That of a text model, from `architectures`. Empty for any other `type`.
  std::optional<Head> head() const {
    if (!detail::is_like_bert(type()) && !detail::is_decoder(type())) return std::nullopt;
    return detail::head_of(config_, type());
  }

  /// A name for each of the model's `classes`, from `id2label`. Without that, each is empty.
  std::vector<std::string> class_names(Index classes) const {
    if (config_.has("num_labels"))
      config_.check("num_labels", config_.size("num_labels") == classes, std::to_string(classes));
    std::vector<std::string> names(classes);
    if (!config_.has("id2label")) return names;
    const auto& labels = config_.at("id2label");
    const std::string expected = detail::concat("a name for each class from 0 to ", classes - 1);
    config_.check("id2label", labels.is_object() && std::ssize(labels) == classes, expected);
    for (Index k = 0; k < classes; ++k) {
      const auto name = labels.find(std::to_string(k));
      config_.check("id2label", name != labels.end() && name->is_string(), expected);
      names[k] = name->get<std::string>();
    }
    return names;
  }

  /// Channels, height and width, or nothing if the config has no `image_size`.
  std::vector<Index> image_extents() const {
    if (!config_.has("image_size")) return {};
    const auto [height, width] = config_.sides("image_size", 0);
    return {config_.size("num_channels", 3), height, width};
  }

#ifndef DEEPT_MODELS_ONLY
  /// The one that Hugging Face's `AutoTokenizer` makes of tokenizer.json, or else of vocab.txt, if that is BERT's.
  WordPieceTokenizer tokenizer() const { return detail::TokenizerSettings(path_, config_).tokenizer(); }
#endif

  /// Whether its tokenizer gives the second sentence of a pair type 1. If not, every token has type 0.
  bool gives_token_types() const {
    const detail::TokenizerClass settings(path_, config_);
    const std::optional<bool> gives = settings.gives_token_types();
    if (!gives) settings.refuse_class();
    return *gives;
  }

  friend const detail::Config& config_of(const ModelFolder& folder) { return folder.config_; }

 private:
  static constexpr const char* weights_name = "model.safetensors";
  static constexpr const char* index_name = "model.safetensors.index.json";

  explicit ModelFolder(const std::filesystem::path& path)
      : path_(path), config_(path / "config.json"), weights_(read_weights()) {}
  ModelFolder(std::filesystem::path path, detail::Config config) : path_(std::move(path)), config_(std::move(config)) {}

  static bool is_sharded(const std::filesystem::path& path) {
    return detail::is_absent(path / weights_name) && !detail::is_absent(path / index_name);
  }

  /// The end of the name of the class that loads this model in Hugging Face's library.
  const char* auto_class() const {
    constexpr std::array by_head{"SequenceClassification", "TokenClassification", "MaskedLM", "CausalLM"};
    return type() == "vit" ? "ImageClassification" : by_head[static_cast<int>(head().value_or(Head::sequence))];
  }

  Safetensors read_weights() const {
    if (is_sharded(path_)) return Safetensors::read_shards(path_ / index_name);
    const bool pickled =
        !detail::is_absent(path_ / "pytorch_model.bin") || !detail::is_absent(path_ / "pytorch_model.bin.index.json");
    if (pickled && detail::is_absent(path_ / weights_name)) {
      throw FileError(
          detail::concat(path_.string(),
                         ": its weights are a pickle, which can run code when it is read. To convert them, run this in "
                         "that folder: python -c \"from transformers import AutoModelFor",
                         auto_class(), " as M; M.from_pretrained('.').save_pretrained('.')\""));
    }
    return Safetensors::read(path_ / weights_name);
  }

  std::filesystem::path path_;
  detail::Config config_;
  std::optional<Safetensors> weights_;
};

}  // namespace deept
