#include "onnx_model.hpp"

#include <algorithm>
#include <filesystem>

#include <deept/io/model_folder.hpp>
#include <deept/io/query.hpp>
#ifdef DEEPT_WITH_ONNX
#include <deept/io/onnx.hpp>
#endif

#include "asked_output.hpp"
#include "fail.hpp"
#include "influence.hpp"
#include "input.hpp"

namespace runtime {
namespace {

deept::OperatorModel operators_of(const Request& request) {
  if (request.operators) return *request.operators;
#ifdef DEEPT_WITH_ONNX
  return deept::OnnxModel(request.model);
#else
  fail(request.model,
       ": this build cannot read ONNX; install the ONNX and protobuf libraries, and configure with -DDEEPT_ONNX=ON");
#endif
}

deept::OperatorModel open_onnx(const Request& request) {
  deept::OperatorModel model = operators_of(request);
  if (request.float32_inference) model.inference = deept::Inference::float32;
  if (request.output_name) model.output = *request.output_name;
  return model;
}

/// The inputs that the data fills, with the main one first. An array gives its input's open axes their extents, and
/// otherwise `main_extents` does.
std::vector<NamedInput> named_inputs(const deept::OperatorModel& model, const Request& request,
                                     const std::vector<Index>& main_extents) {
  const auto shape_for = [&](const std::string& name, const std::vector<Index>& extents) {
    const bool is_a_row = model.takes_tokens() && (name == model.input_name() || model.accompanies_sentence(name));
    if (!is_a_row) return model.shape_of({name, extents});
    if (extents.empty() || extents.back() == 0) fail("the array for '", name, "' has no tokens");
    const bool is_column = model.tokens_come_first() && extents.size() > 1 && extents.back() == 1;
    return deept::Shape{is_column ? std::max<Index>(extents.end()[-2], 1) : extents.back()};
  };
  const auto* main = main_array(request, model.input_name());
  std::vector<NamedInput> inputs;
  if (main != nullptr || !model.takes_tokens()) {
    const bool array_tells = main != nullptr && (model.takes_tokens() || main_extents.empty());
    inputs.push_back({model.input_name(), shape_for(model.input_name(), array_tells ? *main : main_extents), true});
  }
  for (const std::string& name : model.input_names()) {
    const auto array = request.array_shapes.find(name);
    const bool is_given = array != request.array_shapes.end() && main != nullptr;
    if (name == model.input_name() || (model.accompanies_sentence(name) && !is_given)) continue;
    if (!is_given) {
      fail(request.model, ": it has several inputs, so --data must be a .npz file with an array for each, such as '",
           model.input_name(), "' and '", name, "'");
    }
    const bool moves = !model.takes_tokens() && !model.accompanies_sentence(name) && model.takes_real_numbers(name);
    inputs.push_back({name, shape_for(name, array->second), moves});
  }
  return inputs;
}

/// Without `constants`, which only the data has, it gets numbers that any model can take.
deept::OperatorModel with_constants(deept::OperatorModel model, const std::vector<NamedInput>& inputs,
                                    const Constants& constants) {
  for (const auto& [name, shape, moves] : inputs) {
    if (moves) continue;
    if (constants.contains(name)) {
      model.constants.push_back({name, shape.extents(), constants.at(name)});
    } else if (model.accompanies_sentence(name) && is_one_row(shape)) {
      model.constants.push_back({name, shape.extents()});
    } else {
      const double harmless = model.takes_real_numbers(name) || name.ends_with("mask") ? 1 : 0;
      model.constants.push_back({name, shape.extents(), std::vector<double>(shape.size(), harmless)});
    }
  }
  return model;
}

class OnnxSentences final : public SentenceGraphs {
 public:
  /// Imports the graph of one sentence, so that a model that cannot run is refused once. That fills in `described`.
  OnnxSentences(deept::OperatorModel model, Request request, Model& described)
      : model_(std::move(model)), folder_(described.folder), inputs_(described.inputs), request_(std::move(request)) {
    constexpr Index longest = 1 << 16;
    if (model_.fixed_length() > longest) fail(request_.model, ": it takes more than ", longest, " tokens");
    if (request_.synonyms && !model_.only_looks_up_ids())
      fail(request_.model, ": it does more with token ids than look them up, so synonyms are not supported");
    const Index length = model_.fixed_length().value_or(inputs_.size() > 1 ? inputs_[0].shape.size() : 2);
    const deept::GraphSpec whole = with_constants(model_, inputs_, {}).sentence_graph(std::vector<Index>(length));
    reads_last_ = is_causal(whole, length);
    Request on_any_row = request_;
    if (request_.read) on_any_row.read = 0;
    const auto [graph, threshold] =
        asked_output(whole, on_any_row, reads_last_ ? std::optional<Index>(0) : std::nullopt, true);
    classes_ = graph.output_shape().size();
    described.inference = graph.types().inference;
    described.threshold = threshold_ = threshold;
    described.predicts_tokens = reads_last_;
  }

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

  deept::GraphSpec graph(const std::vector<Index>& ids, std::optional<Index> second,
                         const Constants& constants) const override {
    if (request_.read) check_read(*request_.read, ids, constants);
    std::vector<Index> types(second.value_or(std::ssize(ids)), 0);
    types.resize(ids.size(), second && folder_->gives_token_types() ? 1 : 0);
    const deept::GraphSpec whole = with_constants(model_, inputs_, constants).sentence_graph(ids, types);
    const auto last = reads_last_ ? std::optional(last_shown(std::ssize(ids), constants)) : std::nullopt;
    const auto [graph, threshold] = asked_output(whole, request_, last, true);
    if (graph.output_shape().size() != classes_ && (request_.synonyms || !asks_for_sizes(request_)))
      fail(request_.model, ": the size of its output depends on the sentence; pick a token's with --read");
    if (threshold != threshold_) fail(request_.model, ": its last step depends on the sentence");
    return graph;
  }

 private:
  static Index last_shown(Index tokens, const Constants& constants) {
    Index last = tokens - 1;
    while (last > 0 && is_hidden(last, constants)) --last;
    return last;
  }

  deept::OperatorModel model_;
  std::shared_ptr<const deept::ModelFolder> folder_;
  std::vector<NamedInput> inputs_;
  Request request_;
  Index classes_ = 0;
  bool reads_last_ = false;
  std::optional<Threshold> threshold_;
};

/// Hugging Face's files lie beside the model, or above its folder if that is the hub's onnx/.
std::shared_ptr<const deept::ModelFolder> files_beside(const std::string& path) {
  std::filesystem::path folder = std::filesystem::absolute(path).lexically_normal().parent_path();
  if (folder.filename() == "onnx" && !std::filesystem::exists(folder / "config.json")) folder = folder.parent_path();
  return std::make_shared<const deept::ModelFolder>(deept::ModelFolder::without_weights(folder));
}

deept::GraphSpec whole_graph(const deept::OperatorModel& model, const std::vector<NamedInput>& inputs) {
  std::vector<deept::GraphInput> moving;
  for (const NamedInput& input : inputs) {
    if (input.moves) moving.push_back({input.name, input.shape.extents()});
  }
  return model.joined_graph(moving, {model.output}).graph;
}

/// Whether the first axis is open, and is no batch: two entries along it do not each have outputs of their own.
bool takes_time_first(deept::OperatorModel model, const Request& request) {
  if (model.takes_tokens() || !model.may_take_time_first() || main_array(request, model.input_name()) == nullptr)
    return false;
  try {
    std::vector<NamedInput> inputs = named_inputs(model, request, {});
    if (inputs[0].shape.rank() > 3) return false;
    const deept::Shape with_batch = inputs[0].shape;
    model.has_batch = false;
    for (NamedInput& input : inputs) input.shape = model.shape_of({input.name, input.shape.with(0, 2).extents()});
    if (inputs[0].shape == with_batch) return false;
    for (NamedInput& input : inputs) input.moves = input.name == model.input_name();
    Influence influence(whole_graph(with_constants(model, inputs, {}), inputs), 2);
    return !influence.splits_evenly() || influence.of_part(0)[1] > 0;
  } catch (const deept::FileError&) {
    return false;  // it runs only with 1 there, or the import itself will say what is wrong
  }
}

/// For a model of real numbers. A causal one is asked for the class at its last step.
AskedOutput output_for(const deept::OperatorModel& model, const std::vector<NamedInput>& inputs,
                       const Request& request) {
  const deept::GraphSpec whole = whole_graph(model, inputs);
  const deept::Shape& shape = whole.output_shape();
  const bool reads_last = !asks_for_sizes(request) && request.command != Command::predict && !is_one_row(shape) &&
                          is_causal(whole, shape.rows());
  return asked_output(whole, request, reads_last ? std::optional(shape.rows() - 1) : std::nullopt, false);
}

}  // namespace

Model read_onnx_model(const Request& request) {
  deept::OperatorModel onnx = open_onnx(request);
  onnx.has_batch = !takes_time_first(onnx, request);
  Model model{.path = request.model, .weight_files = onnx.files(), .class_names = onnx.class_names()};
  if (names_onnx(request.model) && (onnx.takes_tokens() || onnx.input_name() == "pixel_values"))
    model.folder = files_beside(request.model);
  const bool has_pictures = model.folder && !onnx.takes_tokens();
  model.inputs = named_inputs(onnx, request, has_pictures ? model.folder->image_extents() : std::vector<Index>());
  if (onnx.takes_tokens()) {
    model.sentences = std::make_shared<const OnnxSentences>(onnx, request, model);
    return model;
  }
  const auto [graph, threshold] = output_for(with_constants(onnx, model.inputs, {}), model.inputs, request);
  model.graph = graph;
  model.threshold = threshold;
  model.inference = graph.types().inference;
  if (std::ranges::all_of(model.inputs, &NamedInput::moves)) return model;
  model.graph_with = [onnx, request, inputs = model.inputs, size = graph.output_shape().size(),
                      usual = threshold](const Constants& constants) {
    const AskedOutput asked = output_for(with_constants(onnx, inputs, constants), inputs, request);
    if (asked.threshold != usual || (asked.graph.output_shape().size() != size && !asks_for_sizes(request)))
      fail(request.model, ": the kind or size of its output depends on its input");
    return asked.graph;
  };
  return model;
}

deept::GraphSpec read_graph(const Request& request, const deept::VnnlibProperty& property) {
  return deept::graph_for(property, open_onnx(request));
}

}  // namespace runtime
