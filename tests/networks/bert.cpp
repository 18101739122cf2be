#include <deept/networks/bert.hpp>

#include "support/plain.hpp"
#include "support/soundness.hpp"

namespace deept::test {

TEMPLATE_LIST_TEST_CASE("BERT is sound", "[networks]", Zonotopes) {
  using Z = TestType;
  std::mt19937 random(1);
  const plain::Bert exact(2, GENERATE(LayerNormKind::mean, LayerNormKind::mean_and_variance), random);
  const auto run = [&](const Z& x, Options options) {
    options.max_symbols = 60;
    return propagate(exact.on<BackendOf<Z>>(), x, options);
  };
  check_sound_with_options<Z>(run, exact, {.widths = {0, 0.02, 0.2}});
}

TEST_CASE("embed adds words and positions", "[networks]") {
  std::mt19937 random(1);
  const plain::Bert exact(1, LayerNormKind::mean, random);
  const auto model = exact.on<Float64>();
  check_close(to_matrix(embed(model, {7, 2})).row(1), exact.words.row(2) + exact.positions.row(1));
  check_refused([&] { embed(model, {8}); }, "id 8");
  check_refused([&] { embed(model, {0, 0, 0, 0, 0, 0}); }, "6 tokens");
  check_refused([&] { embed(model, {7, 2}, 1); }, "no embeddings for the second sentence");
  auto paired = model;
  paired.pair_position_embeddings = Matrix(-exact.positions);
  check_close(to_matrix(embed(paired, {7, 2}, 1)).row(0), exact.words.row(7) + exact.positions.row(0));
  check_close(to_matrix(embed(paired, {7, 2}, 1)).row(1), exact.words.row(2) - exact.positions.row(1));
  check_refused([&] { embed(paired, {7, 2}, 2); }, "cannot start at token 2");
}

TEST_CASE("a schedule sets each layer's method and budget", "[networks]") {
  std::mt19937 random(1);
  const auto model = plain::Bert(3, LayerNormKind::mean, random).on<Float64>();
  const ZInf x = ZInf::ball_around_row(embed(model, {1, 2, 3}), 1, 0.1);
  const auto width = [&](const Schedule& schedule) { return half_widths(propagate(model, x, schedule)).sum(); };
  const Options fast{.method = Method::fast}, precise{.method = Method::precise};
  Schedule starved = fast;
  starved.layers[1] = {.method = Method::fast, .max_symbols = 0};
  CHECK(width(precise) < width(Schedule::combined()));
  CHECK(width(Schedule::combined()) < width(fast));
  CHECK(width(fast) < width(starved));
}

#ifdef DEEPT_WITH_THRUST
TEMPLATE_LIST_TEST_CASE("Thrust agrees with Eigen", "[networks][agreement]", Zonotopes) {
  std::mt19937 random(1);
  const plain::Bert exact(3, GENERATE(LayerNormKind::mean, LayerNormKind::mean_and_variance), random);
  const Matrix input = random_matrix(5, 4, random);
  const NormKind norm = GENERATE(from_range(all_norms));
  for (const Options& options : all_options()) {
    const auto widths = [&]<class Z>(std::type_identity<Z>) {
      return half_widths(propagate(exact.on<BackendOf<Z>>(), balls_in<Z>(norm, input, {2}, 0.02), options));
    };
    using OnHost = std::conditional_t<TestType::rigorous, Rigorous<EigenBackend<double>>, EigenBackend<double>>;
    const Matrix expected = widths(std::type_identity<MultiNormZonotope<OnHost, L2>>());
    check_close(widths(std::type_identity<TestType>()), expected,
                100 * tolerance<typename TestType::Scalar> * expected.maxCoeff());
  }
}
#endif

}  // namespace deept::test
