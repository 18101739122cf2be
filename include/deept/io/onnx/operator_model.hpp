#pragma once

#include <algorithm>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <deept/io/onnx/importer.hpp>

namespace deept {

/// An input of a model, as a graph takes it.
struct GraphInput {
  std::string name;
  std::vector<Index> last_extents = {};  ///< for its open axes
  std::vector<double> fixed = {};        ///< if not empty, the graph uses these numbers whatever it is given
};

/// The shape and type of one of a model's inputs or outputs.
struct TensorForm {
  Shape shape;
  std::optional<FloatType> type;  ///< empty for integers and booleans
};

struct JoinedGraph {
  GraphSpec graph;
  std::vector<TensorForm> inputs;
  std::vector<TensorForm> outputs;
};

/// A model of ONNX operators, wherever it came from. It needs no protobuf. Every function throws `FileError`, which
/// names the model, and the node if one is at fault.
class OperatorModel {
 public:
  // For the library's own readers. External data lies beside `path`.
  OperatorModel(const std::filesystem::path& path, detail::importing::ModelParts parts,
                Index free_numbers = detail::importing::free_numbers)
      : file_(path.string()),
        reader_(path),
        free_numbers_(free_numbers),
        model_(std::make_shared<const detail::importing::ModelParts>(std::move(parts))) {
    detail::require_in(file_, model_->opset >= 7, "has opset ", model_->opset,
                       ", but the oldest that is supported is 7");
    find_ends();
  }

  /// Which numbers its graphs are about.
  Inference inference = Inference::real_unless_half;
  /// The name of the output at which they end: at first the only one, or else the logits or probabilities.
  std::string output;

  const std::string& file() const { return file_; }

  /// Without those that are stored in the model.
  std::vector<std::string> input_names() const {
    std::vector<std::string> names;
    for (const ModelInput* input : inputs_) names.push_back(input->name);
    return names;
  }

  /// Whether a graph fills the input of this name in itself, unless it is given one.
  static bool accompanies_sentence(const std::string& name) {
    return name == "attention_mask" || name == "token_type_ids" || name == "position_ids";
  }

  const std::vector<std::string>& output_names() const { return model_->graph.outputs; }

  /// Whether it reads `input_ids`, rather than real numbers.
  bool takes_tokens() const { return lookup_ != nullptr; }

  const std::string& input_name() const { return input_->name; }

  /// The model's file, and those in its folder that it names for external data.
  std::vector<std::filesystem::path> files() const {
    std::vector<std::filesystem::path> all{file_};
    const auto add = [&](const StoredTensor* tensor) {
      const auto* external = tensor != nullptr ? std::get_if<detail::importing::ExternalData>(&tensor->data) : nullptr;
      if (external == nullptr || !detail::importing::stays_in_folder(external->location)) return;
      const auto path = all[0].parent_path() / external->location;
      if (std::ranges::count(all, path) == 0) all.push_back(path);
    };
    for (const auto& tensor : model_->graph.tensors) add(&tensor);
    for (const auto& node : model_->graph.nodes) {
      for (const auto& attribute : node.attributes) add(std::get_if<StoredTensor>(&attribute.value));
    }
    return all;
  }

  /// The graph of a model that reads real numbers. An open first axis is a batch of 1. Any other open axis takes its
  /// extent from `last_extents`, which is aligned with the end of the shape.
  GraphSpec graph(const std::vector<Index>& last_extents = {}) const {
    require_one_input();
    return joined_graph({{input_->name, last_extents}}, {output}).graph;
  }

  /// The shape that an input has in a graph.
  Shape shape_of(const GraphInput& input) const {
    return importing([&](Builder&, Importer&) {
      return detail::importing::shape_of(dims_of(input_named(input.name), input.last_extents));
    });
  }

  /// The graph from some inputs to some outputs. Where a side has several, it is flat, with one after another.
  /// Every input must be among them, but for those that accompany a sentence.
  JoinedGraph joined_graph(const std::vector<GraphInput>& inputs, const std::vector<std::string>& outputs) const {
    using namespace detail::importing;
    detail::require_in(file_, !takes_tokens(), "reads token ids, so it needs a sentence");
    return importing([&](Builder& graph, Importer& importer) -> JoinedGraph {
      detail::require(!inputs.empty() && !outputs.empty(), "a graph needs an input and an output");
      for (const std::string& name : outputs) check_output(name);
      const std::vector<Value> given = define_inputs(graph, importer, inputs);
      const Index tokens = given[0].rank() > 1 ? given[0].dims.end()[-2] : 1;
      define_companions(graph, importer, tokens, tokens, {}, inputs);
      importer.run(model_->graph, outputs);
      std::vector<Value> results, flat;
      for (const std::string& name : outputs) {
        const Value& result = results.emplace_back(importer[name]);
        flat.push_back(
            with_type(reshaped(result, {result.size()}), is_real(result.type) ? result.type : data_type::float64));
      }
      return {importer.finish(flat.size() == 1 ? results[0] : concatenated(graph, flat, 0)), forms_of(given),
              forms_of(results)};
    });
  }

  /// The number of tokens, if the model states one.
  std::optional<Index> fixed_length() const {
    if (!takes_tokens() || !input_->dims || input_->dims->empty() || input_->dims->back() <= 0) return std::nullopt;
    return input_->dims->back();
  }

  /// Whether the ids only pick word vectors, so that a sentence's graph holds for all others of its length and types.
  bool only_looks_up_ids() const { return takes_tokens() && !reads_ids_elsewhere_; }

  /// A row for each of `ids`: the input of a `sentence_graph`.
  Eigen::MatrixXd word_vectors(const std::vector<Index>& ids) const {
    detail::require_in(file_, takes_tokens(), "reads real numbers, not token ids");
    return importing([&](Builder& graph, Importer&) -> Eigen::MatrixXd {
      const Value words = looked_up(graph, ids);
      return Eigen::MatrixXd::Map(words.numbers->data(), words.dims[1], words.dims[0]).transpose();
    });
  }

  /// The graph of a model that reads token ids, from one sentence's word vectors on. `types` are the tokens' types, or
  /// empty for zeros. A model of a fixed, greater length is padded and masked.
  GraphSpec sentence_graph(const std::vector<Index>& ids, const std::vector<Index>& types = {}) const {
    using namespace detail::importing;
    detail::require_in(file_, takes_tokens(), "reads real numbers, not token ids");
    require_one_input();
    return importing([&](Builder& graph, Importer& importer) {
      check_output(output);
      const Index tokens = std::ssize(ids);
      detail::require(tokens > 0, "the sentence has 0 tokens");
      const Dims dims = dims_of(*input_, {tokens}, true);
      const Index length = size_of(dims);
      detail::require(!dims.empty() && length == dims.back(), "its input of shape ", format(dims),
                      " is not one sentence");
      detail::require(tokens == length || (tokens < length && find(companions_, "attention_mask")), "the sentence has ",
                      tokens, " tokens, but the model takes ", length);
      graph.spend(length);
      Dims padded = ids;
      padded.resize(length);
      importer.define(input_->name, reshaped(integers(padded), dims));
      define_companions(graph, importer, tokens, length, types);

      const Value words = looked_up(graph, padded), own{{tokens, words.dims[1]}, words.type};
      const Value x = importer.input(own);
      Dims of_input = all_axes(length), of_padding = of_input;
      std::fill(of_input.begin() + tokens, of_input.end(), -1);
      std::fill_n(of_padding.begin(), tokens, -1);
      const Value vectors = sum(graph, picked(graph, x, 0, of_input), picked(graph, words, 0, of_padding));
      const auto look_up = [&] {
        Dims each_token = importer[lookup_->inputs[1]].dims;
        each_token.push_back(words.dims[1]);
        importer.define(lookup_->outputs[0], reshaped(vectors, each_token));
      };
      importer.run(model_->graph, {output}, {lookup_, look_up});
      return importer.finish(importer[output]);
    });
  }

 private:
  using Builder = detail::Builder;
  using Importer = detail::importing::Importer;
  using StoredTensor = detail::importing::StoredTensor;
  using Value = detail::importing::Value;
  using ModelInput = detail::importing::ModelInput;

  static bool find(const std::vector<const ModelInput*>& inputs, const std::string& name) {
    return std::any_of(inputs.begin(), inputs.end(), [&](const ModelInput* input) { return input->name == name; });
  }

  /// The input that varies, those that accompany a sentence, and the output.
  void find_ends() {
    const auto& graph = model_->graph;
    std::map<std::string, const StoredTensor*> stored;
    for (const auto& tensor : graph.tensors) stored[tensor.name] = &tensor;
    for (const ModelInput& input : graph.inputs) {
      if (stored.contains(input.name)) continue;
      inputs_.push_back(&input);
      if (accompanies_sentence(input.name)) companions_.push_back(&input);
      if (!accompanies_sentence(input.name) && input_ == nullptr) input_ = &input;
    }
    if (input_ == nullptr) require_one_input();
    for (const char* name : {"output_probability", "probabilities", "logits"}) {
      if (std::ranges::count(graph.outputs, name) > 0) output = name;
    }
    if (graph.outputs.size() == 1) output = graph.outputs[0];
    if (!detail::importing::is_real(input_->type)) find_lookup(stored);
  }

  void require_one_input() const {
    const std::size_t count = inputs_.size() - companions_.size();
    detail::require_in(file_, count == 1, "has ", count,
                       " inputs beside attention_mask, token_type_ids and position_ids, but must have one");
  }

  const ModelInput& input_named(const std::string& name) const {
    const auto found = std::ranges::find(inputs_, name, &ModelInput::name);
    detail::require(found != inputs_.end(), "has no input ", detail::excerpt(name));
    return **found;
  }

  void check_output(const std::string& name) const {
    detail::require(std::ranges::count(output_names(), name) > 0, "has ", output_names().size(),
                    " outputs, and none is named ", name.empty() ? "logits" : detail::excerpt(name));
  }

  /// Cuts the graph's one input into the model's, and returns those.
  std::vector<Value> define_inputs(Builder& graph, Importer& importer, const std::vector<GraphInput>& inputs) const {
    using namespace detail::importing;
    std::vector<Value> parts;
    Index total = 0, first = 0;
    for (const GraphInput& input : inputs) {
      const ModelInput& own = input_named(input.name);
      total += parts.emplace_back(Value{dims_of(own, input.last_extents), own.type}).size();
      detail::require(own.type == input_->type || !input.fixed.empty(), "input ", detail::excerpt(input.name),
                      " has another type than the first, so it must be fixed");
    }
    const Value all = importer.input({parts.size() == 1 ? parts[0].dims : Dims{total}, input_->type});
    for (std::size_t k = 0; k < parts.size(); first += parts[k++].size()) {
      Value& part = parts[k];
      if (inputs[k].fixed.empty()) {
        part = parts.size() == 1 ? all : reshaped(sliced(graph, all, 0, first, part.size()), part.dims);
      } else {
        const auto is_held = [&](double number) {
          return is_real(part.type) ? std::isfinite(number) : fits(number, part.type);
        };
        detail::require(std::ssize(inputs[k].fixed) == part.size() && std::ranges::all_of(inputs[k].fixed, is_held),
                        "input ", detail::excerpt(inputs[k].name), " cannot hold the numbers that it is given");
        part.numbers = detail::share(inputs[k].fixed);
      }
      importer.define(inputs[k].name, part);
    }
    return parts;
  }

  static std::vector<TensorForm> forms_of(const std::vector<Value>& values) {
    using namespace detail::importing;
    std::vector<TensorForm> forms;
    for (const Value& value : values)
      forms.push_back({value.shape(), is_real(value.type) ? std::optional(float_type_of(value.type)) : std::nullopt});
    return forms;
  }

  static bool keeps_order(const std::string& type) {
    return type == "Identity" || type == "Reshape" || type == "Flatten" || type == "Squeeze" || type == "Unsqueeze";
  }

  /// The node that turns ids into word vectors, and its table.
  void find_lookup(const std::map<std::string, const StoredTensor*>& stored) {
    std::set<std::string> ids{input_->name};
    const auto is_ids = [&](const std::string& name) { return ids.contains(name); };
    for (const auto& node : model_->graph.nodes) {
      const std::string& type = node.type;
      reads_ids_elsewhere_ = reads_ids_elsewhere_ || type == "If";  // a branch may name them
      if (std::ranges::none_of(node.inputs, is_ids) || type == "Shape" || type == "Size") continue;
      const auto has_only = [&](const char* attribute, Index value) {
        const auto* found = node.find<Index>(attribute);
        return node.attributes.size() == 1 && found != nullptr && *found == value;
      };
      const bool is_plain = node.outputs.size() == 1;
      if (is_plain && is_ids(node.inputs[0]) &&
          (keeps_order(type) || (type == "Cast" && has_only("to", detail::importing::data_type::int64)))) {
        ids.insert(node.outputs[0]);
      } else if (is_plain && type == "Gather" && node.inputs.size() == 2 && stored.contains(node.inputs[0]) &&
                 (node.attributes.empty() || has_only("axis", 0))) {
        detail::require_in(file_, lookup_ == nullptr, "looks its token ids up in more than one table");
        lookup_ = &node;
        table_ = stored.at(node.inputs[0]);
      } else {
        reads_ids_elsewhere_ = true;
      }
    }
    detail::require_in(file_,
                       lookup_ != nullptr && table_->dims.size() == 2 && detail::importing::is_real(table_->type),
                       "input ", detail::excerpt(input_->name), " holds neither real numbers nor ids for a table");
  }

  Value looked_up(Builder& graph, const std::vector<Index>& ids) const {
    const Value table = reader_(graph, *table_);
    for (const Index id : ids)
      detail::require(0 <= id && id < table.dims[0], "id ", id, " is outside the vocabulary of ", table.dims[0]);
    return picked(graph, table, 0, ids);
  }

  /// The stated shape, with 1 for an open batch, and the end of `last` for other open axes.
  static std::vector<Index> dims_of(const ModelInput& input, const std::vector<Index>& last, bool is_sentence = false) {
    detail::require(input.dims.has_value(), "input ", detail::excerpt(input.name), " has no shape");
    std::vector<Index> dims;
    for (const Index stated : *input.dims) {
      const Index from_end = std::ssize(*input.dims) - std::ssize(dims);
      const bool is_batch = dims.empty() && !(is_sentence && from_end == 1);
      detail::require(stated > 0 || is_batch || from_end <= std::ssize(last), "axis ", dims.size(), " of input ",
                      detail::excerpt(input.name), " has no fixed size");
      dims.push_back(stated > 0 ? stated : is_batch ? 1 : last.end()[-from_end]);
    }
    detail::importing::size_of(dims);
    return dims;
  }

  /// The mask shows the first `tokens` of `length`.
  void define_companions(Builder& graph, Importer& importer, Index tokens, Index length,
                         const std::vector<Index>& types, const std::vector<GraphInput>& given = {}) const {
    for (const ModelInput* input : companions_) {
      if (std::ranges::count(given, input->name, &GraphInput::name) > 0) continue;
      const auto each = [&](Index token) -> double {
        if (input->name == "attention_mask") return token < tokens ? 1 : 0;
        if (input->name == "position_ids") return static_cast<double>(token);
        return token < std::ssize(types) ? static_cast<double>(types[token]) : 0;
      };
      const Value row{{length}, input->type, graph.numbers(length, each)};
      importer.define(input->name, detail::importing::reshaped(row, dims_of(*input, {length}, true)));
    }
  }

  template <class F>
  std::invoke_result_t<F, Builder&, Importer&> importing(F steps) const {
    const StandardArithmetic arithmetic;
    const auto import_as = [&](Inference numbers) {
      Builder graph(free_numbers_);
      detail::importing::count_file(graph, file_, model_->bytes);
      Importer importer(graph, reader_, model_->opset, numbers);
      try {
        return steps(graph, importer);
      } catch (const ArgumentError& error) {
        detail::raise<FileError>(file_, ": ", error.what());
      }
    };
    try {
      return import_as(inference);
    } catch (const detail::importing::MustRound&) {
      return import_as(Inference::as_typed);
    }
  }

  std::string file_;
  detail::importing::TensorReader reader_;
  Index free_numbers_;
  std::shared_ptr<const detail::importing::ModelParts> model_;  // owns what the pointers below name
  std::vector<const ModelInput*> inputs_;                       // all, in the model's order
  const ModelInput* input_ = nullptr;                           // the first that is no companion
  std::vector<const ModelInput*> companions_;
  const detail::importing::ModelNode* lookup_ = nullptr;
  const StoredTensor* table_ = nullptr;
  bool reads_ids_elsewhere_ = false;
};

}  // namespace deept
