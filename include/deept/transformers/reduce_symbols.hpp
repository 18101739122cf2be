#pragma once

#include <algorithm>
#include <vector>

#include <deept/domain/ellipsoids/merging.hpp>
#include <deept/domain/symbols.hpp>
#include <deept/transformers/options.hpp>
#include <deept/transformers/tracing/tape.hpp>

namespace deept {
namespace detail {

namespace tuning {
inline constexpr double own_row_discount = 0.999;  ///< how much of a ball's largest row does not count
/// The balls that wide rows share, the input's among them. Each costs as much as the input's, and more gain little.
inline constexpr Index shared_wide_balls = 4;
inline constexpr double rounding_worth_settling = 0x1p-23;  ///< as a share of the radius
}  // namespace tuning

/// The balls of one block, numbered, with how much each is worth keeping.
struct BallWeights {
  BallNumbers numbers;
  std::vector<double> weights;
};

/// The paper's weight: the sum of the absolute values of a ball's coefficients.
template <Backend B>
BallWeights weigh_by_size(const Block<B>& block, Index) {
  const Index run = block.layout.run_length(block.entries());
  const auto coefficient = coefficients_of(block);
  const auto sums =
      sum_over_rows<B>(block.entries() / run, run, block.width(), [=] DEEPT_HD(Index g, Index e, Index s) {
        return magnitude(coefficient(g * run + e, s));
      }).to_host();
  BallWeights result;
  for_each_ball(block.layout, block.entries(), run, [&](const Ball& ball, Index place) {
    const Index number = result.numbers(ball), size = ball.origin->ball_size;
    result.weights.resize(result.numbers.size());
    result.weights[number] += std::accumulate(&sums[place * size], &sums[place * size] + size, 0.0);
  });
  return result;
}

/// Merging into one ellipsoid a row loses mainly what links the rows. So the tight weight is a ball's size on all rows
/// but the one where it is largest, which counts just enough to break ties. The block must be aligned in rows.
template <Backend B>
BallWeights weigh_by_spread(const Block<B>& block, Index columns) {
  const auto sizes = ball_sizes(block, columns).to_host();
  BallWeights result;
  std::vector<double> largest;
  for_each_ball(block.layout, block.entries(), columns, [&](const Ball& ball, Index place) {
    const Index number = result.numbers(ball);
    result.weights.resize(result.numbers.size());
    largest.resize(result.numbers.size());
    result.weights[number] += magnitude(sizes[place]);
    largest[number] = std::fmax(largest[number], is_finite(sizes[place]) ? sizes[place] : 0);
  });
  for (std::size_t n = 0; n < largest.size(); ++n) result.weights[n] -= tuning::own_row_discount * largest[n];
  return result;
}

/// Removes error balls from `x`, lightest for their size first, until `budget` symbols or only the input's are left.
/// It goes on while they have less than a `negligible` share of all the weight. Returns what it removed.
template <Backend B>
Blocks<B> remove_lightest(AffineForm<B>& x, Index budget, BallWeights (*weigh)(const Block<B>&, Index),
                          double negligible = 0) {
  struct Candidate {
    double weight;
    Index size;
    Index block;
    Index number;
  };
  Blocks<B> errors = take_if(x.blocks, [](const Block<B>& block) { return !block.layout.kind().is_input; });
  for (const auto& block : x.blocks) budget -= symbol_count(block);

  std::vector<BallWeights> balls;
  std::vector<Candidate> candidates;
  std::vector<std::vector<bool>> kept;
  double unplaced = 0;
  for (Index b = 0; b < std::ssize(errors); ++b) {
    const auto& weights = balls.emplace_back(weigh(errors[b], x.shape.columns())).weights;
    const Index size = errors[b].layout.kind().ball_size;
    for (Index n = 0; n < std::ssize(weights); ++n) candidates.push_back({weights[n] / size, size, b, n});
    kept.emplace_back(weights.size());
    unplaced += std::accumulate(weights.begin(), weights.end(), 0.0);
  }
  const double least = negligible * unplaced;
  for (const Index i : ascending_order(std::ssize(candidates), [&](Index k) { return -candidates[k].weight; })) {
    const Candidate& candidate = candidates[i];
    if (least > 0 && std::exchange(unplaced, unplaced - candidate.weight) < least) break;
    if (candidate.size > budget || candidate.weight == 0) continue;
    kept[candidate.block][candidate.number] = true;
    budget -= candidate.size;
  }

  Blocks<B> removed;
  for (Index b = 0; b < std::ssize(errors); ++b) {
    const Block<B> block = std::move(errors[b]);
    for (const bool keep : {true, false}) {
      Block<B> part = select_balls(block, [&](const Ball& ball) { return kept[b][balls[b].numbers(ball)] == keep; });
      if (part.width() > 0) (keep ? x.blocks : removed).push_back(std::move(part));
    }
  }
  return removed;
}

/// A residual stream meets no non-linear step that would take its rounding, so here it gets symbols once it has grown.
template <Backend B>
AffineForm<B> settle_rounding(AffineForm<B> x) {
  if (!x.rigorous()) return x;
  const Buffer<B> taken = take_rounding(x, tolerable_rounding(x, tuning::rounding_worth_settling));
  return add_unrecorded(std::move(x), box_block(taken, "rounding"));
}

/// Whether `x` has wide rows that merge into ellipsoids. A merge then costs less than a linear layer on what it
/// removes.
template <Backend B>
bool has_wide_ellipsoids(const AffineForm<B>& x, const Options& options) {
  const Index columns = x.shape.columns();
  return options.method == Method::tight && columns > wide_row && affords_ellipsoids(x, columns);
}

/// Keeps the few balls that have spread farthest, and merges all else by row. A ball that is still in one row is merged
/// with that row's others, and has its chance at the next reduction.
template <Backend B>
AffineForm<B> reduced_wide(AffineForm<B> x, const Options& options) {
  const Shape shape = x.shape;
  Blocks<B> errors = take_if(x.blocks, [](const Block<B>& block) { return !block.layout.kind().is_input; });
  Blocks<B> merged = with_rounding_of(x, take_own(errors, shape));
  for (auto& block : std::exchange(errors, {})) x.blocks.push_back(std::move(block));
  x = align_rows(std::move(x));
  const Index budget = std::min(options.max_symbols, tuning::shared_wide_balls * shape.columns());
  for (auto& block : remove_lightest(x, budget, weigh_by_spread<B>)) merged.push_back(std::move(block));
  return merged.empty() ? x : add_unrecorded(std::move(x), merged_by_row(std::move(merged), shape));
}

template <Backend B>
AffineForm<B> reduced(AffineForm<B> x, const Options& options) {
  require(options.max_symbols >= 0, "reduce_symbols: max_symbols must not be negative, but is ", options.max_symbols);
  if (has_wide_ellipsoids(x, options)) {
    Index errors = 0;
    for (const auto& block : x.blocks) errors += block.layout.kind().is_input ? 0 : symbol_count(block);
    return errors <= x.size() ? settle_rounding(std::move(x)) : reduced_wide(std::move(x), options);
  }
  if (symbol_count(x) <= options.max_symbols) return settle_rounding(std::move(x));

  const Shape shape = x.shape;
  const Index budget = options.max_symbols - shape.size();
  if (options.method != Method::tight || !affords_ellipsoids(x, shape.columns())) {
    const Blocks<B> removed = with_rounding_of(x, remove_lightest(x, budget, weigh_by_size<B>));
    Buffer<B> merged = radii(removed, shape.size());
    if (x.rigorous()) merged = times(merged, 1 + slack<ScalarOf<B>>);
    return add_unrecorded(std::move(x), box_block(merged, "reduction", false, causes_of(removed)));
  }
  x = align_rows(std::move(x));
  Block<B> merged = merged_by_row(with_rounding_of(x, remove_lightest(x, budget, weigh_by_spread<B>)), shape);
  return add_unrecorded(std::move(x), std::move(merged));
}

}  // namespace detail

/// If `x` has more than `options.max_symbols` symbols, keeps the input's and the most useful others, and merges the
/// rest into `x.size()` new ones: a symbol an entry (DeepT, 5.1), or for `tight` an l2 ball a row. The limit counts the
/// new symbols, so one below `x.size()` merges all that may be merged. Under `tight`, rows of over 256 entries
/// keep at most four balls of a row's size beside the new ones, and are left alone where merging would not lower the
/// count.
///
/// The merged errors no longer cancel, within `x` or against other values. A backward pass still sees them unmerged.
/// Throws if the limit is negative.
template <Zonotope Z>
Z reduce_symbols(Z x, const Options& options = {}) {
  if (detail::is_traced(x)) return detail::traced_step(detail::op::Reduce{}, x, {options});
  return Z(detail::reduced(form_of(std::move(x)), options));
}

}  // namespace deept
