#pragma once

#include <concepts>
#include <cstddef>
#include <limits>
#include <memory>

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__) || \
    defined(__RECIPROCAL_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(_M_FP_FAST)
#error \
    "deept cannot be compiled with -ffast-math or its parts: they remove the checks for NaN, and void the rounding bounds"
#endif

/// Marks a function or lambda that must also run on a GPU, such as a relaxation.
#ifdef __CUDACC__
#define DEEPT_HD __host__ __device__
#else
#define DEEPT_HD
#endif

namespace deept {

/// A size or a position. It is signed.
using Index = std::ptrdiff_t;

/// A two-level batch of row-major matrices. Row `r` of matrix `(o, i)` starts at
/// `data + o * outer_stride + i * inner_stride + r * row_stride`.
template <class T>
struct MatrixBatch {
  T* data;
  Index row_stride;
  Index outer_stride = 0;
  Index inner_stride = 0;

  DEEPT_HD T* at(Index outer, Index inner) const { return data + outer * outer_stride + inner * inner_stride; }
};

/// `c = a b` for each of `outer x inner` triples of matrices, where `c` is `rows x columns`.
/// No two results overlap, and every size is positive.
template <class T>
struct MatrixProduct {
  Index outer = 1;
  Index inner = 1;
  Index rows;
  Index columns;
  Index depth;
  MatrixBatch<const T> a;
  MatrixBatch<const T> b;
  MatrixBatch<T> c;
  bool transpose_b = false;  ///< `b` is stored as `columns x depth`
  bool accumulate = false;   ///< `c += a b`
  bool lower_only = false;   ///< what `c` then holds above its diagonal means nothing
};

/// `count` positive semidefinite matrices, and as many of zeros that get their Cholesky factors. All are row-major.
template <class T>
struct CholeskyBatch {
  Index count;
  Index order;
  const T* matrices;
  T* factors;
};

namespace detail {

template <class T>
inline constexpr T infinity = std::numeric_limits<T>::infinity();
template <class T>
inline constexpr T not_a_number = std::numeric_limits<T>::quiet_NaN();
template <class T>
inline constexpr T epsilon = std::numeric_limits<T>::epsilon();

template <class T>
inline constexpr T smallest_normal = std::numeric_limits<T>::min();

struct Sum {
  template <class T>
  DEEPT_HD T operator()(T a, T b) const {
    return a + b;
  }
};

/// The larger of two numbers that are neither negative nor NaN.
struct Largest {
  template <class T>
  DEEPT_HD T operator()(T a, T b) const {
    return a > b ? a : b;
  }
};

/// Stands in for any kernel in the concept below.
struct AnyKernel {
  template <class... Arguments>
  DEEPT_HD float operator()(Arguments...) const {
    return 0;
  }
};

}  // namespace detail

/// Where coefficients live, and the few dense primitives that every transformer is written in.
/// A backend is a class of static functions, any of which may be called from several threads at once.
///
/// Kernels are `DEEPT_HD` function objects. Their calls run in any order, so no call may read what another writes.
/// The order of a sum is the backend's choice, but it depends on the sizes alone, so results repeat exactly.
///
/// It may also have `factor(CholeskyBatch)`, which does what `factor_with_ridge` describes. Without that, each matrix
/// is factored by one call of a kernel.
template <class B>
concept Backend = std::floating_point<typename B::Scalar> &&
                  requires(Index n, std::size_t bytes, void* to, const void* from, typename B::Scalar* out,
                           detail::AnyKernel f, MatrixProduct<typename B::Scalar> product) {
                    // How many scalars a tiled algorithm should work on at a time.
                    { B::tile_size } -> std::convertible_to<Index>;
                    // Uninitialised memory, and copies into it from the host and back.
                    { B::allocate(bytes) } -> std::same_as<std::shared_ptr<void>>;
                    B::upload(to, from, bytes);
                    B::download(to, from, bytes);
                    // for_each(rows, columns, f) calls f(row, column). Neighbouring columns should be neighbours in
                    // memory.
                    B::for_each(n, n, f);
                    // reduce(rows, columns, combine, f, store) folds f(row, column) over each row, from 0, and calls
                    // store(row, result).
                    B::reduce(n, n, detail::Sum{}, f, f);
                    // sum_rows(groups, rows, columns, f, out) sets out[group * columns + column] to the sum of
                    // f(group, row, column) over the rows.
                    B::sum_rows(n, n, n, f, out);
                    B::multiply(product);
                  };

namespace detail {

/// Whether more host threads help. They do not on a GPU, and each would have to be told which one to use.
template <class B>
inline constexpr bool runs_on_host = requires { typename B::RunsOnHost; };

}  // namespace detail

template <class B>
using ScalarOf = typename B::Scalar;

}  // namespace deept
