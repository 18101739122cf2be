#include <deept/transformers/attention.hpp>

#include "support/plain.hpp"
#include "support/soundness.hpp"

namespace deept::test {

TEMPLATE_LIST_TEST_CASE("attention is sound", "[transformers]", Zonotopes) {
  using Z = TestType;
  std::mt19937 random(1);
  const plain::Attention exact(4, 2, 3, random);
  const auto weights = exact.on<BackendOf<Z>>();
  check_sound_with_options<Z>([&](const Z& x, const Options& o) { return self_attention(x, weights, o); },
                              [&](const Matrix& x) { return exact(x, x); });
  check_sound_with_options<Z>([&](const Z& x, const Options& o) { return attention(row(x, 1), x, weights, o); },
                              [&](const Matrix& x) { return exact(x.row(1), x); }, {.widths = {0.5}});
}

TEST_CASE("the paper's attention is its two products around a softmax", "[transformers]") {
  std::mt19937 random(1);
  auto weights = plain::Attention(4, 2, 4, random).on<Float64>();
  const Z2 x = random_zonotope<Z2>({}, 0.3, 2, random);
  const Options options{.method = GENERATE(Method::fast, Method::precise), .sum_refinement = false};
  const auto heads = [&](const Linear<Float64>& layer) { return split_heads(linear(x, layer), 2); };
  const Z2 p = softmax(0.5 * dot_product(heads(weights.query), heads(weights.key), options), options);
  const Z2 expected = linear(merge_heads(matmul(p, heads(weights.value), options)), weights.output);
  check_close(half_widths(self_attention(x, weights, options)), half_widths(expected));
  weights.heads = 3;
  check_refused([&] { self_attention(x, weights); }, "3 heads");
}

TEMPLATE_LIST_TEST_CASE("attention is sound where all queries move alike", "[transformers]", Zonotopes) {
  // A large bias makes the queries nearly equal, so the tight remainder goes into a ball that they share.
  std::mt19937 random(2);
  plain::Attention exact(4, 2, 2, random);
  exact.query.weight /= 64;
  exact.query.bias *= 8;
  check_sound<TestType>([&](const auto& x) { return self_attention(x, exact.on<BackendOf<TestType>>()); },
                        [&](const Matrix& x) { return exact(x, x); }, {.rows = 4, .widths = {0.02, 0.1, 0.3, 1}});
}

TEMPLATE_LIST_TEST_CASE("attention is sound where each token has symbols of its own", "[transformers]", Zonotopes) {
  using Z = TestType;
  for (unsigned seed = 0; seed < 6; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const plain::Attention exact(2, 1, 2, random);
    const Z x = balls_in<Z>(all_norms[seed % 3], random_matrix(4, 2, random), {0, 1, 2, 3}, seed < 3 ? 0.1 : 1);
    check_holds(x, self_attention(x, exact.on<BackendOf<Z>>()), [&](const Matrix& m) { return exact(m, m); }, random);
  }
}

TEST_CASE("a score's remainder does not grow with the number of tokens that move", "[transformers]") {
  // Two points of unit discs have a product of at most 1, and of 2^(1/8) by the Frobenius norm of a square.
  const Z2 x = Z2::ball_around_each_row(Tensor64::constant({6, 2}, 0), {0, 1, 2, 3, 4, 5}, 1);
  const detail::AttentionProducts products(x.shape(), x.shape(), x.shape(), 1);
  const auto part = detail::input_part(form_of(x), detail::main_input(form_of(x)));
  const auto none = detail::enclose<Float64>({}, 12, 2);
  for (const double radius :
       detail::scores_remainder<Float64>(products.scores, {part, part, none, none}).radii.to_host())
    check_close(radius, std::pow(2, 0.125), 1e-6);
}

TEST_CASE("tight attention is its Jacobian but for terms of second order", "[transformers]") {
  std::mt19937 random(1);
  const plain::Attention exact(4, 2, 3, random);
  const Matrix centre = random_matrix(3, 4, random);
  Matrix squares = Matrix::Zero(3, 4);
  for (Index k = 0; k < 4; ++k) {
    Matrix moved = centre;
    moved(1, k) += 1e-4;
    squares += (exact(moved, moved) - exact(centre, centre)).cwiseAbs2();
  }
  check_close(half_widths(self_attention(Z2::ball_around_row(centre, 1, 1e-4), exact.on<Float64>())),
              squares.cwiseSqrt(), 1e-7);
}

TEST_CASE("attention to one token is exactly its value", "[transformers]") {
  std::mt19937 random(1);
  const plain::Attention exact(4, 2, 3, random);
  const Z2 x = Z2::ball(random_matrix(1, 4, random), 2);
  for (const Options& options : all_options()) {
    check_close(half_widths(self_attention(x, exact.on<Float64>(), options)),
                2 * (exact.output.weight * exact.value.weight).rowwise().norm().transpose(), 1e-6);
  }
}

TEST_CASE("what all values share passes through attention, whatever the weights do", "[transformers]") {
  const ZInf shared = reshape(intervals({{-1, 1}}), {1, 1}),
             keys = reshape(intervals({{-3, 3}, {-3, 3}, {-3, 3}}), {3, 1});
  const ZInf query = ZInf::point(Tensor64({1, 1}, {1}));
  const ZInf y = attend(query, keys, broadcast(shared, {3, 1}), 1);
  check_bounds(y - shared, 0, 0, 0);
}

TEST_CASE("the keys' errors reach the scores, whether each is a token's own or they share one", "[transformers]") {
  // Every centre is 0, so the scores are all remainder. They can differ by 4.
  const ZInf query = reshape(intervals({{-1, 1}}), {1, 1}), values = ZInf::point(Tensor64({2, 1}, {1, 0}));
  const auto noise = [](Index rows) {
    return add_noise(ZInf::point(Tensor64::constant({rows, 1}, 0)), Tensor64::constant({1}, 2));
  };
  for (const ZInf& keys : {noise(2), broadcast(noise(1), {2, 1}) * Tensor64({2, 1}, {1, -1})})
    CHECK(bounds(attend(query, keys, values, 1)).upper[0] >= 1 / (1 + std::exp(-4)));
}

TEST_CASE("a token's own error is covered where the weights' middles do not sum to 1", "[transformers]") {
  // The weights are 0.5 + 0.4 w and the rest, and the values t + e and t. So the result is t + P_0 e.
  const auto noise = [](const Tensor64& radii) {
    return add_noise(Z1::point(Tensor64::constant(radii.shape(), 0)), radii);
  };
  const Z1 t = reshape(sum(Z1::ball(Eigen::Vector2d(0, 0), 1e-6)), {1, 1});
  const Z1 v = recorded(broadcast(t, {2, 1}) + noise(Tensor64({2, 1}, {1, 0})));
  const Z1 p = broadcast(noise(Tensor64({1}, {0.4})), {1, 1, 2}) * Tensor64({2}, {1, -1}) + 0.5;
  const double middle = GENERATE(2.0, -1.0);
  const detail::Intervals<Float64> lopsided{buffer_of(Tensor64({2}, {0.5, middle})),
                                            buffer_of(Tensor64({2}, {0.4, 1.9}))};
  const detail::AttentionProducts products({1, 1}, {2, 1}, {2, 1}, 1);
  const Z1 y(detail::weighted_values(products.values, {form_of(p), lopsided}, form_of(v), {}));
  const double reach = bounds(y).upper[0];
  CHECK(reach >= 0.9);
  CHECK(detail::BackwardPass<Float64>(form_of(y)).first_bound(Eigen::VectorXd::Ones(1)).bound <= -0.9);
  if (middle > 0) check_close(reach, 0.9, 1e-4);
}

TEMPLATE_LIST_TEST_CASE("attention is sound a few queries at a time", "[transformers]", Zonotopes) {
  check_sound_with_options<TestType>(
      [](const TestType& x, const Options& options) {
        const auto& form = form_of(x);
        return TestType(detail::attend(form, form, detail::already(form), 1, options, 5 * (1 + symbol_count(x))));
      },
      [](const Matrix& x) -> Matrix { return plain::softmax(x * x.transpose()) * x; },
      {.rows = 5, .columns = 2, .widths = {0.3}});
}

TEST_CASE("the values' factor reaches the far end of a lopsided weight", "[transformers]") {
  const Z2 scores =
      reshape(concatenate({Z2::ball(Tensor64({1}, {-3}), 0.5), Z2::point(Tensor64({1}, {0}))}, 0), {1, 1, 2});
  const auto softmax = detail::log_sum_exp_softmax(form_of(scores));
  const auto input = detail::input_part(softmax.weights, detail::main_input(softmax.weights));
  const auto factors = detail::value_factors(softmax, input, {}, true, false);
  REQUIRE(factors.halved.to_host()[0] == 1);
  CHECK(factors.base.to_host()[0] + factors.whole.to_host()[0] >= 1 / (1 + std::exp(2.5)));
}

}  // namespace deept::test
