#pragma once

#include <cmath>
#include <utility>

#include <deept/domain/maps/join.hpp>
#include <deept/transformers/tight/gelu_series.hpp>

// A gated block, `f(gate) up`, and the linear layer after it, in one step (docs/tight.md, lemma 15). If a neuron's gate
// moves by `a` and its `up` by `b`, its terms of degree 2 are `a` times a linear function of both, and those of degree
// 3 are `a^2` times another. As for GELU, each degree lies in one ellipsoid over all neurons.

namespace deept::detail {

/// `f(centre + a)` is within `rest` of `value + slope a + second a^2 + third a^3`.
struct GateCurve {
  double value;
  double slope;
  double second;
  double third;
  double rest;
};

inline bool has_cubic(Activation f) {
  return f == Activation::silu || f == Activation::gelu || f == Activation::gelu_tanh;
}

/// With `s` the sigmoid, SiLU's derivative of order `k` is `k s^(k-1) + x s^(k)`. The fourth is under 1 in size, since
/// `|s"'| <= 1 / 8`, `|s""| <= 2 s'` and `|x| s' < 1 / 4`.
DEEPT_HD inline GateCurve silu_cubic(double x, double radius) {
  const Tangent gate = SigmoidCurve::at(x), tangent = SiluCurve::at(x);
  const double s1 = gate.slope, s2 = s1 * (1 - 2 * gate.value), s3 = s1 * (1 - 6 * s1), square = radius * radius;
  return {tangent.value, tangent.slope, (2 * s1 + x * s2) / 2, (3 * s2 + x * s3) / 6,
          square * square / 24 + function_error * (radius + square + square * radius)};
}

DEEPT_HD inline GateCurve gelu_cubic(double x, double radius, bool tanh_form) {
  const GeluSeries series(x, radius, tanh_form);
  const Tangent tangent = tanh_form ? GeluTanhCurve::at(x) : GeluCurve::at(x);
  double higher = 0;
  for (int k = GeluSeries::count - 1; k >= 2; --k) higher = (higher + std::abs(series.coefficients[k])) * radius;
  return {tangent.value, tangent.slope, series.coefficients[0], series.coefficients[1],
          series.rest + higher * radius * radius * radius};
}

template <Backend B>
Bands<B> bands_of(Activation f, const Buffer<B>& centres, const Buffer<B>& reaches) {
  if (f == Activation::silu) return relax_entries(centres, reaches, SameForEachEntry<SiluRelaxation>{});
  return gelu_bands(centres, reaches, f == Activation::gelu_tanh);
}

/// For each neuron, the cubic of `f` about its gate, or its band where that is better. The network's own function may
/// differ from `f` by `mismatch` times its operand.
template <Backend B>
Buffer<B, GateCurve> gate_cubics(const AffineForm<B>& gates, Activation f, double mismatch) {
  const Buffer<B> reaches = radii(gates);
  const Bands<B> bands = bands_of(f, gates.centre, reaches);
  const auto *centre = gates.centre.data(), *reach = reaches.data();
  const auto *value = bands.centres.data(), *slope = bands.slopes.data(), *error = bands.radii.data();
  const double worth = tuning::series_worth / std::sqrt(static_cast<double>(gates.shape.columns()));
  const Buffer<B, GateCurve> cubics(gates.size());
  GateCurve* out = cubics.data();
  for_each_index<B>(gates.size(), [=] DEEPT_HD(Index e) {
    const double x = centre[e], r = padded(reach[e]);
    GateCurve cubic = f == Activation::silu ? silu_cubic(x, r) : gelu_cubic(x, r, f == Activation::gelu_tanh);
    if (!(cubic.rest + worth * r * r * (std::abs(cubic.second) + r * std::abs(cubic.third)) < error[e]))
      cubic = {value[e], slope[e], 0, 0, error[e]};
    const double size = std::abs(x) + r;
    cubic.rest += mismatch * size + function_error * (std::abs(cubic.value) + cubic.rest + 4 * size);
    out[e] = cubic;
  });
  return cubics;
}

/// For neurons whose gates and `up` have the `extents` of `rows`, the factors of `a^2`, `a b`, `a^3` and `a^2 b` over
/// those extents, as `(row, degree, term, neuron)`. Adds to `errors` what they leave out.
template <Backend B>
Buffer<B> gated_terms(const AffineForm<B>& rows, const Buffer<B>& extents, const GateCurve* cubic,
                      ScalarOf<B>* errors) {
  using T = ScalarOf<B>;
  const Index n = rows.shape.columns() / 2;
  const Buffer<B> reaches = radii(rows), terms(2 * rows.size());
  const T *centre = rows.centre.data(), *reach = reaches.data(), *extent = extents.data();
  T* out = terms.data();
  for_each_index<B>(rows.size() / 2, [=] DEEPT_HD(Index e) {
    const GateCurve& f = cubic[e];
    const Index gate = e / n * 2 * n + e % n, up = gate + n;
    const double a = padded(reach[gate]), b = padded(reach[up]), ea = extent[gate], eb = extent[up];
    const double factors[] = {f.second * centre[up], f.slope, f.third * centre[up], f.second};
    const double largest[] = {a * a, a * b, a * a * a, a * a * b};
    const double sizes[] = {ea * ea, ea * eb, ea * ea * ea, ea * ea * eb};
    double rest = std::abs(f.third) * a * a * a * b + f.rest * (std::abs(centre[up]) + b);
    for (int k = 0; k < 4; ++k) {
      const bool is_tiny = std::abs(factors[k] * sizes[k]) < least_series_term;
      if (is_tiny) rest += std::abs(factors[k]) * largest[k];
      out[(e / n * 4 + k) * n + e % n] = static_cast<T>(is_tiny ? 0 : factors[k] * sizes[k]);
    }
    errors[e] = static_cast<T>(rest * length_padding<T>);
  });
  return terms;
}

/// The `H` and the extents of `write_images` for those `terms`, from the ellipsoids `q` of the gates and `up`.
template <Backend B>
std::pair<SquareMatrices<B>, Buffer<B>> gated_shapes(const SquareMatrices<B>& q, const Buffer<B>& extents,
                                                     const Buffer<B>& terms) {
  using T = ScalarOf<B>;
  const Index n = q.order / 2, rows = q.count();
  const Buffer<B> weighted = with_sum_rule_weights(terms, rows, 2), inverse_extents = inverses(extents);
  const T *all_terms = weighted.data(), *all_inverses = inverse_extents.data(), *cells = q.values.data();
  const Buffer<B> halves = tabulate<B>(rows * n, n, [=] DEEPT_HD(Index e, Index j) {
    const Index row = e / n, i = e % n;
    const T *inverse = all_inverses + row * 2 * n, *of_gate = cells + (row * 2 * n + i) * 2 * n,
            *of_up = of_gate + 2 * n * n;
    const T aa = of_gate[j] * inverse[i] * inverse[j], ab = of_gate[n + j] * inverse[i] * inverse[n + j];
    const T ba = of_up[j] * inverse[n + i] * inverse[j], bb = of_up[n + j] * inverse[n + i] * inverse[n + j];
    // Degree 2 is `a c` for `c = x a + y b`, and degree 3 is `a^2 d` for `d = z a + w b`.
    const T *x = all_terms + row * 4 * n, *y = x + n, *z = y + n, *w = z + n;
    const T ac = x[j] * aa + y[j] * ab, ca = x[i] * aa + y[i] * ba, cc = x[i] * ac + y[i] * (x[j] * ba + y[j] * bb);
    const T dd = z[i] * (z[j] * aa + w[j] * ab) + w[i] * (z[j] * ba + w[j] * bb);
    return ((aa * cc + ac * ca) / 2 + aa * aa * dd) * share_of_lower_half<T>(i, j);
  });
  return {{n, halves}, sum_over_rows<B>(rows, 4, n, [=] DEEPT_HD(Index row, Index k, Index i) {
            return std::abs(all_terms[(row * 4 + k) * n + i]);
          })};
}

/// One member of each cubic.
template <Backend B>
Buffer<B> each_of(const Buffer<B, GateCurve>& cubics, double GateCurve::* member) {
  const GateCurve* cubic = cubics.data();
  return tabulate<B>(cubics.size(), [=] DEEPT_HD(Index e) { return static_cast<ScalarOf<B>>(cubic[e].*member); });
}

/// `weight (f(gate) up)` for each row of `gates` and `ups`, which are matrices of one shape. `f` must have a cubic.
template <Backend B>
AffineForm<B> gated_by_series(AffineForm<B> gates, AffineForm<B> ups, Activation f, double mismatch,
                              const Buffer<B>& weight) {
  const Index n = gates.shape.columns(), m = weight.size() / n, rows = gates.shape.rows();
  const Buffer<B, GateCurve> cubics = gate_cubics(gates, f, mismatch);
  const Buffer<B> errors(gates.size());
  Block<B> balls = series_balls(
      joined<B>({unrecorded(gates), unrecorded(ups)}, 1), weight, m, "gate",
      [&](const AffineForm<B>& part, const SquareMatrices<B>& q, Index row) {
        const Buffer<B> extents = extents_of(q);
        return gated_shapes(q, extents, gated_terms(part, extents, cubics.data() + row * n, errors.data() + row * n));
      });
  const Buffer<B> of_gates = scale_entries(each_of(cubics, &GateCurve::slope), ups.centre);
  AffineForm<B> y =
      add(scale(deviation(std::move(gates)), of_gates), scale(std::move(ups), each_of(cubics, &GateCurve::value)));
  y = contract(add_box(std::move(y), errors, "gate"), weight, Contraction::row_major(1, rows, n, m), {rows, m});
  return add_error(std::move(y), std::move(balls));
}

}  // namespace deept::detail
