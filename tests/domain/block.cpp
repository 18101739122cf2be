#include <deept/domain/storage/block.hpp>

#include "support/soundness.hpp"

namespace deept::test {

TEST_CASE("symbols stay as sparse as the operations allow", "[domain]") {
  std::mt19937 random(1);
  const auto stored = [](const ZInf& z) {
    Index numbers = 0;
    for (const auto& block : form_of(z).blocks) numbers += block.coefficients().size();
    return numbers;
  };
  const ZInf fresh = ZInf::ball(random_matrix(5, 8, random), 1);
  const ZInf per_token = fresh + linear(fresh, random_matrix(8, 8, random));
  const ZInf dense = per_token + matmul(ZInf::point(random_matrix(5, 5, random)), per_token);
  CHECK(stored(fresh) == 40);
  CHECK(stored(per_token) == 40 * 8);
  CHECK(stored(merge_heads(split_heads(per_token, 2))) == 40 * 8);
  CHECK(stored(row(per_token, 3)) == 8 * 8);
  CHECK(stored(dense) == 40 * 40);
  CHECK(symbol_count(dense) == 40);
}

TEMPLATE_LIST_TEST_CASE("random chains of exact operations agree with plain matrices", "[domain]", Zonotopes) {
  using Z = TestType;
  for (unsigned seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    std::vector<Z> values;
    for (int style = 0; style < 3; ++style)
      values.push_back(random_zonotope<Z>({4, 4}, 1, style, random, all_norms[seed % 3]));
    const SymbolValues symbols = sample_symbols(concatenate(values, 0), random);
    std::vector<Matrix> points;
    for (const Z& value : values) points.push_back(to_matrix(evaluate(value, symbols)));
    const auto push = [&](const Z& value, const Matrix& point) {
      check_close(to_matrix(evaluate(value, symbols)), point, 20 * tolerance<typename Z::Scalar>);
      values.push_back(value);
      points.push_back(point);
    };
    for (int step = 0; step < 25; ++step) {
      const auto i = random() % values.size(), j = random() % values.size(), operation = random() % 6;
      const Matrix w = random_matrix(4, 4, random, 0.5);
      if (operation < 2) push(0.5 * values[i] - values[j], 0.5 * points[i] - points[j]);
      if (operation == 2) push(transpose(values[i]), points[i].transpose());
      if (operation == 3) push(linear(values[i], w), points[i] * w.transpose());
      if (operation == 4) push(matmul(Z::point(w), values[i]), w * points[i]);
      if (operation == 5) {
        push(concatenate({slice(values[i], 1, 1, 4), slice(values[j], 1, 0, 1)}, 1),
             (Matrix(4, 4) << points[i].rightCols(3), points[j].col(0)).finished());
      }
    }
  }
}

}  // namespace deept::test
