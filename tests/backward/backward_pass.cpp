#include <bit>

#include <deept/transformers/convolution.hpp>
#include <deept/transformers/tanh.hpp>
#include <deept/verify/search/neurons.hpp>

#include "support/plain.hpp"
#include "support/soundness.hpp"

namespace deept::test {

/// Checks that no point of `x` takes `exact` below what backward passes, with branching, prove of `transformer`.
template <Zonotope Z>
void check_backward(const Z& x, const std::function<Z(const Z&)>& transformer, const Exact& exact,
                    std::mt19937& random) {
  const Z y = transformer(recorded(x));
  const detail::BackwardPass<BackendOf<Z>> backward(form_of(y));
  Promise promise = promise_about(x, exact);
  promise.directions = random_matrix(2, y.size(), random);
  promise.Y.setZero(2, promise.X.cols());
  promise.y0 = promise.directions * to_matrix(y.centre()).template reshaped<Eigen::RowMajor>();
  promise.slack.resize(2);
  for (Index k = 0; k < 2; ++k) {
    const auto bound = [&](double sign) {
      const Eigen::VectorXd weights = sign * promise.directions.row(k).transpose();
      const auto first = backward.first_bound(weights);
      return briefly_branched(backward, weights, first, first.bound + 0.05 * std::abs(first.bound));
    };
    const double low = bound(1), high = -bound(-1);
    promise.y0[k] += (low + high) / 2;
    promise.slack[k] = (high - low) / 2;
  }
  REQUIRE(promise.slack.allFinite());
  CHECK(worst_violation(promise, random()) <= tolerance<typename Z::Scalar>);
}

TEMPLATE_LIST_TEST_CASE("backward passes are sound", "[domain]", Zonotopes) {
  using Z = TestType;
  using B = BackendOf<Z>;
  for (unsigned seed = 0; seed < 18; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const Z x = random_zonotope<Z>({}, seed % 6 < 3 ? 0.1 : 1, static_cast<int>(seed % 3), random, all_norms[seed / 6]);
    const plain::Linear first(4, 4, random, 1), second(4, 4, random, 1);
    const plain::Attention mixer(4, 2, 2, random);
    const plain::Bert bert(2, seed % 2 ? LayerNormKind::mean : LayerNormKind::mean_and_variance, random);
    check_backward<Z>(
        x, [&](const Z& z) { return relu(linear(relu(linear(z, first.on<B>())), second.on<B>())) - z; },
        [&](const Matrix& m) -> Matrix { return second(first(m).cwiseMax(0)).cwiseMax(0) - m; }, random);
    check_backward<Z>(
        x, [&](const Z& z) { return self_attention(z, mixer.on<B>()); }, [&](const Matrix& m) { return mixer(m, m); },
        random);
    check_backward<Z>(
        x * 0.25, [&](const Z& z) { return propagate(bert.on<B>(), z, Options{.max_symbols = 30}); }, bert, random);
    const plain::Linear expand(64, 4, random, 1), project(2, 64, random, 0.125);
    check_backward<Z>(
        x,
        [&](const Z& z) { return activate_then_linear(linear(z, expand.on<B>()), Activation::gelu, project.on<B>()); },
        [&](const Matrix& m) {
          return project(expand(m).unaryExpr([](double h) { return h * std::erfc(-h / std::sqrt(2)) / 2; }));
        },
        random);
    check_backward<Z>(
        x, [&](const Z& z) { return self_attention(z, mixer.on<B>(), {}, causal_mask(3)); },
        [&](const Matrix& m) {
          Matrix mixed = m;
          for (Index i = 0; i < 3; ++i) mixed.row(i) = mixer(m.row(i), m.topRows(i + 1));
          return mixed;
        },
        random);
    // A value that is not recorded, and one whose history the sum refinement ends, still count.
    check_backward<Z>(
        x, [&](const Z& z) { return product(x, relu(z)) + softmax(z, {.method = Method::fast}) + x; },
        [&](const Matrix& m) -> Matrix { return m.cwiseProduct(m.cwiseMax(0)) + plain::softmax(m) + m; }, random);
  }
}

TEST_CASE("a backward pass picks the line that a ReLU's weight needs, and sees through a reduction", "[domain]") {
  const auto margin = [](const ZInf& y) { return lower_margin(concatenate({y, 0.0 * y}, 0), 0); };
  const ZInf x = intervals({{-1, 3}}), h = relu(recorded(x));
  check_close(margin(relu(x)), -0.75);
  check_close(margin(h + 1.0), 1);
  check_close(margin(reduce_symbols(h, {.max_symbols = 0}) - h + 1.0), 1);
}

TEMPLATE_LIST_TEST_CASE("a backward pass pays for attention, whichever input it follows", "[domain]",
                        ZonotopesOfEachNorm) {
  using Z = TestType;
  using T = TensorOf<Z>;
  const Linear<BackendOf<Z>> same{T({1, 1}, {1}), T({1}, {0})};
  const T zero({1, 1}, {0});
  const Z x = recorded(Z::ball(T({2, 1}, {0, 0}), 2));
  const Z other = GENERATE(true, false) ? Z::ball(zero, 1e-3) : Z::point(zero);
  const Z y = other - attention(Z::point(T({1, 1}, {1})), x, {same, same, same, same, 1});
  // At x = (2, 0), attention gives 2 e^2 / (e^2 + 1).
  CHECK(lower_margin(concatenate({y, Z::point(zero)}, 1), 0) <=
        -2 / (1 + std::exp(-2)) + tolerance<typename Z::Scalar>);
}

TEST_CASE("the rounding of a huge region does not pass for a margin", "[domain]") {
  using Z = MultiNormZonotope<Float32, LInf>;
  for (const double radius : {1e8, 3e8, 1e12}) {
    const Z y = 1.1 * relu(recorded(Z::ball(TensorOf<Z>({1}, {1}), radius))) - 0.5;
    CHECK(lower_margin(concatenate({y, 0.0 * y}, 0), 0) <= -0.5);
  }
}

TEST_CASE("branching closes the gap between two ReLUs of one value", "[domain]") {
  // Each line alone leaves relu(x) - relu(x) at least -1/2.
  const ZInf x = recorded(intervals({{-1, 1}})), y = relu(x) - relu(x) + 0.1;
  const double margin = lower_margin(concatenate({y, 0.0 * y}, 0), 0);
  CHECK((0 < margin && margin <= 0.1));
}

TEST_CASE("branching goes on until it has a proof, is stopped, or has no ReLU left", "[domain]") {
  const ZInf x = recorded(intervals({{-1, 1}, {-2, 1}, {-1, 3}})), y = sum(relu(x) - relu(x));
  const detail::BackwardPass<Float64> backward(form_of(y));
  const auto exceeds = [&](double level, bool stop) {
    return detail::exceeds(backward, Eigen::VectorXd::Ones(1), level - y.centre()[0],
                           detail::Deadline(stop ? 0 : HUGE_VAL));
  };
  CHECK(exceeds(-0.1, false));
  CHECK_FALSE(exceeds(-0.1, true));
  CHECK_FALSE(exceeds(0, false));
}

TEMPLATE_LIST_TEST_CASE("walks that are tuned together get the bounds that they get alone", "[domain]", Zonotopes) {
  using Z = TestType;
  using B = BackendOf<Z>;
  for (unsigned seed = 0; seed < 3; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const plain::Attention mixer(4, 2, 2, random);
    const TensorOf<Z> filters({2, 1, 2, 2}, Eigen::VectorXd(random_matrix(8, 1, random)));
    const Convolution<B> sliding{filters, TensorOf<Z>::constant({2}, 0), {.size = {2, 2}}};
    const Z x = recorded(random_zonotope<Z>({.rows = 3}, 0.3, 2, random, all_norms[seed]));
    const Z mixed = relu(x + self_attention(x, mixer.on<B>()));
    const Z y = relu(convolution(reshape(mixed, {1, 3, 4}), sliding));
    const detail::BackwardPass<B> pass(form_of(y));

    // Every other walk is on a branch, and some end sooner than others.
    std::vector<detail::BackwardWalk> walks;
    for (Index k = 0; k < 6; ++k) {
      const Eigen::VectorXd weights = random_matrix(y.size(), 1, random);
      const detail::BackwardBound root = pass.first_bound(weights);
      REQUIRE_FALSE(root.state.splits.empty());
      walks.push_back({k % 2 ? detail::NeuronSplits().split(root)[k / 2 % 2] : pass.no_bound(), weights});
    }
    const detail::Ascent ascent = detail::Ascent{.rounds = 3, .step = 0.1}.until(walks[1].part.bound);
    std::vector<double> together(walks.size());
    pass.tune_each(
        std::ssize(walks), ascent, [&](Index k) { return walks[k]; },
        [&](Index k, const detail::BackwardWalk& walk) { together[k] = walk.part.bound; });
    for (Index k = 0; k < std::ssize(walks); ++k) check_close(together[k], pass.tuned(walks[k], ascent).bound, 1e-3);
  }
}

TEST_CASE("no one corner of a large cube makes every ReLU's error worst", "[domain]") {
  // Eight orthogonal sums of 2,048 inputs, whose absolute values add to at most sqrt(8). Chords give 4 for the ReLUs
  // less their linear halves, where the truth is at most sqrt(8) / 2.
  const Matrix signs = Matrix::NullaryExpr(
      8, 2048, [](Index r, Index c) { return std::popcount(static_cast<unsigned>(r & c)) % 2 ? -1.0 : 1.0; });
  const ZInf x = linear(recorded(ZInf::ball(Tensor64::constant({2048}, 0), 1)), Tensor64(signs / 2048));
  const ZInf y = sum(0.5 * x - relu(x));
  const double margin = lower_margin(concatenate({y, 0.0 * y}, 0), 0);
  CHECK(margin <= -1.25);  // at the signs (1, 1, 1, 1, 1, 1, 1, -1), the absolute values add to 2.5
  CHECK(margin > -1.6);
}

TEST_CASE("Lagrange's bound on a ball is the true minimum", "[domain]") {
  // 2 x - 3 y^2 is least at x = -1/3, and 2 x - x^2 at x = -1.
  Eigen::VectorXd point;
  double start = GENERATE(0.0, 1.5, 3.1);
  check_close(detail::minimise_on_ball(Eigen::Vector2d(2, 0), Eigen::Vector2d(0, std::sqrt(3)), point, start),
              -10.0 / 3, 2e-3);
  check_close(detail::minimise_on_ball(Eigen::Vector2d(2, 0), Eigen::Matrix2d{{1, 0}, {0, 0}}, point, start), -3, 1e-4);
}

TEMPLATE_LIST_TEST_CASE("tanh on a row that moves as one is sound in a backward pass", "[domain]", Zonotopes) {
  using Z = TestType;
  for (unsigned seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const Z x = random_zonotope<Z>({.rows = 1}, seed % 2 ? 0.3 : 3, seed % 3 == 0 ? 0 : 2, random, all_norms[seed / 4]);
    plain::Linear pooler(6, 4, random, 0.05);
    pooler.weight += random_matrix(6, 1, random) * random_matrix(1, 4, random);
    check_backward<Z>(
        x, [&](const Z& z) { return tanh(linear(z, pooler.on<BackendOf<Z>>())); },
        [&](const Matrix& m) -> Matrix { return pooler(m).array().tanh(); }, random);
  }
}

TEST_CASE("tanh's errors cancel where its entries move as one", "[domain]") {
  // Bands would leave 0.16 of this difference, which is 0 throughout.
  const ZInf twice = linear(recorded(intervals({{-1, 1}})), Matrix{{1}, {1}});
  const ZInf y = tanh(twice);
  const double bound = detail::BackwardPass<Float64>(form_of(y)).first_bound(Eigen::Vector2d(1, -1)).bound;
  CHECK((-0.001 < bound && bound <= 0));
}

TEMPLATE_LIST_TEST_CASE("a backward pass still sees the errors that attention did not spread", "[domain]", Zonotopes) {
  using Z = TestType;
  for (unsigned seed = 0; seed < 3; ++seed) {
    std::mt19937 random(seed);
    const plain::Attention mixer(4, 2, 2, random);
    const auto attend_lightly = [&](const Z& z) {
      return self_attention(Z(detail::reduced_for_attention(form_of(z), {.max_symbols = 30})),
                            mixer.on<BackendOf<Z>>());
    };
    check_backward<Z>(
        random_zonotope<Z>({.rows = 5}, 0.3, 2, random, all_norms[seed]), attend_lightly,
        [&](const Matrix& m) { return mixer(m, m); }, random);
  }
}

}  // namespace deept::test
