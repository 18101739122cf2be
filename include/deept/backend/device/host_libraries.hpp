#pragma once

#include <Eigen/Core>

#include <deept/backend/device/blas_call.hpp>
#include <deept/backend/host/cholesky.hpp>

namespace deept::detail {

/// Stands in for cuBLAS and cuSOLVER. It takes what they take and refuses what they refuse, so tests on a CPU cover the
/// arguments that a GPU would get.
struct HostLibraries {
  template <class T>
  static void gemm(const BlasCall<T>& c) {
    require<DeviceError>(c.lda >= (c.transpose_a ? c.k : c.m) && c.ldb >= c.k && c.ldc >= c.m,
                         "gemm: a leading dimension is too small");
    using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
    using Stride = Eigen::OuterStride<>;
    using Input = Eigen::Map<const Matrix, Eigen::Unaligned, Stride>;
    for (Index i = 0; i < c.batches; ++i) {
      const Input a(c.a + i * c.stride_a, c.transpose_a ? c.k : c.m, c.transpose_a ? c.m : c.k, Stride(c.lda));
      const Input b(c.b + i * c.stride_b, c.k, c.n, Stride(c.ldb));
      Eigen::Map<Matrix, Eigen::Unaligned, Stride> result(c.c + i * c.stride_c, c.m, c.n, Stride(c.ldc));
      if (c.beta == 0) result.setZero();
      result.noalias() += (c.transpose_a ? Matrix(a.transpose()) : Matrix(a)) * b;
    }
  }

  /// cuSOLVER may use the upper triangle as a workspace, so this spoils it.
  static void factor(const FactorCall& call) {
    for (Index i = 0; i < call.batches; ++i) {
      auto stored = Eigen::MatrixXd::Map(call.matrices[i], call.order, call.order);
      Eigen::MatrixXd matrix = stored;
      call.statuses[i] = factor_in_place(matrix) ? 0 : 1;
      matrix.triangularView<Eigen::StrictlyUpper>().setConstant(not_a_number<double>);
      stored = matrix;
    }
  }
};

}  // namespace deept::detail
