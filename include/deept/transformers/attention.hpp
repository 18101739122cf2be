#pragma once

#include <cmath>

#include <deept/transformers/linear.hpp>
#include <deept/transformers/mask.hpp>
#include <deept/transformers/product.hpp>
#include <deept/transformers/softmax.hpp>
#include <deept/transformers/weighted_values.hpp>

namespace deept {

/// The weights of multi-head attention. The outputs of `query`, `key` and `value` hold the heads side by side.
template <Backend B>
struct Attention {
  Linear<B> query;
  Linear<B> key;
  Linear<B> value;
  Linear<B> output;
  Index heads;
};

namespace detail {

/// The two products of attention, reading the heads in place. Scores have shape `(heads, queries, tokens)`.
struct AttentionProducts {
  AttentionProducts(const Shape& q, const Shape& k, const Shape& v, Index heads)
      : scores{heads,
               q[0],
               k[0],
               q[1] / heads,
               by_head(q, heads),
               by_head(k, heads),
               View::row_major(q[0], k[0]),
               {heads, q[0], k[0]}},
        values{heads,       q[0], v[1] / heads, k[0], scores.out, by_head(v, heads).transposed(), by_head(v, heads),
               {q[0], v[1]}} {}

  static View by_head(const Shape& shape, Index heads) { return {shape[1] / heads, shape[1], 1}; }

  Bilinear scores;
  Bilinear values;
};

/// Attention in one step, so that the errors of its three parts become one l2 ball for each query and head.
template <Backend B>
AffineForm<B> tight_attend(const AttentionProducts& products, AffineForm<B> q, AffineForm<B> k, AffineForm<B> v) {
  std::vector<Layout> inherited;
  append_layouts(inherited, q.blocks);
  append_layouts(inherited, k.blocks);
  append_layouts(inherited, v.blocks);
  const Bilinear& scores = products.scores;
  const Buffer<B> at_centre = softmax_of_numbers(scores(q.centre, k.centre), scores.columns);
  const Buffer<B> shares = median_shares(k, at_centre, scores.batches);
  k = subtract_common(std::move(k), shares, scores.batches, scores.right.transposed());
  const Intervals<B> remainder = scores_remainder(scores, q, k);
  SoftmaxBounds<B> weights = log_sum_exp_softmax(multiply(scores, std::move(q), std::move(k), remainder, "scores"));
  return weighted_values(products.values, std::move(weights), std::move(v), inherited);
}

/// `softmax(q k') v` for each head.
template <Backend B>
AffineForm<B> attend(AffineForm<B> q, AffineForm<B> k, AffineForm<B> v, Index heads, const Options& options) {
  require(q.shape == k.shape.with(0, q.shape[0]), "attention: queries of shape ", q.shape,
          " do not match keys of shape ", k.shape);
  require(heads > 0 && q.shape[1] % heads == 0 && v.shape[1] % heads == 0, "attention: widths ", q.shape[1], " and ",
          v.shape[1], " do not split into ", heads, " heads");
  const AttentionProducts products(q.shape, k.shape, v.shape, heads);
  const bool moves = !(q.blocks.empty() && k.blocks.empty());
  if (options.method == Method::tight && moves && std::max(q.shape[1], v.shape[1]) / heads <= largest_ellipsoid) {
    return tight_attend(products, std::move(q), std::move(k), std::move(v));
  }
  AffineForm<B> weights = softmax(multiply(products.scores, std::move(q), std::move(k), options, "scores"), options);
  return multiply(products.values, std::move(weights), std::move(v), options, "values");
}

/// Queries `begin` up to `end`. Neighbours that see the same tokens attend together, to those tokens alone.
template <Zonotope Z>
Z attend_in_runs(const Z& q, const Z& k, const Z& v, Index heads, const Options& options, const Mask& mask, Index begin,
                 Index end) {
  Index cut = begin;  // the start of a run that is nearest the middle, so that few entries are joined twice
  for (Index query = begin + 1; query < end; ++query) {
    const bool nearer = std::abs(2 * query - begin - end) < std::abs(2 * cut - begin - end);
    if (nearer && (mask.row(query) != mask.row(query - 1)).any()) cut = query;
  }
  if (cut == begin) {
    return Z(attend(form_of(slice(q, 0, begin, end)), form_of(shown_rows(k, mask, begin)),
                    form_of(shown_rows(v, mask, begin)), heads, options));
  }
  return concatenate({attend_in_runs(q, k, v, heads, options, mask, begin, cut),
                      attend_in_runs(q, k, v, heads, options, mask, cut, end)},
                     0);
}

}  // namespace detail

/// `softmax(q k') v` for each head, with no scale: multiply `q` by it first. The operands are `(rows, features)` with
/// their heads side by side, and the result has the rows of `q` and the features of `v`. Under `tight` this is far
/// narrower than the same product from its parts. Throws if the shapes do not match, or a query sees no token.
template <Zonotope Z>
Z attend(Z q, Z k, Z v, Index heads, const Options& options = {}, const Mask& mask = {}) {
  const Shape &queries = q.shape(), &keys = k.shape(), &values = v.shape();
  detail::require(queries.rank() == 2 && keys.rank() == 2 && values.rank() == 2 && keys[0] == values[0],
                  "attention: queries, keys and values of shapes ", queries, ", ", keys, " and ", values,
                  " do not match");
  detail::check_mask("attention", mask, queries[0], keys[0]);
  if (mask.rows() > 1 && !mask.all()) return detail::attend_in_runs(q, k, v, heads, options, mask, 0, queries[0]);
  k = detail::shown_rows(std::move(k), mask, 0);
  v = detail::shown_rows(std::move(v), mask, 0);
  return Z(detail::attend(form_of(std::move(q)), form_of(std::move(k)), form_of(std::move(v)), heads, options));
}

/// The rows of `queries` attend to the rows of `tokens`: `softmax(Q K' / sqrt(head size)) V` for each head, then the
/// output layer. Both are `(rows, features)`, and the result has a row for each query.
template <Zonotope Z>
Z attention(Z queries, Z tokens, const Attention<BackendOf<Z>>& weights, const Options& options = {},
            const Mask& mask = {}) {
  detail::require(queries.shape().rank() == 2 && tokens.shape().rank() == 2,
                  "attention: queries and tokens need two axes, but have shapes ", queries.shape(), " and ",
                  tokens.shape());
  detail::require(weights.heads > 0, "attention: heads must be positive, not ", weights.heads);
  // Scaling the weights spares a pass over the symbols.
  const double factor = std::sqrt(static_cast<double>(weights.heads) / static_cast<double>(weights.query.bias.size()));
  Z q = linear(std::move(queries), detail::times(weights.query.weight, factor),
               detail::times(weights.query.bias, factor));
  Z k = linear(tokens, weights.key);
  Z v = linear(std::move(tokens), weights.value);
  return linear(attend(std::move(q), std::move(k), std::move(v), weights.heads, options, mask), weights.output);
}

/// Every row of `x` attends to every row that `mask` shows it.
template <Zonotope Z>
Z self_attention(const Z& x, const Attention<BackendOf<Z>>& weights, const Options& options = {},
                 const Mask& mask = {}) {
  return attention(x, x, weights, options, mask);
}

}  // namespace deept
