#include <deept/verify/certify.hpp>
#include <deept/verify/mondeq.hpp>

#include "support/mondeq.hpp"

namespace deept::test {
namespace {

/// A grid over a region of two inputs, with its rim.
std::vector<Eigen::RowVectorXd> points_within(const Eigen::RowVectorXd& x, const Perturbation& threat, double radius) {
  std::vector<Eigen::RowVectorXd> points;
  for (int i = -8; i <= 8; ++i) {
    for (int j = -8; j <= 8; ++j) {
      const Eigen::RowVectorXd step{{i / 8.0, j / 8.0}};
      points.emplace_back(x + step * radius /
                                  std::max(1.0, detail::norm_of(threat.norm, std::span(step.data(), step.size()))));
      if (threat.clip) points.back() = points.back().cwiseMax(0).cwiseMin(1);
    }
  }
  return points;
}

double least_of(const std::vector<double>& values) { return *std::min_element(values.begin(), values.end()); }

}  // namespace

TEST_CASE("every monDEQ certificate holds on a grid", "[mondeq]") {
  for (unsigned seed = 0; seed < 24; ++seed) {
    const plain::MonDeq network(2, 3 + seed % 5, seed);
    const HostMonDeq model = network.on<Float64>();
    const Perturbation threat{.norm = static_cast<NormKind>(seed % 3), .clip = seed % 2 == 1};
    const Index label = predict(model, network.x).label;
    for (const double radius : {0.0, 1e-9, 0.2, 1.5}) {
      CAPTURE(seed, radius);
      const OutputEllipsoids ellipsoids = output_ellipsoids(model, network.x, threat, radius);
      double least = HUGE_VAL, farthest = 0;
      for (const auto& point : points_within(network.x, threat, radius)) {
        Eigen::VectorXd logits = network(point);
        for (const Ellipsoid& each : {ellipsoids.least, ellipsoids.closed_form}) {
          detail::Cholesky cholesky;
          REQUIRE(cholesky.factor(each.shape + 1e-18 * Eigen::MatrixXd::Identity(3, 3)));
          farthest = std::max(farthest, cholesky.whitened(logits - each.centre).squaredNorm());
        }
        const double own = std::exchange(logits[label], -HUGE_VAL);
        least = std::min(least, own - logits.maxCoeff());
      }
      CHECK(farthest <= 1 + 1e-2 * (radius < 0.1));  // a tiny ellipsoid is no larger than the definition's error
      least += 1e-9;
      CHECK(ellipsoids.lower_margin(label) <= least);
      for (const bool neuron_bounds : {false, true}) {
        const double margin = least_of(sdp_margins(model, network.x, threat, radius, label, {true, neuron_bounds}));
        CHECK((std::isfinite(margin) && margin <= least));
      }
      if (threat.norm != NormKind::l1)
        CHECK(MarginConstants::pairwise(model, threat.norm).lower_margin(network.x, label, radius) <= least);

      const MonDeqDecision decision = decide(model, network.x, threat, radius, label);
      CHECK(decision.margin <= least);
      CHECK(decision.margin >= certify(model, network.x, threat, radius, label, Options{Method::fast}).margin - 1e-9);
      if (decision.counterexample) CHECK(decision.counterexample->distance <= radius);
    }
  }
}

TEST_CASE("branching decides what the program alone does not", "[mondeq]") {
  int branched = 0;
  for (unsigned seed = 0; seed < 12; ++seed) {
    const plain::MonDeq network(12, 16, seed);
    const HostMonDeq model = network.on<Float64>();
    const Index label = predict(model, network.x).label;
    const Perturbation threat{seed % 2 == 0 ? NormKind::l2 : NormKind::linf};
    const auto nearest = nearest_attack(model, network.x, threat, 0.1, label, {.steps = 15, .starts = 1});
    if (!nearest) continue;
    const double radius = 0.98 * nearest->distance;
    CAPTURE(seed, radius);
    const MonDeqDecision decision = decide(model, network.x, threat, radius, label);
    CHECK((decision.margin > 0) != decision.counterexample.has_value());
    branched += decision.margin > 0 && least_of(sdp_margins(model, network.x, threat, radius, label, {true, true})) < 0;
    CHECK(decide(model, network.x, threat, nearest->distance * 1.001, label).margin <= 0);
  }
  CHECK(branched > 0);
}

TEST_CASE("the program stays tight with far fewer inputs than neurons", "[mondeq]") {
  const plain::MonDeq network(3, 48, 1);
  const HostMonDeq model = network.on<Float64>();
  const Index label = predict(model, network.x).label;
  const double by_zonotope = lower_margin(propagate(model, Z2::ball(network.x, 0.01)), label);
  CHECK(least_of(sdp_margins(model, network.x, {}, 0.01, label, {.converge = true})) > by_zonotope - 1e-4);
}

TEST_CASE("the Lipschitz constants of one neuron", "[mondeq]") {
  // z = relu(3 a + 4 b) / 2 after pixels are divided by 0.5, and the logits are z and 1 - z.
  const HostMonDeq model{
      {Tensor64::constant({2}, 0), Tensor64::constant({2}, 0.5)},
      {{Tensor64({1, 2}, {3, 4}), Tensor64({1}, {0})}, MonotoneOperator::from_weight(Matrix::Constant(1, 1, -1))},
      {Tensor64({2, 1}, {1, -1}), Tensor64({2}, {0, 1})}};
  check_close(lipschitz_constant(model, NormKind::l2), 2.5 * std::sqrt(2), 1e-4);
  check_close(lipschitz_constant(model, NormKind::linf), 3.5, 1e-4);
  check_close(closed_form_lipschitz_constant(model, NormKind::linf), 5, 1e-6);
  const Prediction origin = predict(model, Tensor64::constant({2}, 0));
  check_close(MarginConstants::pairwise(model, NormKind::linf).lower_margin(origin, 1, 0.05), 1 - 0.7, 1e-4);
  check_close(MarginConstants::from_constant(model, NormKind::linf, 5).lower_margin(origin, 1, 0.05), 0, 1e-9);
}

TEST_CASE("no time, overflow and bad arguments certify nothing", "[mondeq]") {
  const plain::MonDeq network(4, 5, 1);
  HostMonDeq model = network.on<Float64>();
  const Index label = predict(model, network.x).label;
  CHECK(least_of(sdp_margins(model, network.x, {}, 1e-3, label, {.seconds = 0})) == -HUGE_VAL);
  CHECK(lipschitz_constant(model, NormKind::l2, 0) == closed_form_lipschitz_constant(model, NormKind::l2));
  const MonDeqDecision hurried = decide(model, network.x, {}, 100, label, 0);
  CHECK((hurried.margin < 0 && !hurried.counterexample && hurried.programs == 0));
  for (const double radius : {1e150, 1e308}) {
    CHECK(least_of(sdp_margins(model, network.x, {NormKind::linf}, radius, label)) < 0);
    CHECK(output_ellipsoids(model, network.x, {NormKind::linf}, radius).lower_margin(label) < 0);
  }

  check_refused([&] { decide(model, network.x, {}, NAN, label); }, "decide: radius");
  check_refused([&] { decide(model, network.x, {}, 1, label, NAN); }, "decide: seconds");
  check_refused([&] { sdp_margins(model, network.x, {}, 1, 3); }, "sdp_margins: label 3");
  check_refused([&] { output_ellipsoids(model, Tensor64({1}, {0}), {}, 1); }, "output_ellipsoids: input");
  check_refused([&] { lipschitz_constant(model, NormKind::l1); }, "lipschitz_constant: norm");
  model.classifier.bias = Tensor64({1}, {0});
  check_refused([&] { decide(model, network.x, {}, 1, 0); }, "decide: model");
}

}  // namespace deept::test
