#pragma once

#include <deept/domain/maps/linear_maps.hpp>
#include <deept/domain/maps/noise.hpp>
#include <deept/transformers/exp.hpp>

// The tight softmax (docs/tight.md, lemma 6). With p the softmax of the centre and d = ds - p . ds, the true weight is
// exactly exp(log p_j + d_j - rho), where rho = log sum_k p_k exp(d_k) is of second order, and never negative.
// Everything is worked out in logarithms, so no score is too wide or too far behind.

namespace deept::detail {

template <Backend B>
struct SoftmaxBounds {
  AffineForm<B> weights;
  Intervals<B> intervals;  ///< often narrower than the bounds of `weights`
};

/// `log sum_k exp(term(k))` over a row of `n`.
template <class Term>
DEEPT_HD double log_sum_exp(Index n, Term term) {
  double largest = -infinity<double>, sum = 0;
  for (Index k = 0; k < n; ++k) largest = std::fmax(largest, term(k));
  if (largest == -infinity<double>) return largest;
  for (Index k = 0; k < n; ++k) sum += std::exp(term(k) - largest);
  return largest + std::log(sum);
}

/// The logarithms of the softmax of rows of `n` scores.
template <class T>
struct LogWeights {
  const T* scores;
  const double* largest;  ///< of each row's scores
  const double* totals;   ///< for each row, `log_sum_exp` of its scores less that
  Index n;

  DEEPT_HD double operator()(Index e) const { return scores[e] - largest[e / n] - totals[e / n]; }

  /// The logarithm of all other weights of the row over weight `e`. One of about a half or more cannot be taken from 1.
  DEEPT_HD double odds_against(Index e) const {
    const double log_p = (*this)(e);
    if (log_p < -1) return std::log1p(-std::exp(log_p)) - log_p;
    const T* row = scores + e / n * n;
    const Index j = e % n;
    return log_sum_exp(n, [=](Index k) { return k == j ? -infinity<double> : static_cast<double>(row[k]) - row[j]; });
  }
};

/// Writes the members of `LogWeights` that have these names.
template <Backend B>
void sum_exponentials(const Buffer<B>& scores, Index n, const Buffer<B, double>& largest,
                      const Buffer<B, double>& totals) {
  const auto* score = scores.data();
  double *top = largest.data(), *total = totals.data();
  for_each_index<B>(largest.size(), [=] DEEPT_HD(Index row) {
    double most = -infinity<double>;
    for (Index k = 0; k < n; ++k) most = std::fmax(most, static_cast<double>(score[row * n + k]));
    top[row] = most;
    total[row] = log_sum_exp(n, [=](Index k) { return score[row * n + k] - most; });
  });
}

/// The softmax of rows of `n` numbers.
template <Backend B>
class RowSoftmax {
 public:
  RowSoftmax(Buffer<B> scores, Index n)
      : scores_(std::move(scores)), largest_(scores_.size() / n), totals_(largest_.size()), n_(n) {
    sum_exponentials<B>(scores_, n, largest_, totals_);
  }

  /// A kernel that refers to this.
  LogWeights<ScalarOf<B>> logarithms() const { return {scores_.data(), largest_.data(), totals_.data(), n_}; }

  Buffer<B> weights() const {
    const auto log_p = logarithms();
    return tabulate<B>(scores_.size(), [=] DEEPT_HD(Index e) { return static_cast<ScalarOf<B>>(std::exp(log_p(e))); });
  }

 private:
  Buffer<B> scores_;
  Buffer<B, double> largest_;
  Buffer<B, double> totals_;
  Index n_;
};

struct LogRange {
  double at_centre;
  double low;
  double high;
};

/// The logarithm's range for weight `e`, whose `d` has radius `r`, given the row's bound on `rho`.
/// Since `p . d = 0`, the others cannot all fall while it rises, and Jensen's inequality caps it. Rounding may
/// have moved each logarithm by `blur`.
template <class T>
DEEPT_HD LogRange log_weight_range(const LogWeights<T>& logarithms, Index e, double r, double rho, double blur) {
  const double log_p = logarithms(e), odds = logarithms.odds_against(e);
  const double others = std::exp(odds + log_p),
               against = others > 0 ? odds - blur - r / others * (1 + 4 * blur) : -infinity<double>;
  const double cap = -(std::fmax(against, 0.0) + std::log1p(std::exp(-std::abs(against))));
  const double low = log_p - r - rho, high = std::fmax(std::fmin(log_p + r, cap), log_p);
  return {log_p, low - 2 * blur, high + 2 * blur};
}

/// For each entry, a bound on every logarithm that its row works with, or 0 if rounding is not tracked. It is NaN for
/// scores so large that the exponential of their rounding is far from 1.
template <Backend B>
Buffer<B> logarithm_sizes(const AffineForm<B>& scores) {
  if (!scores.rigorous()) return zeros<B>(scores.size());
  const Buffer<B> each_row = largest_in_each_row(magnitudes(scores), scores.shape.rows());
  const auto* largest = each_row.data();
  const double most = 0x1p-12 / (function_error + sum_error(scores.shape.columns()));
  return tabulate<B>(each_row.size(), scores.shape.columns(), [=] DEEPT_HD(Index row, Index) {
    return largest[row] < most ? 1 + 4 * largest[row] : not_a_number<ScalarOf<B>>;
  });
}

template <Backend B>
SoftmaxBounds<B> log_sum_exp_softmax(AffineForm<B> scores) {
  using T = ScalarOf<B>;
  const Index size = scores.size(), n = scores.shape.columns();
  const Buffer<B> centres = scores.centre, ones = filled<B>(1, size, 1);
  const T* score = centres.data();
  const RowSoftmax<B> at_centre(centres, n);
  const LogWeights<T> logarithms = at_centre.logarithms();
  const Buffer<B> p = at_centre.weights();
  const Buffer<B> log_sizes = logarithm_sizes(scores);
  const T* log_size = log_sizes.data();
  const double share = function_error + sum_error(n);
  AffineForm<B> d = map_rows(std::move(scores), RowMap<B>{ones, ones, times(p, -1)});
  if (d.rigorous()) d = charge_formulas(std::move(d), log_sizes, n);

  // Since p . d = 0, exp(rho) = sum p_k (exp(d_k) - d_k), and each term is largest at d_k = r_k.
  const Buffer<B> d_radii = radii(d);
  const T* radius = d_radii.data();
  const Buffer<B> rhos = tabulate<B>(size / n, [=] DEEPT_HD(Index row) {
    double poison = 0;
    for (Index k = 0; k < n; ++k) poison += 0 * (radius[row * n + k] + score[row * n + k]);
    const double rho = log_sum_exp(n, [=](Index k) {
      const double r = padded(radius[row * n + k]);
      return logarithms(row * n + k) + r + std::log1p(-r * std::exp(-r));
    });
    return static_cast<T>(padded(static_cast<T>(std::fmax(rho, 0.0))) + share * log_size[row * n] + poison);
  });

  const Bands<B> bands{Buffer<B>(size), Buffer<B>(size), Buffer<B>(size)};
  const Intervals<B> intervals{Buffer<B>(size), Buffer<B>(size)};
  const Buffer<B> of_rho(size);
  const T* rho = rhos.data();
  T *slope = bands.slopes.data(), *centre = bands.centres.data(), *error = bands.radii.data(), *shared = of_rho.data();
  T *middle = intervals.centres.data(), *half = intervals.radii.data();
  for_each_index<B>(size, [=] DEEPT_HD(Index e) {
    const double blur = share * log_size[e];
    const auto [log_p, low, high] = log_weight_range(logarithms, e, padded(radius[e]), rho[e / n], blur);
    const auto band = exp_band(low, high, exp_chord_point(low, high));
    slope[e] = static_cast<T>(band.slope);
    centre[e] = static_cast<T>(band.slope * (log_p - rho[e / n] / 2.0) + band.offset);
    error[e] = static_cast<T>(band.radius);
    shared[e] = static_cast<T>(band.slope * rho[e / n] / 2);
    middle[e] = static_cast<T>(std::exp(high) / 2 + std::exp(low) / 2);
    half[e] = static_cast<T>(std::exp(high) * (0.5 + blur) - std::exp(low) / 2);
  });
  AffineForm<B> weights =
      add_error(apply_bands(std::move(d), bands, "softmax"), ball_block(of_rho, runs_of(n, size), "softmax"));
  if (weights.rigorous())
    weights = charge_formulas(std::move(weights),
                              times(scale_entries(plus(intervals.centres, intervals.radii), log_sizes), 2), n);

  // Taking (sum - 1) p away changes no true value, and makes every row of the zonotope sum to 1.
  return {shifted(map_rows(std::move(weights), RowMap<B>{ones, times(p, -1), ones}), p), intervals};
}

}  // namespace deept::detail
