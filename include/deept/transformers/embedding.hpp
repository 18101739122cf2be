#pragma once

#include <vector>

#include <deept/domain/maps/linear_maps.hpp>
#include <deept/domain/multi_norm_zonotope.hpp>

namespace deept {

/// The `tokens x features` sums `words[ids[i]] + positions[i]`. From token `second` on, `later_positions` is used
/// instead. Throws if there are too many tokens, an id is not in the table, or the tables differ in width.
template <Backend B>
Tensor<B> embedding(const Tensor<B>& words, const std::vector<Index>& ids, const Tensor<B>& positions,
                    const Tensor<B>& later_positions, Index second) {
  const Shape& table = words.shape();
  const Index tokens = std::ssize(ids), features = table.columns(), most = positions.shape().rows();
  detail::require(0 < tokens && tokens <= most, "the sentence has ", tokens, " tokens, but the model takes 1 to ",
                  most);
  for (const Index id : ids)
    detail::require(0 <= id && id < table.rows(), "embed: id ", id, " is outside the vocabulary of ", table.rows());
  detail::require(positions.shape().columns() == features && later_positions.shape() == positions.shape(),
                  "embed: the tables of shapes ", table, ", ", positions.shape(), " and ", later_positions.shape(),
                  " do not match");
  const Shape shape{tokens, features};
  const auto entries =
      detail::make_ids(shape.size(), [&](Index e) { return ids[e / features] * features + e % features; });
  const auto vectors = detail::gather(detail::point_form(words), entries, shape).centre;
  const auto *word = vectors.data(), *early = buffer_of(positions).data(), *late = buffer_of(later_positions).data();
  const Index cut = std::min(second, tokens) * features;
  return {shape,
          detail::tabulate<B>(shape.size(), [=] DEEPT_HD(Index e) { return word[e] + (e < cut ? early : late)[e]; })};
}

}  // namespace deept
