#pragma once

#include <deept/domain/maps/linear_maps.hpp>
#include <deept/domain/maps/noise.hpp>
#include <deept/domain/storage/dual_norm.hpp>

// The softmax sum refinement (DeepT, 5.3 and A.1). At every real point a row's excess S = sum_j p_j - 1 is 0, although
// as a zonotope it is not.

namespace deept::detail {

namespace tuning {
inline constexpr int pivot_halvings = 14;
inline constexpr double least_pivot_distance = 1e-3;
inline constexpr double least_pivot = 1e-3;   ///< as a share of the largest
inline constexpr int most_magnification = 8;  ///< of errors, by the shares of a row
}  // namespace tuning

/// Step 3. `S = c + beta e + rest = 0` confines `beta e` to `-c` plus or minus the radius of the rest.
///
/// `fresh` holds the symbols that this softmax made, one an entry, and `inherited` all others. Only the fresh ones are
/// narrowed: an older symbol lives on in other values, so it must keep its range. Nothing is divided by `beta`, and the
/// rest is padded by its rounding, so noise never excludes a true point.
template <Backend B>
AffineForm<B> narrow_fresh_symbols(AffineForm<B> inherited, const Blocks<B>& fresh) {
  using T = ScalarOf<B>;
  const Index n = inherited.shape.columns(), rows = inherited.shape.rows(), size = inherited.size();
  Buffer<B> fresh_radii = radii(fresh, size);
  if (inherited.rigorous())
    fresh_radii = plus(plus(fresh_radii, inherited.rounding), magnitudes(inherited), 2 * slack<T>);
  const Buffer<B> sums = row_sums(inherited.centre, rows);
  const Buffer<B> sum_radii = row_sums(fresh_radii, rows);
  for (const auto& block : inherited.blocks) {
    const auto coefficient = coefficients_of(block);
    const Buffer<B> of_sum = sum_over_rows<B>(
        rows, n, block.width(), [=] DEEPT_HD(Index r, Index j, Index s) { return coefficient(r * n + j, s); });
    add_radii<B>(block.layout, Coefficients<T>{of_sum.data(), block.width()}, sum_radii);
  }
  const Buffer<B> shifts = zeros<B>(size);
  const T *sum = sums.data(), *sum_radius = sum_radii.data();
  T* shift = shifts.data();
  for (const auto& block : fresh) {
    const T* beta = block.data();
    const Buffer<B> narrower = tabulate<B>(size, [=] DEEPT_HD(Index e) {
      const T own = std::abs(beta[e]), excess = sum[e / n] - 1;
      const T rest = sum_radius[e / n] - own + 4 * (n + 8) * epsilon<T> * (1 + sum_radius[e / n]);
      const T low = std::fmax(-own, -excess - rest), high = std::fmin(own, -excess + rest);
      if (!(low <= high)) return own;
      shift[e] += low / 2 + high / 2;
      return high / 2 - low / 2;
    });
    inherited.blocks.emplace_back(block.layout, narrower);
  }
  return shifted(std::move(inherited), shifts);
}

/// For each row and symbol, the coefficients of `p_1` and of `S`, with the l-inf symbols in the first `linf` columns.
template <Backend B>
struct FirstAndSum {
  Index width = 0;
  Index linf = 0;
  Buffer<B> first;
  Buffer<B> sum;
};

template <Backend B>
FirstAndSum<B> first_and_sum(const Blocks<B>& linf_first, Index rows, Index n) {
  FirstAndSum<B> both;
  for (const auto& block : linf_first) {
    both.width += block.width();
    if (block.layout.kind().ball_size == 1) both.linf = both.width;
  }
  const Index width = both.width;
  both.first = Buffer<B>(rows * width);
  both.sum = Buffer<B>(rows * width);
  auto *first = both.first.data(), *sum = both.sum.data();
  for (const auto& block : linf_first) {
    const auto coefficient = coefficients_of(block);
    const Buffer<B> sums = sum_over_rows<B>(
        rows, n, block.width(), [=] DEEPT_HD(Index r, Index j, Index s) { return coefficient(r * n + j, s); });
    const Coefficients<ScalarOf<B>> of_sum{sums.data(), block.width()};
    B::for_each(rows, block.width(), [=] DEEPT_HD(Index r, Index s) {
      first[r * width + s] = coefficient(r * n, s);
      sum[r * width + s] = of_sum(r, s);
    });
    first += block.width();
    sum += block.width();
  }
  return both;
}

/// Step 1 and A.1. The `t` that minimises the l1 norm of the coefficients of `p_1 - t S` cancels one symbol, the pivot.
/// Bisection on the sign of the norm's slope finds `t`, and the l-inf symbol whose own ratio is nearest is the pivot.
/// Returns its column for each row, or -1.
template <Backend B>
Buffer<B> choose_pivots(const FirstAndSum<B>& both, Index rows) {
  using T = ScalarOf<B>;
  const Coefficients<T> first{both.first.data(), both.width}, sum{both.sum.data(), both.width};
  const Buffer<B> ts = filled<B>(1, rows, 0.5);
  T* t = ts.data();
  const auto slope = [=] DEEPT_HD(Index r, Index s) { return first(r, s) > t[r] * sum(r, s) ? -sum(r, s) : sum(r, s); };
  for (int halving = 0; halving < tuning::pivot_halvings; ++halving) {
    const Buffer<B> slopes = fold_each_row<B>(rows, both.width, Sum{}, slope);
    const T *sign = slopes.data(), step = std::ldexp(T(1), -halving);
    for_each_index<B>(rows, [=] DEEPT_HD(Index r) { t[r] += sign[r] > 0 ? -step : step; });
  }
  // A pivot near rounding level would divide noise by noise.
  const auto size = [=] DEEPT_HD(Index r, Index s) { return magnitude(sum(r, s)); };
  const Buffer<B> largest_sizes = fold_each_row<B>(rows, both.linf, Largest{}, size);
  const T* largest = largest_sizes.data();
  const auto merit = [=] DEEPT_HD(Index r, Index s) {
    const T distance = std::fmax(std::abs(first(r, s) / sum(r, s) - t[r]), T(tuning::least_pivot_distance));
    return size(r, s) > T(tuning::least_pivot) * largest[r] ? (1 + size(r, s) / largest[r]) / distance : 0;
  };
  const Buffer<B> merits = tabulate<B>(rows, both.linf, merit);
  const Coefficients<T> merit_of{merits.data(), both.linf};
  const Buffer<B> best_merits = fold_each_row<B>(rows, both.linf, Largest{}, merit_of);
  const T* best = best_merits.data();
  const auto column = [=]
      DEEPT_HD(Index r, Index s) { return best[r] > 0 && merit_of(r, s) == best[r] ? T(s + 1) : 0; };
  return plus(fold_each_row<B>(rows, both.linf, Largest{}, column), filled<B>(1, rows, -1));
}

/// Steps 1 and 2. Solving `S = 0` for the pivot and substituting it gives `p_j - t_j S`, with `t_j` the pivot's
/// coefficient in `p_j` over that in `S`. That equals `p_j` at every real point whatever `t_j` is, so the choice of
/// pivot affects tightness alone.
template <Backend B>
AffineForm<B> eliminate_pivots(AffineForm<B> p) {
  using T = ScalarOf<B>;
  p = align_rows(std::move(p));
  std::stable_partition(p.blocks.begin(), p.blocks.end(),
                        [](const auto& block) { return block.layout.kind().ball_size == 1; });
  const Index n = p.shape.columns(), size = p.size();
  const Buffer<B> pivots = choose_pivots(first_and_sum(p.blocks, size / n, n), size / n), of_pivots = zeros<B>(size);
  const T* pivot = pivots.data();
  T* of_pivot = of_pivots.data();
  Index offset = 0;
  for (const auto& block : p.blocks) {
    const auto coefficient = coefficients_of(block);
    for_each_index<B>(size, [=] DEEPT_HD(Index e) {
      const Index s = static_cast<Index>(pivot[e / n]) - offset;
      if (0 <= s && s < coefficient.width) of_pivot[e] = coefficient(e, s);
    });
    offset += block.width();
  }
  // Large shares would magnify both the errors and their rounding, so such a row stays as it is.
  const Buffer<B> minus_shares = tabulate<B>(size, [=] DEEPT_HD(Index e) {
    T total = 0, absolute = 0;
    for (Index j = e / n * n; j < (e / n + 1) * n; ++j) {
      total += of_pivot[j];
      absolute += std::abs(of_pivot[j]);
    }
    return absolute < tuning::most_magnification * std::abs(total) ? -of_pivot[e] / total : 0;
  });
  const Buffer<B> ones = filled<B>(1, size, 1);
  return shifted(map_rows(std::move(p), RowMap<B>{ones, minus_shares, ones}), times(minus_shares, -1));
}

/// Refines the result `p` of a softmax. `scores` are the blocks that it started from.
template <Backend B>
AffineForm<B> refine_sum(AffineForm<B> p, const std::vector<Layout>& scores) {
  if (p.blocks.empty()) return p;
  p.history = nullptr;  // it knows the fresh symbols by their old ranges
  const Blocks<B> fresh = take_fresh(p.blocks, scores);
  return eliminate_pivots(narrow_fresh_symbols(align_rows(std::move(p)), fresh));
}

}  // namespace deept::detail
