#pragma once

#include <Eigen/Core>
#include <random>

#include <deept/backend/host/matrix.hpp>
#include <deept/backend/rounding/roundoff.hpp>

namespace deept::detail {

namespace tuning {
inline constexpr int first_spread_steps = 8;
inline constexpr int later_spread_steps = 3;
inline constexpr double spread_nudge = 0.01;
}  // namespace tuning

/// The worst case of `g . xi - |B' xi|^2` over several l2 balls, relaxed to a random point (docs/tight.md, lemma 18).
/// Each symbol has a row: its mean, and then its weight on a few independent signs. It steers tuning, and affects
/// tightness alone.
class Spread {
 public:
  bool empty() const { return rows_.size() == 0; }

  /// Moves towards the worst case, from where the last call ended. Returns for each ball how hard the function pulls on
  /// it, which at the worst case is that ball's best weight in one l2 ball around all.
  Eigen::VectorXd approach(const Eigen::VectorXd& g, const Eigen::MatrixXd& B, Index ball_size) {
    const int steps = empty() ? tuning::first_spread_steps : tuning::later_spread_steps;
    if (empty()) rows_.setZero(g.size(), rank);
    // A column that has shrunk to nothing would take too long to grow again.
    const double nudge = tuning::spread_nudge / std::sqrt(static_cast<double>(ball_size));
    for (Index k = g.size(); k < rows_.size(); ++k) rows_.data()[k] += random_() % 2048 < 1024 ? nudge : -nudge;
    const Eigen::MatrixXd turned = transposed(B);
    Eigen::VectorXd pulls(g.size() / ball_size), scales(g.size());
    for (int step = 0; step < steps; ++step) {
      rows_ = product_of(B, product_of(turned, rows_));
      rows_.col(0) -= g / 2;
      scales.setZero();
      for (Index k = 0; k < rows_.cols(); ++k) scales += rows_.col(k).cwiseAbs2();
      for (Index ball = 0; ball < pulls.size(); ++ball) {
        auto segment = scales.segment(ball * ball_size, ball_size);
        pulls[ball] = std::sqrt(segment.sum()) + underflow_error;
        segment.setConstant(1 / pulls[ball]);
      }
      for (Index k = 0; k < rows_.cols(); ++k) rows_.col(k).array() *= scales.array();
    }
    return pulls;
  }

  Eigen::VectorXd mean() const { return rows_.col(0); }

  /// The root of the mean square of `line . xi`.
  double size_along(const Eigen::VectorXd& line) const { return transposed_image_of(rows_, line).norm(); }

 private:
  static constexpr Index rank = 12;

  Eigen::MatrixXd rows_;
  std::minstd_rand random_;
};

}  // namespace deept::detail
