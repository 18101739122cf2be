#include <deept/verify/attack.hpp>
#include <deept/verify/certify.hpp>

#include "support/plain.hpp"
#include "support/soundness.hpp"

namespace deept::test {

TEST_CASE("attacks reach a linear network's boundary from inside the ball", "[verify]") {
  const Eigen::Vector2d origin(0, 0);
  for (const auto& [norm, reach] : {std::pair(NormKind::l1, 4), {NormKind::l2, 5}, {NormKind::linf, 7}}) {
    CHECK_FALSE(attack(plain::half_plane(), origin, {norm}, 0.999 / reach, 1));
    const auto found = attack(plain::half_plane(), origin, {norm}, 1.001 / reach, 1).value();
    CHECK(detail::norm_of(norm, found.input) <= 1.001 / reach);
    CHECK(3 * found.input[0] + 4 * found.input[1] > 1);
    CHECK(found.prediction.label == 0);
    check_close(nearest_attack(plain::half_plane(), origin, {norm}, 0.01, 1).value().distance * reach, 1, 2e-3);
  }
}

TEST_CASE("clipped attacks spend what one pixel cannot take on another", "[verify]") {
  // b can rise by 0.1 only, so a must rise by 0.2.
  const Eigen::Vector2d input(0, 0.9);
  for (const auto& [norm, distance] :
       {std::pair(NormKind::l1, 0.3), {NormKind::l2, std::hypot(0.1, 0.2)}, {NormKind::linf, 0.2}}) {
    const auto found = nearest_attack(plain::half_plane(4.6), input, {.norm = norm, .clip = true}, 0.01, 1).value();
    check_close(found.distance, distance, 0.003);
    CHECK(found.input[1] <= 1);
  }
  CHECK_FALSE(nearest_attack(plain::half_plane(8), input, {.clip = true}, 0.01, 1));
}

TEST_CASE("no method certifies as far as an attack reaches", "[verify]") {
  const unsigned seed = GENERATE(1, 2, 3, 4);
  std::mt19937 random(seed);
  const plain::Bert exact(2, seed % 2 ? LayerNormKind::mean : LayerNormKind::mean_and_variance, random);
  const auto model = exact.on<Float64>();
  const auto input = embed(model, {1, 2, 3});
  const Index label = predict(model, input).label;
  const Perturbation perturbation{static_cast<NormKind>(seed % 3)};
  const auto found = nearest_attack(model, input, perturbation, 0.05, label).value();
  const Matrix logits = exact(Matrix::Map(found.input.data(), 3, 4));
  CHECK(logits.maxCoeff() > logits(label));
  for (const Options& options : all_options()) {
    const double radius = certified_radius(model, input, perturbation, label, options).radius;
    CHECK((0 < radius && radius < found.distance));
  }
}

}  // namespace deept::test
