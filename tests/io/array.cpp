#include <deept/backend/eigen.hpp>
#include <deept/backend/tensor.hpp>
#include <deept/io/array.hpp>

#include "support/catch.hpp"

namespace deept::test {

TEST_CASE("an xtensor array converts to a tensor of its own shape, in either layout", "[io]") {
  using T = Tensor<EigenBackend<double>>;
  const Array rows{{1, 2, 3}, {4, 5, 6}};
  const xt::xarray<float, xt::layout_type::column_major> columns = rows;
  const std::vector<double> in_order{1, 2, 3, 4, 5, 6};
  for (const T& tensor : {T(rows), T(columns), T({2, 3}, columns), T({2, 3}, Array{1, 2, 3, 4, 5, 6})})
    CHECK((tensor.shape() == Shape{2, 3} && tensor.values() == in_order));
  CHECK(T({1, 2, 3}, rows).values() == in_order);
  CHECK(contains(message_of<ArgumentError>([&] { T({3, 2}, rows); }), "the array has shape (2, 3), not (3, 2)"));
}

}  // namespace deept::test
