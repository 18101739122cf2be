// The safety net under tracing and the passes.

#include <deept/verify/certify.hpp>

#include "graph/random_network.hpp"
#include "support/soundness.hpp"

namespace deept::test {

inline constexpr int pass_count = static_cast<int>(Pass::fixed_rows) + 1;

/// The method, the budget and the input vary with the seed, as the network does.
inline Schedule schedule_for(unsigned seed) {
  Options options = seed % 5 < 3 ? Options() : all_options()[seed / 5 % 3];
  options.max_symbols = seed % 7 < 4 ? 0 : 30;
  return options;
}

template <Zonotope Z>
Z region_for(unsigned seed, std::mt19937& random) {
  const NormKind norm = all_norms[seed % 3];
  const double width = seed / 3 % 2 ? 0.02 : 0.2;
  if (seed % 11 < 4) return balls_in<Z>(norm, random_matrix(3, 4, random), {0, 2}, width / 2);
  return random_zonotope<Z>({}, width, static_cast<int>(seed / 2 % 3), random, norm);
}

template <Zonotope Z>
unsigned first_seed() {
  return Z::rigorous ? 0 : 1000 * sizeof(typename Z::Scalar);
}

TEMPLATE_LIST_TEST_CASE("random networks are sound at each node, with and without each pass", "[graph]", Zonotopes) {
  using Z = TestType;
  int checked = 0, unbounded = 0;
  for (unsigned seed = first_seed<Z>(); seed < first_seed<Z>() + 32; ++seed) {
    const RandomNetwork<Z> network(seed, 3);
    std::mt19937 random(seed);
    const Z x = region_for<Z>(seed, random);
    const Schedule schedule = schedule_for(seed);
    CAPTURE(seed, network.recipe());
    const auto check = [&](Index node, const Z& y) {
      CAPTURE(node);
      const bool is_bounded = half_widths(y).allFinite();
      ++(is_bounded ? checked : unbounded);
      if (is_bounded) check_holds(x, y, [&](const Matrix& at) { return network.exact(node, at); }, random);
    };
    const auto traced = [&](Index node, const Passes& skipped) {
      Schedule without = schedule;
      without.skipped_passes = skipped;
      int calls = 0;
      Z y = run_traced([&](Z z) { return ++calls, network.value(node, std::move(z), schedule.defaults); }, x, without);
      CHECK(calls == 1);
      return y;
    };
    for (const Index node : network.streams()) check(node, traced(node, {}));
    const Index last = network.streams().back();
    check(last, network.value(last, x, schedule.defaults));
    const Matrix with_all = half_widths(traced(last, {}));
    for (int pass = 0; pass < pass_count; ++pass) {
      CAPTURE(pass);
      const Z y = traced(last, {static_cast<Pass>(pass)});
      if (half_widths(y) != with_all) check(last, y);
    }
    const auto last_row = [&](Z z) { return row(network.value(last, std::move(z), schedule.defaults), 2); };
    if (const Z y = run_traced(last_row, x, schedule); half_widths(y).allFinite())
      check_holds(x, y, [&](const Matrix& at) -> Matrix { return network.exact(last, at).row(2); }, random);
  }
  CHECK(unbounded < checked / 10);
}

/// Logits: a mix of one row of a random network's result, and `level`.
template <Zonotope Z>
struct RandomClassifier {
  using BackendType = BackendOf<Z>;
  RandomNetwork<Z> body;
  Matrix mix;
  double level = 0;

  double exact(const Matrix& x) const { return body.exact(body.streams().back(), x).row(1).dot(mix.row(0)); }
};

template <Zonotope Z>
Z propagate(const RandomClassifier<Z>& model, Z x, const Schedule& schedule) {
  const Z h = model.body.value(model.body.streams().back(), std::move(x), schedule.defaults);
  return concatenate({linear(row(h, 1), model.mix), Z::point(Matrix{{model.level}})}, 1);
}

TEMPLATE_LIST_TEST_CASE("no random network is certified past a point that just fails", "[graph]", Zonotopes) {
  using Z = TestType;
  int near = 0;
  for (unsigned seed = first_seed<Z>(); seed < first_seed<Z>() + 48; ++seed) {
    std::mt19937 random(seed);
    RandomClassifier<Z> model{{seed, 3}, random_matrix(1, 4, random)};
    const Matrix centre = random_matrix(3, 4, random);
    const NormKind norm = all_norms[seed % 3];
    const double radius = seed % 2 ? 0.02 : 0.1;
    // Frank-Wolfe steps on the first row, with differences for the gradient.
    Matrix worst = centre;
    model.level = model.exact(centre);
    const double at_centre = model.level;
    for (int k = 0; k < 30; ++k) {
      Eigen::RowVector4d fall, corner = Eigen::RowVector4d::Zero();
      for (Index e = 0; e < 4; ++e)
        fall[e] =
            model.exact(worst) - model.exact(worst + 1e-6 * Eigen::Vector3d::Unit(0) * Eigen::RowVector4d::Unit(e));
      Index steepest = 0;
      fall.cwiseAbs().maxCoeff(&steepest);
      if (norm == NormKind::l1) corner[steepest] = std::copysign(1, fall[steepest]);
      if (norm != NormKind::l1) corner = norm == NormKind::l2 ? fall.normalized() : fall.cwiseSign().eval();
      worst.row(0) += 2.0 / (k + 2) * (centre.row(0) + radius * corner - worst.row(0));
      model.level = std::min(model.level, model.exact(worst));
    }
    Schedule schedule = schedule_for(seed);
    if (seed % 4 == 3) schedule.skipped_passes = {static_cast<Pass>(seed / 4 % pass_count)};
    CAPTURE(seed, model.body.recipe());
    const double margin =
        detail::best_margin(
            [&] {
              const auto pass = [&](detail::AffineForm<BackendOf<Z>> part, const Schedule& each) {
                const auto network = [&](Z x) { return propagate(model, std::move(x), each); };
                return ranged(margins(run_traced(network, Z(std::move(part)), each), 0));
              };
              return detail::Task<BackendOf<Z>>{form_of(balls_in<Z>(norm, centre, {0}, radius)), pass};
            },
            schedule, Z::rigorous)
            .margin;
    CHECK(margin <= tolerance<typename Z::Scalar>);
    near += margin > -0.1 * (at_centre - model.level) - 1e-5 ? 1 : 0;
  }
  CHECK(near > 30);  // so a bound that is only a little too high would show
}

}  // namespace deept::test
