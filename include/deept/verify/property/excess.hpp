#pragma once

#include <cmath>
#include <vector>

#include <deept/verify/property.hpp>
#include <deept/verify/property/box.hpp>

// An inequality's excess is its terms less its bound. A clause holds only where no excess is positive, so it is ruled
// out wherever some sum of shares of them is.

namespace deept::detail::branching {

/// Twice the share of its size by which a number of a `Property` may be off.
inline constexpr double reading_error = 0x1p-43;

inline double excess(const Inequality& inequality, const Eigen::VectorXd& x, const Eigen::VectorXd& y) {
  double sum = 0;
  for (const auto& term : inequality.inputs) sum += term.coefficient * x[term.entry];
  for (const auto& term : inequality.outputs) sum += term.coefficient * y[term.entry];
  return sum - inequality.bound;
}

/// The largest excess, raised to be positive wherever the clause does not hold.
inline double shortfall(const Clause& clause, const Eigen::VectorXd& x, const Eigen::VectorXd& y) {
  double largest = -infinity<double>;
  for (const auto& inequality : clause) {
    const double value = excess(inequality, x, y);
    if (!std::isfinite(value)) return infinity<double>;
    largest = std::max(largest, value == 0 && inequality.strict ? underflow_error : value);
  }
  return largest;
}

/// `outputs . y + inputs(x)`, which lies below a sum of shares of excesses.
struct Objective {
  Eigen::VectorXd outputs;
  Plane inputs;
};

/// For `x` in `box` and outputs no larger than `output_sizes`, whichever real numbers the clause's stand for. The
/// shares may have either sign.
inline Objective objective_of(const Clause& clause, const Eigen::VectorXd& shares, const Box& box,
                              const Eigen::VectorXd& output_sizes) {
  Objective sum{Eigen::VectorXd::Zero(output_sizes.size()), {Eigen::VectorXd::Zero(box.size()), 0}};
  double size = 0, error = 0;
  Index terms = 0;
  const auto add = [&](double& total, double value, double reach) {
    total += value;
    size += (std::abs(value) + underflow_error) * reach;
    ++terms;
  };
  for (Index k = 0; k < shares.size(); ++k) {
    if (shares[k] == 0) continue;
    error = std::max(error, clause[k].error);
    add(sum.inputs.offset, -shares[k] * clause[k].bound, 1);
    for (const auto& term : clause[k].inputs)
      add(sum.inputs.slope[term.entry], shares[k] * term.coefficient, box.magnitude(term.entry));
    for (const auto& term : clause[k].outputs)
      add(sum.outputs[term.entry], shares[k] * term.coefficient, output_sizes[term.entry]);
  }
  sum.inputs.offset -= (reading_error + error + sum_error(terms)) * size;
  return sum;
}

/// Shares for `objective_of`, given a plane below each excess. An inequality on inputs alone only supports the others:
/// by itself it would give a bound that is near 0, and says nothing of the network.
inline Eigen::VectorXd shares_for(const Clause& clause, const std::vector<Plane>& planes, const Box& box) {
  std::vector<Index> of_outputs, of_inputs;
  for (Index k = 0; k < std::ssize(clause); ++k) (clause[k].outputs.empty() ? of_inputs : of_outputs).push_back(k);
  if (of_outputs.empty() || of_inputs.empty()) return best_shares(planes, box);
  std::vector<Plane> main;
  for (const Index k : of_outputs) main.push_back(planes[k]);
  Eigen::VectorXd shares = Eigen::VectorXd::Zero(std::ssize(clause));
  shares(of_outputs) = best_shares(main, box);
  Plane sum{Eigen::VectorXd::Zero(box.size()), 0};
  for (const Index k : of_outputs) sum.slope += shares[k] * planes[k].slope;
  for (const Index k : of_inputs) {
    shares[k] = best_multiplier(sum, planes[k], box);
    sum.slope += shares[k] * planes[k].slope;
  }
  return shares;
}

/// The box as it was written.
inline Box written_box(const PropertyCase& one) {
  const Index size = std::ssize(one.lower);
  return {Eigen::VectorXd::Map(one.lower.data(), size), Eigen::VectorXd::Map(one.upper.data(), size)};
}

/// Where witnesses must lie.
inline Box witness_box(const PropertyCase& one) {
  Box box = written_box(one);
  for (Index i = 0; i < std::ssize(one.inner_lower); ++i) {
    if (one.inner_lower[i] <= one.inner_upper[i])
      std::tie(box.lower[i], box.upper[i]) = std::pair(one.inner_lower[i], one.inner_upper[i]);
  }
  return box;
}

/// A box that holds every one that `written` may stand for.
inline Box outer_box(const Box& written) {
  return {written.lower - reading_error * written.lower.cwiseAbs(),
          written.upper + reading_error * written.upper.cwiseAbs()};
}

}  // namespace deept::detail::branching
