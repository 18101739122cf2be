#pragma once

#include <utility>

#include <deept/domain/ellipsoids/merging.hpp>
#include <deept/transformers/common/bilinear.hpp>
#include <deept/transformers/tight/common_vector.hpp>

// Attention's remainder as one ball a query, for all heads (docs/tight.md, lemma 9). For a query and a token, the
// weights of all heads move within one ellipsoid, and so does the token's whole value. Their product then lies in the
// ellipsoid whose cells are the products of those two's, in which the heads add as squares.

namespace deept::detail {

namespace tuning {
inline constexpr Index heads_worth_joining = 6;  ///< with fewer, the halving lemma gains as much
}  // namespace tuning

/// For each token, an ellipsoid around its deviation less the common vector of these `shares`, which leaves out the
/// errors that keep to one token.
template <Backend B>
SquareMatrices<B> shapes_of_values(AffineForm<B> v, const Buffer<B>& shares, Index heads) {
  const Shape shape = v.shape;
  EllipsoidSums<B> sums(shape[0], shape[1]);
  sums.add(take_own(v.blocks, shape));
  sums.add(
      all_blocks(subtract_common(deviation(unrecorded(std::move(v))), shares, heads, {shape[1] / heads, 1, shape[1]})));
  return sums.ellipsoids();
}

/// For each query and token, an ellipsoid around how its weight in each head moves.
template <Backend B>
SquareMatrices<B> shapes_of_weights(const AffineForm<B>& weights) {
  const Index heads = weights.shape[0], pairs = weights.size() / heads;
  const Ids by_pair = make_ids(weights.size(), [&](Index e) { return e % heads * pairs + e / heads; });
  return enclose(all_blocks(gather(unrecorded(weights), by_pair, {pairs, heads})), weights.size(), heads);
}

/// For each query, an ellipsoid around the sum over tokens of those two's products.
template <Backend B>
SquareMatrices<B> shapes_of_products(const SquareMatrices<B>& of_weights, const SquareMatrices<B>& of_values) {
  using T = ScalarOf<B>;
  const Index heads = of_weights.order, n = of_values.order, d = n / heads;
  const Index tokens = of_values.count(), pairs = of_weights.count(), queries = pairs / tokens;
  const Buffer<B> of_heads = row_lengths(extents_of(of_values), tokens * heads), moves = extents_of(of_weights);
  const T *of_head = of_heads.data(), *move = moves.data();
  // Any positive weights are sound, so these get a floor where their squares underflow.
  const Buffer<B> sizes =
      plus(row_lengths(tabulate<B>(pairs, heads,
                                   [=] DEEPT_HD(Index pair, Index h) {
                                     return move[pair * heads + h] * of_head[pair % tokens * heads + h];
                                   }),
                       pairs),
           filled<B>(1, pairs, std::sqrt(smallest_normal<T>)));
  const Buffer<B> factors = scale_entries(inverses(sizes), row_sums(sizes, queries));
  const T* factor = factors.data();
  const auto cell = of_weights.cells();
  const Buffer<B> mixtures =
      tabulate<B>(heads * heads, pairs, [=] DEEPT_HD(Index k, Index pair) { return factor[pair] * cell(pair, k); });

  const SquareMatrices<B> result{n, Buffer<B>(queries * n * n)};
  for (Index h = 0; h < heads; ++h) {
    B::multiply({.outer = heads,
                 .inner = d,
                 .rows = queries,
                 .columns = d,
                 .depth = tokens,
                 .a = {mixtures.data() + h * heads * pairs, tokens, pairs},
                 .b = {of_values.values.data() + h * d * n, n * n, d, n},
                 .c = {result.values.data() + h * d * n, n * n, d, n}});
  }
  return result;
}

/// For each query, a ball around `sum_j (P_j - centre of P_j) Dv_j`.
template <Backend B>
Block<B> remainder_across_heads(const AffineForm<B>& weights, const AffineForm<B>& v, const Buffer<B>& shares) {
  const SquareMatrices<B> shapes =
      shapes_of_products(shapes_of_weights(weights), shapes_of_values(v, shares, weights.shape[0]));
  return ball_block(cholesky_factors(shapes).values, runs_of(shapes.order, shapes.count() * shapes.order), "attention");
}

}  // namespace deept::detail
