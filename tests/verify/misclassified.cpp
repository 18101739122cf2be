#include <deept/verify/attack.hpp>
#include <deept/verify/misclassified.hpp>
#include <deept/verify/substitution_attack.hpp>

#include "support/plain.hpp"

namespace deept::test {

/// Logits `x` and 0.25, but plain float64 loses `x`.
struct AbsorbingNetwork {
  using BackendType = Float64;
};

template <Zonotope Z>
Z propagate(const AbsorbingNetwork&, const Z& x, const Schedule&) {
  return concatenate({x + 0x1p60 - 0x1p60, x * 0.0 + 0.25}, 0);
}

TEST_CASE("a tie is no misclassification", "[verify]") {
  CHECK(is_misclassified(plain::half_plane(), Eigen::Vector2d(0, 0.2501), 1));
  CHECK_FALSE(is_misclassified(plain::half_plane(), Eigen::Vector2d(0, 0.25), 1));
  CHECK_FALSE(is_misclassified(plain::half_plane(), Eigen::Vector2d(0, 0.25), 0));
  check_refused([] { is_misclassified(plain::half_plane(), Eigen::Vector2d(0, 0), 2); }, "label");
}

TEST_CASE("what only rounding makes a counterexample is not one", "[verify]") {
  const Tensor64 one({1}, {1});
  REQUIRE(predict(AbsorbingNetwork{}, one).label == 1);
  CHECK_FALSE(is_misclassified(AbsorbingNetwork{}, one, 0));
  CHECK_FALSE(attack(AbsorbingNetwork{}, one, {}, 0.1, 0));
  CHECK_FALSE(nearest_attack(AbsorbingNetwork{}, one, {.clip = true}, 0.1, 0).has_value());
}

TEST_CASE("a witness is exact in float32, and wins there too", "[verify]") {
  for (const NormKind norm : all_norms) {
    const auto found = nearest_attack(plain::half_plane(), Eigen::Vector2d(0, 0), {norm}, 0.01, 1).value();
    const auto a = static_cast<float>(found.input[0]), b = static_cast<float>(found.input[1]);
    CHECK((a == found.input[0] && b == found.input[1] && 3 * a + 4 * b > 1.00001F));
  }
}

}  // namespace deept::test
