#pragma once

#include <memory>

#include <deept/backend/host/inverse.hpp>
#include <deept/backend/host/spectrum.hpp>
#include <deept/backend/standard_arithmetic.hpp>
#include <deept/error.hpp>

namespace deept {

/// What `MonotoneOperator::solve` finds.
struct FixedPoint {
  Eigen::VectorXd z;
  double error;  ///< an upper bound on the l2 distance from `z` to the exact fixed point
};

/// `M = I - W` for a weight with `(M + M') / 2 >= m I` and `m > 0`, which gives `z = relu(W z + b)` exactly one
/// solution for each `b` (Winston and Kolter). With `w = M z - b`, that is the solution of `z >= 0, w >= 0, z w = 0`.
/// It lives on the host, in float64, with a bound on how far that is from the exact `M`. It never changes, copies are
/// cheap, and threads may share them.
class MonotoneOperator {
 public:
  /// Throws unless `W` is square, finite and strongly monotone beyond doubt: `m` must exceed `1e-9 |M|`.
  template <class = void>
  static MonotoneOperator from_weight(const Eigen::MatrixXd& W) {
    const StandardArithmetic arithmetic;
    detail::require(W.rows() > 0 && W.rows() == W.cols(), "MonotoneOperator: W must be square, but is ", W.rows(),
                    " x ", W.cols());
    return checked(Eigen::MatrixXd::Identity(W.rows(), W.rows()) - W, 0);
  }

  /// `W = (1 - m) I - A'A + B - B'`, as a monDEQ is trained. Throws unless `m` is positive and the sizes agree.
  template <class = void>
  static MonotoneOperator from_factors(double m, const Eigen::MatrixXd& A, const Eigen::MatrixXd& B) {
    const StandardArithmetic arithmetic;
    detail::require(m > 0, "MonotoneOperator: m must be positive, but is ", m);
    detail::require(B.rows() > 0 && B.rows() == B.cols() && A.cols() == B.cols(), "MonotoneOperator: A is ", A.rows(),
                    " x ", A.cols(), " and B is ", B.rows(), " x ", B.cols(),
                    ", but B must be square and as wide as A");
    const Eigen::MatrixXd skew = B.transpose() - B;
    Eigen::MatrixXd M = detail::gram_of(A.transpose());
    M += skew;
    M.diagonal().array() += m;
    return checked(M, detail::sum_error(A.rows()) * A.squaredNorm() + detail::sum_error(0) * skew.norm());
  }

  Index size() const { return matrix().rows(); }
  /// `M`, rounded.
  const Eigen::MatrixXd& matrix() const { return state_->matrix; }
  /// An upper bound on the spectral norm of `matrix()` less the exact `M`.
  double matrix_error() const { return state_->error; }
  /// The largest `m` that was verified, for both.
  double monotonicity() const { return state_->monotonicity; }

  /// The solution of `z = relu(W z + b)`. Peaceman-Rachford splitting, which always converges, finds the active neurons
  /// and a linear solve finishes. Throws `Error` if the residual stays above `1e-12 (|b| + |M| |z|)`.
  template <class = void>
  FixedPoint solve(const Eigen::VectorXd& b) const {
    detail::require(b.size() == size(), "MonotoneOperator::solve: b has ", b.size(), " entries for ", size(),
                    " neurons");
    detail::require(b.allFinite(), "MonotoneOperator::solve: b must be finite");
    using detail::image_of, detail::scaled_norm;
    Eigen::VectorXd y = Eigen::VectorXd::Zero(size());
    for (int steps = 16; steps <= 1 << 16; steps *= 2) {
      for (int step = 0; step < steps; ++step)
        y = 2 * image_of(state_->resolvent, y.cwiseAbs() + b / state_->norm) - y.cwiseAbs();
      Eigen::VectorXd guess = y;
      for (int newton = 0; newton < 8; ++newton) {
        const Eigen::MatrixXd inverse = detail::inverted_on(matrix(), guess);
        Eigen::VectorXd z = image_of(inverse, b);
        z += image_of(inverse, b - image_of(matrix(), z));
        guess = z - image_of(matrix(), z) + b;
        if (!guess.allFinite()) break;
        // `z` is exact for `b + residual`, and the fixed point is `1 / m`-Lipschitz in `b`.
        z = z.cwiseMax(0);
        Eigen::VectorXd residual = image_of(matrix(), z) - b;
        for (Index i = 0; i < size(); ++i) residual[i] = z[i] > 0 ? residual[i] : std::min(residual[i], 0.0);
        if (!(scaled_norm(residual) <= 1e-12 * (scaled_norm(b) + state_->norm * scaled_norm(z)))) continue;
        const double terms = scaled_norm(detail::absolute_image(matrix(), z)) + scaled_norm(b);
        const double shift =
            scaled_norm(residual) + detail::sum_error(size()) * terms + matrix_error() * scaled_norm(z);
        return {z, detail::above(shift / monotonicity(), size())};
      }
    }
    throw Error("MonotoneOperator::solve: the fixed point was not found; W is too badly conditioned");
  }

 private:
  struct State {
    Eigen::MatrixXd matrix;
    Eigen::MatrixXd resolvent;  ///< the inverse of `I + M / norm`
    double monotonicity;
    double norm;
    double error;
  };

  /// `M` is within `folding` of the exact matrix, but for one more rounding of its diagonal.
  template <class = void>
  static MonotoneOperator checked(const Eigen::MatrixXd& M, double folding) {
    detail::require(std::isfinite(M.squaredNorm()), "MonotoneOperator: W must be finite, and its norm too");
    const double norm = detail::spectral_norm(M), error = detail::above(folding + detail::epsilon<double> * norm);
    const double m = -detail::above(error - detail::eigenvalue_floor((M + M.transpose()) / 2));
    detail::require(m > 1e-9 * norm, "MonotoneOperator: W is not strongly monotone: the least eigenvalue of ",
                    "I - (W + W') / 2 is ", m, ", and must be above ", 1e-9 * norm);
    Eigen::MatrixXd shifted = M / norm;
    shifted.diagonal().array() += 1;
    return MonotoneOperator({M, detail::inverted(shifted), m, norm, error});
  }

  explicit MonotoneOperator(State state) : state_(std::make_shared<const State>(std::move(state))) {}

  std::shared_ptr<const State> state_;
};

}  // namespace deept
