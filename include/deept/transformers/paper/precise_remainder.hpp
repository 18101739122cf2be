#pragma once

#include <algorithm>

#include <deept/transformers/paper/fast_remainder.hpp>

// DeepT-Precise (Eq. 6). With m_st the product of the coefficient vectors of l-inf symbols s in a and t in b, their
// part of the remainder is sum_st m_st e_s e_t. It lies within sum_st |m_st| of 0, and since e_s^2 is in [0, 1], each
// m_ss gives up half its size and moves the centre instead.

namespace deept::detail {

/// The l-inf blocks of the left operand of `product`. In the `spread` ones no symbol reaches two neighbours of a sum.
/// There each `m_st` has a single term, so the product of the radii already is `sum |m_st|`, at no cost.
template <Backend B>
struct PreciseOperand {
  PreciseOperand(const Bilinear& product, Blocks<B> linf) {
    const Ids row_of_entry = row_of_each_entry(product.left, product.batches, product.rows, product.depth);
    const Index entries = std::ssize(row_of_entry), step = product.left.column_stride;
    spread = take_if(linf, [&](const Block<B>& block) {
      const Layout& layout = block.layout;
      for (Index e = 0; e + step < entries; ++e) {
        const bool neighbours = row_of_entry[e] == row_of_entry[e + step];
        if (neighbours && layout.list_of(e) == layout.list_of(e + step) && !layout.lists()[layout.list_of(e)].empty())
          return false;
      }
      return true;
    });
    full = align(std::move(linf), row_of_entry);
  }

  Blocks<B> spread;
  Blocks<B> full;
};

/// Adds `sum_st |m_st|` for two blocks to `result`, forming a tile of the `m_st` at a time.
template <Backend B>
void add_pair_sums(const Bilinear& product, const Block<B>& a, const Block<B>& b, const Buffer<B>& result) {
  using T = ScalarOf<B>;
  const Index width = a.width(), others = b.width(), depth = product.depth, columns = product.columns;
  const Index lines = product.rows * width;  // one for each row and symbol of a
  const View left = product.left, right = product.right, out = product.out;
  const auto coefficient = coefficients_of(a);
  const Buffer<B> vectors = tabulate<B>(product.batches * lines, depth, [=] DEEPT_HD(Index line, Index k) {
    return coefficient(left(line / lines, line % lines / width, k), line % width);
  });

  const Index line_step = std::clamp<Index>(B::tile_size / others, std::min<Index>(48, lines), lines);
  const Index column_step = std::clamp<Index>(B::tile_size / (others * line_step), 1, columns);
  const Index batch_step = std::clamp<Index>(B::tile_size / (others * line_step * column_step), 1, product.batches);
  const Buffer<B> tile(batch_step * column_step * line_step * others), line_sums(product.batches * columns * lines);
  T *m = tile.data(), *line_sum = line_sums.data(), *total = result.data();
  for (Index h = 0; h < product.batches; h += batch_step) {
    for (Index j = 0; j < columns; j += column_step) {
      for (Index l = 0; l < lines; l += line_step) {
        const Index nh = std::min(batch_step, product.batches - h), nj = std::min(column_step, columns - j);
        const Index nl = std::min(line_step, lines - l);
        B::multiply({.outer = nh,
                     .inner = nj,
                     .rows = nl,
                     .columns = others,
                     .depth = depth,
                     .a = {vectors.data() + (h * lines + l) * depth, depth, lines * depth},
                     .b = {b.data() + right(h, j, 0) * others, right.column_stride * others,
                           right.batch_stride * others, right.row_stride * others},
                     .c = {m, others, nj * nl * others, nl * others}});
        B::reduce(
            nh * nj * nl, others, Sum{}, [=] DEEPT_HD(Index r, Index t) { return std::abs(m[r * others + t]); },
            [=] DEEPT_HD(Index r, T sum) {
              line_sum[((h + r / nl / nj) * columns + j + r / nl % nj) * lines + l + r % nl] = sum;
            });
      }
    }
  }
  const Index rows = product.rows;
  B::reduce(
      result.size(), width, Sum{}, [=] DEEPT_HD(Index r, Index s) { return line_sum[r * width + s]; },
      [=] DEEPT_HD(Index r, T sum) { total[out(r / rows / columns, r % rows, r / rows % columns)] += sum; });
}

/// The symbols that `a` and `b` may share, in one block over the entries of `a` and then `b`, aligned within each
/// batch.
template <Backend B>
Blocks<B> shared_symbols(const Bilinear& product, const SplitOperand<B>& a, const SplitOperand<B>& b) {
  const Index first = a.shape.size(), total = first + b.shape.size();
  AffineForm<B> both{{total}, zeros<B>(total)};
  for (const bool is_a : {true, false}) {
    const SplitOperand<B>&mine = is_a ? a : b, &theirs = is_a ? b : a;
    Blocks<B> blocks = mine.linf;
    blocks = take_if(blocks, [&](const Block<B>& block) { return shares_origin(block, theirs.linf); });
    const Ids source = make_ids(total, [&](Index e) { return (e < first) != is_a ? -1 : is_a ? e : e - first; });
    both = add(std::move(both), gather<B>({mine.shape, mine.linf_radii, blocks}, source, {total}));
  }
  const Ids row_in_a = row_of_each_entry(product.left, product.batches, product.rows, product.depth);
  const Ids row_in_b = row_of_each_entry(product.right, product.batches, product.columns, product.depth);
  return align(std::move(both.blocks), make_ids(total, [&](Index e) {
                 return e < first ? row_in_a[e] / product.rows : row_in_b[e - first] / product.columns;
               }));
}

/// Moves half of each `m_ss` from the radius to the centre.
template <Backend B>
void credit_squares(const Bilinear& product, const Block<B>& shared, const Intervals<B>& remainder) {
  using T = ScalarOf<B>;
  const Index rows = product.rows, columns = product.columns, first = product.batches * rows * product.depth;
  const Index results = remainder.radii.size(), width = shared.width();
  const View left = product.left, right = product.right, out = product.out;
  const auto coefficient = coefficients_of(shared);
  const Buffer<B> squares = sum_over_rows<B>(results, product.depth, width, [=] DEEPT_HD(Index r, Index k, Index s) {
    const Index h = r / columns / rows;
    return coefficient(left(h, r / columns % rows, k), s) * coefficient(first + right(h, r % columns, k), s);
  });
  const Coefficients<T> m{squares.data(), width};
  T *centre = remainder.centres.data(), *radius = remainder.radii.data();
  const auto entry = [=] DEEPT_HD(Index r) { return out(r / columns / rows, r / columns % rows, r % columns); };
  B::reduce(results, width, Sum{}, m, [=] DEEPT_HD(Index r, T sum) { centre[entry(r)] += sum / 2; });
  B::reduce(
      results, width, Sum{}, [=] DEEPT_HD(Index r, Index s) { return std::abs(m(r, s)); },
      [=] DEEPT_HD(Index r, T sum) { radius[entry(r)] -= sum / 2; });
}

/// Eq. 6 for the l-inf symbols, and Eq. 5 for every part that involves an lp ball.
template <Backend B>
Intervals<B> precise_remainder(const Bilinear& product, const SplitOperand<B>& a, const SplitOperand<B>& b,
                               DualNormOrder order) {
  const PreciseOperand<B> left(product, a.linf), right(product.swapped(), b.linf);
  const Buffer<B> spread = plus(product(radii(left.spread, a.shape.size()), b.linf_radii),
                                product(radii(left.full, a.shape.size()), radii(right.spread, b.shape.size())));
  const Intervals<B> remainder{zeros<B>(spread.size()), plus(spread, lp_remainder(product, a, b, order))};
  for (const auto& from_a : left.full) {
    for (const auto& from_b : right.full) add_pair_sums(product, from_a, from_b, remainder.radii);
  }
  for (const auto& shared : shared_symbols(product, a, b)) credit_squares(product, shared, remainder);
  return remainder;
}

}  // namespace deept::detail
