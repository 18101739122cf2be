#pragma once

#include <cmath>
#include <utility>

#include <deept/domain/ellipsoids/ellipsoids.hpp>
#include <deept/domain/explain.hpp>

// New symbols that stand for many old ones (docs/tight.md, "Reduction").

namespace deept::detail {

/// The share of each cause in the size of `blocks`. It is never empty.
template <Backend B>
Causes causes_of(const Blocks<B>& blocks) {
  Causes causes;
  double total = 0;
  for (const auto& block : blocks) {
    const Index run = block.layout.run_length(block.entries());
    const auto sizes = ball_sizes(block, run).to_host();
    std::unordered_map<const Origin*, double> of_origin;
    for_each_ball(block.layout, block.entries(), run,
                  [&](const Ball& ball, Index place) { of_origin[ball.origin] += sizes[place] * std::sqrt(run); });
    for (const OriginPtr& origin : block.layout.lists().origins()) {
      add_by_cause(causes, *origin, of_origin[origin.get()]);
      total += of_origin[origin.get()];
    }
  }
  if (!(total > 0 && is_finite(total))) return {{"reduction", 1}};
  for (auto& cause : causes) cause.second /= total;
  return causes;
}

/// One l2 ball for each row of a value of `shape`, around its deviation under `blocks`.
template <Backend B>
Block<B> merged_by_row(Blocks<B> blocks, const Shape& shape, bool is_light = false) {
  Causes causes = causes_of(blocks);
  const SquareMatrices<B> shapes = enclose(std::move(blocks), shape.size(), shape.columns());
  return ball_block(cholesky_factors(shapes).values, runs_of(shape.columns(), shape.size()), "reduction",
                    std::move(causes), is_light);
}

/// Removes and returns the blocks whose every symbol keeps to one row of a value of `shape`.
template <Backend B>
Blocks<B> take_own(Blocks<B>& blocks, const Shape& shape) {
  const Ids row_of_entry = runs_of(shape.columns(), shape.size());
  return take_if(blocks, [&](const Block<B>& block) { return keeps_to_groups(block.layout, row_of_entry); });
}

}  // namespace deept::detail
