#include <deept/transformers/arg_max.hpp>
#include <deept/transformers/extremes.hpp>
#include <deept/transformers/log.hpp>
#include <deept/transformers/quantise.hpp>
#include <deept/transformers/where.hpp>

#include "support/soundness.hpp"

namespace deept::test {

TEMPLATE_LIST_TEST_CASE("functions that jump are sound", "[transformers]", Zonotopes) {
  using Z = TestType;
  // Centres are multiples of 1/256, so this keeps a point off every jump.
  const Operand between{.centre = 0x1p-10};
  check_sound<Z>(
      [](const Z& x) { return concatenate({sign(x), floor(x), ceil(x), round(x), quantise(x, 0.25, 1, -2, 3)}, 0); },
      [](const Matrix& m) {
        const auto x = m.array();
        return (Matrix(15, 4) << x.sign(), x.floor(), x.ceil(), x.rint(), (4 * x).rint().max(-3).min(2) / 4).finished();
      },
      between);
  check_sound<Z>(
      [](const Z& x) {
        const Z a = row(x, 0), b = row(x, 1) + 0x1p-11;
        return concatenate({where(less(a, b), row(x, 2), -a), greater_equal(a, 0.0), less_equal(b, a), equal(a, b)}, 0);
      },
      [](const Matrix& x) {
        const Eigen::Array4d a = x.row(0), b = x.row(1).array() + 0x1p-11, c = x.row(2);
        return Matrix((Eigen::Matrix4d() << (a < b).select(c, -a), (a >= 0).cast<double>(), (b <= a).cast<double>(),
                       (a == b).cast<double>())
                          .finished()
                          .transpose());
      },
      between);
  const Eigen::RowVector4d apart(0, 0x1p-10, 0x1p-11, 0x1p-12);
  check_sound<Z>([&](const Z& x) { return arg_max(x + apart); },
                 [&](const Matrix& x) {
                   Matrix indices(3, 1);
                   for (Index r = 0, best = 0; r < 3; ++r) {
                     (x.row(r) + apart).maxCoeff(&best);
                     indices(r) = static_cast<double>(best);
                   }
                   return indices;
                 });
}

TEMPLATE_LIST_TEST_CASE("abs, max, min and clamp are sound", "[transformers]", Zonotopes) {
  using Z = TestType;
  check_sound<Z>(
      [](const Z& x) { return concatenate({abs(x), max(x, row(x, 0)), min(x, -x), clamp(x, -0.25, 0.5)}, 0); },
      [](const Matrix& m) {
        const auto x = m.array();
        return (Matrix(12, 4) << x.abs(), x.max(x.row(0).replicate(3, 1)), x.min(-x), x.max(-0.25).min(0.5)).finished();
      });
}

TEST_CASE("a jump costs its own height, and nothing where it is out of reach", "[transformers]") {
  const ZInf x = intervals({{0.25, 0.75}, {-0.25, 0.25}, {-3, 3}});
  check_bounds(floor(x), 0, 0, 0);
  check_bounds(floor(x), 1, -1, 0);
  check_bounds(floor(x) - x, 2, -1, 0);
  check_bounds(round(x) - x, 2, -0.5, 0.5);
  check_bounds(sign(x), 0, 1, 1);
  check_bounds(sign(x), 1, -1, 1);
  check_bounds(greater(x + 0.125, x), 2, 1, 1);
  check_bounds(quantise(x, 0.5) - x, 2, -0.25, 0.25);
  const Z2 ties = Z2::point(Eigen::Vector4d(0, 0.5, 2.5, 2.5));
  CHECK(round(ties).centre().values() == std::vector<double>{0, 0, 2, 2});
  CHECK(equal(ties, 2.5).centre().values() == std::vector<double>{0, 0, 1, 1});
  CHECK((sign(ties).centre()[0] == 0 && arg_max(ties).centre()[0] == 2));
}

TEST_CASE("choices see shared symbols, and ignore what they do not choose", "[transformers]") {
  const ZInf x = intervals({{-2, -1}}), wide = intervals({{-1, 3}});
  check_bounds(where(greater(x, 0.0), log(x), x), 0, -2, -1);
  check_bounds(where(greater(wide, 0.0), wide + 1.0, wide) - wide, 0, 0, 1);
  CHECK(is_unbounded(where(log(x), x, x)));
  check_bounds(arg_max(concatenate({wide, wide + 0.125, wide - 1.0}, 0)), 0, 1, 1);
  check_bounds(arg_max(concatenate({x - 9.0, wide, -wide}, 0)), 0, 1, 2);
  CHECK(is_unbounded(arg_max(concatenate({x, log(x)}, 0))));
  check_bounds(abs(wide) - wide * 0.5, 0, 0, 1.5);
  check_bounds(max(x, x - 1e30), 0, -2, -1);
  check_bounds(min(wide, wide + 1.0) - wide, 0, 0, 0);
  check_bounds(clamp(x, 0, 6), 0, 0, 0);
  check_refused([&] { return clamp(x, 1, 0); }, "least");
}

}  // namespace deept::test
