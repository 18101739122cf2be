#pragma once

#include <deept/domain/storage/dual_norm.hpp>
#include <deept/transformers/common/bilinear.hpp>
#include <deept/transformers/options.hpp>

namespace deept::detail {

/// An operand's blocks and radii, with the l-inf symbols apart from the larger balls.
template <Backend B>
struct SplitOperand {
  explicit SplitOperand(const AffineForm<B>& x)
      : shape(x.shape),
        lp(all_blocks(x)),
        linf(take_if(lp, [](const Block<B>& block) { return block.layout.kind().ball_size == 1; })),
        lp_radii(radii(lp, x.size())),
        linf_radii(radii(linf, x.size())) {}

  Shape shape;
  Blocks<B> lp;
  Blocks<B> linf;
  Buffer<B> lp_radii;
  Buffer<B> linf_radii;
};

/// Eq. 5 of the DeepT paper: if `|db_k| <= r_k`, then `|sum_k (V xi)_k db_k|` is at most the dual norm of `r' |V|`, for
/// `V` the lp part of `a`.
template <Backend B>
Buffer<B> dual_norm_bound(const Bilinear& product, const SplitOperand<B>& a, const Buffer<B>& right_radii) {
  const Contraction c = product.of_left();
  const Buffer<B> matrices = product.matrices(right_radii);
  AffineForm<B> absolute{a.shape, zeros<B>(a.shape.size()), a.lp};
  if (c.outputs > 1) {
    for (auto& block : absolute.blocks) block = {block.layout, absolutes(block.coefficients())};
    return radii(contract(std::move(absolute), matrices, c, product.shape));
  }
  // With one result a row, as for a single query, `|V|` is not worth storing.
  const Buffer<B> in_order = zeros<B>(c.results()), result(c.results());
  const auto* r = matrices.data();
  for (const auto& block : align(a.lp, row_of_each_entry(c.in, c.batches, c.rows, c.inputs))) {
    const auto V = coefficients_of(block);
    const Buffer<B> sums = sum_over_rows<B>(c.results(), c.inputs, V.width, [=] DEEPT_HD(Index row, Index k, Index s) {
      return r[row / c.rows * c.inputs + k] * std::abs(V(c.in(row / c.rows, row % c.rows, k), s));
    });
    add_radii<B>(block.layout, Coefficients<ScalarOf<B>>{sums.data(), V.width}, in_order);
  }
  const auto* in = in_order.data();
  auto* out = result.data();
  for_each_index<B>(c.results(), [=] DEEPT_HD(Index row) { out[c.out(row / c.rows, row % c.rows, 0)] = in[row]; });
  return result;
}

/// Eq. 5 on the three parts of `da db` that involve an lp ball. Where the outer norm belongs to l-inf symbols it is a
/// plain sum, and the bound is just the product of the radii.
template <Backend B>
Buffer<B> lp_remainder(const Bilinear& product, const SplitOperand<B>& a, const SplitOperand<B>& b,
                       DualNormOrder order) {
  const Buffer<B> both = dual_norm_bound(product, a, b.lp_radii);
  if (order == DualNormOrder::lp_first) {
    return plus(both, plus(product(a.lp_radii, b.linf_radii), product(a.linf_radii, b.lp_radii)));
  }
  return plus(both,
              plus(dual_norm_bound(product, a, b.linf_radii), dual_norm_bound(product.swapped(), b, a.linf_radii)));
}

/// DeepT-Fast's bound on `|da db|`.
template <Backend B>
Intervals<B> fast_remainder(const Bilinear& product, const SplitOperand<B>& a, const SplitOperand<B>& b,
                            DualNormOrder order) {
  return {zeros<B>(product.shape.size()),
          plus(lp_remainder(product, a, b, order), product(a.linf_radii, b.linf_radii))};
}

}  // namespace deept::detail
