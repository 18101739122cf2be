#pragma once

#include <algorithm>

#include <deept/domain/ellipsoids/ellipsoids.hpp>
#include <deept/transformers/common/bilinear.hpp>

// The parts of a remainder da . db in which the input's symbols appear (docs/tight.md, lemma 4). Each row of the
// operands is a run of `depth` consecutive entries.

namespace deept::detail {

/// From an entry of a product, counted as `(batch, row, column)`, to its place in the result and its rows of the
/// operands.
struct Pairs {
  explicit Pairs(const Bilinear& p)
      : batches(p.batches),
        rows(p.rows),
        columns(p.columns),
        depth(p.depth),
        left(p.left),
        right(p.right),
        out(p.out) {}

  Index count() const { return batches * rows * columns; }
  DEEPT_HD Index a(Index pair) const { return left(pair / columns / rows, pair / columns % rows, 0) / depth; }
  DEEPT_HD Index b(Index pair) const { return right(pair / columns / rows, pair % columns, 0) / depth; }
  DEEPT_HD Index result(Index pair) const { return out(pair / columns / rows, pair / columns % rows, pair % columns); }

  Index batches, rows, columns, depth;
  View left, right, out;
};

/// The rows of generators that a view sees, in its own order.
template <Backend B>
Buffer<B> pack_generators(const Buffer<B>& generators, Index width, View view, Index batches, Index rows, Index depth) {
  return gather_entries(generators, width, width, Buffer<B, std::int32_t>(entries_of(view, batches, rows, depth)));
}

/// The largest eigenvalue of a symmetric matrix whose second to fourth powers have traces `t2`, `t3` and `t4`.
/// With `b = t4^(1/4)`, the sum of `x^2 (x + b)^2` over the eigenvalues is known, and bounds the largest one's term.
DEEPT_HD inline double largest_eigenvalue(double t2, double t3, double t4, double rounding) {
  t2 = std::abs(t2) + rounding;
  t4 = std::abs(t4) + rounding * t2;
  const double b = std::sqrt(std::sqrt(t4)),
               sum = std::abs(t4 + 2 * b * t3 + b * b * t2) + 4 * rounding * b * std::sqrt(t2);
  const double bound = (std::sqrt(b * b + 4 * std::sqrt(sum)) - b) / 2;
  return bound > b ? b : bound;
}

/// `trace(x y)`, for polynomials in one matrix `[C, P; Q, C']` with `P` and `Q` symmetric. Such a matrix's transpose is
/// itself with both halves of each index swapped, so no column has to be read.
template <Backend B>
Buffer<B> swapped_traces(const SquareMatrices<B>& x, const SquareMatrices<B>& y) {
  const Index n = x.order, d = n / 2;
  const auto *a = x.values.data(), *b = y.values.data();
  const Buffer<B> sums = sum_over_rows<B>(x.count(), 2 * n, d, [=] DEEPT_HD(Index g, Index half_row, Index k) {
    const Index opposite = (half_row ^ 1) + (half_row < n ? n : -n);
    return a[g * n * n + half_row * d + k] * b[g * n * n + opposite * d + k];
  });
  return row_sums(sums, x.count());
}

/// The range of `(A eta) . (B eta)` over one l2 ball. Its ends are eigenvalues of `(A'B + B'A) / 2`, whose non-zero
/// ones are those of the small matrix `[A B', A A'; B B', B A'] / 2`. The range is often nearly one-sided, which halves
/// it.
template <Backend B>
Intervals<B> range_on_ball(const Pairs& pairs, const InputPart<B>& a, const InputPart<B>& b,
                           const SquareMatrices<B>& qa, const SquareMatrices<B>& qb) {
  using T = ScalarOf<B>;
  const Index d = pairs.depth, n = a.width, tall = pairs.rows * d, wide = pairs.columns * d, order = 2 * d;
  // Each row is scaled to length 1, or the fourth powers would underflow.
  const Buffer<B> a_sizes = root_traces(qa), b_sizes = root_traces(qb);
  const Buffer<B> left =
      pack_generators(scale_entries(a.generators, inverses(a_sizes)), n, pairs.left, pairs.batches, pairs.rows, d);
  const Buffer<B> right =
      pack_generators(scale_entries(b.generators, inverses(b_sizes)), n, pairs.right, pairs.batches, pairs.columns, d);
  const Buffer<B> crosses(pairs.batches * tall * wide);
  B::multiply({.outer = pairs.batches,
               .rows = tall,
               .columns = wide,
               .depth = n,
               .a = {left.data(), n, tall * n},
               .b = {right.data(), n, wide * n},
               .c = {crosses.data(), wide, tall * wide},
               .transpose_b = true});
  const SquareMatrices<B> unit_a = stretched(qa, inverses(a_sizes)), unit_b = stretched(qb, inverses(b_sizes));
  const auto aa = unit_a.cells(), bb = unit_b.cells();

  const Intervals<B> range{Buffer<B>(pairs.count()), Buffer<B>(pairs.count())};
  const T *cross = crosses.data(), *a_size = a_sizes.data(), *b_size = b_sizes.data();
  T *centre = range.centres.data(), *radius = range.radii.data();
  const Index step = std::max<Index>(B::tile_size / (order * order), 1);
  for (Index first = 0; first < pairs.count(); first += step) {
    const Index count = std::min(step, pairs.count() - first);
    const SquareMatrices<B> x{order, Buffer<B>(count * order * order)};
    T* cell = x.values.data();
    B::for_each(count * d, d, [=] DEEPT_HD(Index line, Index k) {
      const Index pair = first + line / d, c = line % d;
      const T* ab = cross + pair / pairs.columns * d * wide + pair % pairs.columns * d;
      T* top = cell + (line / d * order + c) * order + k;
      top[0] = ab[c * wide + k] / 2;
      top[d] = aa(pairs.a(pair), c * d + k) / 2;
      top[d * order] = bb(pairs.b(pair), c * d + k) / 2;
      top[d * order + d] = ab[k * wide + c] / 2;
    });
    const SquareMatrices<B> xx = x * x;
    const Buffer<B> second = swapped_traces(x, x), third = swapped_traces(xx, x), fourth = swapped_traces(xx, xx);
    const T *t2 = second.data(), *t3 = third.data(), *t4 = fourth.data();
    for_each_index<B>(count, [=] DEEPT_HD(Index i) {
      const Index pair = first + i;
      const double size = static_cast<double>(a_size[pairs.a(pair)]) * b_size[pairs.b(pair)], rounding = wide_ridge<T>;
      const double high = largest_eigenvalue(t2[i], t3[i], t4[i], rounding),
                   low = -largest_eigenvalue(t2[i], -t3[i], t4[i], rounding);
      centre[pairs.result(pair)] = static_cast<T>(size * (high + low) / 2);
      radius[pairs.result(pair)] = static_cast<T>(size * (high - low) / 2);
    });
  }
  return range;
}

/// The range of `(A xi) . (B xi)` over one l1 ball. For any `t`, the product is `|t A xi + B xi / t|^2 / 4` less
/// `|t A xi - B xi / t|^2 / 4`, and each square is convex, so it is largest at a generator.
template <Backend B>
Intervals<B> range_on_corners(const Pairs& pairs, const InputPart<B>& a, const InputPart<B>& b) {
  using T = ScalarOf<B>;
  const Index d = pairs.depth, n = a.width, a_runs = a.generators.size() / n / d, b_runs = b.generators.size() / n / d;
  const auto ga = a.coefficients(), gb = b.coefficients();
  const Buffer<B> a_lengths =
      square_roots(largest_in_each_row(squared_column_lengths(a.generators, a_runs, d), a_runs));
  const Buffer<B> b_lengths =
      square_roots(largest_in_each_row(squared_column_lengths(b.generators, b_runs, d), b_runs));
  const Buffer<B> a_inverses = inverses(a_lengths), b_inverses = inverses(b_lengths);
  const T *a_length = a_lengths.data(), *b_length = b_lengths.data(), *a_inverse = a_inverses.data(),
          *b_inverse = b_inverses.data();
  const Buffer<B> squares = sum_over_rows<B>(2 * pairs.count(), d, n, [=] DEEPT_HD(Index g, Index k, Index s) {
    const Index i = pairs.a(g / 2), j = pairs.b(g / 2);
    const T sum = a_inverse[i] * ga(i * d + k, s) + (g % 2 == 0 ? 1 : -1) * b_inverse[j] * gb(j * d + k, s);
    return sum * sum;
  });
  const Buffer<B> ends = largest_in_each_row(squares, 2 * pairs.count());
  const Intervals<B> range{Buffer<B>(pairs.count()), Buffer<B>(pairs.count())};
  const T* end = ends.data();
  T *centre = range.centres.data(), *radius = range.radii.data();
  for_each_index<B>(pairs.count(), [=] DEEPT_HD(Index pair) {
    const T size = a_length[pairs.a(pair)] * b_length[pairs.b(pair)] / 8;
    centre[pairs.result(pair)] = size * (end[2 * pair] - end[2 * pair + 1]);
    radius[pairs.result(pair)] = size * (end[2 * pair] + end[2 * pair + 1] + slack<T>);
  });
  return range;
}

/// The largest `|x . y|` for `x` in the image of one l1 ball and `y` in an ellipsoid: the largest `sqrt(g' Q g)` over
/// the generators.
template <Backend B>
Buffer<B> corners_against_ellipsoids(const Pairs& pairs, const InputPart<B>& a, const SquareMatrices<B>& qb) {
  using T = ScalarOf<B>;
  const Index d = pairs.depth, n = a.width, stacked = pairs.columns * d;
  const Buffer<B> matrices = pack_generators(qb.values, d, pairs.right, pairs.batches, pairs.columns, d);
  const Contraction each_row{pairs.batches, pairs.rows, d, stacked, pairs.left, View::row_major(pairs.rows, stacked)};
  const Buffer<B> images = contract_entries(a.generators, matrices, each_row, n), sizes = root_traces(qb),
                  result(pairs.count());
  const Coefficients<T> image{images.data(), n}, g = a.coefficients();
  const T* size = sizes.data();
  const Buffer<B> forms = sum_over_rows<B>(pairs.count(), d, n, [=] DEEPT_HD(Index pair, Index k, Index s) {
    const T own = g(pairs.a(pair) * d + k, s), rounding = least_ridge<T> * size[pairs.b(pair)] * size[pairs.b(pair)];
    return own * (image(pair * d + k, s) + rounding * own);
  });
  const Buffer<B> largest = largest_in_each_row(forms, pairs.count());
  const T* in = largest.data();
  T* out = result.data();
  for_each_index<B>(pairs.count(), [=] DEEPT_HD(Index pair) { out[pairs.result(pair)] = std::sqrt(in[pair]); });
  return result;
}

}  // namespace deept::detail
