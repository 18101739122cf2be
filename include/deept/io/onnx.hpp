#pragma once

#include <algorithm>
#include <filesystem>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <deept/io/onnx/importer.hpp>
#include <deept/networks/graph.hpp>

// ONNX models (docs/onnx.md). Needs the target `deept::onnx`.

namespace deept {

/// A model for one sentence: the graph, and its input, which is the sentence's word vectors as `tokens x features`.
struct SentenceGraph {
  GraphSpec graph;
  std::vector<double> input;
};

/// A parsed ONNX file. Every function throws `FileError`, which names the file, and the node if one is at fault.
class OnnxModel {
 public:
  /// The file may be gzipped.
  explicit OnnxModel(const std::filesystem::path& path) : OnnxModel(path, detail::read_bytes(path)) {}

  /// From the contents of the file at `path`. Importing may work out `free_numbers` numbers beyond its share for each
  /// byte of the model.
  OnnxModel(const std::filesystem::path& path, const std::string& bytes,
            Index free_numbers = detail::importing::free_numbers)
      : file_(path.string()), reader_(path), bytes_(bytes.size()), free_numbers_(free_numbers) {
    detail::require_in(file_, !bytes.starts_with("version https://git-lfs"),
                       "is a Git LFS pointer; fetch the model with git lfs pull");
    const auto model = std::make_shared<::ONNX_NAMESPACE::ModelProto>();
    detail::require_in(file_,
                       bytes.size() < detail::max_file_bytes && model->ParseFromString(bytes) && model->has_graph(),
                       "is not an ONNX model, or is truncated");
    model_ = model;
    for (const auto& opset : model_->opset_import()) {
      if (detail::importing::is_standard(opset.domain())) opset_ = opset.version();
    }
    detail::require_in(file_, opset_ >= 7, "has opset ", opset_, ", but the oldest that is supported is 7");
    find_ends();
  }

  /// Whether it reads `input_ids`, rather than real numbers.
  bool takes_tokens() const { return lookup_ != nullptr; }

  /// The graph of a model that reads real numbers. An open first axis is a batch of 1. If further axes are open, as the
  /// length of `inputs_embeds` may be, `open_extents` gives them in order.
  GraphSpec graph(std::vector<Index> open_extents = {}) const {
    detail::require_in(file_, !takes_tokens(), "reads token ids, so it needs a sentence");
    return importing([&](Builder& graph, Importer& importer) {
      Value x{dims_of(*input_, open_extents), input_->type().tensor_type().elem_type()};
      importer.define(input_->name(), x.from(graph.add(detail::op::Input{}, {}, x.shape())));
      const Index tokens = x.rank() > 1 ? x.dims.end()[-2] : 1;
      define_companions(graph, importer, tokens, tokens, {});
      importer.run(model_->graph());
      return importer.finish(output_);
    });
  }

  /// The graph of a model that reads token ids, for one sentence. `types` are the tokens' types, or empty for zeros.
  /// A model of a fixed, greater length is padded and masked.
  SentenceGraph sentence(const std::vector<Index>& ids, const std::vector<Index>& types = {}) const {
    using namespace detail::importing;
    detail::require_in(file_, takes_tokens(), "reads real numbers, not token ids");
    return importing([&](Builder& graph, Importer& importer) {
      const Index tokens = std::ssize(ids);
      const Dims dims = dims_of(*input_, {tokens}, true);
      const Index length = size_of(dims);
      detail::require(!dims.empty() && length == dims.back(), "its input of shape ", format(dims),
                      " is not one sentence");
      detail::require(tokens == length || (0 < tokens && tokens < length && find(companions_, "attention_mask")),
                      "the sentence has ", tokens, " tokens, but the model takes ", length);
      graph.spend(length);
      Dims padded = ids;
      padded.resize(length);
      importer.define(input_->name(), reshaped(integers(padded), dims));
      define_companions(graph, importer, tokens, length, types);

      const Value table = reader_(graph, *table_);
      for (const Index id : padded)
        detail::require(0 <= id && id < table.dims[0], "id ", id, " is outside the vocabulary of ", table.dims[0]);
      const Value words = picked(graph, table, 0, ids);
      const Value x = words.from(graph.add(detail::op::Input{}, {}, words.shape()));
      Dims of_input(length, -1), of_table(length, 0), looked_up = dims;
      std::iota(of_input.begin(), of_input.begin() + tokens, 0);
      std::fill_n(of_table.begin(), tokens, -1);
      looked_up.push_back(table.dims[1]);
      const Value vectors = sum(graph, picked(graph, x, 0, of_input), picked(graph, table, 0, of_table));
      importer.define(lookup_->output(0), reshaped(vectors, looked_up));
      importer.run(model_->graph(), lookup_);
      return SentenceGraph{importer.finish(output_), *words.numbers};
    });
  }

 private:
  using Builder = detail::importing::Builder;
  using Importer = detail::importing::Importer;
  using Value = detail::importing::Value;
  using ValueInfo = ::ONNX_NAMESPACE::ValueInfoProto;

  static bool find(const std::vector<const ValueInfo*>& inputs, const std::string& name) {
    return std::any_of(inputs.begin(), inputs.end(), [&](const ValueInfo* input) { return input->name() == name; });
  }

  /// The input that varies, those that accompany a sentence, and the output.
  void find_ends() {
    const auto& graph = model_->graph();
    std::map<std::string, const ::ONNX_NAMESPACE::TensorProto*> stored;
    for (const auto& tensor : graph.initializer()) stored[tensor.name()] = &tensor;
    std::vector<const ValueInfo*> inputs;
    for (const ValueInfo& input : graph.input()) {
      const std::string& name = input.name();
      if (stored.contains(name)) continue;
      (name == "attention_mask" || name == "token_type_ids" || name == "position_ids" ? companions_ : inputs)
          .push_back(&input);
    }
    detail::require_in(file_, inputs.size() == 1, "has ", inputs.size(), " inputs beside attention_mask, ",
                       "token_type_ids and position_ids, but must have one");
    input_ = inputs[0];
    for (const ValueInfo& output : graph.output()) {
      if (graph.output_size() == 1 || output.name() == "logits") output_ = output.name();
    }
    detail::require_in(file_, !output_.empty(), "has ", graph.output_size(), " outputs, and none is named logits");
    if (detail::importing::is_real(input_->type().tensor_type().elem_type())) return;

    std::set<std::string> ids{input_->name()};
    for (const auto& node : graph.node()) {
      if (node.input_size() == 0 || node.output_size() != 1 || !detail::importing::is_standard(node.domain())) continue;
      if ((node.op_type() == "Identity" || node.op_type() == "Cast") && ids.contains(node.input(0)))
        ids.insert(node.output(0));
      const auto is_default = [](const auto& attribute) { return attribute.name() == "axis" && attribute.i() == 0; };
      if (node.op_type() != "Gather" || node.input_size() != 2 || !ids.contains(node.input(1)) ||
          !stored.contains(node.input(0)) || !std::all_of(node.attribute().begin(), node.attribute().end(), is_default))
        continue;
      detail::require_in(file_, lookup_ == nullptr, "looks its token ids up in more than one table");
      lookup_ = &node;
      table_ = stored[node.input(0)];
    }
    detail::require_in(
        file_, lookup_ != nullptr && table_->dims_size() == 2 && detail::importing::is_real(table_->data_type()),
        "input ", detail::excerpt(input_->name()), " holds neither real numbers nor ids for a table");
  }

  /// The stated shape, with 1 for an open batch and `open` for the other open axes.
  static std::vector<Index> dims_of(const ValueInfo& input, std::vector<Index> open, bool is_sentence = false) {
    const auto& type = input.type().tensor_type();
    detail::require(type.has_shape(), "input ", detail::excerpt(input.name()), " has no shape");
    std::vector<Index> dims;
    std::size_t used = 0;
    for (const auto& dim : type.shape().dim()) {
      const bool is_batch = dims.empty() && !(is_sentence && type.shape().dim_size() == 1);
      detail::require(dim.dim_value() > 0 || is_batch || used < open.size(), "axis ", dims.size(), " of input ",
                      detail::excerpt(input.name()), " has no fixed size");
      dims.push_back(dim.dim_value() > 0 ? dim.dim_value() : is_batch ? 1 : open[used++]);
    }
    detail::importing::size_of(dims);
    return dims;
  }

  /// The mask shows the first `tokens` of `length`.
  void define_companions(Builder& graph, Importer& importer, Index tokens, Index length,
                         const std::vector<Index>& types) const {
    for (const ValueInfo* input : companions_) {
      const auto each = [&](Index token) -> double {
        if (input->name() == "attention_mask") return token < tokens ? 1 : 0;
        if (input->name() == "position_ids") return static_cast<double>(token);
        return token < std::ssize(types) ? static_cast<double>(types[token]) : 0;
      };
      const Value row{{length}, input->type().tensor_type().elem_type(), graph.numbers(length, each)};
      importer.define(input->name(), detail::importing::reshaped(row, dims_of(*input, {length}, true)));
    }
  }

  template <class F>
  std::invoke_result_t<F, Builder&, Importer&> importing(F steps) const {
    Builder graph(free_numbers_);
    graph.count_file(file_, bytes_);
    Importer importer(graph, reader_, opset_);
    try {
      return steps(graph, importer);
    } catch (const ArgumentError& error) {
      detail::raise<FileError>(file_, ": ", error.what());
    }
  }

  std::string file_;
  detail::importing::TensorReader reader_;
  std::size_t bytes_;
  Index free_numbers_;
  std::shared_ptr<const ::ONNX_NAMESPACE::ModelProto> model_;  // owns what the pointers below name
  Index opset_ = 0;
  const ValueInfo* input_ = nullptr;
  std::vector<const ValueInfo*> companions_;
  std::string output_;
  const ::ONNX_NAMESPACE::NodeProto* lookup_ = nullptr;
  const ::ONNX_NAMESPACE::TensorProto* table_ = nullptr;
};

/// The graph of a model that reads real numbers.
inline GraphSpec read_onnx(const std::filesystem::path& path) { return OnnxModel(path).graph(); }

/// The same, on a backend.
template <Backend B>
Graph<B> load_onnx(const std::filesystem::path& path) {
  return Graph<B>(read_onnx(path));
}

}  // namespace deept
