#include "property/networks.hpp"

namespace deept::test {

namespace branching = detail::branching;

/// A corner for even `k`, and otherwise any point.
inline Eigen::VectorXd point_in(const branching::Box& box, int k, std::mt19937& random) {
  const Eigen::ArrayXd shares = random_matrix(box.size(), 1, random).array() / 2 + 0.5;
  const Eigen::ArrayXd chosen = k % 2 == 0 ? shares.round() : shares;
  return box.nearest((box.lower.array() * (1 - chosen) + box.upper.array() * chosen).matrix());
}

TEST_CASE("planes lie below their objectives, in a box and in those inside it", "[property]") {
  for (unsigned seed = 0; seed < 24; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const RandomChain exact(3, seed % 4 < 2 ? 8 : 40, random);
    const Graph<Float64> graph = exact.graph();
    const branching::ReluChain chain = branching::chain_of(graph);
    const branching::Subject<Float64> subject(graph, {3});
    std::unique_ptr<branching::BoxBounds> bounds = std::make_unique<branching::ChainBounds>(chain);
    if (seed % 2 == 1) bounds = std::make_unique<branching::ZonotopeBounds<Float64>>(subject, Schedule());
    const Eigen::VectorXd centre = random_matrix(3, 1, random);
    const Eigen::Vector3d radii(1, 0.5, seed % 3 == 0 ? 0 : 2);
    branching::Inheritance inherited;
    for (const double scale : {1.0, 0.3, 0.01, 1e-13, 0.0}) {
      const branching::Box box{centre - scale * radii, centre + scale * radii};
      inherited = bounds->enter(box, inherited);
      const branching::Objective objective{random_matrix(2, 1, random), {random_matrix(3, 1, random), 0.25}};
      Eigen::VectorXd blame = Eigen::VectorXd::Zero(3);
      for (const auto& plane : {bounds->planes_below({objective})[0], bounds->tuned_plane(objective, box, blame)}) {
        double least_gap = HUGE_VAL;
        for (int k = 0; k < 60; ++k) {
          const Eigen::VectorXd x = point_in(box, k, random);
          const double value = objective.outputs.dot(exact(x)) + objective.inputs.slope.dot(x) + 0.25;
          least_gap = std::min(least_gap, value - plane.slope.dot(x) - plane.offset);
        }
        CHECK(least_gap > 0);
        if (scale < 1e-9 && !plane.slope.isZero(0)) CHECK(least_gap < 1e-6);
      }
      check_close(bounds->outputs_at(centre), exact(centre));
    }
  }
}

TEST_CASE("a chain's plane under a ReLU is its chord, or the best line through 0", "[property]") {
  const branching::ReluChain chain = branching::chain_of(GraphWriter(1).activate().graph());
  branching::ChainBounds bounds(chain);
  const branching::Box box{Eigen::VectorXd::Constant(1, -1), Eigen::VectorXd::Constant(1, 3)};
  bounds.enter(box, nullptr);
  const auto objective = [](double sign) {
    return branching::Objective{Eigen::VectorXd::Constant(1, sign), {Eigen::VectorXd::Zero(1), 0}};
  };
  const branching::Plane chord = bounds.planes_below({objective(-1)})[0];
  check_close(chord.slope[0], -0.75);
  check_close(chord.offset, -0.75);
  Eigen::VectorXd blame = Eigen::VectorXd::Zero(1);
  check_close(least(bounds.tuned_plane(objective(1), box, blame), box), 0);
}

TEST_CASE("only dense layers and ReLUs that nothing skips make a chain", "[property]") {
  const branching::ReluChain folded = branching::chain_of(GraphWriter(1).line(2, 1).line(3, 1).add_input().graph());
  REQUIRE(folded.size() == 1);
  CHECK((folded[0].weights(0, 0) == 7 && folded[0].bias[0] == 4));
  CHECK((0 < folded[0].errors[0] && folded[0].errors[0] < 1e-12));
  CHECK(branching::chain_of(GraphWriter(1).activate().add_input().graph()).empty());
  CHECK(branching::chain_of(GraphWriter(1).activate(Activation::sigmoid).graph()).empty());
  CHECK(branching::chain_of(GraphWriter(1).line(1e200, 0).line(1e200, 0).graph()).empty());
}

TEST_CASE("a box is clipped to where a plane is not positive", "[property]") {
  branching::Box box{Eigen::Vector2d(0, 0), Eigen::Vector2d(4, 4)};
  REQUIRE(clip(box, {Eigen::Vector2d(1, -2), 7}));
  check_close(box.upper, Eigen::Vector2d(1, 4));
  check_close(box.lower, Eigen::Vector2d(0, 3.5));
  CHECK((box.upper[0] >= 1 && box.lower[1] <= 3.5));
  CHECK(clip(box, {Eigen::Vector2d(NAN, 0), 1}));
  CHECK_FALSE(clip(box, {Eigen::Vector2d(1, 0), 0.1}));
}

}  // namespace deept::test
