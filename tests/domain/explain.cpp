#include <deept/domain/explain.hpp>
#include <deept/verify/certify.hpp>

#include "support/plain.hpp"
#include "support/soundness.hpp"

namespace deept::test {

TEST_CASE("explain splits the width by cause", "[domain]") {
  const Explanation found =
      explain(sum(relu(intervals({{-1, 3}, {1, 2}}))) + add_noise(intervals({{0, 0}}), Tensor64({1}, {0.25}), "mine"));
  CHECK(found.symbols == 4);
  check_close(found.half_widths.at("input"), 0.75 * 2 + 0.5);
  check_close(found.half_widths.at("relu"), 0.375);
  check_close(found.half_widths.at("mine"), 0.25);
}

TEST_CASE("a network is explained layer by layer", "[domain]") {
  std::mt19937 random(1);
  const auto model = plain::Bert(3, LayerNormKind::mean_and_variance, random).on<Float64>();
  const auto layers = explain(model, Z2::ball_around_row(embed(model, {1, 2, 3}), 1, 0.01));
  REQUIRE(layers.size() == 3);
  for (const char* cause : {"input", "attention", "layer norm"}) CHECK(layers[2].half_widths.at(cause) > 0);
}

}  // namespace deept::test
