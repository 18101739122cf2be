#include <deept/verify/search/branch_search.hpp>

#include "support/zonotopes.hpp"

namespace deept::test {

using detail::Branch, detail::BranchSearch, detail::SearchPlan;
using TextPart = std::pair<double, double>;

/// Down to an eighth.
struct Halves final : detail::BranchSplits<TextPart> {
  std::vector<TextPart> split(TextPart part) const override {
    const auto [low, high] = part;
    if (high - low <= 0.125) return {};
    return {{low, (low + high) / 2}, {(low + high) / 2, high}};
  }
};

/// Bounds `x^2 - x + height` by intervals, for `x >= 0`. A middle at which it is negative is a witness.
struct ParabolaBounds final : detail::BranchBounds<TextPart, double> {
  explicit ParabolaBounds(double its_height) : height(its_height) {}

  std::optional<double> tighten(std::span<Branch<TextPart>> batch) override {
    if (rounds_left-- == 0) throw Interrupted();
    largest_batch = std::max(largest_batch, std::ssize(batch));
    for (Branch<TextPart>& branch : batch) {
      const auto [low, high] = branch.part;
      const double middle = (low + high) / 2;
      if (middle * middle - middle + height < 0) return middle;
      branch.raise_to(low * low - high + height);
    }
    return std::nullopt;
  }

  double height;
  int rounds_left = 100;
  Index largest_batch = 0;
};

TEST_CASE("a search proves, refutes or gives up, in any order and with batches of any size", "[verify]") {
  const SearchPlan plan{.batch = GENERATE(1, 4),
                        .room = GENERATE(as<Index>(), SearchPlan::depth_first, 2, SearchPlan::best_first)};
  const auto decide = [&](double height) {
    ParabolaBounds bounds(height);
    const Halves splits;
    BranchSearch<TextPart, double> search(bounds, splits, plan);
    search.start(Branch<TextPart>{{0, 1}});
    search.run(detail::Deadline::none());
    CHECK(bounds.largest_batch <= 2 * plan.batch);
    CHECK_FALSE(search.result().has_branches_left);
    return search.result();
  };
  // The worst eighth is [1/2, 5/8], where intervals give 1/4 - 5/8 + height.
  CHECK(decide(0.4375).margin == 0.0625);
  CHECK(decide(0.3125).margin == -0.0625);
  CHECK_FALSE(decide(0.3125).witness);
  CHECK(std::abs(decide(0.125).witness.value() - 0.5) < std::sqrt(0.125));
  CHECK(decide(NAN).margin == -HUGE_VAL);
}

TEST_CASE("a search that is cut short proves nothing of the branches in hand", "[verify]") {
  ParabolaBounds bounds(0.4375);
  const Halves splits;
  BranchSearch<TextPart, double> search(bounds, splits, {.batch = 4});
  CHECK(search.result().margin == -HUGE_VAL);
  search.start(Branch<TextPart>{{0, 1}, -0.5625});
  search.run(detail::Deadline(0));
  CHECK((search.result().has_branches_left && search.result().margin == -0.5625));
  bounds.rounds_left = 1;
  CHECK_THROWS_AS(search.run(detail::Deadline::none()), Interrupted);
  CHECK(search.result().margin == 0.25 - 1 + 0.4375);
  search.run(detail::Deadline::none());
  CHECK_FALSE(search.may_prove());
}

}  // namespace deept::test
