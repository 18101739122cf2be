#pragma once

#include <vector>

#include <deept/transformers/tight/common_vector.hpp>
#include <deept/transformers/tight/log_sum_exp_softmax.hpp>

// For each query and token, which case bounds its term of attention's remainder (docs/tight.md, lemma 8).

namespace deept::detail {

namespace tuning {
/// A head shares a ball among its queries if what is then left is under this share of the plain bound.
inline constexpr double sharing_gain = 0.7;
}  // namespace tuning

/// For each `(head, query, token)`: `b`, and by how much the remainder may stretch that token's ellipsoids.
template <Backend B>
struct ValueFactors {
  Buffer<B> base;      ///< b
  Buffer<B> whole;     ///< a bound on |P - b|
  Buffer<B> halved;    ///< 1 where the halving lemma is used, otherwise 0
  Buffer<B> on_input;  ///< `whole`, or less if halved
  Buffer<B> own;       ///< what is left once `shared` is taken out, or infinity in a head that does not share
  Buffer<B> shared;    ///< for each `(head, token)`, the radius of the part of P that all queries have in common
};

/// Where queries move their weights alike, that part of the remainder is one vector for all of them, and a ball that
/// they share keeps it so. A head shares if what is left is well below the plain bound. Sets `own` and `shared`.
template <Backend B>
void split_among_queries(ValueFactors<B>& factors, const SoftmaxBounds<B>& softmax,
                         const std::vector<Layout>& inherited) {
  using T = ScalarOf<B>;
  const Shape& shape = softmax.weights.shape;
  const Index heads = shape[0], queries = shape[1], tokens = shape[2], area = queries * tokens;
  AffineForm<B> older = unrecorded(softmax.weights);
  const Blocks<B> fresh = take_fresh(older.blocks, inherited);
  const View by_token = View::row_major(queries, tokens).transposed();
  const Buffer<B> mean = filled<B>(heads, queries, T(1) / static_cast<T>(queries));
  const Buffer<B> common =
      radii(contract(older, mean, {heads, tokens, queries, 1, by_token, View::row_major(tokens, 1)}, {heads, tokens}));
  Buffer<B> rest =
      plus(radii(fresh, shape.size()),
           radii(subtract_common<B>({shape, older.centre, {}, nullptr, older.rounding}, mean, heads, by_token)));
  // A block at a time, for memory's sake. What they lose to rounding comes first.
  if (older.rigorous())
    rest = plus(rest,
                contract_entries(rough_magnitudes(older).values, plus_common(mean, filled<B>(1, heads, 1)),
                                 {heads, tokens, queries, queries, by_token, by_token}),
                sum_error(queries));
  for (const auto& block : older.blocks)
    rest =
        plus(rest, radii(subtract_common<B>({shape, older.centre, {block}}, mean, heads, by_token)), 1 + 2 * slack<T>);
  const T *own = rest.data(), *plain = softmax.intervals.radii.data(), *shared = common.data();
  const Buffer<B> gains = fold_each_row<B>(heads, area, Sum{}, [=] DEEPT_HD(Index h, Index k) {
    return T(tuning::sharing_gain) * plain[h * area + k] - own[h * area + k];
  });
  const T* gain = gains.data();
  factors.own = tabulate<B>(heads, area,
                            [=] DEEPT_HD(Index h, Index k) { return gain[h] > 0 ? own[h * area + k] : infinity<T>; });
  factors.shared =
      tabulate<B>(heads, tokens, [=] DEEPT_HD(Index h, Index j) { return gain[h] > 0 ? shared[h * tokens + j] : 0; });
}

/// `weights` is the input part of the softmax, over the same l2 ball as that of the values.
template <Backend B>
ValueFactors<B> value_factors(const SoftmaxBounds<B>& softmax, const InputPart<B>& weights,
                              const std::vector<Layout>& inherited, bool may_halve, bool may_share) {
  using T = ScalarOf<B>;
  const Index size = softmax.weights.size();
  ValueFactors<B> factors{
      Buffer<B>(size), Buffer<B>(size), Buffer<B>(size), Buffer<B>(size), filled<B>(1, size, infinity<T>), {}};
  if (may_share) split_among_queries(factors, softmax, inherited);
  const Buffer<B> affine_radii = radii(softmax.weights);
  const Buffer<B> halves = plus(radii(weights.errors, size), row_lengths(weights.generators, size), 0.5);

  const T *centre = softmax.weights.centre.data(), *affine = affine_radii.data(), *half = halves.data(),
          *own = factors.own.data();
  const T *middle = softmax.intervals.centres.data(), *plain = softmax.intervals.radii.data();
  T *base = factors.base.data(), *whole = factors.whole.data(), *halved = factors.halved.data(),
    *on_input = factors.on_input.data();
  for_each_index<B>(size, [=] DEEPT_HD(Index e) {
    const bool shares = is_finite(own[e]), halve = may_halve && !shares && half[e] < plain[e];
    base[e] = shares || halve ? centre[e] : middle[e];
    whole[e] = shares || halve ? std::fmin(plain[e] + std::abs(centre[e] - middle[e]), affine[e]) : plain[e];
    halved[e] = halve ? 1 : 0;
    on_input[e] = halve ? half[e] : whole[e];
  });
  return factors;
}

/// The halving lemma (2): `(a . eta) A eta` lies within `|a| / 2` times the ellipsoid of `A`, around `A a / 2`.
/// This is that centre, summed over the tokens that use it.
template <Backend B>
Buffer<B> halving_centres(const Bilinear& product, const InputPart<B>& weights, const InputPart<B>& values,
                          const Buffer<B>& halved) {
  const Index heads = product.batches, queries = product.rows, tokens = product.depth,
              features = heads * product.columns, d = product.columns;
  const auto a = weights.coefficients(), A = values.coefficients();
  const auto* used = halved.data();
  const Buffer<B> terms =
      sum_over_rows<B>(queries * features, tokens, a.width, [=] DEEPT_HD(Index e, Index j, Index s) {
        const Index weight = (e % features / d * queries + e / features) * tokens + j;
        return used[weight] * a(weight, s) * A(j * features + e % features, s) / 2;
      });
  return row_sums(terms, queries * features);
}

/// `own` where the head shares, otherwise `factors`.
template <Backend B>
Buffer<B> unless_shared(const Buffer<B>& factors, const Buffer<B>& owns) {
  const auto *factor = factors.data(), *own = owns.data();
  return tabulate<B>(factors.size(), [=] DEEPT_HD(Index e) { return is_finite(own[e]) ? own[e] : factor[e]; });
}

/// For each head, the least share of a query's factors that covers what its `sums` of `b` lack of 1, and at most 1. The
/// errors that the common vector leaves out enter the remainder with that weight.
template <Backend B>
Buffer<B> leaks_of(const ValueFactors<B>& factors, const Buffer<B>& sums, Index heads) {
  using T = ScalarOf<B>;
  const Index queries = sums.size() / heads, tokens = factors.whole.size() / sums.size();
  const Coefficients<T> whole{factors.whole.data(), tokens}, own{factors.own.data(), tokens};
  const Buffer<B> totals = fold_each_row<B>(
      sums.size(), tokens, Sum{}, [=] DEEPT_HD(Index r, Index j) { return std::fmin(whole(r, j), own(r, j)); });
  const T *sum = sums.data(), *total = totals.data();
  return fold_each_row<B>(heads, queries, Largest{}, [=] DEEPT_HD(Index h, Index i) {
    const T lack = std::abs(1 - sum[h * queries + i]) * (1 + slack<T>);
    return lack == 0 ? 0 : std::fmin(lack / total[h * queries + i], T(1));
  });
}

}  // namespace deept::detail
