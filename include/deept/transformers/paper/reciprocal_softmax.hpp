#pragma once

#include <deept/domain/maps/contract.hpp>
#include <deept/transformers/exp.hpp>
#include <deept/transformers/reciprocal.hpp>

// The DeepT paper's softmax (5.2): p_j = 1 / sum_k exp(s_k - s_j).

namespace deept::detail {

/// Numbers the unordered pairs of entries in each row: entry `j` pairs with the `n / 2` entries after it, in a ring.
struct RowPairs {
  Index n;

  DEEPT_HD Index first(Index pair) const { return pair / (n / 2); }
  DEEPT_HD Index second(Index pair) const { return first(pair) / n * n + (first(pair) + 1 + pair % (n / 2)) % n; }
  /// The pair of entry `e` and column `k` of its row, which must be another entry.
  DEEPT_HD Index of(Index e, Index k) const {
    const Index ahead = (k - e % n + n) % n;
    return ahead <= n / 2 ? e * (n / 2) + ahead - 1 : (e / n * n + k) * (n / 2) + n - ahead - 1;
  }
};

/// The radius of `s_k - s_j` for each of the `RowPairs`. The differences themselves are never stored.
template <Backend B>
Buffer<B> difference_radii(const AffineForm<B>& scores) {
  const RowPairs pairs{scores.shape.columns()};
  Buffer<B> result = zeros<B>(scores.size() * (pairs.n / 2));
  for (const auto& block : align(all_blocks(scores), runs_of(pairs.n, scores.size()))) {
    const auto coefficient = coefficients_of(block);
    const auto difference = [=] DEEPT_HD(Index pair, Index s) {
      return coefficient(pairs.first(pair), s) - coefficient(pairs.second(pair), s);
    };
    add_radii<B>(block.layout, difference, result);
  }
  return result;
}

/// The denominators `D_j = sum_k exp(s_k - s_j)`. Each is linear in its row of scores, but for the
/// `errors` of its exponentials, which this sets.
///
/// A denominator that might pass `1 / epsilon^2` has no useful band, and could overflow. It is set to 1, and `ceilings`
/// gets the interval bound on `p_j`, which is -1 for all other entries. Unbounded scores give unbounded denominators.
template <Backend B>
AffineForm<B> softmax_denominators(AffineForm<B> scores, const Buffer<B>& errors, const Buffer<B>& ceilings) {
  using T = ScalarOf<B>;
  scores = align_rows(std::move(scores));
  const Index size = scores.size(), n = scores.shape.columns();
  const Buffer<B> pair_radii = difference_radii(scores), matrices(size * n), centres(size), sizes(size);
  const bool rigorous = scores.rigorous();
  const T *score = scores.centre.data(), *pair_radius = pair_radii.data();
  T *matrix = matrices.data(), *centre = centres.data(), *error = errors.data(), *ceiling = ceilings.data(),
    *size_of = sizes.data();
  for_each_index<B>(size, [=] DEEPT_HD(Index e) {
    T* slope = matrix + e * n;
    const Index j = e % n;
    double sum = 1, least = 1, radius = 0, slopes = 0, terms = 1;
    bool finite = is_finite(score[e]), large = false;
    for (Index k = 0; k < n; ++k) {
      if (k == j) continue;
      const double c = static_cast<double>(score[e - j + k]) - score[e],
                   plain = padded(pair_radius[RowPairs{n}.of(e, k)]);
      const double r = rigorous ? widened(plain, c) : plain;
      finite = finite && is_finite(c + r);
      large = large || c + r > -2 * std::log(double{epsilon<T>});
      const auto band = ExpRelaxation{}(c - r, c + r);
      slope[k] = static_cast<T>(band.slope);
      slopes += band.slope;
      sum += band.slope * c + band.offset;
      radius += band.radius;
      least += std::exp(c - r);
      terms += 2 * band.slope * (std::abs(c) + r) + std::abs(band.offset) + band.radius;
    }
    slope[j] = static_cast<T>(-slopes);
    for (Index k = 0; k < n && (large || !finite); ++k) slope[k] = 0;
    ceiling[e] = static_cast<T>(large ? (1 + sum_error(n)) / least : -1);
    centre[e] = !finite ? not_a_number<T> : static_cast<T>(large ? 1 : sum);
    error[e] = static_cast<T>(large || !finite ? 0 : radius);
    size_of[e] = static_cast<T>(large || !finite ? 0 : terms);
  });
  const Shape shape = scores.shape;
  auto linear = contract(std::move(scores), matrices, Contraction::row_major(size / n, 1, n, n), shape);
  if (rigorous) linear = charge_formulas(std::move(linear), sizes, n);
  return with_centre(std::move(linear), centres);
}

/// The reciprocals of the denominators, which are at least 1. An entry with a ceiling becomes the interval below it.
/// All of an entry's errors share one symbol, which loses nothing since nothing else uses them.
template <Backend B>
AffineForm<B> reciprocal_softmax(AffineForm<B> scores) {
  const Buffer<B> errors(scores.size()), ceilings(scores.size());
  AffineForm<B> denominators = softmax_denominators(std::move(scores), errors, ceilings);
  const auto* ceiling = ceilings.data();
  const auto relax = [=] DEEPT_HD(Index e, double lower, double upper) {
    if (ceiling[e] >= 0) return Relaxation<double>{0, ceiling[e] / 2.0, ceiling[e] / 2.0};
    return ReciprocalRelaxation{}(std::fmax(lower, 1.0), std::fmax(upper, 1.0));
  };
  Bands<B> bands = relax_entries(denominators.centre, plus(radii(denominators), errors), relax);
  bands.radii = plus(bands.radii, absolutes(scale_entries(errors, bands.slopes)));
  return apply_bands(std::move(denominators), bands, "softmax");
}

}  // namespace deept::detail
