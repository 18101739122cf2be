#pragma once

#include <algorithm>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <deept/io/onnx/importer.hpp>
#include <deept/io/onnx/model_inputs.hpp>

namespace deept {

/// What a reader of ONNX fills in, for an `OperatorModel`.
namespace onnx_parts {
using detail::importing::Attribute, detail::importing::ModelGraph, detail::importing::ModelParts,
    detail::importing::StoredTensor;
}  // namespace onnx_parts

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
        model_(std::make_shared<const detail::importing::ModelParts>(std::move(parts))),
        inputs_(model_->graph, file_) {
    detail::require_in(file_, model_->opset >= 7, "has opset ", model_->opset,
                       ", but the oldest that is supported is 7");
    for (const char* name : {"output_probability", "probabilities", "logits"}) {
      if (std::ranges::count(output_names(), name) > 0) output = name;
    }
    if (output_names().size() == 1) output = output_names()[0];
  }

  /// Which numbers its graphs are about.
  Inference inference = Inference::real_unless_half;
  /// The name of the output at which they end: at first the only one, or else the logits or probabilities.
  std::string output;
  /// Inputs that its graphs take as `fixed` numbers, such as a mask, and have no entries for.
  std::vector<GraphInput> constants;
  /// Whether an open first axis is a batch of 1. If not, it takes its extent like any other, as time may.
  bool has_batch = true;

  const std::string& file() const { return file_; }

  /// Without those that are stored in the model.
  std::vector<std::string> input_names() const {
    std::vector<std::string> names;
    for (const ModelInput* input : inputs_.all) names.push_back(input->name);
    return names;
  }

  /// Whether a graph fills the input of this name in itself, unless it is given one.
  static bool accompanies_sentence(const std::string& name) { return detail::importing::accompanies_sentence(name); }

  /// Whether an input holds real numbers, rather than integers or booleans.
  bool takes_real_numbers(const std::string& input) const {
    return detail::importing::is_real(inputs_.named(input).type);
  }

  const std::vector<std::string>& output_names() const { return model_->graph.outputs; }

  /// Whether it reads `input_ids`, rather than real numbers.
  bool takes_tokens() const { return inputs_.lookup != nullptr; }

  const std::string& input_name() const { return inputs_.main->name; }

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
    return joined_graph({{inputs_.main->name, last_extents}}, {output}).graph;
  }

  /// The shape that an input has in a graph.
  Shape shape_of(const GraphInput& input) const {
    return importing([&](Builder&, Importer&) {
      return detail::importing::shape_of(
          detail::importing::dims_of(inputs_.named(input.name), input.last_extents, has_batch));
    });
  }

  /// The graph from some inputs to some outputs. Where a side has several, it is flat, with one after another.
  /// Every input must be among them, but for the `constants` and those that accompany a sentence.
  JoinedGraph joined_graph(const std::vector<GraphInput>& inputs, const std::vector<std::string>& outputs) const {
    using namespace detail::importing;
    detail::require_in(file_, !takes_tokens(), "reads token ids, so it needs a sentence");
    return importing([&](Builder& graph, Importer& importer) -> JoinedGraph {
      detail::require(!inputs.empty() && !outputs.empty(), "a graph needs an input and an output");
      for (const std::string& name : outputs) check_output(name);
      const std::vector<Value> given = define_inputs(graph, importer, inputs);
      const Index tokens = given[0].rank() > 1 ? given[0].dims.end()[-2] : 1;
      define_others(graph, importer, inputs, tokens, tokens);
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
    if (!takes_tokens() || !inputs_.main->dims || inputs_.main->dims->empty()) return std::nullopt;
    const Index stated = (*inputs_.main->dims)[inputs_.token_axis()];
    return stated > 0 ? std::optional(stated) : std::nullopt;
  }

  /// Whether its ids have the axes (tokens, 1).
  bool tokens_come_first() const {
    return takes_tokens() && inputs_.main->dims && inputs_.main->dims->size() == 2 && inputs_.token_axis() == 0;
  }

  /// Whether it has layers that run along a sequence, for which PyTorch puts time before the batch by default.
  bool may_take_time_first() const { return inputs_.has_recurrence || inputs_.may_attend; }

  /// What a model from skl2onnx calls its classes. Empty for any other.
  std::vector<std::string> class_names() const {
    return importing([&](Builder& graph, Importer&) {
      return detail::importing::operators::sklearn_classes(model_->graph, graph, reader_);
    });
  }

  /// Whether the ids only pick word vectors, so that a sentence's graph holds for all others of its length and types.
  bool only_looks_up_ids() const { return takes_tokens() && !inputs_.reads_ids_elsewhere; }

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
    return importing([&](Builder& graph, Importer& importer) {
      check_output(output);
      const Index tokens = std::ssize(ids);
      detail::require(tokens > 0, "the sentence has 0 tokens");
      const Dims dims = tokens_come_first() ? dims_of(*inputs_.main, {tokens, 1}, false)
                                            : dims_of(*inputs_.main, {tokens}, true, true);
      const Index length = size_of(dims);
      detail::require(!dims.empty() && length == dims[inputs_.token_axis()], "its input of shape ", format(dims),
                      " is not one sentence");
      detail::require(tokens == length || (tokens < length && inputs_.has("attention_mask")), "the sentence has ",
                      tokens, " tokens, but the model takes ", length);
      graph.spend(length);
      Dims padded = ids;
      padded.resize(length);
      importer.define(inputs_.main->name, reshaped(integers(padded), dims));
      define_others(graph, importer, {{input_name()}}, tokens, length, types);

      const Value words = looked_up(graph, padded), own{{tokens, words.dims[1]}, words.type};
      const Value x = importer.input(own);
      Dims of_input = all_axes(length), of_padding = of_input;
      std::fill(of_input.begin() + tokens, of_input.end(), -1);
      std::fill_n(of_padding.begin(), tokens, -1);
      const Value vectors = sum(graph, picked(graph, x, 0, of_input), picked(graph, words, 0, of_padding));
      const auto look_up = [&] {
        Dims each_token = importer[inputs_.lookup->inputs[1]].dims;
        each_token.push_back(words.dims[1]);
        importer.define(inputs_.lookup->outputs[0], reshaped(vectors, each_token));
      };
      importer.run(model_->graph, {output}, {inputs_.lookup, look_up});
      return importer.finish(importer[output]);
    });
  }

 private:
  using Builder = detail::Builder;
  using Importer = detail::importing::Importer;
  using StoredTensor = detail::importing::StoredTensor;
  using Value = detail::importing::Value;
  using ModelInput = detail::importing::ModelInput;

  void check_output(const std::string& name) const {
    std::string all;
    for (const std::string& each : output_names()) all += (all.empty() ? "" : ", ") + detail::excerpt(each);
    detail::require(std::ranges::count(output_names(), name) > 0, "has ", output_names().size(),
                    " outputs, and none is named ", name.empty() ? "logits" : detail::excerpt(name), "; choose among ",
                    all, " with --output-name");
  }

  /// Cuts the graph's one input into the model's, and returns those.
  std::vector<Value> define_inputs(Builder& graph, Importer& importer, const std::vector<GraphInput>& inputs) const {
    using namespace detail::importing;
    std::vector<Value> parts;
    Index total = 0, first = 0;
    for (const GraphInput& input : inputs) {
      const ModelInput& own = inputs_.named(input.name);
      total += parts.emplace_back(Value{dims_of(own, input.last_extents, has_batch), own.type}).size();
      detail::require(own.type == inputs_.main->type || !input.fixed.empty(), "input ", detail::excerpt(input.name),
                      " has another type than the first, so it must be fixed");
    }
    const Value all = importer.input({parts.size() == 1 ? parts[0].dims : Dims{total}, inputs_.main->type});
    for (std::size_t k = 0; k < parts.size(); first += parts[k++].size()) {
      Value& part = parts[k];
      if (inputs[k].fixed.empty()) {
        part = parts.size() == 1 ? all : reshaped(sliced(graph, all, 0, first, part.size()), part.dims);
      } else {
        part = holding(part, inputs[k]);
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

  Value looked_up(Builder& graph, const std::vector<Index>& ids) const {
    const Value table = reader_(graph, *inputs_.table);
    for (const Index id : ids)
      detail::require(0 <= id && id < table.dims[0], "id ", id, " is outside the vocabulary of ", table.dims[0]);
    return picked(graph, table, 0, ids);
  }

  /// Defines every input but those that are `given`: as one of the `constants`, or as it accompanies a sentence of
  /// `tokens` that is padded to `length`.
  void define_others(Builder& graph, Importer& importer, const std::vector<GraphInput>& given, Index tokens,
                     Index length, const std::vector<Index>& types = {}) const {
    using namespace detail::importing;
    for (const GraphInput& constant : constants) inputs_.named(constant.name);
    for (const ModelInput* input : inputs_.all) {
      if (std::ranges::count(given, input->name, &GraphInput::name) > 0) continue;
      const auto found = std::ranges::find(constants, input->name, &GraphInput::name);
      GraphInput constant = found != constants.end() ? *found : GraphInput{input->name};
      const bool accompanies = accompanies_sentence(input->name);
      detail::require(accompanies || found != constants.end(), "has several inputs, and ", detail::excerpt(input->name),
                      " has not been given");
      const Dims dims =
          dims_of(*input, constant.last_extents.empty() ? Dims{length} : constant.last_extents, has_batch, accompanies);
      graph.spend(size_of(dims));
      const bool is_row = accompanies && !dims.empty() && size_of(dims) == dims.back();
      for (Index token = std::ssize(constant.fixed); is_row && token < dims.back(); ++token) {
        const Index shown = token < tokens || !takes_tokens() ? 1 : 0,
                    type = token < std::ssize(types) ? types[token] : 0;
        const Index number = input->name == "attention_mask" ? shown : input->name == "position_ids" ? token : type;
        constant.fixed.push_back(static_cast<double>(number));
      }
      importer.define(input->name, holding({dims, input->type}, constant));
    }
  }

  /// `value` as a constant, with the numbers of `input` in its own type.
  static Value holding(Value value, GraphInput input) {
    using namespace detail::importing;
    bool holds = std::ssize(input.fixed) == value.size();
    for (double& number : input.fixed) {
      if (is_real(value.type)) number = detail::FloatFormat(float_type_of(value.type)).nearest(number);
      holds = holds && (is_real(value.type) ? std::isfinite(number) : fits(number, value.type));
    }
    detail::require(holds, "input ", detail::excerpt(input.name), " of shape ", format(value.dims),
                    " cannot hold the numbers that it is given");
    value.numbers = detail::share(std::move(input.fixed));
    return value;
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
  detail::importing::ModelInputs inputs_;                       // points into that
};

}  // namespace deept
