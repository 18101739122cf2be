#include <deept/backend/memory/buffer.hpp>

#include "support/zonotopes.hpp"

namespace deept::test {

template <class T>
struct RowTimesColumn {
  DEEPT_HD T operator()(Index row, Index column) const { return static_cast<T>((row + 1) * (column % 7)); }
  DEEPT_HD T operator()(Index group, Index row, Index column) const {
    return (*this)(row, column) + static_cast<T>(group);
  }
};

TEMPLATE_LIST_TEST_CASE("kernels visit every cell once", "[backend]", Backends) {
  using T = ScalarOf<TestType>;
  const Index columns = GENERATE(0, 1, 7, 8, 16, 33, 1100, 70'000), rows = 3;
  CAPTURE(columns);
  const RowTimesColumn<T> f;
  const Matrix expected = Matrix::NullaryExpr(rows, columns, [&](Index r, Index c) { return f(r, c); });
  const auto cells = detail::tabulate<TestType>(rows, columns, f).to_host();
  CHECK(std::equal(cells.begin(), cells.end(), expected.data(), expected.data() + expected.size()));
  const auto sums = detail::fold_each_row<TestType>(rows, columns, detail::Sum{}, f).to_host();
  const auto maxima = detail::fold_each_row<TestType>(rows, columns, detail::Largest{}, f).to_host();
  for (Index r = 0; r < rows; ++r) {
    CHECK(sums[r] == expected.row(r).sum());
    CHECK(maxima[r] == (columns > 0 ? expected.row(r).maxCoeff() : 0));
  }
  const auto down = detail::sum_over_rows<TestType>(2, rows, columns, f).to_host();
  const Matrix both =
      (Matrix(2, columns) << expected.colwise().sum(), expected.colwise().sum().array() + rows).finished();
  CHECK(std::equal(down.begin(), down.end(), both.data(), both.data() + both.size()));
}

TEMPLATE_LIST_TEST_CASE("a sum over many rows has each once", "[backend]", Backends) {
  const auto sums = detail::sum_over_rows<TestType>(2, 1000, 3, RowTimesColumn<ScalarOf<TestType>>()).to_host();
  for (Index e = 0; e < 6; ++e) CHECK(sums[e] == 500'500 * (e % 3) + (e < 3 ? 0 : 1000));
}

TEMPLATE_LIST_TEST_CASE("a Cholesky factor is just above its matrix, or infinite", "[backend]", Backends) {
  const Index n = GENERATE(1, 5, 70);
  std::mt19937 random(1);
  const Matrix thin = random_matrix(n, 2, random), wide = random_matrix(n, 2 * n, random);
  Matrix stacked(4 * n, n);
  stacked << thin * thin.transpose(), wide * wide.transpose(), Matrix::Zero(n, n), -Matrix::Identity(n, n);
  const Tensor<TestType> matrices = stacked;
  const auto found = detail::cholesky_factors<TestType>({n, buffer_of(matrices)}).values.to_host();
  const Matrix factors = Matrix::NullaryExpr(4 * n, n, [&](Index i, Index j) { return found[i * n + j]; });
  for (const Index k : {0, 1}) {
    const Matrix matrix = stacked.middleRows(k * n, n), factor = factors.middleRows(k * n, n);
    const Matrix excess = factor * factor.transpose() - matrix;
    CHECK(factor.isLowerTriangular(0));
    CHECK(excess.trace() > 0);
    CHECK(excess.cwiseAbs().maxCoeff() < 1e-5 * matrix.trace());
  }
  CHECK(factors.middleRows(2 * n, n).isZero(0));
  CHECK(factors.bottomRows(n).array().isInf().all());
}

TEMPLATE_LIST_TEST_CASE("batched products match Eigen's", "[backend]", Backends) {
  using Sizes = std::array<Index, 5>;
  const Sizes sizes =
      GENERATE(Sizes{1, 1, 1, 1, 1}, Sizes{1, 3, 8, 17, 5}, Sizes{3, 1, 23, 150, 140}, Sizes{2, 3, 11, 33, 4},
               Sizes{1, 1, 193, 150, 140}, Sizes{2, 1, 14, 300, 20}, Sizes{1, 1, 5, 6, 1050});
  const bool transpose_b = GENERATE(false, true), accumulate = GENERATE(false, true);
  const auto [outer, inner, rows, columns, depth] = sizes;
  CAPTURE(sizes, transpose_b, accumulate);
  std::mt19937 random(1);
  // Each matrix has a spare column, and all of an outer batch share their a.
  const Index b_rows = transpose_b ? columns : depth, b_columns = transpose_b ? depth : columns;
  const Matrix a = random_matrix(outer * rows, depth + 1, random),
               b = random_matrix(outer * inner * b_rows, b_columns + 1, random);
  Matrix c = random_matrix(outer * inner * rows, columns + 1, random);
  const Tensor<TestType> on_a = a, on_b = b, on_c = c;
  TestType::multiply({outer,
                      inner,
                      rows,
                      columns,
                      depth,
                      {buffer_of(on_a).data(), a.cols(), rows * a.cols(), 0},
                      {buffer_of(on_b).data(), b.cols(), inner * b_rows * b.cols(), b_rows * b.cols()},
                      {buffer_of(on_c).data(), c.cols(), inner * rows * c.cols(), rows * c.cols()},
                      transpose_b,
                      accumulate});
  for (Index i = 0; i < outer * inner; ++i) {
    const Matrix right = b.block(i * b_rows, 0, b_rows, b_columns);
    auto result = c.block(i * rows, 0, rows, columns);
    result = (accumulate ? 1 : 0) * result +
             a.block(i / inner * rows, 0, rows, depth) * (transpose_b ? Matrix(right.transpose()) : right);
  }
  check_close(to_matrix(Tensor<TestType>(on_c.shape(), buffer_of(on_c))), c, tolerance<ScalarOf<TestType>>);
}

TEMPLATE_TEST_CASE("the CPU's product is right in the narrowest registers and in the widest", "[backend]", float,
                   double) {
  using Plain = Eigen::Matrix<TestType, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const Index n = GENERATE(7, 45, 139, 290), depth = GENERATE(3, 37, 150);
  const bool transposed = GENERATE(false, true), lower_only = GENERATE(false, true);
  CAPTURE(n, depth, transposed, lower_only);
  std::mt19937 random(1);
  const Matrix a = random_matrix(n, depth, random);
  Matrix b = random_matrix(depth, n, random);
  b.row(1).setZero();
  b.row(2).head(n - 1).setZero();
  const Plain left = Plain::NullaryExpr(n, depth, [&](Index i, Index k) { return static_cast<TestType>(a(i, k)); });
  const Plain right = (transposed ? Matrix(b.transpose()) : b).cast<TestType>();
  const auto narrowest = [](const detail::ProductTile<TestType>& tile) {
    detail::TileKernel<TestType>{tile}.template run<16>();
  };
  for (const auto multiply : {+narrowest, detail::multiply_tile<TestType>}) {
    Plain c = Plain::Constant(n, n, 9);
    const MatrixProduct<TestType> product{
        1,          1,     n,         n, depth, {left.data(), depth}, {right.data(), right.cols()}, {c.data(), n},
        transposed, false, lower_only};
    for (Index first = 0; first < n; first += detail::ProductTile<TestType>::widest) multiply({product, 0, first});
    Matrix error = c.template cast<double>() - a * b;
    for (Index i = 0; lower_only && i < n; ++i) error.row(i).tail(n - 1 - i).setZero();
    CHECK(error.cwiseAbs().maxCoeff() < 10 * tolerance<TestType>);
  }
}

TEST_CASE("running out of memory throws, and the backend still works", "[backend]") {
  CHECK_THROWS_AS(Float32::allocate(std::size_t{1} << 60), std::exception);
  CHECK(Tensor<Float32>::constant({2}, 3)[1] == 3);
}

}  // namespace deept::test
