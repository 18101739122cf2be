#include <deept/backend/time_limit.hpp>
#include <deept/verify/certify.hpp>

#include "support/plain.hpp"

namespace deept::test {

TEST_CASE("a time limit stops a transformer, and the earliest one counts", "[backend]") {
  const Z2 x = Z2::ball(Eigen::Vector2d(0, 0), 0.1);
  const auto model = plain::half_plane();
  {
    const TimeLimit passed(0), later(1000);
    CHECK(TimeLimit::seconds_left() == 0);
    CHECK_THROWS_AS(relu(x), Interrupted);
    const CertifiedMargin bound = certify(model, x, 1);
    CHECK((bound.timed_out && bound.margin == -HUGE_VAL));
  }
  CHECK(TimeLimit::seconds_left() == HUGE_VAL);
  check_close(certify(model, x, 1).margin, 0.5);
  check_refused([] { const TimeLimit limit(-1); }, "seconds");
}

}  // namespace deept::test
