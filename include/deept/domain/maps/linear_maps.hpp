#pragma once

#include <numeric>

#include <utility>

#include <deept/domain/maps/noise.hpp>

// The exact linear maps that every transformer is made of, with `contract`. Each takes its operand by value and
// overwrites coefficients that nothing else holds. A centre is treated as a block of width 1.
//
// Under a matrix W with sums of n terms, the rounding of x becomes |W| rounding + sum_error(n) |W| magnitudes(x).

namespace deept::detail {

/// `y`, the image of a rigorous form that had this `rounding` and these `sizes`. `absolute` applies `|W|`.
template <Backend B, class Absolute>
AffineForm<B> with_mapped_rounding(AffineForm<B> y, const Buffer<B>& rounding, const RoughSizes<B>& sizes, Index terms,
                                   Absolute absolute) {
  y.rounding = absolute(rounding);
  const Buffer<B> image = absolute(sizes.values);
  return with_rough_sizes(charge_sums(std::move(y), image, terms), {image, sizes.looseness + 1});
}

/// `rough_magnitudes(x)` if it is rigorous, and otherwise empty.
template <Backend B>
RoughSizes<B> rough_sizes_for_rounding(const AffineForm<B>& x) {
  return x.rigorous() ? rough_magnitudes(x) : RoughSizes<B>();
}

/// `magnitudes(x)` if it is rigorous, and otherwise empty.
template <Backend B>
Buffer<B> sizes_for_rounding(const AffineForm<B>& x) {
  return x.rigorous() ? magnitudes(x) : Buffer<B>();
}

template <Backend B>
AffineForm<B> add(AffineForm<B> a, AffineForm<B> b) {
  RoughSizes<B> sizes;
  if (a.rigorous() || b.rigorous()) {
    const RoughSizes<B> of_a = rough_magnitudes(a), of_b = rough_magnitudes(b);
    sizes = {plus(of_a.values, of_b.values), std::max(of_a.looseness, of_b.looseness) + 1};
  }
  const bool both_move = !a.blocks.empty() && !b.blocks.empty();
  a.history = summed(a, b);
  a.centre = plus(a.centre, b.centre);
  if (b.rigorous()) a.rounding = a.rigorous() ? plus(a.rounding, b.rounding) : b.rounding;
  for (auto& block : b.blocks) accumulate(a.blocks, std::move(block));
  if (!a.rigorous()) return a;
  a = charge_sums(std::move(a), sizes.values, 0);
  return both_move ? with_rough_sizes(std::move(a), sizes) : a;
}

template <Backend B>
AffineForm<B> shifted(AffineForm<B> x, const Buffer<B>& shift) {
  const Shape shape = x.shape;
  return add(std::move(x), {shape, shift});
}

/// Multiplies each of `factors.size()` equal runs of `values` by its factor.
template <Backend B>
// NOLINTNEXTLINE(performance-unnecessary-value-param): only a buffer that was handed over may be overwritten
Buffer<B> scale_entries(Buffer<B> values, const Buffer<B>& factors) {
  const Buffer<B> result = values.reusable();
  const Index width = values.size() / factors.size();
  const auto *in = values.data(), *factor = factors.data();
  auto* out = result.data();
  B::for_each(factors.size(), width,
              [=] DEEPT_HD(Index e, Index s) { out[e * width + s] = factor[e] * in[e * width + s]; });
  return result;
}

/// `y[e] = factors[e] x[e]`.
template <Backend B>
AffineForm<B> scale(AffineForm<B> x, const Buffer<B>& factors) {
  const Buffer<B> rounding = x.rounding;
  const RoughSizes<B> sizes = rough_sizes_for_rounding(x);
  x.centre = scale_entries(std::move(x.centre), factors);
  const auto map = [=](const Buffer<B>& values, Index) { return scale_entries(values, factors); };
  x.history = mapped(x.history, map, map);
  for (auto& block : x.blocks)
    block.change([&](Buffer<B> values) { return scale_entries(std::move(values), factors); });
  if (!x.rigorous()) return x;
  return with_mapped_rounding(std::move(x), rounding, sizes, 1,
                              [&](const Buffer<B>& values) { return absolutes(map(values, 1)); });
}

template <Backend B>
AffineForm<B> scale(AffineForm<B> x, double factor) {
  const Index size = x.size();
  return scale(std::move(x), filled<B>(1, size, static_cast<ScalarOf<B>>(factor)));
}

template <Backend B>
Buffer<B> gather_entries(const Buffer<B>& values, Index old_width, Index width,
                         const Buffer<B, std::int32_t>& sources) {
  const auto* in = values.data();
  const auto* source = sources.data();
  return tabulate<B>(sources.size(), width, [=] DEEPT_HD(Index e, Index s) {
    const auto value = in[(source[e] < 0 ? 0 : source[e]) * old_width + s];
    return source[e] < 0 ? 0 : value;
  });
}

/// The transpose of a gather from `size` entries: each sums those whose source it is.
template <Backend B>
class Scatter {
 public:
  Scatter(const Ids& source, Index size) {
    Ids ends(size + 1), targets(source.size());
    for (const auto from : source) ends[from + 1] += from >= 0;
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    starts_ = Buffer<B, std::int32_t>(ends);
    for (std::size_t e = 0; e < source.size(); ++e) {
      if (source[e] >= 0) targets[ends[source[e]]++] = static_cast<std::int32_t>(e);
    }
    targets_ = Buffer<B, std::int32_t>(targets);
  }

  Buffer<B> operator()(const Buffer<B>& values, Index width) const {
    const auto *start = starts_.data(), *target = targets_.data();
    const auto* in = values.data();
    return tabulate<B>(starts_.size() - 1, width, [=] DEEPT_HD(Index e, Index s) {
      ScalarOf<B> sum = 0;
      for (Index k = start[e]; k < start[e + 1]; ++k) sum += in[target[k] * width + s];
      return sum;
    });
  }

 private:
  Buffer<B, std::int32_t> starts_;  // where each entry's targets begin
  Buffer<B, std::int32_t> targets_;
};

/// `y[e] = x[source[e]]`, or 0 where the source is -1.
template <Backend B>
AffineForm<B> gather(const AffineForm<B>& x, const Ids& source, Shape shape) {
  const Buffer<B, std::int32_t> sources(source);
  AffineForm<B> y{std::move(shape), gather_entries(x.centre, 1, 1, sources)};
  const auto map = [=](const Buffer<B>& values, Index width) { return gather_entries(values, width, width, sources); };
  if (x.history) y.history = mapped(x.history, map, Scatter<B>(source, x.size()));
  for (const auto& block : x.blocks) {
    Layout layout = block.layout.gathered(source);
    const Index width = layout.width();
    if (width > 0)
      y.blocks.push_back({std::move(layout), gather_entries(block.coefficients(), block.width(), width, sources)});
  }
  if (!x.rigorous()) return y;
  y.rounding = gather_entries(x.rounding, 1, 1, sources);
  return rounded_once(std::move(y));  // a backward pass sums here
}

/// For each row, the matrix `diag(diagonal) + left right'`. Each member has one number an entry.
template <Backend B>
struct RowMap {
  Buffer<B> diagonal;
  Buffer<B> left;
  Buffer<B> right;
};

template <Backend B>
// NOLINTNEXTLINE(performance-unnecessary-value-param): only a buffer that was handed over may be overwritten
Buffer<B> map_row_entries(Buffer<B> values, const RowMap<B>& map, Index columns) {
  const Index entries = map.diagonal.size(), width = values.size() / entries;
  const auto *in = values.data(), *diagonal = map.diagonal.data(), *left = map.left.data(), *right = map.right.data();
  const Buffer<B> sums = sum_over_rows<B>(entries / columns, columns, width, [=] DEEPT_HD(Index row, Index k, Index s) {
    return right[row * columns + k] * in[(row * columns + k) * width + s];
  });
  const Buffer<B> result = values.reusable();
  const auto* sum = sums.data();
  auto* out = result.data();
  B::for_each(entries, width, [=] DEEPT_HD(Index e, Index s) {
    out[e * width + s] = diagonal[e] * in[e * width + s] + left[e] * sum[e / columns * width + s];
  });
  return result;
}

/// Multiplies each row of `x` by its own matrix in O(columns), as the Jacobians of softmax and normalisation allow.
template <Backend B>
AffineForm<B> map_rows(AffineForm<B> x, const RowMap<B>& map) {
  x = align_rows(std::move(x));
  const Index columns = x.shape.columns();
  const Buffer<B> rounding = x.rounding;
  const RoughSizes<B> sizes = rough_sizes_for_rounding(x);
  x.centre = map_row_entries(std::move(x.centre), map, columns);
  x.history = mapped(
      x.history, [=](const Buffer<B>& values, Index) { return map_row_entries(values, map, columns); },
      [=](const Buffer<B>& weights, Index) {
        return map_row_entries(weights, RowMap<B>{map.diagonal, map.right, map.left}, columns);
      });
  for (auto& block : x.blocks)
    block.change([&](Buffer<B> values) { return map_row_entries(std::move(values), map, columns); });
  if (!x.rigorous()) return x;
  const RowMap<B> absolute{absolutes(map.diagonal), absolutes(map.left), absolutes(map.right)};
  return with_mapped_rounding(std::move(x), rounding, sizes, columns,
                              [&](const Buffer<B>& values) { return map_row_entries(values, absolute, columns); });
}

}  // namespace deept::detail
