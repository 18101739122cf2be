#include <deept/backend/device/blas_call.hpp>

#include "support/zonotopes.hpp"

namespace deept::test {

TEST_CASE("a row-major product becomes a column-major BLAS call", "[backend]") {
  float a = 0, b = 0, c = 0;
  MatrixProduct<float> product{1, 5, 2, 3, 4, {&a, 4, 0, 0}, {&b, 6, 0, 24}, {&c, 7, 0, 14}};
  const auto call = detail::as_blas_call(product).value();
  CHECK(std::tie(call.m, call.n, call.k, call.lda, call.ldb, call.ldc, call.batches) ==
        std::tuple(3, 2, 4, 6, 4, 7, 5));
  CHECK(std::tie(call.a, call.b, call.stride_a, call.stride_b, call.stride_c) == std::tuple(&b, &a, 24, 0, 14));

  SECTION("but not with two levels") { product.outer = 2; }
  SECTION("or results that interleave") { product.c.inner_stride = 3; }
  SECTION("or a size past 32 bits") { product.b.row_stride = Index{1} << 31; }
  CHECK_FALSE(detail::as_blas_call(product));
}

}  // namespace deept::test
