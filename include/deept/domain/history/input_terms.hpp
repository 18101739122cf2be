#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <vector>

#include <deept/domain/history/ball_minimum.hpp>
#include <deept/domain/history/spread.hpp>
#include <deept/domain/origin.hpp>

namespace deept::detail {

namespace tuning {
inline constexpr Index most_line_entries = Index{1} << 22;  ///< in all the squares of a round
inline constexpr double corner_tie = 0.03;                  ///< corners within this share of the worst are blended
inline constexpr double least_corner_share = 1e-3;
inline constexpr double ball_weight_floor = 0.003;  ///< as a share of the mean
}  // namespace tuning

/// The largest value of `weights . xi` over the balls of `origin`. `direction` gets the `xi` that attains it.
inline double support(const Origin& origin, const Eigen::VectorXd& weights, Eigen::VectorXd& direction) {
  direction.setZero(weights.size());
  if (!weights.allFinite()) return infinity<double>;
  double total = 0;
  for (Index first = 0; first < weights.size(); first += origin.ball_size) {
    const auto ball = weights.segment(first, origin.ball_size);
    Index largest = 0;
    const double norm = origin.norm == NormKind::l2 ? ball.norm() : ball.cwiseAbs().maxCoeff(&largest);
    if (norm > 0 && origin.norm == NormKind::l2) direction.segment(first, origin.ball_size) = ball / norm;
    if (norm > 0 && origin.norm != NormKind::l2) direction[first + largest] = ball[largest] / norm;
    total += norm;
  }
  return total;
}

inline Eigen::VectorXd ball_sums(const Eigen::VectorXd& values, Index ball_size) {
  Eigen::VectorXd sums = Eigen::VectorXd::Zero(values.size() / ball_size);
  for (Index s = 0; s < values.size(); ++s) sums[s / ball_size] += values[s];
  return sums;
}

/// For positive `w` that sum to 1, the vector of all `sqrt(w_g) xi_g` lies in one unit l2 ball. This is `1 / sqrt(w_g)`
/// for each symbol, for `w` in proportion to `weights`.
inline Eigen::VectorXd stretches_for(const Eigen::VectorXd& weights, Index ball_size) {
  const double total = weights.sum() * (1 + sum_error(weights.size()));
  Eigen::VectorXd stretches(weights.size() * ball_size);
  for (Index s = 0; s < stretches.size(); ++s) stretches[s] = std::sqrt(total / weights[s / ball_size]);
  return stretches;
}

/// The part of a backward bound that depends on the input's symbols `xi`: a linear term, less a convex cost. Keeping
/// the cost a function of `xi` matters because no one input makes every neuron's error worst at once.
class InputTerms {
 public:
  /// How a cost may depend on `xi`.
  enum class Costs {
    constant,
    at_corners,  ///< one l1 ball: any convex cost, given at the corners `+e_a` and then `-e_a`
    squares,     ///< l2 or l-inf: a sum of squares of linear functions
  };

  /// One corner of an l1 ball, with its share in the worst case.
  struct Corner {
    Index symbol;
    double sign;
    double share;
  };

  /// The most symbols for which a round may go through every corner, or factor a matrix of that order.
  static constexpr Index most_symbols = 1024;

  static Costs costs_for(const Origin* origin) {
    if (!origin) return Costs::constant;
    if (origin->norm != NormKind::l1) return Costs::squares;
    return origin->balls == 1 && origin->symbols() <= most_symbols ? Costs::at_corners : Costs::constant;
  }

  /// Whether so many costs may depend on the input. A round factors a matrix whose order is the number of symbols or of
  /// squares, whichever is less.
  static bool follows(const Origin* origin, Index costs) {
    if (costs_for(origin) == Costs::constant) return false;
    return origin->symbols() <= most_symbols ||
           (costs <= most_symbols && costs * origin->symbols() <= tuning::most_line_entries);
  }

  explicit InputTerms(const Origin* origin) : origin_(origin) {}

  const Origin* origin() const { return origin_; }

  /// Whether there is room for so many more costs in every round. If so, they have it.
  bool admit(Index costs) {
    const bool fits = follows(origin_, admitted_ + costs);
    if (fits) admitted_ += costs;
    return fits;
  }

  /// Adds `cost(k)`, which is not negative, at each corner `k`.
  template <class Cost>
  void add_at_corners(Cost cost) {
    if (corner_terms_++ == 0) corner_costs_.setZero(2 * origin_->symbols());
    for (Index k = 0; k < corner_costs_.size(); ++k) corner_costs_[k] += cost(k);
  }

  /// Adds the cost `(factor line . xi)^2`.
  void add_square(double factor, const Eigen::VectorXd& line) {
    squares_.resize(squares_.size() + line.size());
    Eigen::VectorXd::Map(&squares_[squares_.size() - line.size()], line.size()) = factor * line;
  }

  /// A lower bound on `linear . xi` less the costs, which are then cleared.
  double minimise(const Eigen::VectorXd& linear) {
    is_spread_ = false;
    const double bound = costs_for(origin_) == Costs::at_corners ? over_corners(linear)
                         : squares_.empty()                      ? -support(*origin_, -linear, worst_)
                                                                 : with_squares(linear);
    corner_terms_ = 0;
    squares_.clear();
    return bound;
  }

  /// Where the last bound was nearly attained. Tuning steers by these, so they affect tightness alone.
  const Eigen::VectorXd& worst() const { return worst_; }
  const std::vector<Corner>& worst_corners() const { return corners_; }
  /// The size of `line . xi` there.
  double worst_size(const Eigen::VectorXd& line) const {
    return is_spread_ ? spread_.size_along(line) : std::abs(line.dot(worst_));
  }

 private:
  /// A concave function is least at a corner. The worst case blends those that nearly tie, or tuning would chase each
  /// in turn.
  double over_corners(const Eigen::VectorXd& linear) {
    const Index n = linear.size();
    Eigen::VectorXd values(2 * n), shares(2 * n);
    for (Index k = 0; k < 2 * n; ++k) {
      const double cost = corner_terms_ > 0 ? corner_costs_[k] * (1 + sum_error(corner_terms_)) : 0;
      values[k] = (k < n ? linear[k] : -linear[k - n]) - cost;
    }
    corners_.clear();
    worst_.setZero(n);
    if (!values.allFinite()) return -infinity<double>;
    const double least = values.minCoeff();
    for (Index k = 0; k < 2 * n; ++k)
      shares[k] = std::exp((least - values[k]) / (tuning::corner_tie * std::abs(least) + smallest_normal<double>));
    shares /= shares.sum();
    for (Index k = 0; k < 2 * n; ++k) {
      if (shares[k] < tuning::least_corner_share) continue;
      corners_.push_back({k % n, k < n ? 1.0 : -1.0, shares[k]});
      worst_[k % n] += corners_.back().sign * shares[k];
    }
    return least;
  }

  /// Over one l2 ball that holds all of the origin's.
  double with_squares(const Eigen::VectorXd& linear) {
    const Index n = linear.size();
    Eigen::MatrixXd lines = Eigen::MatrixXd::Map(squares_.data(), n, std::ssize(squares_) / n);
    if (origin_->balls == 1) return minimise_on_ball(linear, lines, worst_, shift_);
    Eigen::VectorXd weights = spread_.approach(linear, lines, origin_->ball_size);
    weights.array() += tuning::ball_weight_floor * weights.mean();
    const Eigen::VectorXd stretch = stretches_for(weights, origin_->ball_size);
    for (Index k = 0; k < lines.cols(); ++k) lines.col(k).array() *= stretch.array();
    const double bound = minimise_on_ball(stretch.cwiseProduct(linear), lines, worst_, shift_);
    worst_ = spread_.mean();
    is_spread_ = true;
    return bound;
  }

  const Origin* origin_;
  Index admitted_ = 0;
  Eigen::VectorXd corner_costs_;
  Index corner_terms_ = 0;
  std::vector<double> squares_;
  double shift_ = 0;  // where the last `minimise_on_ball` ended
  Spread spread_;
  bool is_spread_ = false;  // whether the last worst case is `spread_`
  Eigen::VectorXd worst_;
  std::vector<Corner> corners_;
};

}  // namespace deept::detail
