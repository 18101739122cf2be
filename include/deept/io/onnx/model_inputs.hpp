#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <deept/io/onnx/value.hpp>

// Which of a model's inputs is which.

namespace deept::detail::importing {

/// Whether a graph fills the input of this name in itself, unless it is given one.
inline bool accompanies_sentence(const std::string& name) {
  return name == "attention_mask" || name == "token_type_ids" || name == "position_ids";
}

/// The stated shape, with the end of `last` for open axes. An open first axis is 1 if the input `has_batch`.
inline std::vector<Index> dims_of(const ModelInput& input, const std::vector<Index>& last, bool has_batch,
                                  bool is_sentence = false) {
  require(input.dims.has_value(), "input ", excerpt(input.name), " has no shape");
  std::vector<Index> dims;
  for (const Index stated : *input.dims) {
    const Index from_end = std::ssize(*input.dims) - std::ssize(dims);
    const bool is_batch = has_batch && dims.empty() && !(is_sentence && from_end == 1);
    require(stated > 0 || is_batch ||
                (from_end <= std::ssize(last) && (is_sentence || std::ssize(last) + 1 >= std::ssize(*input.dims))),
            "axis ", dims.size(), " of input ", excerpt(input.name), " has no fixed size");
    dims.push_back(stated > 0 ? stated : is_batch ? 1 : last.end()[-from_end]);
  }
  size_of(dims);
  return dims;
}

/// Points into the graph that it was found in.
struct ModelInputs {
  /// `file` is for messages.
  ModelInputs(const ModelGraph& graph, const std::string& file) {
    std::map<std::string, const StoredTensor*> stored;
    for (const auto& tensor : graph.tensors) stored[tensor.name] = &tensor;
    const auto rank = [](const ModelInput& input) {
      return input.name == "input_ids" ? 2 : is_real(input.type) ? 1 : 0;
    };
    for (const ModelInput& input : graph.inputs) {
      if (stored.contains(input.name)) continue;
      all.push_back(&input);
      if (!accompanies_sentence(input.name) && (main == nullptr || rank(input) > rank(*main))) main = &input;
    }
    require_in(file, main != nullptr, "has no input beside attention_mask, token_type_ids and position_ids");
    const auto uses = [&](const char* type) { return std::ranges::count(graph.nodes, type, &ModelNode::type) > 0; };
    has_recurrence = uses("RNN") || uses("GRU") || uses("LSTM");
    may_attend = uses("Attention") || (uses("Softmax") && uses("Transpose"));
    if (!is_real(main->type)) find_lookup(graph, stored, file);
  }

  /// The axis of the ids along which tokens lie. A recurrent layer may take them first, before a batch of 1.
  std::size_t token_axis() const {
    const Dims& dims = *main->dims;
    const bool come_first = dims.size() == 2 && dims[1] == 1 && (dims[0] > 1 || (dims[0] <= 0 && has_recurrence));
    return come_first ? 0 : dims.size() - 1;
  }

  bool has(const std::string& name) const { return std::ranges::count(all, name, &ModelInput::name) > 0; }

  const ModelInput& named(const std::string& name) const {
    require(has(name), "has no input ", excerpt(name));
    return **std::ranges::find(all, name, &ModelInput::name);
  }

  std::vector<const ModelInput*> all;  ///< in the model's order, without those that are stored in it
  const ModelInput* main = nullptr;    ///< the token ids, or the first of real numbers
  const ModelNode* lookup = nullptr;   ///< the node that turns ids into word vectors
  const StoredTensor* table = nullptr;
  bool reads_ids_elsewhere = false;
  bool has_recurrence = false;
  bool may_attend = false;

 private:
  static bool keeps_order(const std::string& type) {
    return type == "Identity" || type == "Reshape" || type == "Flatten" || type == "Squeeze" || type == "Unsqueeze";
  }

  void find_lookup(const ModelGraph& graph, const std::map<std::string, const StoredTensor*>& stored,
                   const std::string& file) {
    std::set<std::string> ids{main->name};
    const auto is_ids = [&](const std::string& name) { return ids.contains(name); };
    for (const auto& node : graph.nodes) {
      const std::string& type = node.type;
      reads_ids_elsewhere = reads_ids_elsewhere || type == "If";  // a branch may name them
      if (std::ranges::none_of(node.inputs, is_ids) || type == "Shape" || type == "Size") continue;
      const auto has_only = [&](const char* attribute, Index value) {
        const auto* found = node.find<Index>(attribute);
        return node.attributes.size() == 1 && found != nullptr && *found == value;
      };
      const bool is_plain = node.outputs.size() == 1;
      if (is_plain && is_ids(node.inputs[0]) &&
          (keeps_order(type) || (type == "Cast" && has_only("to", data_type::int64)))) {
        ids.insert(node.outputs[0]);
      } else if (is_plain && type == "Gather" && node.inputs.size() == 2 && stored.contains(node.inputs[0]) &&
                 (node.attributes.empty() || has_only("axis", 0))) {
        require_in(file, lookup == nullptr, "looks its token ids up in more than one table");
        lookup = &node;
        table = stored.at(node.inputs[0]);
      } else {
        reads_ids_elsewhere = true;
      }
    }
    require_in(file, lookup != nullptr && table->dims.size() == 2 && is_real(table->type), "input ",
               excerpt(main->name), " holds neither real numbers nor ids for a table");
  }
};

}  // namespace deept::detail::importing
