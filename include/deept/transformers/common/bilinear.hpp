#pragma once

#include <deept/domain/maps/contract.hpp>
#include <deept/domain/maps/linear_maps.hpp>

namespace deept::detail {

/// `y[out(h, i, j)] = sum_k a[left(h, i, k)] b[right(h, j, k)]`. Every product of two zonotopes has this form.
///
/// With `a = a0 + da` and `b = b0 + db`, the part `a b0 + a0 db` is exact. Methods differ only in how they bound the
/// remainder `da db`.
struct Bilinear {
  Index batches;
  Index rows;
  Index columns;
  Index depth;
  View left;
  View right;
  View out;
  Shape shape;

  /// The same product with the operands exchanged.
  Bilinear swapped() const { return {batches, columns, rows, depth, right, left, out.transposed(), shape}; }

  /// The product as a linear map of `a`, whose matrices are `matrices(b)`.
  Contraction of_left() const { return {batches, rows, depth, columns, left, out}; }

  template <Backend B>
  Buffer<B> matrices(const Buffer<B>& b) const {
    return pack(b, right, batches, columns, depth);
  }

  /// The product of plain numbers.
  template <Backend B>
  Buffer<B> operator()(const Buffer<B>& a, const Buffer<B>& b) const {
    return contract_entries(a, matrices(b), of_left());
  }
};

/// `a b0 + a0 db`.
template <Backend B>
AffineForm<B> linear_part(const Bilinear& product, AffineForm<B> a, AffineForm<B> b) {
  const Bilinear swapped = product.swapped();
  const Buffer<B> b0 = product.matrices(b.centre);
  AffineForm<B> y = contract(deviation(std::move(b)), swapped.matrices(a.centre), swapped.of_left(), product.shape);
  // A symbol of one row of b touches a column of y, and one of a touches a row. Widening by rows first spares the sum
  // a list for every entry.
  y.blocks = align(std::move(y.blocks), row_of_each_entry(product.out, product.batches, product.rows, product.columns));
  return contract_into(std::move(y), std::move(a), b0, product.of_left());
}

}  // namespace deept::detail
