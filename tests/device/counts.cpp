// What a rigorous `tight` pass asks of a GPU. `device_tests [counts]` prints the table of docs/gpu.md.

#include <iostream>

#include <deept/verify/margin.hpp>

#include "../../bench/random_bert.hpp"
#include "checking_device.hpp"
#include "support/zonotopes.hpp"

namespace deept::test {

/// Of a pass and its margin. Only a `recorded` one has backward passes.
inline DeviceCounts counts_of_pass(const bench::BertShape& shape, Index tokens, double radius, bool is_recorded) {
  using Z = MultiNormZonotope<Rigorous<Checked>, L2>;
  const Bert<Checked> model = bench::random_bert<Checked>(shape, tokens);
  const Z x = Z::ball_around_row(model.word_embeddings, 1, radius);
  CheckingDevice::take_counts();
  const auto network = [&](Z z) { return propagate(model, std::move(z)); };
  CHECK(std::isfinite(lower_margin(run_traced(network, is_recorded ? recorded(x) : x), 0)));
  return CheckingDevice::take_counts();
}

TEST_CASE("more tokens take no more launches, and no thread is long", "[device]") {
  const DeviceCounts few = counts_of_pass({3, 16, 2, 16}, 5, 0.1, false);
  const DeviceCounts many = counts_of_pass({3, 16, 2, 16}, 20, 0.1, false);
  CHECK(many.launches < few.launches * 11 / 10);
  CHECK(many.longest_thread < 10'000);
}

TEST_CASE("a backward pass waits for the device as often at any depth", "[device]") {
  const auto waits = [](Index layers) {
    return counts_of_pass({layers, 16, 2, 16}, 5, 0.1, true).blocking_copies -
           counts_of_pass({layers, 16, 2, 16}, 5, 0.1, false).blocking_copies;
  };
  constexpr Index reads_for_rules = 3;  // in each layer of the forward pass
  CHECK(waits(6) <= waits(3) + 3 * reads_for_rules);
}

inline void print_counts(const char* name, const bench::BertShape& shape, Index tokens, double radius,
                         bool is_recorded) {
  const DeviceCounts counts = counts_of_pass(shape, tokens, radius, is_recorded);
  std::cout << "| " << name << " | " << tokens << (is_recorded ? " | both ways | " : " | forward | ")
            << counts.launches / shape.layers << " | " << counts.blocking_copies / shape.layers << " | "
            << counts.longest_thread << " |" << std::endl;  // NOLINT(performance-avoid-endl)
}

TEST_CASE("the counts of a narrow model", "[.][counts][narrow]") {
  for (const bool is_recorded : {false, true}) {
    print_counts("3 layers of 64", {3, 64, 4, 64}, 8, 0.3, is_recorded);
    print_counts("3 layers of 64", {3, 64, 4, 64}, 20, 0.3, is_recorded);
    print_counts("12 layers of 64", {12, 64, 4, 64}, 8, 0.1, is_recorded);
  }
}

TEST_CASE("the counts of a wide model", "[.][counts][wide]") {
  print_counts("DistilBERT's shape", bench::distilbert_shape, 4, 0.01, true);
}

}  // namespace deept::test
