// What a rigorous `tight` pass asks of a GPU. `device_tests [counts]` prints the table of docs/gpu.md.

#include <iostream>

#include <deept/verify/margin.hpp>

#include "../../bench/random_bert.hpp"
#include "checking_device.hpp"
#include "support/zonotopes.hpp"

namespace deept::test {

enum class Pass { fast, forward, both_ways };

/// Of a pass and its margin. All but `fast` use the tight method.
inline DeviceCounts counts_of_pass(const bench::BertShape& shape, Index tokens, double radius, Pass pass) {
  using Z = MultiNormZonotope<Rigorous<Checked>, L2>;
  const Bert<Checked> model = bench::random_bert<Checked>(shape, tokens);
  const Z x = Z::ball_around_row(model.word_embeddings, 1, radius);
  CheckingDevice::take_counts();
  const auto network = [&](Z z) { return propagate(model, std::move(z)); };
  const Options options{.method = pass == Pass::fast ? Method::fast : Method::tight};
  CHECK(std::isfinite(lower_margin(run_traced(network, pass == Pass::both_ways ? recorded(x) : x, options), 0)));
  return CheckingDevice::take_counts();
}

TEST_CASE("more tokens take no more launches, and no thread is long", "[device]") {
  const DeviceCounts few = counts_of_pass({3, 16, 2, 16}, 5, 0.1, Pass::forward);
  const DeviceCounts many = counts_of_pass({3, 16, 2, 16}, 20, 0.1, Pass::forward);
  CHECK(many.launches < few.launches * 11 / 10);
  CHECK(many.longest_thread < 10'000);
}

TEST_CASE("a backward pass waits for the device as often at any depth", "[device]") {
  const auto waits = [](Index layers) {
    return counts_of_pass({layers, 16, 2, 16}, 5, 0.1, Pass::both_ways).blocking_copies -
           counts_of_pass({layers, 16, 2, 16}, 5, 0.1, Pass::forward).blocking_copies;
  };
  constexpr Index reads_for_rules = 3;  // in each layer of the forward pass
  CHECK(waits(6) <= waits(3) + 3 * reads_for_rules);
}

TEST_CASE("backward walks share their launches and waits", "[device]") {
  using Z = MultiNormZonotope<Rigorous<Checked>, L2>;
  const auto model = bench::random_bert<Checked>({2, 16, 2, 16}, 4);
  const Z y = run_traced([&](Z z) { return propagate(model, std::move(z)); },
                         recorded(Z::ball_around_row(model.word_embeddings, 1, 0.3)));
  const detail::BackwardPass<Checked> pass(form_of(y));
  const auto walk_for = [&](Index k) {
    const auto angle = static_cast<double>(k);
    return detail::BackwardWalk{pass.no_bound(), Eigen::Vector2d(std::cos(angle), std::sin(angle))};
  };
  const auto counts_for = [&](Index walks) {
    CheckingDevice::take_counts();
    pass.tune_each(walks, detail::tuning::first_ascent, walk_for, [](Index, const detail::BackwardWalk&) {});
    return CheckingDevice::take_counts();
  };
  const DeviceCounts three = counts_for(3), twenty = counts_for(20);
  CHECK(twenty.launches <= three.launches);
  CHECK(twenty.blocking_copies <= three.blocking_copies + 1);  // the ring of uploads may fill up
}

inline void print_counts(const char* name, const bench::BertShape& shape, Index tokens, double radius, Pass pass) {
  constexpr std::array names{"`fast`", "`tight`, forward", "`tight`, both ways"};
  const DeviceCounts counts = counts_of_pass(shape, tokens, radius, pass);
  std::cout << "| " << name << " | " << tokens << " | " << names.at(static_cast<std::size_t>(pass)) << " | "
            << counts.launches / shape.layers << " | " << counts.blocking_copies / shape.layers << " | "
            << counts.longest_thread << " |" << std::endl;  // NOLINT(performance-avoid-endl)
}

TEST_CASE("the counts of a narrow model", "[.][counts][narrow]") {
  print_counts("3 layers of 64", {3, 64, 4, 64}, 20, 0.03, Pass::fast);
  for (const Pass pass : {Pass::forward, Pass::both_ways}) {
    print_counts("3 layers of 64", {3, 64, 4, 64}, 8, 0.3, pass);
    print_counts("3 layers of 64", {3, 64, 4, 64}, 20, 0.3, pass);
    print_counts("12 layers of 64", {12, 64, 4, 64}, 8, 0.1, pass);
  }
}

TEST_CASE("the counts of a wide model", "[.][counts][wide]") {
  print_counts("DistilBERT's shape", bench::distilbert_shape, 4, 0.01, Pass::both_ways);
}

}  // namespace deept::test
