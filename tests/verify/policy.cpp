#include <deept/verify/policy.hpp>

#include "support/plain.hpp"

namespace deept::test {

TEST_CASE("only a wide network gets other settings", "[verify]") {
  const Policy narrow = policy_for(256, NormKind::l2), wide = policy_for(768, NormKind::l2);
  CHECK((!narrow.is_wide && narrow.schedule.defaults == Options() && narrow.search.start == 0.1));
  CHECK((wide.is_wide && wide.schedule.narrowings == 0 && wide.search.start == 0.01));
}

TEST_CASE("a scouted radius is rigorous, even if the scout is another network", "[verify]") {
  for (const double level : {1.0, 2.0}) {
    const CertifiedRadius found =
        scouted_radius(plain::half_plane<Float32>(level), plain::half_plane(), Eigen::Vector2d(0, 0), {}, 1);
    CHECK((found.rigorous && 0.199 < found.radius && found.radius < 0.2));
  }
}

TEST_CASE("a search shows its best radius so far, and keeps that when it is stopped", "[verify]") {
  std::atomic<bool> stop = false;
  std::vector<double> shown;
  const auto observer = [&](double radius) {
    shown.push_back(radius);
    stop = true;
  };
  const CertifiedRadius found = scouted_radius(plain::half_plane<Float32>(), plain::half_plane(), Eigen::Vector2d(0, 0),
                                               {}, 1, {}, {.start = 0.01, .stop = &stop, .observer = observer});
  CHECK(shown == std::vector{0.01});
  CHECK((found.rigorous && found.timed_out && 0.0099 < found.radius && found.radius <= 0.01));
}

}  // namespace deept::test
