#pragma once

#include <algorithm>
#include <atomic>

#include <deept/backend/backend.hpp>

namespace bench {

using deept::Index;

struct Work {
  double operations = 0;
  double bytes = 0;
};

/// A backend that passes everything on to `B`, and can count it. A matrix product counts two operations a term, and any
/// other kernel one a cell. Bytes are the least that could move: each operand once, and each result.
template <deept::Backend B>
struct Counting : B {
  using T = typename B::Scalar;

  template <class Run>
  static Work work_of(const Run& run) {
    operations_ = bytes_ = 0;
    counts_ = true;
    run();
    counts_ = false;
    return {operations_, bytes_};
  }

  template <class F>
  static void for_each(Index rows, Index columns, F f) {
    count(rows * columns, 2 * rows * columns);
    B::for_each(rows, columns, f);
  }

  template <class Combine, class F, class Store>
  static void reduce(Index rows, Index columns, Combine combine, F f, Store store) {
    count(rows * columns, rows * columns);
    B::reduce(rows, columns, combine, f, store);
  }

  template <class F>
  static void sum_rows(Index groups, Index rows, Index columns, F f, T* out) {
    count(groups * rows * columns, groups * (rows + 1) * columns);
    B::sum_rows(groups, rows, columns, f, out);
  }

  static void multiply(const deept::MatrixProduct<T>& p) {
    if (counts_)
      count(2 * p.rows * terms_of(p) / (p.lower_only && on_host ? 2 : 1),
            p.outer * p.inner * p.columns * (p.rows + p.depth));
    B::multiply(p);
  }

 private:
  static constexpr bool on_host = deept::detail::runs_on_host<B>;

  /// The entries of `b`, less the rows of zeros that the CPU's product leaves out.
  static Index terms_of(const deept::MatrixProduct<T>& p) {
    if (!on_host || p.transpose_b) return p.outer * p.inner * p.columns * p.depth;
    Index terms = 0;
    for (Index line = 0; line < p.outer * p.inner * p.depth; ++line) {
      const T* row = p.b.at(line / p.depth / p.inner, line / p.depth % p.inner) + line % p.depth * p.b.row_stride;
      terms += std::any_of(row, row + p.columns, [](T value) { return value != 0; }) ? p.columns : 0;
    }
    return terms;
  }

  static void count(Index operations, Index scalars) {
    if (!counts_) return;
    operations_ += static_cast<double>(operations);
    bytes_ += static_cast<double>(scalars * sizeof(T));
  }

  static inline bool counts_ = false;
  static inline std::atomic<double> operations_, bytes_;
};

}  // namespace bench
