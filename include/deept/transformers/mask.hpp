#pragma once

#include <vector>

#include <deept/transformers/kinds.hpp>
#include <deept/transformers/reshape.hpp>

namespace deept {

/// One row that shows the first `shown` of `tokens`. Throws unless `0 < shown <= tokens`.
inline Mask padding_mask(Index tokens, Index shown) {
  detail::require(0 < shown && shown <= tokens, "padding_mask: shown must be from 1 to ", tokens, ", but is ", shown);
  return Mask::NullaryExpr(1, tokens, [=](Index, Index token) { return token < shown; });
}

/// Each token sees itself and those before it. Throws unless `tokens` is positive.
inline Mask causal_mask(Index tokens) {
  detail::require(tokens > 0, "causal_mask: tokens must be positive, but is ", tokens);
  return Mask::NullaryExpr(tokens, tokens, [](Index query, Index token) { return token <= query; });
}

namespace detail {

inline void check_mask(const char* function, const Mask& mask, Index queries, Index tokens) {
  if (mask.size() == 0) return;
  require(mask.cols() == tokens && (mask.rows() == 1 || mask.rows() == queries), function, ": a mask of ", mask.rows(),
          " by ", mask.cols(), " does not fit ", queries, " by ", tokens);
  for (Index r = 0; r < mask.rows(); ++r)
    require(mask.row(r).any(), function, ": row ", r, " of the mask hides every token");
}

/// The rows of `x` that one row of `mask` shows.
template <Zonotope Z>
Z shown_rows(Z x, const Mask& mask, Index row) {
  if (mask.size() == 0 || mask.row(row).all()) return x;
  std::vector<Index> shown;
  for (Index token = 0; token < mask.cols(); ++token) {
    if (mask(row, token)) shown.push_back(token);
  }
  const Index n = x.shape().columns();
  const Shape shape{std::ssize(shown), n};
  return gathered(x, make_ids(shape.size(), [&](Index e) { return shown[e / n] * n + e % n; }), shape);
}

}  // namespace detail
}  // namespace deept
