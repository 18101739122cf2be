#pragma once

#include <vector>

#include <deept/transformers/common_vector.hpp>
#include <deept/transformers/log_sum_exp_softmax.hpp>
#include <deept/transformers/values_rule.hpp>

// Attention's weights P times its values (docs/tight.md). For any numbers b, and Dv the values' deviations less a
// common vector, sum_j P_j v_j is linear but for the remainder sum_j (P_j - b_j) Dv_j, which becomes l2 balls.

namespace deept::detail {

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
                contract_entries(magnitudes(older), plus_common(mean, filled<B>(1, heads, 1)),
                                 {heads, tokens, queries, queries, by_token, by_token}),
                sum_error(queries));
  for (const auto& block : older.blocks)
    rest =
        plus(rest, radii(subtract_common<B>({shape, older.centre, {block}}, mean, heads, by_token)), 1 + 2 * slack<T>);
  const T *own = rest.data(), *plain = softmax.intervals.radii.data(), *shared = common.data();
  const Buffer<B> gains = fold_each_row<B>(
      heads, area, Sum{}, [=] DEEPT_HD(Index h, Index k) { return T(0.7) * plain[h * area + k] - own[h * area + k]; });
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

/// The halving lemma: `(a . eta) A eta` lies within `|a| / 2` times the ellipsoid of `A`, around `A a / 2`.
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

/// For the host, with a ridge so that rounding leaves no direction without its extent.
template <Backend B>
ValuesRule::Terms host_terms(const Buffer<B>& factors, const SquareMatrices<B>& q) {
  const Buffer<B> traces = root_traces(q), inverse = inverses(traces);
  const SquareMatrices<B> unit = scaled(scaled(q, inverse), inverse, 16 * slack<ScalarOf<B>>);
  return {to_vector(factors), to_vector(stretched(unit, traces).values), q.order};
}

/// For each entry of the result, a bound on the terms of the sums that `weighted_values` makes outside its linear maps.
template <Backend B>
Buffer<B> value_sizes(const Bilinear& product, const AffineForm<B>& weights, const Buffer<B>& base,
                      const AffineForm<B>& v) {
  const Buffer<B> each = plus(absolutes(base), magnitudes(weights));
  const Index rows = weights.shape.rows(), tokens = product.depth;
  const Buffer<B> sums = row_sums(each, rows);
  const auto* sum = sums.data();
  return product(tabulate<B>(rows, tokens, [=] DEEPT_HD(Index r, Index) { return 2 + 2 * sum[r]; }), magnitudes(v));
}

/// `product` multiplies the weights by `v`. `inherited` are the layouts of the queries, keys and values: whatever else
/// the weights depend on was made for them, touches one query and head, and goes into that one's ball.
template <Backend B>
AffineForm<B> weighted_values(const Bilinear& product, SoftmaxBounds<B> softmax, AffineForm<B> v,
                              const std::vector<Layout>& inherited) {
  const Index heads = product.batches, d = product.columns, size = product.shape.size();
  InputPart<B> whole = input_part(v, main_input(v));
  // While each input symbol touches one token, a common vector would only spread it to the others.
  const Index separate = separate_runs(whole, v.shape.columns());
  const Buffer<B> shares =
      separate > 0 ? zeros<B>(heads * product.depth) : median_shares(whole, v.shape, softmax.intervals.radii, heads);
  TokensApart<B> tokens_apart(v, std::move(whole), shares, heads);
  const InputPart<B> original = tokens_apart.input;
  const bool copied = separate > 1 && product.rows == 1;
  const Eigen::VectorXd energies = energy_shares(original);
  const InputPart<B> values = over_one_l2_ball(original, energies);
  InputPart<B> weights = over_one_l2_ball(input_part(softmax.weights, values.origin), energies);
  const bool corners = InputTerms::costs_for(values.origin.get()) == InputTerms::Costs::at_corners;
  // A copy of the ball takes the place of the input's ellipsoids. The rule charges corners itself, so for those the
  // copy is not recorded, and the rule keeps the ellipsoids for a pass that follows another input.
  const SquareMatrices<B> none{d, zeros<B>(v.size() * d)};
  const bool apart = !copied && share_apart(original, d) < 0.85;
  const SquareMatrices<B> for_rule = copied && !corners ? none
                                     : apart            ? enclose_input_apart(original, d)
                                                        : enclose_input(values, d),
                          of_input = copied ? none : for_rule;
  const ValueFactors<B> factors = value_factors(
      softmax, weights, inherited, !copied && !apart && !weights.has_corners(), product.rows > 1 && separate == 0);

  // The common vector's weight is exactly 1, so what b lacks of that goes to it.
  const Index rows = heads * product.rows, tokens = product.depth, queries = product.rows;
  const Coefficients<ScalarOf<B>> base{factors.base.data(), tokens}, share{shares.data(), tokens};
  const Buffer<B> sums = row_sums(factors.base, rows), centres = product(softmax.weights.centre, v.centre);
  const Buffer<B> sizes = v.rigorous() ? value_sizes(product, softmax.weights, factors.base, v) : Buffer<B>();
  const SquareMatrices<B> of_errors = std::move(tokens_apart).errors(leaks_of(factors, sums, heads));
  weights.errors.clear();
  const auto* sum = sums.data();
  softmax.weights.centre = tabulate<B>(
      rows, tokens, [=] DEEPT_HD(Index r, Index j) { return base(r, j) + (1 - sum[r]) * share(r / queries, j); });
  // As `linear_part`, but the weights go first, so that they are freed before the values spread.
  const Bilinear swapped = product.swapped();
  const Buffer<B> of_values = swapped.matrices(softmax.weights.centre);
  AffineForm<B> y = contract(std::move(softmax.weights), product.matrices(v.centre), product.of_left(), product.shape);
  y = contract_into(std::move(y), deviation(std::move(v)), of_values, swapped.of_left());
  y.centre = plus(centres, halving_centres(product, weights, values, factors.halved));
  if (y.rigorous()) y = add_rounding(std::move(y), sizes, sum_error(tokens));

  if (copied) {
    const View by_token{d, 1, heads * d};
    Block<B> copies =
        copies_block(contract_entries(original.generators, factors.whole,
                                      {heads, d, tokens, 1, by_token, View::row_major(d, 1)}, original.width),
                     *original.origin, d, "attention");
    y = corners ? add_unrecorded(std::move(y), std::move(copies)) : add_error(std::move(y), std::move(copies));
  }
  if (y.history) {
    ValuesRule::Terms each_corner;
    if (corners) each_corner = {to_vector(factors.whole), to_vector(values.generators), values.width};
    y.history = std::make_shared<const RuleStep<B>>(
        y.history, std::make_unique<ValuesRule>(heads, host_terms(factors.whole, of_errors),
                                                host_terms(factors.on_input, for_rule), std::move(each_corner),
                                                corners ? values.origin : nullptr));
  }
  const auto mixtures = [&](const Buffer<B>& on_input, const Buffer<B>& on_errors) {
    return enclose_sum(enclose_mixtures(of_input, on_input, heads), enclose_mixtures(of_errors, on_errors, heads));
  };
  const SquareMatrices<B> own =
      enclose_sum(mixtures(unless_shared(factors.on_input, factors.own), unless_shared(factors.whole, factors.own)),
                  enclose(with_rounding_of(y, queries > 1 ? take_fresh(y.blocks, inherited) : Blocks<B>()), size, d));
  y = add_unrecorded(std::move(y), ball_block(cholesky_factors(own).values, runs_of(d, size), "attention"));
  if (factors.shared.size() == 0) return y;
  const Buffer<B> shared = cholesky_factors(mixtures(factors.shared, factors.shared)).values;
  const Buffer<B, std::int32_t> feature(make_ids(size, [&](Index e) { return e % (heads * d); }));
  const Block<B> balls = ball_block(gather_entries(shared, d, d, feature),
                                    make_ids(size, [&](Index e) { return e / d % heads; }), "attention");
  // Widened now, or the next layer would unite it with the balls that keep to one token.
  return add_unrecorded(std::move(y), unite<B>({balls}, runs_of(heads * d, size)));
}

}  // namespace deept::detail
