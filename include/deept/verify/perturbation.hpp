#pragma once

#include <algorithm>
#include <numeric>
#include <optional>
#include <vector>

#include <deept/domain/multi_norm_zonotope.hpp>

namespace deept {

/// What an attacker may do to an input, given a radius.
struct Perturbation {
  NormKind norm = NormKind::l2;
  std::optional<Index> row = std::nullopt;  ///< the one row that moves, such as a token; otherwise all do
  bool clip = false;                        ///< entries stay within [0, 1], as pixels must
  std::vector<Index> rows = {};             ///< in place of `row`: several that move, each in a ball of its own
  /// If not empty, only these entries move. They count within each row that is named, or else through the input.
  std::vector<Index> features = {};
  /// If not empty, a factor on the radius for each entry of the input, or for each entry of a row.
  std::vector<double> scale = {};
};

namespace detail {

/// The entries that a perturbation moves, ball after ball. A step says how far each goes, in units of its scale.
class MovingEntries {
 public:
  template <Backend B>
  MovingEntries(const Tensor<B>& input, const Perturbation& perturbation) {
    const Shape& shape = input.shape();
    if (perturbation.clip) {
      for (const auto value : input.values())
        require(0 <= value && value <= 1, "clip: the input holds ", value, ", outside [0, 1]");
    }
    require(!perturbation.row || perturbation.rows.empty(), "Perturbation: give row or rows, but not both");
    const std::vector<Index> rows = perturbation.row ? std::vector{*perturbation.row} : perturbation.rows;
    check_rows("Perturbation", shape, rows);
    check_scale(perturbation.scale, shape);
    if (rows.empty()) add_ball(0, shape.size(), perturbation);
    for (const Index row : rows) add_ball(row * shape.columns(), shape.columns(), perturbation);
    require(size() > 0, "Perturbation: no entry moves, since each has a scale of 0");
  }

  /// Some of the entries, as places among them all.
  struct Ball {
    Index first;
    Index count;
  };

  Index size() const { return std::ssize(entries_); }
  const std::vector<Index>& entries() const { return entries_; }
  const std::vector<Ball>& balls() const { return balls_; }
  Eigen::ArrayXd scales() const { return Eigen::ArrayXd::Map(scales_.data(), size()); }

  Eigen::ArrayXd part_of(const Eigen::VectorXd& x) const { return x(entries_); }
  Eigen::ArrayXd step(const Eigen::VectorXd& from, const Eigen::VectorXd& to) const {
    return (part_of(to) - part_of(from)) / scales();
  }

  /// The least radius that reaches `step`.
  double distance(NormKind norm, const Eigen::ArrayXd& step) const {
    double most = 0;
    for (const auto& [first, count] : balls_)
      most = std::max(most, norm_of(norm, std::span(step.data() + first, count)));
    return most;
  }

 private:
  static void check_scale(const std::vector<double>& scale, const Shape& shape) {
    const Index count = std::ssize(scale);
    require(count == 0 || count == shape.size() || count == shape.columns(), "Perturbation: scale has ", count,
            " factors, but needs one for each entry of shape ", shape, " or of one row");
    for (const double factor : scale)
      require(std::isfinite(factor) && factor >= 0, "Perturbation: scale holds ", factor, ", which is not a size");
  }

  void add_ball(Index start, Index length, const Perturbation& perturbation) {
    std::vector<bool> moves(length, perturbation.features.empty());
    for (const Index feature : perturbation.features) {
      require(0 <= feature && feature < length, "Perturbation: feature ", feature, " is not from 0 to ", length - 1);
      moves[feature] = true;
    }
    const Index first = size();
    for (Index e = start; e < start + length; ++e) {
      const double factor = perturbation.scale.empty() ? 1 : perturbation.scale[e % std::ssize(perturbation.scale)];
      if (!moves[e - start] || factor == 0) continue;
      entries_.push_back(e);
      scales_.push_back(factor);
    }
    if (size() > first) balls_.push_back({first, size() - first});
  }

  std::vector<Index> entries_;
  std::vector<double> scales_;
  std::vector<Ball> balls_;
};

}  // namespace detail

/// A zonotope that holds every input which `perturbation` can reach from `input`, for `Z` of the same norm.
/// Clipping is exact under l-inf. A clipped l1 or l2 ball is no zonotope, so the whole ball stands in for it.
template <Zonotope Z>
Z region(const TensorOf<Z>& input, const Perturbation& perturbation, double radius) {
  using Scalar = typename Z::Scalar;
  detail::require(perturbation.norm == Z::NormType::kind, "region: the perturbation's norm is not the zonotope's");
  detail::checked_radius<Scalar>("region", radius);
  const detail::MovingEntries moving(input, perturbation);
  Eigen::VectorXd reaches = Eigen::VectorXd::Zero(input.size());
  reaches(moving.entries()) = radius * moving.scales().matrix();
  if (!perturbation.clip || perturbation.norm != NormKind::linf)
    return Z::stretched_ball(input, {reaches.begin(), reaches.end()},
                             moving.balls().size() > 1 ? input.shape().rows() : 1);
  auto lower = input.values(), upper = lower;
  for (const Index e : moving.entries()) {
    const auto reach = detail::checked_radius<Scalar>("region", reaches[e]);
    lower[e] = std::max<Scalar>(lower[e] - reach, 0);
    upper[e] = std::min<Scalar>(upper[e] + reach, 1);
  }
  return Z::box({input.shape(), lower}, {input.shape(), upper});
}

}  // namespace deept
