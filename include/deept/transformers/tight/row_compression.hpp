#pragma once

#include <algorithm>
#include <utility>

#include <deept/transformers/reduce_symbols.hpp>

// A merge that can be undone (docs/tight.md, lemma 16). Steps that work row by row need only each row's ellipsoid, so
// they run on one ball a row. What they do to that ball is a matrix a row, which is then applied to the old symbols.

namespace deept::detail {

/// `x` with one ball a row for its errors, if that leaves far fewer symbols in a row. If it `takes_input`, so does an
/// input that is one l2 ball.
template <Backend B>
AffineForm<B> with_rows_compressed(AffineForm<B> x, bool takes_input, const Options& options) {
  if (!has_wide_ellipsoids(x, options)) return x;
  const auto merges = [&](const Block<B>& block) {
    const Origin& kind = block.layout.kind();
    return !kind.is_input || (takes_input && kind.norm == NormKind::l2 && block.layout.balls() == 1);
  };
  Index width = 0;
  for (const auto& block : x.blocks) width += merges(block) ? block.width() : 0;
  if (width < 2 * x.shape.columns()) return x;
  Block<B> balls = merged_by_row(take_if(x.blocks, merges), x.shape);
  return add_unrecorded(std::move(x), std::move(balls));
}

/// `y`, which comes from `compressed`, over the symbols that `original` had before it became that. It stays as it is
/// unless each of its rows follows its own ball alone.
template <Backend B>
AffineForm<B> with_rows_expanded(AffineForm<B> y, AffineForm<B> original, AffineForm<B> compressed) {
  Blocks<B> old =
      take_if(original.blocks, [&](const Block<B>& block) { return !shares_origin(block, compressed.blocks); });
  if (old.empty() || y.shape != original.shape) return y;
  const Block<B> balls = compressed.blocks.back();
  const Blocks<B> followed = take_if(y.blocks, [&](const Block<B>& block) { return block.layout == balls.layout; });
  if (followed.empty()) return y;

  const Index size = y.size(), n = y.shape.columns();
  const Contraction each_row = Contraction::row_major(size / n, 1, n, n);
  const SquareMatrices<B> before{n, balls.coefficients()}, after{n, followed.front().coefficients()};
  const SquareMatrices<B> slopes = after * triangular_inverses(before);
  AffineForm<B> deviations{y.shape, zeros<B>(size), std::move(old), nullptr,
                           y.rigorous() ? zeros<B>(size) : Buffer<B>()};
  AffineForm<B> image = contract(std::move(deviations), slopes.values, each_row, y.shape);
  if (y.rigorous()) {
    // However poor the inverse is, the slopes miss just `(after - slopes before) zeta`.
    const Buffer<B> missed = row_lengths(plus(after.values, (slopes * before).values, -1), size);
    const Buffer<B> terms = contract_entries(row_lengths(before.values, size), absolutes(slopes.values), each_row);
    image = charge_sums(charge_error(std::move(image), missed, 1 + slack<double>), terms, n);
  }
  const History<B> history = std::exchange(y.history, nullptr);  // which never saw the merge
  y = add(std::move(y), std::move(image));
  y.history = history;
  return y;
}

}  // namespace deept::detail
