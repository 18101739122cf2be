#include <future>

#include <deept/networks/graph.hpp>
#include <deept/verify/certify.hpp>

#include "support/plain.hpp"
#include "support/soundness.hpp"

namespace deept::test {

TEST_CASE("a linear network's radius is exact", "[verify]") {
  for (const auto& [norm, reach] : {std::pair(NormKind::l1, 4), {NormKind::l2, 5}, {NormKind::linf, 7}}) {
    const double radius = certified_radius(plain::half_plane(), Eigen::Vector2d(0, 0), {norm}, 1).radius;
    CHECK((0.999 <= radius * reach && radius * reach < 1));
    check_close(certify(plain::half_plane(), Eigen::Vector2d(0, 0), {norm}, 0.1, 1).margin, 1 - 0.1 * reach);
  }
  CHECK(certified_radius(plain::half_plane(), Eigen::Vector2d(0, 0), {}, 0).radius == 0);
}

TEST_CASE("clipping keeps a box within [0, 1]", "[verify]") {
  const Perturbation clipped{.norm = NormKind::linf, .clip = true};
  check_close(certify(plain::half_plane(8), Eigen::Vector2d(0.9, 0.25), clipped, 0.5, 1).margin, 8 - 3 - 3);
  check_refused([&] { certify(plain::half_plane(), Eigen::Vector2d(2, 0), clipped, 0.5, 1); }, "outside [0, 1]");
}

TEST_CASE("the sum refinement never makes a result worse", "[verify]") {
  std::mt19937 random(GENERATE(1, 2, 3, 4, 5, 6));
  const auto model = plain::Bert(2, LayerNormKind::mean, random).on<Float64>();
  const auto input = embed(model, {1, 2, 3, 4});
  const Index label = predict(model, input).label;
  const Options with{.method = Method::fast}, without{.method = Method::fast, .sum_refinement = false};
  const Perturbation token{NormKind::l1, 1};
  const double radius = certified_radius(model, input, token, label, without).radius;
  CHECK(certified_radius(model, input, token, label, with).radius >= radius / 1.001);
  CHECK(certify(model, input, token, radius, label, with).margin >=
        certify(model, input, token, radius, label, without).margin);
}

TEST_CASE("threads can share a model and a recorded region", "[verify][threads]") {
  std::mt19937 random(1);
  const auto model = plain::Bert(2, LayerNormKind::mean_and_variance, random).on<Float64>();
  const auto region =
      recorded(MultiNormZonotope<Rigorous<Float64>, L2>::ball_around_row(embed(model, {1, 2, 3}), 1, 0.05));
  const auto logits = propagate(model, region);
  const auto run = [&] {
    double total = lower_margin(logits, 0);
    for (const Options& options : all_options()) total += certify(model, region, 0, options).margin;
    return total;
  };
  std::vector<std::future<double>> others;
  while (others.size() < 3) others.push_back(std::async(std::launch::async, run));
  const double mine = run();
  CHECK(std::isfinite(mine));
  for (auto& other : others) CHECK(other.get() == mine);
}

TEST_CASE("on random networks, no point of a region has a margin below the bound", "[verify]") {
  for (unsigned seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const auto below = [&](Index count) { return static_cast<Index>(random() % count); };
    const plain::Bert exact(1 + below(3), below(2) ? LayerNormKind::mean : LayerNormKind::mean_and_variance, random);
    const Matrix input = random_matrix(1 + below(5), 4, random);
    const Perturbation ball{static_cast<NormKind>(below(3)),
                            below(3) ? std::optional(below(input.rows())) : std::nullopt};
    const double radius = std::ldexp(1, -static_cast<int>(below(10)));
    Schedule schedule = all_options()[std::min<Index>(below(6), 3)];
    schedule.defaults.max_symbols = 20 * below(8);
    schedule.rigorous = below(2) == 1;
    const Index label = below(3);
    const double bound = certify(exact.on<Float64>(), input, ball, radius, label, schedule).margin;
    visit_norm(ball.norm, [&]<Norm P>(P) {
      const auto x = region<MultiNormZonotope<Float64, P>>(input, ball, radius);
      Promise promise = promise_about(x, exact);
      promise.directions = -Matrix::Identity(3, 3)({(label + 1) % 3, (label + 2) % 3}, Eigen::indexing::all);
      promise.directions.col(label).setOnes();
      promise.Y.setZero(2, promise.X.cols());
      promise.slack = Eigen::Vector2d(100, 100);
      promise.y0 = Eigen::Vector2d(bound + 100, bound + 100);
      if (bound > -50) CHECK(worst_violation(promise, seed) <= 1e-13);
    });
  }
}

TEST_CASE("on a box, a circuit proves what a zonotope cannot", "[verify]") {
  // Ten copies of relu(x) lie in [0, 1], so 1 + their sum is positive. A zonotope has it reach -4.
  using Z = MultiNormZonotope<Rigorous<Float64>, LInf>;
  const auto steps = [](const Z& x) { return reciprocal(sum(relu(linear(x, Tensor64::constant({10, 1}, 1)))) + 1.0); };
  const auto graph = detail::trace<Z>(steps, {1}, {}).value();
  const Z x = Z::ball(Tensor64::constant({1}, 0), 1);
  CHECK(lower_margin(propagate(graph, recorded(x)), output(0) > 0.05) <= 0);
  CHECK(certify(graph, x, output(0) > 0.05).margin > 0);
  CHECK(certify(graph, x, output(0) > 0.091).margin <= 0);  // the least is 1 / 11
}

}  // namespace deept::test
