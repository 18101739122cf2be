#include <deept/backend/standard_arithmetic.hpp>
#include <deept/verify/certify.hpp>

#include "support/plain.hpp"

namespace deept::test {

TEST_CASE("a verifier sets its own rounding mode, and a rigorous transformer refuses another", "[backend]") {
  using Z = MultiNormZonotope<Rigorous<Float64>, L2>;
  Schedule schedule;
  schedule.rigorous = true;
  const auto model = plain::half_plane();
  const auto margin = [&] { return certify(model, Eigen::Vector2d(0.01, 0.03), {}, 0.1, 1, schedule).margin; };
  const double expected = margin();
  const Z x = Z::ball(Eigen::Vector2d(0, 0), 1);
  for (const int mode : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}) {
    std::fesetround(mode);
    const double found = margin();
    const std::string refusal = message_of<Error>([&] { relu(x); });
    const int left = std::fegetround();
    std::fesetround(FE_TONEAREST);
    CHECK((found == expected && left == mode && contains(refusal, "StandardArithmetic")));
  }
}

#if defined(_OPENMP) && !defined(DEEPT_WITH_THRUST)
TEST_CASE("each of the CPU backend's threads rounds to nearest", "[backend]") {
  const int before = thread_count();
  set_threads(2);
  DEEPT_OMP(parallel)
  std::fesetround(FE_UPWARD);
  const auto sums = detail::tabulate<Float64>(1024, 1024, [](Index, Index e) { return 1 + 0x1p-70 * (e + 1.0); });
  DEEPT_OMP(parallel)
  std::fesetround(FE_TONEAREST);
  set_threads(before);
  CHECK(detail::to_vector(sums).maxCoeff() == 1);
}
#endif

}  // namespace deept::test
