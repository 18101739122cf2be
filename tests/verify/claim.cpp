#include <deept/verify/output_bounds.hpp>
#include <deept/verify/substitution_branching.hpp>

#include "support/plain.hpp"
#include "support/soundness.hpp"

namespace deept::test::claim_tests {

/// Its outputs are `weight x + bias`, on each row.
struct Affine {
  using BackendType = Float64;
  Linear<Float64> layer;
};

template <Zonotope Z>
Z propagate(const Affine& network, Z x, const Schedule&) {
  return linear(std::move(x), network.layer);
}

Mlp<Float64> dense(const std::vector<Linear<Float64>>& layers) {
  const Shape input{layers[0].weight.shape().columns()};
  return {{Tensor64::constant(input, 0), Tensor64::constant(input, 1)}, layers};
}

Schedule rigorous() {
  Schedule schedule;
  schedule.rigorous = true;
  return schedule;
}

/// Both the certified radius and the nearest attack are `exact`.
void check_radius(const Mlp<Float64>& network, const Tensor64& input, const Perturbation& perturbation,
                  const Claim& claim, double exact) {
  const double radius = certified_radius(network, input, perturbation, claim, rigorous()).radius;
  const double broken = nearest_attack(network, input, perturbation, exact / 10, claim).value().distance;
  CAPTURE(radius, broken, exact);
  CHECK((0.98 * exact < radius && radius <= exact && exact <= broken && broken < 1.02 * exact));
}

TEST_CASE("inequalities join by and and or, and an or may hold by different parts in different places", "[verify]") {
  const ZInf y = recorded(linear(intervals({{-1, 1}}), Tensor64({2, 1}, {1, -1}), Tensor64({2}, {0.5, 0.5})));
  check_close(lower_margin(y, 2 * output(0) - output(1) / 4 < 4), 0.875);
  check_close(lower_margin(y, output(0) > -1 and output(1) <= 1.75), 0.25);
  const double either = lower_margin(y, output(0) > 0 or output(1) > 0);
  CHECK((0.4 < either && either <= 0.5));
  CHECK(lower_margin(y, (output(0) > 0 and output(1) < 2) or (output(1) > 0 and output(0) < 2)) > 0);
  CHECK(lower_margin(y, output(0) > 0.6 or output(1) > 0.6) <= -0.1);
  check_close(lower_margin(y, output(0) > OutputSum::between(-2, -1)), 0.5);
  check_refused([&] { lower_margin(y, output(2) > 0); }, "output 2");
  check_refused([&] { lower_margin(y, output(0) > HUGE_VAL); }, "not finite");
}

TEST_CASE("a label must win in each row, unless the claim names one", "[verify]") {
  const Z2 rows = Z2::point(Tensor64({2, 2}, {5, 3, 0, 1}));
  check_close(lower_margin(rows, 0), -1);
  check_close(lower_margin(rows, Claim(0).on_row(0) and Claim(1).on_row(1)), 1);
  check_close(lower_margin(rows, (output(1) < 4).on_row(1)), 3);
  check_close(lower_margin(reshape(rows, {4, 1}), 0), 2);
  check_refused([&] { lower_margin(rows, 2); }, "label 2");
  check_refused([&] { lower_margin(rows, Claim(0).on_row(2)); }, "row 2");
}

TEST_CASE("an undefined output spoils every claim that reads it", "[verify]") {
  const ZInf y = log(intervals({{1, 2}, {-1, 1}, {0.1, 0.2}}));
  CHECK(lower_margin(y, output(0) > -1 or output(1) > 0) == -HUGE_VAL);
  CHECK(lower_margin(y, Claim::top(0, 2)) == -HUGE_VAL);
  CHECK(lower_margin(y, output(0) > output(2)) > 0);
}

TEST_CASE("the top k holds until k rivals are ahead at once", "[verify]") {
  // Logits 1, x, -x and x / 2.
  const auto network = dense({{Tensor64({4, 1}, {0, 1, -1, 0.5}), Tensor64({4}, {1, 0, 0, 0})}});
  const Tensor64 origin({1}, {0});
  check_radius(network, origin, {}, Claim::top(0, 1), 1);
  check_radius(network, origin, {}, Claim::top(0, 2), 2);
  CHECK_FALSE(is_misclassified(network, Tensor64({1}, {1.5}), Claim::top(0, 2)));
  CHECK(is_misclassified(network, Tensor64({1}, {2.5}), Claim::top(0, 2)));
  check_refused([&] { certify(network, origin, {}, 1, Claim::top(0, 4)); }, "top 4");

  // Among many classes, logit k is x - k.
  const Index classes = 300;
  Eigen::VectorXd slopes = Eigen::VectorXd::Ones(classes);
  slopes[0] = 0;
  const auto many = dense({{Matrix(slopes), -Eigen::VectorXd::LinSpaced(classes, 0, classes - 1)}});
  check_radius(many, origin, {}, Claim::top(0, 5), 5);
}

TEST_CASE("each kind of region has its exact radius on a linear network", "[verify]") {
  const auto network = plain::half_plane();
  const Eigen::Vector2d origin(0, 0);
  check_radius(network, origin, {}, stays_within(network, origin, 0.5), 0.1);
  check_radius(network, origin, {.features = {0}}, 1, 1.0 / 3);
  check_radius(network, origin, {.norm = NormKind::l2, .scale = {4, 4}}, 1, 0.05);
  check_radius(network, origin, {.norm = NormKind::l1, .scale = {2, 0.5}}, 1, 1.0 / 6);
  check_radius(network, origin, {.norm = NormKind::linf, .scale = {0, 2}}, 1, 1.0 / 8);
  check_radius(plain::half_plane(5), origin, {.norm = NormKind::linf, .clip = true, .scale = {1, 10}}, 1, 1.0 / 3);
  check_refused([&] { certify(network, origin, {.features = {2}}, 1, 1); }, "feature 2");
  check_refused([&] { certify(network, origin, {.scale = {1, 2, 3}}, 1, 1); }, "3 factors");
  check_refused([&] { certify(network, origin, {.scale = {1, -1}}, 1, 1); }, "-1");
  check_refused([&] { certify(network, origin, {.row = 0, .rows = {0}}, 1, 1); }, "not both");
}

TEST_CASE("several rows move in balls of their own", "[verify]") {
  const Affine network{{Tensor64({1, 2}, {3, 4}), Tensor64({1}, {0})}};
  const Tensor64 zeros = Tensor64::constant({3, 2}, 0);
  const Claim total = output(0) + output(1) + output(2) < 10;
  const Perturbation both{.rows = {2, 0}};
  check_close(certify(network, zeros, both, 0.5, total).margin, 5);
  check_close(certify(network, zeros, {.rows = {0, 1}, .features = {1}}, 0.5, total).margin, 6);
  const Counterexample found = nearest_attack(network, zeros, both, 0.1, total).value();
  check_close(found.distance, 1, 0.01);
  CHECK((found.input[2] == 0 && found.input[3] == 0));
}

TEST_CASE("random claims on random regions never hold where an attack breaks them", "[verify]") {
  std::mt19937 random(5);
  int near = 0;
  for (int round = 0; round < 24; ++round) {
    CAPTURE(round);
    const auto layer = [&](Index outputs, Index inputs) {
      return Linear<Float64>{random_matrix(outputs, inputs, random),
                             Eigen::VectorXd(random_matrix(outputs, 1, random))};
    };
    const auto network = dense({layer(8, 3), layer(5, 8)});
    const Tensor64 input(Eigen::VectorXd(random_matrix(3, 1, random)));
    const auto [label, logits] = predict(network, input);
    const auto stays = [&](Index k) { return k % 2 == 0 ? output(k) > logits[k] - 0.3 : output(k) < logits[k] + 0.2; };
    const Claim claims[] = {Claim::top(label, 2), (stays(0) and stays(1)) or (stays(2) and (stays(3) or stays(4))),
                            stays_within(network, input, 0.25), stays(0) or stays(1)};
    const Claim& claim = claims[round % 4];
    const Perturbation perturbation{.norm = all_norms[round % 3], .scale = {2, 0.25 * (round % 5), 1}};
    const auto found = nearest_attack(network, input, perturbation, 0.01, claim);
    if (!found) continue;
    CHECK(certify(network, input, perturbation, found->distance, claim, rigorous()).margin < 0);
    CHECK(certify(network, input, perturbation, found->distance, claim, Options{.method = Method::fast}).margin < 0);
    near += certify(network, input, perturbation, 0.7 * found->distance, claim).margin > 0 ? 1 : 0;
  }
  CHECK(near >= 14);  // so a bound that is only a little too high would show
}

TEST_CASE("stretched balls around several tokens hold all that an attack reaches", "[verify]") {
  std::mt19937 random(3);
  const auto model = plain::Bert(2, LayerNormKind::mean_and_variance, random).on<Float64>();
  const auto input = embed(model, {1, 2, 3});
  for (const NormKind norm : all_norms) {
    const Perturbation perturbation{.norm = norm, .rows = {0, 2}, .features = {0, 1, 3}, .scale = {3, 0.5, 1, 0}};
    const OutputBounds proved = output_bounds(model, input, perturbation, 0.002, rigorous());
    const OutputRanges reached = attack_outputs(model, input, perturbation, 0.002, {.steps = 5, .starts = 1});
    for (std::size_t k = 0; k < proved.lower.size(); ++k) {
      CHECK((proved.lower[k] <= reached.lower[k] && reached.upper[k] <= proved.upper[k]));
      CHECK(proved.upper[k] - proved.lower[k] < 1.5 * (reached.upper[k] - reached.lower[k]));
    }
  }
}

TEST_CASE("a set of substitutions is decided for any claim", "[verify]") {
  const auto network = plain::half_plane();
  const Substitutions set({(Eigen::MatrixXd(3, 2) << 0, 0, 1, 0, 0, 1).finished()});
  const auto decision = [&](const Claim& claim) {
    return decide(network, set, claim,
                  [&](const Substitutions& part) { return certify(network, part.hull<Float64>(), claim); });
  };
  CHECK(decision(output(0) < 4.5).bound.margin > 0);
  CHECK(decision(output(0) < 3.5).counterexample.value().choice[0] == 2);
}

}  // namespace deept::test::claim_tests
