#pragma once

#include <algorithm>
#include <iterator>

#include <deept/transformers/common/bilinear.hpp>
#include <deept/transformers/reduce_symbols.hpp>

// Attention spreads each token's own errors to every token, and all later steps pay for those symbols. Most of them are
// small. So before a layer they become one light ball a token, which attention encloses and does not spread
// (docs/tight.md, "Light errors").

namespace deept::detail {

namespace tuning {
// As shares of `max_symbols`: all own errors spread if they are few. Otherwise a share does that grows with their
// reach.
inline constexpr double few_own_errors = 0.2, least_spread = 0.1, most_spread = 0.3;
inline constexpr Index fewest_spread_rows = 4;  ///< so many rows' worth may always spread
inline constexpr double light_reach = 0.007;    ///< errors are light up to this share of how far the input reaches
}  // namespace tuning

template <Backend B>
bool is_light(const Block<B>& block) {
  return block.layout.kind().is_light;
}

template <Backend B>
Blocks<B> take_light(AffineForm<B>& x) {
  return take_if(x.blocks, is_light<B>);
}

/// The same for a factor of a product, whose history keeps them. It needs one if the `other` factor has one.
template <Backend B>
Blocks<B> take_light_of_factor(AffineForm<B>& x, const AffineForm<B>& other) {
  if (other.history) x.history = history_of(x);
  return take_light(x);
}

/// The symbols that each entry of `x` has once attention has spread them.
template <Backend B>
Index spread_symbols(AffineForm<B> x) {
  const Index light = take_light(x).empty() ? 0 : x.shape.columns();
  return symbol_count(x) + light;
}

/// Removes and returns the errors of `x` that keep to one token.
template <Backend B>
AffineForm<B> take_own_errors(AffineForm<B>& x) {
  const Ids token_of_entry = runs_of(x.shape.columns(), x.size());
  return {x.shape, x.centre, take_if(x.blocks, [&](const Block<B>& block) {
            return !block.layout.kind().is_input && keeps_to_groups(block.layout, token_of_entry);
          })};
}

/// How far `errors` move the entries of `x` in all, as a multiple of how far the input does.
template <Backend B>
double reach_beside_input(const Blocks<B>& errors, const AffineForm<B>& x) {
  const auto reaches = to_vectors<B>({radii(errors, x.size()), radii(input_blocks(x), x.size())});
  return reaches[0].sum() / reaches[1].sum();
}

/// `reduced`, for the tokens `x` before a layer of attention.
template <Backend B>
AffineForm<B> reduced_for_attention(AffineForm<B> x, const Options& options) {
  const Shape shape = x.shape;
  if (options.method != Method::tight || shape.columns() > wide_row) return reduced(std::move(x), options);
  const auto symbols_for = [&](double share) {
    return std::max(static_cast<Index>(share * static_cast<double>(options.max_symbols)),
                    tuning::fewest_spread_rows * shape.columns());
  };
  AffineForm<B> own = take_own_errors(x);
  const auto give_back = [&] { std::ranges::move(own.blocks, std::back_inserter(x.blocks)); };
  if (symbol_count(own) <= symbols_for(tuning::few_own_errors)) {
    give_back();
    return reduced(std::move(x), options);
  }

  Blocks<B> light = take_light(own);
  const double reach = reach_beside_input(own.blocks, x);
  const Index budget = symbols_for(std::fmax(std::fmin(reach, tuning::most_spread), tuning::least_spread));
  if (symbol_count(x) + budget > options.max_symbols) {
    x = align_rows(std::move(x));
    Blocks<B> removed = remove_lightest(x, options.max_symbols - budget, weigh_by_spread<B>);
    if (!removed.empty()) own.blocks.push_back(merged_by_row(std::move(removed), shape));
  }
  own = align_rows(std::move(own));
  const double negligible = tuning::light_reach / reach_beside_input(own.blocks, x);
  std::ranges::move(remove_lightest(own, budget, weigh_by_spread<B>, negligible), std::back_inserter(light));
  give_back();
  if (light.empty()) return settle_rounding(std::move(x));
  Block<B> balls = merged_by_row(with_rounding_of(x, std::move(light)), shape, /*is_light=*/true);
  return add_unrecorded(std::move(x), std::move(balls));
}

/// `scores`, which lack the `light` errors of the keys, with a symbol for how far those move each of them. Their
/// history never lacked any.
template <Backend B>
AffineForm<B> with_light_keys(AffineForm<B> scores, const Bilinear& product, const Buffer<B>& queries,
                              const Shape& keys, Blocks<B> light) {
  if (light.empty()) return scores;
  const Bilinear swapped = product.swapped();
  const Buffer<B> none = zeros<B>(keys.size());
  const AffineForm<B> moves{keys, none, std::move(light), nullptr, scores.rigorous() ? none : Buffer<B>()};
  if (scores.rigorous())
    scores = charge_sums(std::move(scores), product(absolutes(queries), radii(moves)), product.depth);
  const Buffer<B> reach = radii(contract(moves, swapped.matrices(queries), swapped.of_left(), product.shape));
  return add_unrecorded(std::move(scores), box_block(reach, "scores"));
}

}  // namespace deept::detail
