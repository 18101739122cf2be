#include <deept/transformers/log_softmax.hpp>

#include "support/plain.hpp"
#include "support/soundness.hpp"

namespace deept::test {

TEMPLATE_LIST_TEST_CASE("log-softmax is sound", "[transformers]", Zonotopes) {
  check_sound<TestType>([](const auto& x) { return log_softmax(x); },
                        [](const Matrix& x) -> Matrix { return plain::softmax(x).array().log(); }, {.rows = 2});
}

TEST_CASE("log-softmax keeps differences exactly, and is finite on huge scores", "[transformers]") {
  const ZInf y = log_softmax(intervals({{0, 1}, {-1000, 1000}, {2, 4}}));
  check_bounds(slice(y, 0, 2, 3) - slice(y, 0, 0, 1), 0, 1, 4);
  CHECK(half_widths(y).allFinite());
  // The slope of -log(1 + exp(-x)) at 1 is 1 / (1 + e).
  check_close(half_widths(log_softmax(intervals({{0.999, 1.001}, {0, 0}})))(0, 0), 0.001 / (1 + std::exp(1)), 1e-6);
}

}  // namespace deept::test
