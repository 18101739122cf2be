#pragma once

#include <optional>
#include <vector>

#include <deept/backward/rules/values_rule.hpp>
#include <deept/transformers/tight/common_vector.hpp>
#include <deept/transformers/tight/joined_heads.hpp>
#include <deept/transformers/tight/light_errors.hpp>
#include <deept/transformers/tight/value_factors.hpp>

// Attention's weights P times its values (docs/tight.md, lemma 8). For any numbers b, and Dv the values' deviations
// less a common vector, sum_j P_j v_j is linear but for the remainder sum_j (P_j - b_j) Dv_j, which becomes l2 balls.

namespace deept::detail {

/// For a backward pass, with a ridge so that rounding leaves no direction without its extent.
template <Backend B>
Buffer<B> with_backward_ridge(const SquareMatrices<B>& q) {
  const Buffer<B> traces = root_traces(q), inverse = inverses(traces);
  return stretched(scaled(scaled(q, inverse), inverse, backward_ridge<ScalarOf<B>>), traces).values;
}

/// For each entry of the result, a bound on the terms of the sums that `weighted_values` makes outside its linear maps.
template <Backend B>
Buffer<B> value_sizes(const Bilinear& product, const AffineForm<B>& weights, const Buffer<B>& base,
                      const AffineForm<B>& v) {
  const Buffer<B> each = plus(absolutes(base), rough_magnitudes(weights).values);
  const Index rows = weights.shape.rows(), tokens = product.depth;
  const Buffer<B> sums = row_sums(each, rows);
  const auto* sum = sums.data();
  return product(tabulate<B>(rows, tokens, [=] DEEPT_HD(Index r, Index) { return 2 + 2 * sum[r]; }),
                 rough_magnitudes(v).values);
}

/// The ellipsoids that hold the input's part of each token's value, in whichever of three cases applies.
template <Backend B>
struct InputOfValues {
  /// Tuning: tokens are enclosed apart if that shrinks their ellipsoids to this share.
  static constexpr double apart_gain = 0.85;

  /// `original` is over the input's own symbols, and `one_ball` the same over one l2 ball.
  InputOfValues(const InputPart<B>& original, const InputPart<B>& one_ball, bool can_copy, Index size, Index d)
      : copied(can_copy),
        apart(!copied && share_apart(original, d) < apart_gain),
        corners(InputTerms::costs_for(one_ball.origin.get()) == InputTerms::Costs::at_corners),
        forward{d, zeros<B>(size * d)},
        backward(forward) {
    if (!copied || corners) backward = apart ? enclose_input_apart(original, d) : enclose_input(one_ball, d);
    if (!copied) forward = backward;
  }

  bool copied;   ///< a fresh copy of the input's ball takes the place of the ellipsoids
  bool apart;    ///< each token has an ellipsoid of its own, and not a part of one l2 ball
  bool corners;  ///< a backward pass charges an l1 input corner by corner
  SquareMatrices<B> forward;
  /// A copy is not recorded where corners are charged, so the rule keeps ellipsoids for a pass on another input.
  SquareMatrices<B> backward;
};

/// What each value's deviation is multiplied by. The common vector's weight is exactly 1, so what the `sums` of `b`
/// lack of that goes to it, in its `shares`.
template <Backend B>
Buffer<B> value_slopes(const Bilinear& product, const Buffer<B>& b, const Buffer<B>& sums, const Buffer<B>& shares) {
  const Index queries = product.rows, tokens = product.depth;
  const Coefficients<ScalarOf<B>> base{b.data(), tokens}, share{shares.data(), tokens};
  const auto* sum = sums.data();
  return tabulate<B>(sums.size(), tokens,
                     [=] DEEPT_HD(Index r, Index j) { return base(r, j) + (1 - sum[r]) * share(r / queries, j); });
}

/// The part of `weights v` that is linear, with those `slopes`.
template <Backend B>
AffineForm<B> linear_values(const Bilinear& product, AffineForm<B> weights, AffineForm<B> v, const Buffer<B>& slopes) {
  const Buffer<B> centres = product(weights.centre, v.centre);
  weights.centre = slopes;
  // As `linear_part`, but the weights go first, so that they are freed before the values spread.
  const Bilinear swapped = product.swapped();
  const Buffer<B> of_values = swapped.matrices(weights.centre);
  AffineForm<B> y = contract(std::move(weights), product.matrices(v.centre), product.of_left(), product.shape);
  return with_centre(contract_into(std::move(y), deviation(std::move(v)), of_values, swapped.of_left()), centres);
}

/// The case "copy": the input's part of the remainder, as a fresh copy of its ball.
template <Backend B>
Block<B> copied_input(const Bilinear& product, const InputPart<B>& input, const Buffer<B>& factors) {
  const Index heads = product.batches, d = product.columns;
  const Contraction over_tokens{heads, d, product.depth, 1, View{d, 1, heads * d}, View::row_major(d, 1)};
  return copies_block(contract_entries(input.generators, factors, over_tokens, input.width), *input.origin, d,
                      "attention");
}

/// The case "shared": one ball for each head, with these `shapes`, that all of its queries follow.
template <Backend B>
Block<B> shared_balls(const Bilinear& product, const SquareMatrices<B>& shapes) {
  const Index heads = product.batches, d = product.columns, size = product.shape.size();
  const Buffer<B, std::int32_t> feature(make_ids(size, [&](Index e) { return e % (heads * d); }));
  const Block<B> balls = ball_block(gather_entries(cholesky_factors(shapes).values, d, d, feature),
                                    make_ids(size, [&](Index e) { return e / d % heads; }), "attention");
  // Widened now, or the next layer would unite it with the balls that keep to one token.
  return unite<B>({balls}, runs_of(heads * d, size));
}

/// Lets a backward pass charge each term of the remainder its own extent.
template <Backend B>
History<B> with_values_rule(const History<B>& history, Index heads, const ValueFactors<B>& factors,
                            const InputOfValues<B>& input, const InputPart<B>& values,
                            const SquareMatrices<B>& of_errors) {
  const auto read =
      to_vectors<B>({factors.whole, with_backward_ridge(of_errors), factors.on_input,
                     with_backward_ridge(input.backward), input.corners ? values.generators : Buffer<B>()});
  const Index size = of_errors.order;
  return with_rule(history, ValuesRule(heads, {read[0], read[1], size}, {read[2], read[3], size},
                                       {read[0], read[4], values.width}, input.corners ? values.origin : nullptr));
}

/// The cases "shared", "halved" and "plain", which end in l2 balls. Whatever `y` has that is not `inherited` joins
/// them, and so do the ellipsoids `of_light` errors, if there are any.
template <Backend B>
AffineForm<B> with_remainder_balls(AffineForm<B> y, const Bilinear& product, const ValueFactors<B>& factors,
                                   const SquareMatrices<B>& of_input, const SquareMatrices<B>& of_errors,
                                   const std::vector<Layout>& inherited,
                                   const std::optional<SquareMatrices<B>>& of_light) {
  const Index heads = product.batches, d = product.columns, size = y.size();
  const auto mixtures = [&](const Buffer<B>& on_input, const Buffer<B>& on_errors) {
    return enclose_sum(enclose_mixtures(of_input, on_input, heads), enclose_mixtures(of_errors, on_errors, heads));
  };
  SquareMatrices<B> own = enclose_sum(
      mixtures(unless_shared(factors.on_input, factors.own), unless_shared(factors.whole, factors.own)),
      enclose(with_rounding_of(y, product.rows > 1 ? take_fresh(y.blocks, inherited) : Blocks<B>()), size, d));
  if (of_light) own = enclose_sum(own, *of_light);
  y = add_unrecorded(std::move(y), ball_block(cholesky_factors(own).values, runs_of(d, size), "attention"));
  if (factors.shared.size() == 0) return y;
  return add_unrecorded(std::move(y), shared_balls(product, mixtures(factors.shared, factors.shared)));
}

/// The case "across heads".
template <Backend B>
AffineForm<B> values_across_heads(const Bilinear& product, AffineForm<B> weights, AffineForm<B> v,
                                  const Buffer<B>& shares) {
  const Index rows = weights.shape.rows();
  const Buffer<B> base = weights.centre, sums = row_sums(base, rows);
  Block<B> remainder = remainder_across_heads(weights, v, shares);
  Buffer<B> sizes, leaks;
  if (v.rigorous()) {
    // What the common vector leaves out counts with the little that the weights' centres lack of 1.
    const Buffer<B> lacks = absolutes(plus(filled<B>(1, rows, 1), sums, -1));
    leaks = product(scale_entries(filled<B>(1, base.size(), 1), lacks), radii(v));
    sizes = value_sizes(product, weights, base, v);
  }
  AffineForm<B> y = linear_values(product, std::move(weights), std::move(v), value_slopes(product, base, sums, shares));
  if (y.rigorous()) y = charge_error(charge_sums(std::move(y), sizes, product.depth), leaks, 2);
  return add_error(std::move(y), std::move(remainder));
}

/// `product` multiplies the weights by `v`. `inherited` are the layouts of the queries, keys and values: whatever else
/// the weights depend on was made for them, touches one query and head, and goes into that one's ball.
template <Backend B>
AffineForm<B> weighted_values(const Bilinear& product, SoftmaxBounds<B> softmax, AffineForm<B> v,
                              const std::vector<Layout>& inherited) {
  const Index heads = product.batches, queries = product.rows;
  InputPart<B> whole = input_part(v, main_input(v));
  // While each input symbol touches one token, a common vector would only spread it to the others.
  const Index separate = separate_runs(whole, v.shape.columns());
  const Buffer<B> shares =
      separate > 0 ? zeros<B>(heads * product.depth) : median_shares(whole, v.shape, softmax.intervals.radii, heads);
  if (heads >= tuning::heads_worth_joining && v.shape[1] > wide_row && separate <= 1 && !whole.has_corners()) {
    whole = {};
    return values_across_heads(product, std::move(softmax.weights), std::move(v), shares);
  }
  TokensApart<B> tokens_apart(v, std::move(whole), shares, heads);
  const InputPart<B> original = tokens_apart.input;
  const Eigen::VectorXd energies = energy_shares(original);
  const InputPart<B> values = over_one_l2_ball(original, energies);
  InputPart<B> weights = over_one_l2_ball(input_part(softmax.weights, values.origin), energies);
  const InputOfValues<B> input(original, values, separate > 1 && queries == 1, v.size(), product.columns);

  const bool may_halve = !input.copied && !input.apart && !weights.has_corners();
  const ValueFactors<B> factors = value_factors(softmax, weights, inherited, may_halve, queries > 1 && separate == 0);
  const Buffer<B> sums = row_sums(factors.base, heads * queries);
  const Buffer<B> sizes = v.rigorous() ? value_sizes(product, softmax.weights, factors.base, v) : Buffer<B>();
  const SquareMatrices<B> of_errors = std::move(tokens_apart).errors(leaks_of(factors, sums, heads));
  weights.errors.clear();  // so that nothing else holds the weights' memory

  const Buffer<B> slopes = value_slopes(product, factors.base, sums, shares);
  std::optional<SquareMatrices<B>> of_light;
  if (Blocks<B> light = queries > 1 ? take_light_of_factor(v, softmax.weights) : Blocks<B>(); !light.empty())
    of_light = enclose_mixtures(enclose(std::move(light), v.size(), product.columns), absolutes(slopes), heads);
  AffineForm<B> y = linear_values(product, std::move(softmax.weights), std::move(v), slopes);
  y.centre = plus(y.centre, halving_centres(product, weights, values, factors.halved));
  if (y.rigorous()) y = charge_sums(std::move(y), sizes, product.depth);
  if (input.copied) {
    Block<B> copy = copied_input(product, original, factors.whole);
    y = input.corners ? add_unrecorded(std::move(y), std::move(copy)) : add_error(std::move(y), std::move(copy));
  }
  if (y.history) y.history = with_values_rule(y.history, heads, factors, input, values, of_errors);
  return with_remainder_balls(std::move(y), product, factors, input.forward, of_errors, inherited, of_light);
}

}  // namespace deept::detail
