#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include <deept/verify/property/box.hpp>

// Multipliers from a small linear program. Any that are not negative are sound, so nothing rests on this being right.

namespace deept::detail::branching {

namespace tuning {
inline constexpr double least_pivot = 1e-9;  ///< as a share of its row's largest entry
inline constexpr Index pivots_a_constraint = 20;
}  // namespace tuning

/// The dual simplex method on `min base(x)`, for `x` in a box where no constraint is positive. Each variable is
/// measured from the bound at which it rests: an input from an end of its range, and a constraint's slack from 0.
class DualSimplex {
 public:
  DualSimplex(const Plane& base, const std::vector<Plane>& constraints, const Box& box)
      : inputs_(box.size()),
        rows_(std::ssize(constraints)),
        table_(rows_ + 1, inputs_ + rows_ + 1),
        widths_(inputs_ + rows_) {
    const Eigen::VectorXd corner = lowest_corner(base, box);
    table_.setZero();
    widths_ << box.upper - box.lower, Eigen::VectorXd::Constant(rows_, infinity<double>);
    for (Index r = 0; r <= rows_; ++r) {
      const Plane& plane = r < rows_ ? constraints[r] : base;
      for (Index i = 0; i < inputs_; ++i) table_(r, i) = base.slope[i] > 0 ? plane.slope[i] : -plane.slope[i];
      value(r) = -(plane.slope.dot(corner) + plane.offset);
      if (r == rows_) break;
      table_(r, inputs_ + r) = 1;
      basis_.push_back(inputs_ + r);
    }
  }

  /// Those for which the sum's least value is highest, or the first that raise it to `enough`.
  Eigen::VectorXd multipliers(double enough) && {
    for (Index pivots = 0; pivots < tuning::pivots_a_constraint * rows_ && -value(rows_) < enough; ++pivots) {
      const auto row = most_violated();
      if (!row) break;
      const auto column = entering(*row);
      // Without one, no input meets the constraints, and the bound rises without end.
      const double step =
          column ? table_(rows_, *column) / -table_(*row, *column) : (enough + value(rows_)) / -value(*row);
      table_.row(rows_) += step * table_.row(*row);
      if (!column) break;
      pivot(*row, *column);
    }
    return table_.row(rows_).segment(inputs_, rows_).unaryExpr([](double x) { return x > 0 ? x : 0; }).transpose();
  }

 private:
  /// That of a row's basic variable. The last row has the negative of the bound.
  double& value(Index row) { return table_(row, table_.cols() - 1); }

  /// The row whose variable is farthest outside its range. It is then measured so that its value is negative.
  std::optional<Index> most_violated() {
    const auto violation = [&](Index r) { return std::max(-value(r), value(r) - widths_[basis_[r]]); };
    Index worst = 0;
    for (Index r = 1; r < rows_; ++r) worst = violation(r) > violation(worst) ? r : worst;
    if (!(violation(worst) > 0)) return std::nullopt;
    if (value(worst) > 0) {
      table_.row(worst) *= -1;
      table_(worst, basis_[worst]) = 1;
      value(worst) += widths_[basis_[worst]];
    }
    return worst;
  }

  /// The variable that raises a row's at the least cost.
  std::optional<Index> entering(Index row) const {
    const double least = tuning::least_pivot * table_.row(row).head(widths_.size()).cwiseAbs().maxCoeff();
    const auto cost = [&](Index k) { return table_(rows_, k) / -table_(row, k); };
    std::optional<Index> best;
    for (Index k = 0; k < widths_.size(); ++k) {
      if (table_(row, k) < -least && (!best || cost(k) < cost(*best))) best = k;
    }
    return best;
  }

  void pivot(Index row, Index column) {
    table_.row(row) /= double{table_(row, column)};
    for (Index r = 0; r < rows_; ++r) {
      if (r != row) table_.row(r) -= double{table_(r, column)} * table_.row(row);
    }
    basis_[row] = column;
  }

  Index inputs_;
  Index rows_;
  Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> table_;
  Eigen::VectorXd widths_;
  std::vector<Index> basis_;
};

}  // namespace deept::detail::branching
