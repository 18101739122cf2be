#include <deept/verify/certify.hpp>

#include "support/plain.hpp"

namespace deept::test {

/// A linear network that throws `failure` half-way through a pass with more than `most_symbols`.
template <class Failure>
struct FailingNetwork {
  using BackendType = Float64;
  Failure failure;
  Index most_symbols;
};

template <class Failure, Zonotope Z>
Z propagate(const FailingNetwork<Failure>& network, Z x, const Schedule& schedule) {
  x = propagate(plain::half_plane(), std::move(x), schedule);
  if (schedule.defaults.max_symbols > network.most_symbols) throw network.failure;
  return x;
}

TEST_CASE("running out of memory costs symbols, and then ends in an error", "[verify]") {
  const Z2 ball = Z2::ball(Eigen::Vector2d(0, 0), 0.1);
  Schedule direct;
  direct.few_symbols_first = false;
  const auto bound = [&](Index most) { return certify(FailingNetwork<MemoryError>{{2, 1}, most}, ball, 1, direct); };
  CHECK_FALSE(bound(14'000).memory_limited);
  CHECK(bound(0).memory_limited);
  check_close(bound(3000).margin, 0.5);
  CHECK_THROWS_AS(bound(-1), MemoryError);
}

/// Runs out of memory on any ball wider than 0.05, and takes plain zonotopes alone.
struct HungryNetwork {
  using BackendType = Float64;
};

template <Norm P>
auto propagate(const HungryNetwork&, const MultiNormZonotope<Float64, P>& x, const Schedule&) {
  if (half_widths(x).maxCoeff() > 0.05) throw MemoryError(2, 1);
  return propagate(plain::half_plane(), x);
}

TEST_CASE("a search that runs out of memory keeps what it has proved", "[verify]") {
  const CertifiedRadius found = certified_radius(HungryNetwork{}, Eigen::Vector2d(0, 0), {}, 1, {}, {.start = 0.01});
  CHECK((found.memory_limited && !found.rigorous && 0.049 < found.radius && found.radius <= 0.05));
}

TEST_CASE("a search can be interrupted at any point", "[verify]") {
  for (int calls = 0; calls < 5; ++calls) {
    Schedule schedule;
    const auto counter = std::make_shared<int>(calls);
    schedule.interrupted = [counter] { return (*counter)-- <= 0; };
    CHECK(certified_radius(plain::half_plane(), Eigen::Vector2d(0, 0), {}, 1, schedule, {.start = 1e-4}).timed_out);
  }
}

TEST_CASE("few symbols are tried first, and more only where that fails", "[verify]") {
  std::mt19937 random(1);
  const Bert<Float64> deep = plain::Bert(5, LayerNormKind::mean, random).on<Float64>();
  const Tensor64 input = random_matrix(3, 4, random);
  const Index label = predict(deep, input).label;
  Schedule ladder, direct;
  ladder.narrowings = direct.narrowings = 0;
  direct.few_symbols_first = false;
  const Perturbation word{NormKind::l2, 1};
  const double radius = certified_radius(deep, input, word, label, direct).radius;
  const auto at = [&](double share, const Schedule& schedule) {
    return certify(deep, input, word, share * radius, label, schedule);
  };
  CHECK((at(0.3, ladder).passes == 1 && 0 < at(0.3, ladder).margin && at(0.3, ladder).margin < at(0.3, direct).margin));
  CHECK((at(1, ladder).passes == 2 && at(1, ladder).margin == at(1, direct).margin));
}

TEST_CASE("an infinite bound is blamed on its step", "[verify]") {
  std::mt19937 random(1);
  const Bert<Float64> model = plain::Bert(2, LayerNormKind::mean, random).on<Float64>();
  const Tensor64 input = random_matrix(3, 4, random);
  CHECK(certify(model, input, {}, 0.01, 0).unbounded_at.empty());
  Schedule schedule;
  schedule.rigorous = true;
  CHECK(certify(model, input, {}, 1e120, 0, schedule).unbounded_at == "the attention in layer 1");
}

TEST_CASE("a failure half-way through a pass is an error", "[verify]") {
  CHECK_THROWS_AS(
      certify(FailingNetwork<DeviceError>{DeviceError("lost"), -1}, Z2::ball(Eigen::Vector2d(0, 0), 0.1), 1),
      DeviceError);
}

TEST_CASE("an interrupted pass proves nothing, and a search keeps what it had", "[verify]") {
  int layers_left = 0;
  Schedule schedule;
  schedule.interrupted = [&] { return layers_left-- <= 0; };
  const CertifiedMargin bound = certify(plain::half_plane(), Eigen::Vector2d(0, 0), {}, 0.1, 1, schedule);
  CHECK((bound.timed_out && bound.margin == -HUGE_VAL));
  layers_left = 3;  // the centre, its gradient, and one radius
  const CertifiedRadius found =
      certified_radius(plain::half_plane(), Eigen::Vector2d(0, 0), {}, 1, schedule, {.start = 0.01});
  CHECK((found.timed_out && found.radius == 0.01));
}

}  // namespace deept::test
