#include <deept/verify/certify.hpp>
#include <deept/verify/substitution_branching.hpp>

#include "support/plain.hpp"
#include "support/soundness.hpp"

namespace deept::test {

TEST_CASE("sentences are counted without overflow", "[verify]") {
  const Substitutions many(std::vector<Eigen::MatrixXd>(30, Eigen::MatrixXd::Zero(12, 1)));
  CHECK(many.count() == "237376313799769806328950291431424");
  const Substitutions few(std::vector<Eigen::MatrixXd>(3, Eigen::MatrixXd::Zero(7, 1)));
  CHECK(few.has_at_most(343));
  CHECK_FALSE(few.has_at_most(342));
  check_refused([&] { few.input<Float64>({0, 7, 0}); }, "no candidate 7");
}

TEST_CASE("the rows of one place change together", "[verify]") {
  // Each row may be 1, but never both at once.
  const Substitutions set({Eigen::Matrix2d{{0, 1}, {1, 0}}}, 1);
  CHECK((set.count() == "2" && set.rows() == 2 && set.places() == 1));
  const Mlp<Float64> model{{Tensor64::constant({2}, 0), Tensor64::constant({2}, 1)},
                           {{Tensor64({2, 2}, {1, 1, 0, 0}), Tensor64({2}, {0, 1.5})}}};
  const SubstitutionDecision decision =
      decide(model, set, 1, [&](const Substitutions& part) { return certify(model, part.hull<Float64>(), 1); });
  check_close(decision.bound.margin, 0.5);
}

TEST_CASE("branching decides what one bound cannot, as enumeration does", "[verify]") {
  // Eleven rows of b or both keep the sum of 3 a + 4 b at most 77, which a bound that is 2 too low does not show.
  const double level = GENERATE(76.5, 77.5);
  const Mlp<Float64> model{
      {Tensor64::constant({22}, 0), Tensor64::constant({22}, 1)},
      {{(Matrix(2, 22) << Eigen::RowVector2d(3, 4).replicate(1, 11), Matrix::Zero(1, 22)).finished(),
        Tensor64({2}, {0, level})}}};
  const Substitutions set(std::vector<Eigen::MatrixXd>(11, Eigen::Matrix2d{{0, 1}, {1, 1}}));
  const auto weak = [&](const Substitutions& part) {
    return CertifiedMargin{certify(model, part.hull<Float64>(), 1).margin - 2, 1};
  };
  const SubstitutionDecision decision = decide(model, set, 1, weak);
  CHECK(decision.counterexample.has_value() == (level < 77));
  if (level < 77) return;
  check_close(decision.bound.margin, 0.5);
  CHECK(decision.bound.passes > 1);
  const SubstitutionDecision hurried = decide(model, set, 1, weak, 0);
  CHECK((hurried.bound.timed_out && hurried.bound.margin < 0));
}

TEST_CASE("branching finds a counterexample that no single swap leads to", "[verify]") {
  // Only all ten ones pass the ReLU.
  const Mlp<Float64> model{
      {Tensor64::constant({10}, 0), Tensor64::constant({10}, 1)},
      {{Tensor64::constant({1, 10}, 1), Tensor64({1}, {-9})}, {Tensor64({2, 1}, {1, 0}), Tensor64({2}, {0, 0.5})}}};
  const Substitutions set(std::vector<Eigen::MatrixXd>(10, Eigen::Vector2d(0, 1)));
  REQUIRE_FALSE(attack(model, set, 1));
  const SubstitutionDecision decision =
      decide(model, set, 1, [&](const Substitutions& part) { return certify(model, part.hull<Float64>(), 1); });
  CHECK(decision.counterexample.value().choice == Substitutions::Choice(10, 1));
}

TEST_CASE("enumeration bears out the bounds and the attack", "[verify]") {
  const unsigned seed = GENERATE(range(0U, 8U));
  CAPTURE(seed);
  std::mt19937 random(seed);
  plain::Bert exact(2, LayerNormKind::mean, random);
  exact.words *= seed % 2 ? 0.125 : 1;
  const auto model = exact.on<Float64>();
  const Substitutions set = substitutions(model, {{0, 7}, {1, 4, 5}, {2}, {3, 6}});
  check_close(to_matrix(set.input<Float64>({0, 2, 0, 1})), to_matrix(embed(model, {0, 5, 2, 6})), 0);
  const Index label = predict(model, embed(model, {0, 1, 2, 3})).label;

  double least = HUGE_VAL;
  for (Index k = 0; k < 12; ++k) {
    const Matrix logits = exact(to_matrix(set.input<Float64>({k % 2, k / 4, 0, k / 2 % 2})));
    least = std::min(least, logits(label) - std::max(logits((label + 1) % 3), logits((label + 2) % 3)));
  }
  const Enumeration all = enumerate(model, set, label);
  check_close(all.margin, least);
  CHECK(all.counterexample.has_value() == (least < 0));
  CHECK(attack(model, set, label).has_value() == (least < 0));
  for (const Options& options : all_options()) {
    CHECK(certify(model, set.hull<Float64>(), label, options).margin <= least);
    CHECK(certify(model, set.box<Float64>(), label, options).margin <= least);
  }
}

}  // namespace deept::test
