#pragma once

#include <cmath>

#include <deept/backend/rounding/roundoff.hpp>
#include <deept/domain/storage/affine_form.hpp>

namespace deept::detail {

/// `|value|`, or infinity for NaN, which a maximum would otherwise lose.
template <class T>
DEEPT_HD T magnitude(T value) {
  const T absolute = std::abs(value);
  return absolute < infinity<T> ? absolute : infinity<T>;
}

template <class T>
DEEPT_HD bool is_finite(T value) {
  return std::abs(value) < infinity<T>;
}

/// A radius with room for its own rounding. Where an entry reaches from near 0 to a huge value, as after exp, the
/// lower end is a difference of huge numbers, and a bounded function of it could otherwise be wrong by its whole range.
template <class T>
DEEPT_HD double padded(T radius) {
  return radius * double{radius_padding<T>};
}

/// Calls `store(row * balls + ball, n)`, where `n` is the dual norm of that ball's part of `coefficient(row, .)`.
template <Backend B, class F, class Store>
void for_each_dual_norm(NormKind norm, Index rows, Index balls, Index size, F coefficient, Store store) {
  using T = ScalarOf<B>;
  const auto of_ball = [=] DEEPT_HD(Index i, Index s) { return coefficient(i / balls, i % balls * size + s); };
  if (norm == NormKind::l2) {
    const auto square = [=] DEEPT_HD(Index i, Index s) {
      const T value = of_ball(i, s);
      return value * value;
    };
    B::reduce(rows * balls, size, Sum{}, square, [=] DEEPT_HD(Index i, T sum) { store(i, std::sqrt(sum)); });
  } else {
    B::reduce(
        rows * balls, size, Largest{}, [=] DEEPT_HD(Index i, Index s) { return magnitude(of_ball(i, s)); }, store);
  }
}

/// Calls `store(row, r)`, where `r` is the largest value that `sum_s coefficient(row, s) symbol_s` takes, for symbols
/// arranged as in `layout`: the sum of one dual norm for each ball (DeepT, Lemma 1). Every bound in the library comes
/// from here.
template <Backend B, class F, class Store>
void for_each_radius(const Layout& layout, Index rows, F coefficient, Store store) {
  using T = ScalarOf<B>;
  const Index balls = layout.balls(), size = layout.kind().ball_size;
  if (size == 1) {
    B::reduce(rows, balls, Sum{}, [=] DEEPT_HD(Index row, Index s) { return std::abs(coefficient(row, s)); }, store);
    return;
  }
  const Buffer<B> norms(rows * balls);
  T* norm = norms.data();
  for_each_dual_norm<B>(layout.kind().norm, rows, balls, size, coefficient, [=] DEEPT_HD(Index i, T value) {
    norm[i] = value;
    if (balls == 1) store(i, value);
  });
  if (balls != 1)
    B::reduce(rows, balls, Sum{}, [=] DEEPT_HD(Index row, Index ball) { return norm[row * balls + ball]; }, store);
}

/// Adds those to `radii`.
template <Backend B, class F>
void add_radii(const Layout& layout, F coefficient, const Buffer<B>& radii) {
  auto* out = radii.data();
  for_each_radius<B>(layout, radii.size(), coefficient,
                     [=] DEEPT_HD(Index row, ScalarOf<B> radius) { out[row] += radius; });
}

/// A block's coefficients as a kernel.
template <class T>
struct Coefficients {
  const T* data;
  Index width;

  DEEPT_HD T operator()(Index entry, Index symbol) const { return data[entry * width + symbol]; }
};

template <Backend B>
Coefficients<ScalarOf<B>> coefficients_of(const Block<B>& block) {
  return {block.data(), block.width()};
}

template <Backend B>
Buffer<B> square_roots(const Buffer<B>& values) {
  const auto* in = values.data();
  return tabulate<B>(1, values.size(), [=] DEEPT_HD(Index, Index i) { return std::sqrt(in[i]); });
}

template <Backend B>
Buffer<B> absolutes(const Buffer<B>& values) {
  const auto* in = values.data();
  return tabulate<B>(1, values.size(), [=] DEEPT_HD(Index, Index i) { return std::abs(in[i]); });
}

/// `1 / value`, or 0 for 0.
template <Backend B>
Buffer<B> inverses(const Buffer<B>& values) {
  const auto* in = values.data();
  return tabulate<B>(1, values.size(), [=] DEEPT_HD(Index, Index i) { return in[i] == 0 ? 0 : 1 / in[i]; });
}

/// The root of the sum of `f(row, column)` over each row.
template <Backend B, class F>
Buffer<B> roots_of_sums(Index rows, Index columns, F f) {
  Buffer<B> result(rows);
  auto* out = result.data();
  B::reduce(rows, columns, Sum{}, f, [=] DEEPT_HD(Index row, ScalarOf<B> sum) { out[row] = std::sqrt(sum); });
  return result;
}

/// The sum of each of `rows` equal runs.
template <Backend B>
Buffer<B> row_sums(const Buffer<B>& values, Index rows) {
  const Index width = values.size() / rows;
  return fold_each_row<B>(rows, width, Sum{}, Coefficients<ScalarOf<B>>{values.data(), width});
}

/// The l2 norm of each.
template <Backend B>
Buffer<B> row_lengths(const Buffer<B>& values, Index rows) {
  const Coefficients<ScalarOf<B>> value{values.data(), values.size() / rows};
  return roots_of_sums<B>(rows, value.width, [=] DEEPT_HD(Index r, Index k) { return value(r, k) * value(r, k); });
}

/// The l-inf norm of each.
template <Backend B>
Buffer<B> largest_in_each_row(const Buffer<B>& values, Index rows) {
  const Coefficients<ScalarOf<B>> value{values.data(), values.size() / rows};
  return fold_each_row<B>(rows, value.width, Largest{},
                          [=] DEEPT_HD(Index r, Index k) { return magnitude(value(r, k)); });
}

template <Backend B>
Buffer<B> radii_worked_out(const Block<B>& block, Index entries) {
  Buffer<B> result(entries);
  auto* out = result.data();
  for_each_radius<B>(block.layout, entries, coefficients_of(block),
                     [=] DEEPT_HD(Index e, ScalarOf<B> radius) { out[e] = radius; });
  return result;
}

template <Backend B>
Buffer<B> radii_of_block(const Block<B>& block, Index entries) {
  return block.radii([&] { return radii_worked_out(block, entries); });
}

/// How far each of `entries` entries can move under `blocks`. For reading alone, since a block may share it.
template <Backend B>
Buffer<B> radii(const Blocks<B>& blocks, Index entries) {
  std::vector<Buffer<B>> each;
  for (const auto& block : blocks) each.push_back(radii_of_block(block, entries));
  return sum_of(std::move(each), entries);
}

/// The radii of the symbols of `x`, with room for its rounding if it is rigorous.
template <Backend B>
Buffer<B> with_own_rounding(const AffineForm<B>& x, const Buffer<B>& of_symbols) {
  using T = ScalarOf<B>;
  if (!x.rigorous()) return of_symbols;
  const T *radius = of_symbols.data(), *rounding = x.rounding.data(), *centre = x.centre.data();
  return tabulate<B>(1, x.size(), [=] DEEPT_HD(Index, Index e) {
    return static_cast<T>(widened(radius[e] + rounding[e], centre[e]));
  });
}

/// For a rigorous form, the computed `centre + radius` and `centre - radius` still hold every true value.
template <Backend B>
Buffer<B> radii(const AffineForm<B>& x) {
  return with_own_rounding(x, radii(x.blocks, x.size()));
}

}  // namespace deept::detail
