#include <deept/transformers/attention.hpp>
#include <deept/transformers/mean_pool.hpp>

#include "support/plain.hpp"
#include "support/soundness.hpp"

namespace deept::test {

TEMPLATE_LIST_TEST_CASE("masked attention is sound", "[transformers]", Zonotopes) {
  using Z = TestType;
  std::mt19937 random(1);
  const plain::Attention exact(4, 2, 3, random);
  const auto weights = exact.on<BackendOf<Z>>();
  // The first query sees one token, the next two the same two, and the last a set with a hole in it.
  const Mask mask = (Mask(4, 4) << 1, 0, 0, 0, 1, 1, 0, 0, 1, 1, 0, 0, 1, 0, 1, 1).finished();
  const auto truth = [&](const Matrix& x) {
    Matrix y(4, 4), seen(3, 4);
    seen << x.row(0), x.bottomRows(2);
    y << exact(x.row(0), x.row(0)), exact(x.middleRows(1, 2), x.topRows(2)), exact(x.row(3), seen);
    return y;
  };
  check_sound_with_options<Z>([&](const Z& x, const Options& o) { return self_attention(x, weights, o, mask); }, truth,
                              {.rows = 4, .widths = {0, 0.3}});
}

TEST_CASE("a sentence of four tokens whose last is masked is the sentence of three", "[transformers]") {
  std::mt19937 random(1);
  const auto weights = plain::Attention(4, 2, 3, random).on<Float64>();
  const Z2 three = random_zonotope<Z2>({}, 0.3, 2, random);
  const Z2 four = concatenate({three, Z2::ball(random_matrix(1, 4, random), 1e6)}, 0);
  for (const Options& options : all_options()) {
    const Z2 expected = self_attention(three, weights, options);
    const auto check_same = [&](const Z2& y) {
      check_close(to_matrix(slice(y, 0, 0, 3).centre()), to_matrix(expected.centre()));
      check_close(half_widths(slice(y, 0, 0, 3)), half_widths(expected));
    };
    check_same(attention(three, four, weights, options, padding_mask(4, 3)));
    // The padding is a query too, and `tight` picks its free factors for all queries together.
    if (options.method != Method::tight) check_same(self_attention(four, weights, options, padding_mask(4, 3)));
  }
  check_close(half_widths(mean_pool(four, padding_mask(4, 3)) - mean_pool(three)), Matrix::Zero(1, 4));
}

TEST_CASE("under a causal mask no token feels a later one", "[transformers]") {
  std::mt19937 random(1);
  const plain::Attention exact(4, 2, 3, random);
  const Matrix centre = random_matrix(5, 4, random);
  const Z2 y = self_attention(Z2::ball_around_row(centre, 3, 1e-7), exact.on<Float64>(), {}, causal_mask(5));
  for (Index query = 0; query < 5; ++query) {
    check_close(to_matrix(row(y, query).centre()), exact(centre.row(query), centre.topRows(query + 1)));
    CHECK((half_widths(row(y, query)).maxCoeff() > 0) == (query >= 3));
  }
}

TEST_CASE("attend does not scale, and a hidden token may be unbounded", "[transformers]") {
  const Z2 known = Z2::point(Tensor64({2, 2}, {0, 0, std::log(3), 0})), q = Z2::point(Tensor64({1, 2}, {1, 0}));
  const Z2 k = concatenate({known, reciprocal(Z2::ball(Tensor64::constant({1, 2}, 0), 1))}, 0);
  REQUIRE(is_unbounded(k, 4));
  check_bounds(attend(q, k, k, 1, {}, padding_mask(3, 2)), 0, 0.75 * std::log(3), 0.75 * std::log(3));
}

TEMPLATE_LIST_TEST_CASE("mean_pool is sound", "[transformers]", Zonotopes) {
  const Mask mask = (Mask(1, 3) << 1, 0, 1).finished();
  check_sound<TestType>([&](const auto& x) { return mean_pool(x, mask); },
                        [](const Matrix& x) -> Matrix { return (x.row(0) + x.row(2)) / 2; });
}

TEST_CASE("mean_pool is exact", "[transformers]") {
  const Z2 y = mean_pool(Z2::ball(Tensor64({4, 2}, {1, 0, 2, 0, 3, 0, 6, 0}), 1));
  CHECK(y.shape() == Shape{1, 2});
  check_bounds(y, 0, 2.5, 3.5);
}

TEST_CASE("a mask must fit, and leave each query a token", "[transformers]") {
  const Z2 x = Z2::point(Tensor64::constant({3, 2}, 1));
  check_refused([&] { attend(x, x, x, 1, {}, causal_mask(4)); }, "a mask of 4 by 4 does not fit 3 by 3");
  check_refused([&] { attend(x, x, x, 1, {}, !causal_mask(3)); }, "row 2 of the mask hides every token");
  check_refused([&] { attend(x, x, row(x, 0), 1); }, "do not match");
  check_refused([&] { mean_pool(x, causal_mask(3)); }, "does not fit");
  check_refused([&] { mean_pool(reshape(x, {6})); }, "two axes");
  check_refused([] { padding_mask(3, 0); }, "shown");
  check_refused([] { causal_mask(0); }, "tokens");
}

}  // namespace deept::test
