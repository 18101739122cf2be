#include "model.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include <deept/io/model_folder.hpp>
#ifdef DEEPT_WITH_ONNX
#include <deept/io/query.hpp>
#endif

#include "fail.hpp"

namespace runtime {
namespace {

#ifdef DEEPT_WITH_ONNX

deept::OnnxModel open_onnx(const Request& request) {
  deept::OnnxModel model(request.model);
  if (request.float32_inference) model.inference = deept::Inference::float32;
  return model;
}

/// The graph from the input to the logits. Throws unless those are one row, or `request` only asks to see them.
deept::GraphSpec classifier(const deept::GraphSpec& graph, const Request& request, bool reads_text) {
  const deept::Shape& shape = graph.output_shape();
  const bool is_row = shape.size() > 1 && std::ranges::count(shape.extents(), shape.size()) == 1;
  if (!is_row && (reads_text || request.command != Command::predict))
    fail(request.model, ": its output has shape ", shape, ", but a classifier's is one row of two logits or more");
  return graph.without_softmax();
}

class OnnxSentences final : public SentenceGraphs {
 public:
  /// Imports the graph of a short sentence, so that a model that cannot run is refused once.
  OnnxSentences(deept::OnnxModel model, std::shared_ptr<const deept::ModelFolder> folder, Request request)
      : model_(std::move(model)), folder_(std::move(folder)), request_(std::move(request)) {
    constexpr Index longest = 1 << 16;
    if (model_.fixed_length() > longest) fail(request_.model, ": it takes more than ", longest, " tokens");
    if (request_.synonyms && !model_.only_looks_up_ids())
      fail(request_.model, ": it does more with token ids than look them up, so synonyms are not supported");
    const deept::GraphSpec shortest = graph(std::vector<Index>(model_.fixed_length().value_or(2)), std::nullopt);
    classes_ = shortest.output_shape().size();
    inference_ = shortest.types().inference;
  }

  std::optional<deept::FloatType> inference() const { return inference_; }
  Index classes() const override { return classes_; }
  Index width() const override { return model_.word_vectors({0}).cols(); }
  std::optional<deept::Shape> image_shape() const override { return std::nullopt; }

  deept::Substitutions embed(const std::vector<std::vector<Index>>& ids, std::optional<Index>) const override {
    std::vector<Index> all;
    for (const auto& choices : ids) all.insert(all.end(), choices.begin(), choices.end());
    const Eigen::MatrixXd vectors = model_.word_vectors(all);
    std::vector<Eigen::MatrixXd> candidates;
    Index first = 0;
    for (const auto& choices : ids) {
      candidates.emplace_back(vectors.middleRows(first, std::ssize(choices)));
      first += std::ssize(choices);
    }
    return deept::Substitutions(std::move(candidates));
  }

  deept::GraphSpec graph(const std::vector<Index>& ids, std::optional<Index> second) const override {
    std::vector<Index> types(second.value_or(std::ssize(ids)), 0);
    types.resize(ids.size(), second && folder_->gives_token_types() ? 1 : 0);
    deept::GraphSpec graph = classifier(model_.sentence_graph(ids, types), request_, true);
    if (classes_ > 0 && graph.output_shape().size() != classes_)
      fail(request_.model, ": the size of its output depends on the sentence, so it is not a classifier");
    return graph;
  }

 private:
  deept::OnnxModel model_;
  std::shared_ptr<const deept::ModelFolder> folder_;
  Request request_;
  Index classes_ = 0;
  std::optional<deept::FloatType> inference_;
};

/// Hugging Face's files lie beside the model, or above its folder if that is the hub's onnx/.
std::shared_ptr<const deept::ModelFolder> files_beside(const std::string& path) {
  std::filesystem::path folder = std::filesystem::absolute(path).lexically_normal().parent_path();
  if (folder.filename() == "onnx" && !std::filesystem::exists(folder / "config.json")) folder = folder.parent_path();
  return std::make_shared<const deept::ModelFolder>(deept::ModelFolder::without_weights(folder));
}

Model read_onnx_model(const Request& request) {
  const deept::OnnxModel onnx = open_onnx(request);
  Model model{.path = request.model, .weight_files = onnx.files()};
  if (onnx.takes_tokens() || onnx.input_name() == "pixel_values") model.folder = files_beside(request.model);
  if (onnx.takes_tokens()) {
    const auto sentences = std::make_shared<const OnnxSentences>(onnx, model.folder, request);
    model.sentences = sentences;
    model.inference = sentences->inference();
  } else {
    model.graph =
        classifier(onnx.graph(model.folder ? model.folder->image_extents() : std::vector<Index>()), request, false);
    model.inference = model.graph->types().inference;
  }
  return model;
}

#else

[[noreturn]] Model read_onnx_model(const Request& request) {
  fail(request.model,
       ": this build cannot read ONNX; install the ONNX and protobuf libraries, and configure with -DDEEPT_ONNX=ON");
}

#endif

}  // namespace

bool names_onnx(const std::string& path) {
  std::string name = path;
  for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  std::error_code missing;  // its reader says so
  return (name.ends_with(".onnx") || name.ends_with(".onnx.gz")) && !std::filesystem::is_directory(path, missing);
}

Model read_model(const Request& request) {
  if (!names_onnx(request.model)) {
    if (request.float32_inference) fail("--inference needs an ONNX model, which fixes each step that a runtime rounds");
    return {.path = request.model,
            .folder = std::make_shared<const deept::ModelFolder>(deept::ModelFolder::read(request.model)),
            .weight_files = deept::ModelFolder::weight_files(request.model)};
  }
  if (request.command == Command::lipschitz) fail("lipschitz needs a monDEQ, not an ONNX model");
  if (needs_mondeq(request)) fail("--method ", request.method, " needs a monDEQ, not an ONNX model");
  return read_onnx_model(request);
}

deept::GraphSpec read_graph(const Request& request, [[maybe_unused]] const deept::VnnlibProperty& property) {
#ifdef DEEPT_WITH_ONNX
  return deept::graph_for(property, open_onnx(request));
#else
  read_onnx_model(request);
#endif
}

}  // namespace runtime
