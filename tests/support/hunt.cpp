#include "support/hunt.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace deept::test {
namespace {

using Vector = Eigen::VectorXd;

// A climb runs none of the library's code, yet 16 of them take most of a sanitized run. So that leaves the search to
// the other builds, of which `tests/run` always makes one.
#ifdef DEEPT_SANITIZED
constexpr int climbs = 2;
#else
constexpr int climbs = 16;
#endif

/// The symbol values that go farthest along `direction`.
Vector corner(const std::vector<OriginPtr>& origins, const Vector& direction) {
  Vector symbols = Vector::Zero(direction.size());
  Index first = 0;
  for (const OriginPtr& origin : origins) {
    for (Index g = 0; g < origin->balls; ++g, first += origin->ball_size) {
      const auto part = direction.segment(first, origin->ball_size);
      Index largest = 0;
      if (!(part.cwiseAbs().maxCoeff(&largest) > 0) || !part.allFinite()) continue;
      if (origin->norm == NormKind::l2) {
        symbols.segment(first, origin->ball_size) = part.stableNormalized();
      } else {
        symbols[first + largest] = part[largest] > 0 ? 1 : -1;
      }
    }
  }
  return symbols;
}

}  // namespace

double worst_violation(const Promise& promise, unsigned seed) {
  std::mt19937 random(seed);
  const auto random_corner = [&] {
    return corner(promise.origins,
                  Vector::NullaryExpr(promise.X.cols(), [&] { return std::normal_distribution<>()(random); }));
  };
  const Eigen::ArrayXd size =
      1 + promise.y0.array().abs() + promise.Y.cwiseAbs().rowwise().sum().array() + promise.slack.array();
  double worst = -HUGE_VAL;
  const auto visit = [&](const Vector& symbols) {
    const Vector gap =
        promise.directions * promise.exact(promise.x0 + promise.X * symbols) - promise.y0 - promise.Y * symbols;
    const Eigen::ArrayXd excess = (gap.array().abs() - promise.slack.array()) / size;
    worst = excess.hasNaN() ? HUGE_VAL : std::max(worst, excess.maxCoeff());
  };

  visit(Vector::Zero(promise.X.cols()));
  for (int sample = 0; sample < 40; ++sample)
    visit(random_corner() * (sample % 2 ? 1 : std::uniform_real_distribution<>()(random)));

  // Frank-Wolfe ascent on the gap in one direction, with the function's gradient from finite differences.
  for (int climb = 0; climb < climbs && promise.X.cols() > 0; ++climb) {
    const auto line = static_cast<Index>(random() % promise.directions.rows());
    const Vector direction = promise.directions.row(line);
    const double sign = climb % 2 ? 1 : -1;
    Vector symbols = random_corner();
    for (int step = 0; step < 8; ++step) {
      const Vector x = promise.x0 + promise.X * symbols;
      const double value = direction.dot(promise.exact(x));
      const Vector slope = Vector::NullaryExpr(x.size(), [&](Index i) {
        return (direction.dot(promise.exact(x + 1e-7 * Vector::Unit(x.size(), i))) - value) / 1e-7;
      });
      const Vector target =
          corner(promise.origins, sign * (promise.X.transpose() * slope - promise.Y.row(line).transpose()));
      visit(target);
      symbols += (step < 5 ? 1 : 0.4) * (target - symbols);
      visit(symbols);
    }
  }
  return worst;
}

}  // namespace deept::test
