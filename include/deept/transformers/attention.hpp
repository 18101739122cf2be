#pragma once

#include <cmath>
#include <functional>

#include <deept/transformers/linear.hpp>
#include <deept/transformers/mask.hpp>
#include <deept/transformers/product.hpp>
#include <deept/transformers/softmax.hpp>
#include <deept/transformers/tight/weighted_values.hpp>

namespace deept {

/// The weights of multi-head attention. The outputs of `query`, `key` and `value` hold the heads side by side.
template <Backend B>
struct Attention {
  Linear<B> query;
  Linear<B> key;
  Linear<B> value;
  Linear<B> output;
  Index heads = 0;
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

/// Attention's values, which are worked out only once the queries and keys have been freed.
template <Backend B>
struct LaterValues {
  Shape shape;
  std::function<AffineForm<B>()> make;
};

template <Backend B>
LaterValues<B> already(AffineForm<B> v) {
  const Shape shape = v.shape;
  return {shape, [v = std::move(v)]() mutable { return std::move(v); }};
}

/// Puts the symbols that keep to one token in one block for each kind. Queries, keys and values then spread them in the
/// same order, and their products add in place.
template <Backend B>
AffineForm<B> with_own_symbols_united(AffineForm<B> x) {
  const Ids token_of_entry = runs_of(x.shape.columns(), x.size());
  x.blocks = unite_kinds(std::move(x.blocks), token_of_entry,
                         [&](const Block<B>& block) { return keeps_to_groups(block.layout, token_of_entry); });
  return x;
}

/// The queries, and the keys less a common vector. What that leaves out of a row of scores is the same throughout it.
template <Backend B>
FactorShapes<B> shapes_of_scores(const Bilinear& scores, const AffineForm<B>& q, const AffineForm<B>& k) {
  auto [of_q, of_k] = input_parts(q, k);
  const Buffer<B> at_centre = RowSoftmax<B>(scores(q.centre, k.centre), scores.columns).weights();
  TokensApart<B> keys(k, of_k, median_shares(of_k, k.shape, at_centre, scores.batches), scores.batches);
  const SquareMatrices<B> query_errors = enclose(std::move(of_q.errors), q.size(), scores.depth);
  return {of_q, keys.input, query_errors, std::move(keys).errors(zeros<B>(scores.batches))};
}

/// Attention in one step, so that the errors of its three parts become one l2 ball for each query and head.
template <Backend B>
AffineForm<B> tight_attend(const AttentionProducts& products, AffineForm<B> q, AffineForm<B> k,
                           const LaterValues<B>& values, const Mask& mask) {
  std::vector<Layout> inherited;
  append_layouts(inherited, q.blocks);
  append_layouts(inherited, k.blocks);
  const Bilinear& scores = products.scores;
  const Intervals<B> remainder = scores_remainder(scores, shapes_of_scores(scores, q, k));
  const Buffer<B> queries = q.centre;
  const Shape keys = k.shape;
  Blocks<B> light = scores.rows > 1 ? take_light_of_factor(k, q) : Blocks<B>();
  AffineForm<B> raw = multiply(scores, std::move(q), std::move(k), remainder, "scores");
  raw = with_light_keys(std::move(raw), scores, queries, keys, std::move(light));
  SoftmaxBounds<B> weights = log_sum_exp_softmax(with_hidden_scores(std::move(raw), mask));
  AffineForm<B> v = with_own_symbols_united(values.make());
  append_layouts(inherited, v.blocks);
  // A query's own light ball ends in its new ones.
  std::erase_if(inherited, [](const Layout& layout) { return layout.kind().is_light; });
  return weighted_values(products.values, std::move(weights), std::move(v), inherited);
}

template <Backend B>
bool attends_tightly(const AffineForm<B>& q, const AffineForm<B>& k, Index heads, const Options& options) {
  return options.method == Method::tight && !(q.blocks.empty() && k.blocks.empty()) && heads > 0 &&
         affords_ellipsoids(k, k.shape[1] / heads);
}

/// A `mask` has a row for each query.
template <Backend B>
AffineForm<B> attend_at_once(AffineForm<B> q, AffineForm<B> k, const LaterValues<B>& v, Index heads,
                             const Options& options, const Mask& mask) {
  const AttentionProducts products(q.shape, k.shape, v.shape, heads);
  if (attends_tightly(q, k, heads, options)) return tight_attend(products, std::move(q), std::move(k), v, mask);
  AffineForm<B> scores = multiply(products.scores, std::move(q), std::move(k), options, "scores");
  AffineForm<B> weights = softmax(with_hidden_scores(std::move(scores), mask), options);
  return multiply(products.values, std::move(weights), with_own_symbols_united(v.make()), options, "values");
}

/// `softmax(q k') v` for each head. The scores of a long sequence would take far more memory than its tokens do, so
/// there a few queries attend at a time, with about `most_scores` coefficients.
template <Backend B>
AffineForm<B> attend(AffineForm<B> q, AffineForm<B> k, const LaterValues<B>& v, Index heads, const Options& options,
                     Index most_scores = 128 * B::tile_size, const Mask& mask = {}) {
  require(q.shape == k.shape.with(0, q.shape[0]), "attention: queries of shape ", q.shape,
          " do not match keys of shape ", k.shape);
  require(heads > 0 && q.shape[1] % heads == 0 && v.shape[1] % heads == 0, "attention: widths ", q.shape[1], " and ",
          v.shape[1], " do not split into ", heads, " heads");
  q = with_own_symbols_united(std::move(q));
  k = with_own_symbols_united(std::move(k));
  const Index queries = q.shape[0], features = q.shape[1], each = heads * k.shape[0];
  const Index step = each <= features ? queries : 1 + most_scores / (each * (1 + spread_symbols(k)));
  if (step >= queries) return attend_at_once(std::move(q), std::move(k), v, heads, options, mask);
  AffineForm<B> values = with_own_symbols_united(v.make());
  std::vector<AffineForm<B>> parts;
  for (Index first = 0; first < queries; first += step) {
    const Shape shape{std::min(step, queries - first), features};
    const Ids source = strided_ids(shape, {features, 1}, first * features);
    parts.push_back(attend_at_once(gather(q, source, shape), k, already(values), heads, options,
                                   mask.size() > 0 ? Mask(mask.middleRows(first, shape[0])) : Mask()));
  }
  q.blocks = k.blocks = values.blocks = Blocks<B>();
  return joined(std::move(parts), 0);
}

/// Neighbouring queries that see the same tokens attend together, to those tokens alone.
template <Zonotope Z>
Z attend_in_runs(const Z& q, const Z& k, const Z& v, Index heads, const Options& options, const Mask& mask) {
  const auto is_bounded = [](const Z& x) { return lower_ends(form_of(x)).allFinite(); };
  // Wide tokens cost too much to be enclosed again for each query.
  if (v.shape()[1] > wide_row && attends_tightly(form_of(q), form_of(k), heads, options) && is_bounded(k) &&
      is_bounded(v))
    return Z(attend(form_of(q), form_of(k), already(form_of(v)), heads, options, 128 * BackendOf<Z>::tile_size, mask));
  std::vector<AffineForm<BackendOf<Z>>> parts;
  for (Index begin = 0, end = 1; begin < mask.rows(); begin = end++) {
    while (end < mask.rows() && (mask.row(end) == mask.row(begin)).all()) ++end;
    parts.push_back(attend(form_of(slice(q, 0, begin, end)), form_of(shown_rows(k, mask, begin)),
                           already(form_of(shown_rows(v, mask, begin))), heads, options));
  }
  return Z(joined(std::move(parts), 0));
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
  if (detail::is_traced(q, k, v)) {
    const detail::op::Attend step{heads, keys[0], mask.all() ? Mask() : mask};
    return detail::traced_step<Z>(step, {q, k, v}, {queries[0], values[1]}, {options});
  }
  if (mask.rows() > 1 && !mask.all()) return detail::attend_in_runs(q, k, v, heads, options, mask);
  k = detail::shown_rows(std::move(k), mask, 0);
  v = detail::shown_rows(std::move(v), mask, 0);
  return Z(detail::attend(form_of(std::move(q)), form_of(std::move(k)), detail::already(form_of(std::move(v))), heads,
                          options));
}

/// Keys or values for grouped queries. `x` is `(tokens, features)` with `groups` heads side by side, and each is
/// repeated for the neighbouring query heads that share it, to make `heads`. Exact. Throws unless `groups` divides both
/// the features and `heads`.
template <Zonotope Z>
Z repeat_heads(Z x, Index groups, Index heads) {
  const Shape shape = x.shape();
  detail::require(shape.rank() == 2 && 0 < groups && groups <= heads && shape[1] % groups == 0 && heads % groups == 0,
                  "repeat_heads: x of shape ", shape, " does not split into ", groups, " groups for ", heads, " heads");
  const Index size = shape[1] / groups;
  if (groups == heads) return x;
  const auto source = detail::strided_ids({shape[0] * groups, heads / groups, size}, {size, 0, 1});
  return detail::gathered(x, source, {shape[0], heads * size});
}

namespace detail {

/// `attention` without its output layer.
template <Zonotope Z>
Z mix_tokens(Z queries, Z tokens, const Attention<BackendOf<Z>>& weights, const Options& options = {},
             const Mask& mask = {}) {
  require(queries.shape().rank() == 2 && tokens.shape().rank() == 2,
          "attention: queries and tokens need two axes, but have shapes ", queries.shape(), " and ", tokens.shape());
  require(weights.heads > 0, "attention: heads must be positive, not ", weights.heads);
  // Scaling the weights spares a pass over the symbols.
  const double factor = std::sqrt(static_cast<double>(weights.heads) / static_cast<double>(weights.query.bias.size()));
  Z q = linear(std::move(queries), times(weights.query.weight, factor), times(weights.query.bias, factor));
  Z k = linear(tokens, weights.key);
  if (mask.size() > 0 || is_traced(q, k)) {
    Z v = linear(std::move(tokens), weights.value);
    return deept::attend(std::move(q), std::move(k), std::move(v), weights.heads, options, mask);
  }
  const LaterValues<BackendOf<Z>> v{tokens.shape().with(-1, weights.value.bias.size()),
                                    [&] { return form_of(linear(std::move(tokens), weights.value)); }};
  return Z(attend(form_of(std::move(q)), form_of(std::move(k)), v, weights.heads, options));
}

}  // namespace detail

/// The rows of `queries` attend to the rows of `tokens`: `softmax(Q K' / sqrt(head size)) V` for each head, then the
/// output layer. Both are `(rows, features)`, and the result has a row for each query.
template <Zonotope Z>
Z attention(Z queries, Z tokens, const Attention<BackendOf<Z>>& weights, const Options& options = {},
            const Mask& mask = {}) {
  return linear(detail::mix_tokens(std::move(queries), std::move(tokens), weights, options, mask), weights.output);
}

/// Every row of `x` attends to every row that `mask` shows it.
template <Zonotope Z>
Z self_attention(const Z& x, const Attention<BackendOf<Z>>& weights, const Options& options = {},
                 const Mask& mask = {}) {
  return attention(x, x, weights, options, mask);
}

}  // namespace deept
