#pragma once

#include <string>
#include <vector>

#include <deept/io/onnx/deciding_operators.hpp>

// The operators of the domain ai.onnx.ml that skl2onnx writes around a network.

namespace deept::detail::importing::operators {

inline Value scaler(Call& call) {
  const auto numbers = [&](const char* name) -> Value {
    const auto* list = call.attribute<std::vector<double>>(name);
    require(list != nullptr && std::ranges::all_of(*list, is_finite<double>), "attribute ", name,
            " must hold finite numbers");
    return {{std::ssize(*list)}, data_type::float32, share(*list)};
  };
  const Value centred = difference(call.graph, with_type(call[0], data_type::float32), numbers("offset"));
  return product(call.graph, centred, numbers("scale"));
}

/// It only gives the classes their names.
inline Value zip_map(Call& call) {
  call.ignore("classlabels_int64s");
  call.ignore("classlabels_strings");
  return call[0];
}

/// The names that `ZipMap` or the table of labels gives the classes, or none.
inline std::vector<std::string> sklearn_classes(const ModelGraph& model, Builder& graph, const TensorReader& reader) {
  std::vector<std::string> names;
  for (const ModelNode& node : model.nodes) {
    if (const auto* words = node.find<std::vector<std::string>>("classlabels_strings")) return *words;
    if (node.type != "ai.onnx.ml.ArrayFeatureExtractor" || node.inputs.empty() || !names.empty()) continue;
    const auto table = std::ranges::find(model.tensors, node.inputs[0], &StoredTensor::name);
    if (table == model.tensors.end() || (table->type != data_type::int32 && table->type != data_type::int64)) continue;
    const Value labels = reader(graph, *table);
    for (const double label : *labels.numbers) names.push_back(std::to_string(std::llround(label)));
  }
  return names;
}

/// Picks features by constant indices, or a class's label by the result of `ArgMax`.
inline Value feature_extractor(Call& call) {
  Builder& graph = call.graph;
  const Value &table = call[0], &indices = call[1];
  require(table.rank() > 0, "the input needs an axis");
  const Index count = table.dims.back();
  if (indices.is_constant()) {
    const Dims picks = call.indices(1);
    for (const Index pick : picks) require(0 <= pick && pick < count, "index ", pick, " is outside an axis of ", count);
    return picked(graph, table.rank() > 1 ? table : reshaped(table, {1, count}), std::max<Index>(table.rank() - 1, 1),
                  picks);
  }
  const bool is_class =
      graph[indices.node].is<op::ArgMax>() && graph.size(graph.operand(indices.node)) == count * indices.size();
  require(is_class && call.constant(0).rank() == 1,
          "indices that depend on the input must be the class among a list of labels");
  // Each index past the first adds the difference between its label and the one before.
  const Value places{{count}, data_type::float64, graph.numbers(count, [](Index k) { return static_cast<double>(k); })};
  if (*places.numbers == *table.numbers) return reshaped(with_type(indices, table.type), {1, indices.size()});
  Dims earlier = all_axes(count);
  for (Index& k : earlier) --k;
  const Value rises = difference(graph, as_real(table), as_real(picked(graph, table, 0, earlier)));
  const Value reached = above(graph, reshaped(indices, {indices.size(), 1}), sum(graph, places, scalar(-0.5)));
  return reshaped(with_type(matrix_product(graph, reached, rises), table.type), {1, indices.size()});
}

}  // namespace deept::detail::importing::operators
