#include <deept/verify/margin.hpp>

#include "support/soundness.hpp"

namespace deept::test {

TEST_CASE("a margin is the least difference, in which shared symbols cancel", "[domain]") {
  const ZInf logits = linear(intervals({{-1, 1}}), Tensor64({3, 1}, {10, 10, 9}), Tensor64({3}, {1, 4, 2.5}));
  check_bounds(margins(logits, 1), 0, 3, 3);
  check_close(lower_margin(logits, 1), 0.5);
  check_close(lower_margin(logits, 0), -3);
  check_refused([&] { lower_margin(logits, 3); }, "label 3");
  check_refused([] { lower_margin(intervals({{0, 1}}), 0); }, "two classes");
}

TEMPLATE_LIST_TEST_CASE("overflow never certifies, even behind a bounded function", "[domain]", Zonotopes) {
  using Z = TestType;
  Z x = balls_in<Z>(GENERATE(from_range(all_norms)), Eigen::Vector2d(0, 0), {0}, 1);
  for (int i = 0; i < 12; ++i) x = 1e30 * x;
  const Eigen::Vector2d lead(100, 0);
  CHECK(lower_margin(x + lead, 0) == -HUGE_VAL);
  CHECK(lower_margin(x - x + lead, 0) == -HUGE_VAL);
  CHECK(lower_margin(tanh(x - x) + lead, 0) == -HUGE_VAL);
  CHECK(lower_margin(relu(x) * 0.0 + lead, 0) == -HUGE_VAL);
  for (const Options& options : all_options()) {
    CHECK(lower_margin(softmax(x - x, options) + lead, 0) == -HUGE_VAL);
    CHECK(lower_margin(product(x - x, x, options) + lead, 0) == -HUGE_VAL);
  }
}

}  // namespace deept::test
