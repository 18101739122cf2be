#pragma once

#include <deept/transformers/tight/input_products.hpp>

namespace deept::detail {

namespace tuning {
inline constexpr double mostly_apart = 0.7;  ///< the product of two factors' shares of symbols that one token has alone
}  // namespace tuning

/// `|x . y| <= sqrt(trace(Qa Qb))` for `x` and `y` in those ellipsoids. The trace can cancel, so it is padded by its
/// rounding.
template <Backend B>
Buffer<B> ellipsoids_against_ellipsoids(const Pairs& pairs, const SquareMatrices<B>& qa, const SquareMatrices<B>& qb) {
  using T = ScalarOf<B>;
  const Buffer<B> a_sizes = root_traces(qa), b_sizes = root_traces(qb), result(pairs.count());
  const SquareMatrices<B> unit_a = stretched(qa, inverses(a_sizes)), unit_b = stretched(qb, inverses(b_sizes));
  const auto a = unit_a.cells(), b = unit_b.cells();
  const T *a_size = a_sizes.data(), *b_size = b_sizes.data();
  T* out = result.data();
  B::reduce(
      pairs.count(), qa.area(), Sum{},
      [=] DEEPT_HD(Index pair, Index k) { return a(pairs.a(pair), k) * b(pairs.b(pair), k); },
      [=] DEEPT_HD(Index pair, T trace) {
        out[pairs.result(pair)] =
            a_size[pairs.a(pair)] * b_size[pairs.b(pair)] * std::sqrt(std::abs(trace) + least_ridge<T>);
      });
  return result;
}

/// The same, more slowly and often half as large. The largest `|x . y|` is the root of the largest eigenvalue of
/// `Qa Qb`, so it is at most the fourth root of the Frobenius norm of that matrix's square.
template <Backend B>
Buffer<B> ellipsoids_closely(const Pairs& pairs, const SquareMatrices<B>& qa, const SquareMatrices<B>& qb) {
  using T = ScalarOf<B>;
  const Buffer<B> result = ellipsoids_against_ellipsoids(pairs, qa, qb);
  const Buffer<B> a_sizes = root_traces(qa), b_sizes = root_traces(qb);
  const SquareMatrices<B> unit_a = stretched(qa, inverses(a_sizes)), unit_b = stretched(qb, inverses(b_sizes));
  const auto a = unit_a.cells(), b = unit_b.cells();
  const T *a_size = a_sizes.data(), *b_size = b_sizes.data();
  T* out = result.data();
  const Index n = qa.order, step = std::max<Index>(B::tile_size / qa.area(), 1);
  for (Index first = 0; first < pairs.count(); first += step) {
    const Index count = std::min(step, pairs.count() - first);
    const SquareMatrices<B> left{
        n, tabulate<B>(count, n * n, [=] DEEPT_HD(Index i, Index k) { return a(pairs.a(first + i), k); })};
    const SquareMatrices<B> right{
        n, tabulate<B>(count, n * n, [=] DEEPT_HD(Index i, Index k) { return b(pairs.b(first + i), k); })};
    const SquareMatrices<B> m = left * right, mm = m * m;
    const Buffer<B> norms = frobenius_norms(m), squares = frobenius_norms(mm);
    const T *norm = norms.data(), *square = squares.data();
    for_each_index<B>(count, [=] DEEPT_HD(Index i) {
      const Index pair = first + i;
      const double rounding = wide_ridge<T> * (norm[i] + wide_ridge<T>);
      const double bound = std::sqrt(std::sqrt(square[i] + rounding)) * a_size[pairs.a(pair)] * b_size[pairs.b(pair)];
      if (bound < out[pairs.result(pair)]) out[pairs.result(pair)] = static_cast<T>(bound * (1 + least_ridge<T>));
    });
  }
  return result;
}

/// The deviations of two factors. Each row keeps its shape: the input's part as it is, and the errors as one ellipsoid.
/// Rows must be consecutive entries.
template <Backend B>
struct FactorShapes {
  InputPart<B> a, b;
  SquareMatrices<B> ea, eb;
};

/// The input parts of two factors, over the same origin.
template <Backend B>
std::pair<InputPart<B>, InputPart<B>> input_parts(const AffineForm<B>& x, const AffineForm<B>& y) {
  const OriginPtr origin = main_input(x) ? main_input(x) : main_input(y);
  return {input_part(x, origin), input_part(y, origin)};
}

/// The tight bound on `da . db`. Eq. 5 bounds each coordinate alone, and so forgets that the input was a ball.
template <Backend B>
Intervals<B> ellipsoid_remainder(const Bilinear& product, FactorShapes<B> factors) {
  const Pairs pairs(product);
  const Index d = product.depth;
  auto& [a, b, ea, eb] = factors;
  const Buffer<B> errors = ellipsoids_against_ellipsoids(pairs, ea, eb);
  if (a.has_corners()) {
    const Intervals<B> both = range_on_corners(pairs, a, b);
    const Buffer<B> mixed =
        plus(corners_against_ellipsoids(pairs, a, eb), corners_against_ellipsoids(Pairs(product.swapped()), b, ea));
    return {both.centres, plus(both.radii, plus(mixed, errors))};
  }
  const Eigen::VectorXd energies = energy_shares(a) + energy_shares(b);
  a = over_one_l2_ball(std::move(a), energies);
  b = over_one_l2_ball(std::move(b), energies);
  const SquareMatrices<B> qa = enclose_input(a, d), qb = enclose_input(b, d);
  const Intervals<B> both = range_on_ball(pairs, a, b, qa, qb);
  const Buffer<B> mixed =
      plus(ellipsoids_against_ellipsoids(pairs, qa, eb), ellipsoids_against_ellipsoids(pairs, ea, qb));
  return {both.centres, plus(both.radii, plus(mixed, errors))};
}

template <Backend B>
Intervals<B> ellipsoid_remainder(const Bilinear& product, const AffineForm<B>& x, const AffineForm<B>& y) {
  auto [a, b] = input_parts(x, y);
  const SquareMatrices<B> ea = enclose(std::move(a.errors), x.size(), product.depth),
                          eb = enclose(std::move(b.errors), y.size(), product.depth);
  return ellipsoid_remainder<B>(product, {a, b, ea, eb});
}

/// The same for queries and keys. Where tokens mostly have input symbols of their own, one l2 ball around all of them
/// loses more than is gained by knowing that both factors see the same point.
template <Backend B>
Intervals<B> scores_remainder(const Bilinear& scores, FactorShapes<B> factors) {
  const Index d = scores.depth;
  if (!(share_apart(factors.a, d) * share_apart(factors.b, d) < tuning::mostly_apart))
    return ellipsoid_remainder(scores, std::move(factors));
  const Pairs pairs(scores);
  return {zeros<B>(pairs.count()), ellipsoids_closely(pairs, enclose_sum(enclose_input_apart(factors.a, d), factors.ea),
                                                      enclose_sum(enclose_input_apart(factors.b, d), factors.eb))};
}

}  // namespace deept::detail
