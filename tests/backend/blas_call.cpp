#include <deept/backend/device/blas_call.hpp>

#include "support/zonotopes.hpp"

namespace deept::test {

TEST_CASE("a row-major product becomes column-major BLAS calls", "[backend]") {
  std::array<float, 1000> a{}, b{}, c{};
  MatrixProduct<float> product{1, 5, 2, 3, 4, {a.data(), 4, 0, 0}, {b.data(), 6, 120, 24}, {c.data(), 7, 70, 14}};
  const auto call = detail::blas_calls(product).at(0);
  CHECK(std::tie(call.m, call.n, call.k, call.lda, call.ldb, call.ldc, call.batches) ==
        std::tuple(3, 2, 4, 6, 4, 7, 5));
  CHECK(std::tie(call.a, call.b, call.stride_a, call.stride_b, call.stride_c) ==
        std::tuple(b.data(), a.data(), 24, 0, 14));

  product.outer = 7;
  SECTION("two levels of even strides are one") {
    CHECK(detail::blas_calls(product).size() == 1);
    CHECK(detail::blas_calls(product)[0].batches == 35);
  }
  SECTION("others take a call for each index of the shorter") {
    product.a.outer_stride = 8;
    const auto calls = detail::blas_calls(product);
    REQUIRE(calls.size() == 5);
    CHECK(std::tie(calls[2].batches, calls[2].c, calls[2].stride_c) == std::tuple(7, &c[28], 70));
  }
  SECTION("a size past 32 bits is refused") {
    product.b.row_stride = Index{1} << 31;
    CHECK_THROWS_AS(detail::blas_calls(product), DeviceError);
  }
}

}  // namespace deept::test
