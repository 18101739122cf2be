#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include <deept/networks/graph.hpp>
#include <deept/verify/property/chain_bounds.hpp>

namespace deept::detail::branching {

/// The affine nodes after `first`, up to and including `last`, as one layer. It is what a rigorous pass makes of the
/// unit cube, so the errors cover all the rounding in folding them together.
template <Backend B>
DenseLayer dense_layer(const std::vector<Node<B>>& nodes, Index first, Index last) {
  const Shape& shape = nodes[first].shape;
  const AffineForm<B> cube =
      made_rigorous(add_box<B>({shape, zeros<B>(shape.size())}, filled<B>(1, shape.size(), 1), "input", true));
  std::vector<AffineForm<B>> values{cube};
  double overflows_at = infinity<double>;
  for (Index i = first + 1; i <= last; ++i) {
    std::vector<AffineForm<B>> operands;
    for (const Index operand : nodes[i].operands) operands.push_back(values[operand - first]);
    AffineForm<B> value = apply_node(nodes[i], operands);
    if (const auto* rounding = nodes[i].template as<op::Round>()) {  // all sizes grow no faster than the cube
      const double peak = to_vector(plus(magnitudes(value), magnitudes(operands.back()))).maxCoeff();
      overflows_at = std::min(overflows_at, FloatFormat(rounding->type).largest / (2 * rounding->spread * peak));
    }
    values.push_back(value.rigorous() ? std::move(value) : made_rigorous(std::move(value)));
  }
  const AffineForm<B>& y = values.back();
  const InputPart<B> part = input_part(y, main_input(cube));
  return {RowMatrix::Map(to_vector(part.generators).data(), y.size(), shape.size()), to_vector(y.centre),
          (1 + slack<double>)*to_vector(radii(part.errors, y.size())), overflows_at};
}

/// `graph` as a chain. Empty unless it is small, and is affine but for ReLUs that no connection skips.
template <Backend B>
ReluChain chain_of(const Graph<B>& graph) {
  constexpr Index widest = 1024, most_entries = Index{1} << 14;
  const auto& nodes = nodes_of(graph);
  std::vector<std::pair<Index, Index>> spans{{0, 0}};
  Index entries = 0;
  for (Index i = 0; i < std::ssize(nodes); ++i) {
    const auto& from = nodes[i].operands;
    const auto skips = [&](Index operand) { return operand < spans.back().first; };
    entries += nodes[i].shape.size();
    if (nodes[i].shape.size() > widest || entries > most_entries || std::any_of(from.begin(), from.end(), skips))
      return {};
    if (nodes[i].is_affine()) {
      spans.back().second = i;
    } else if (nodes[i].is_relu()) {
      spans.back().second = from[0];
      spans.emplace_back(i, i);
    } else {
      return {};
    }
  }
  Index weights = 0;
  for (const auto& [first, last] : spans) weights += nodes[first].shape.size() * nodes[last].shape.size();
  if (weights > 2 * widest * widest) return {};
  ReluChain chain;
  for (const auto& [first, last] : spans) {
    const DenseLayer& layer = chain.emplace_back(dense_layer<B>(nodes, first, last));
    if (!layer.weights.allFinite() || !layer.bias.allFinite() || !layer.errors.allFinite()) return {};
  }
  return chain;
}

}  // namespace deept::detail::branching
