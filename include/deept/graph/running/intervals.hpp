#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include <deept/backend/rounding/interval.hpp>
#include <deept/graph/graph.hpp>

// A graph in interval arithmetic, to confirm what happens at one point. Unlike a rigorous zonotope, an interval can be
// a single number. So it settles ties, as at a ReLU that is off or at the limit of a clip, and follows a cast exactly.

namespace deept::detail {

using IntervalList = std::vector<Interval>;

/// A rigorous form without symbols that holds `intervals`.
template <Backend B>
AffineForm<B> form_holding(const IntervalList& intervals, const Shape& shape) {
  Eigen::VectorXd centres(shape.size()), half_widths(shape.size());
  for (Index e = 0; e < shape.size(); ++e) {
    centres[e] = intervals[e].low / 2 + intervals[e].high / 2;
    half_widths[e] = intervals[e].high / 2 - intervals[e].low / 2;
  }
  return charge_error(made_rigorous<B>({shape, to_buffer<B>(centres)}), to_buffer<B>(half_widths));
}

template <Backend B>
IntervalList intervals_of(const AffineForm<B>& x) {
  const Buffer<B> reach = radii(x);
  const auto lower = ends(x.centre, reach, -1).to_host(), upper = ends(x.centre, reach, 1).to_host();
  IntervalList intervals;
  for (Index e = 0; e < x.size(); ++e) intervals.push_back({lower[e], upper[e]});
  return intervals;
}

/// How many binary digits it takes to write all `numbers` in fixed point. Infinite if a product of one could leave the
/// range of normal numbers.
template <class Numbers>
double bits_spanned(const Numbers& numbers) {
  constexpr int widest_exponent = 400, digits = std::numeric_limits<double>::digits;
  int highest = -widest_exponent, lowest = widest_exponent;
  for (const double number : numbers) {
    if (number == 0) continue;
    int exponent = 0;
    const double fraction = std::frexp(std::abs(number), &exponent);
    if (!std::isfinite(number) || std::abs(exponent) > widest_exponent) return infinity<double>;
    highest = std::max(highest, exponent);
    lowest = std::min(lowest,
                      exponent - digits + std::countr_zero(static_cast<std::uint64_t>(std::ldexp(fraction, digits))));
  }
  return std::max(highest - lowest, 0);
}

/// The result of one node, given those of all before it.
template <Backend B>
class IntervalNode {
 public:
  IntervalNode(const std::vector<Node<B>>& nodes, Index i, const std::vector<IntervalList>& values)
      : nodes_(nodes), node_(nodes[i]), values_(values), weight_(node_.weight.to_host()) {}

  IntervalList operator()(op::Constant) const {
    return each([&](Index e) { return weighted(e, {1}); });
  }
  IntervalList operator()(const op::Gather& gather) const {
    return each([&](Index e) { return gather.source[e] < 0 ? Interval{} : operand()[gather.source[e]]; });
  }
  IntervalList operator()(const op::Limited&) const { return operand(); }
  IntervalList operator()(op::Add) const {
    return each([&](Index e) { return operand()[e] + operand(1)[e]; });
  }
  IntervalList operator()(op::Shift) const {
    return each([&](Index e) { return operand()[e] + weighted(e, {1}); });
  }
  IntervalList operator()(op::Scale) const {
    return each([&](Index e) { return weighted(e, operand()[e]); });
  }

  IntervalList operator()(op::Linear) const {
    constexpr Index most_products = Index{1} << 22;  // more would take long here, and are never all exact
    const Index outputs = node_.shape.columns(), inputs = std::ssize(weight_) / outputs;
    if (node_.shape.size() * inputs > most_products) return sums(inputs);
    return each([&](Index e) {
      Interval sum;
      for (Index k = 0; k < inputs; ++k)
        sum = sum + weighted(e % outputs * inputs + k, operand()[e / outputs * inputs + k]);
      return sum;
    });
  }

  IntervalList operator()(const op::Convolve&) const { return sums(std::ssize(weight_) / node_.shape[0]); }

  IntervalList operator()(const op::Activate&) const {
    if (!node_.is_relu()) return by_transformer();
    return each([&](Index e) { return larger(operand()[e], {}); });
  }

  IntervalList operator()(const op::Curve& curve) const {
    if (!curve.is_staircase()) return by_transformer();
    return each([&](Index e) {
      const Interval& x = operand()[e];
      return x.is_bounded() ? Interval{staircase_at(curve.kind, x.low), staircase_at(curve.kind, x.high)} : x;
    });
  }

  IntervalList operator()(const op::ArgMax&) const {
    IntervalList indices = by_transformer();
    for (Interval& index : indices) index = {std::ceil(index.low), std::floor(index.high)};
    return indices;
  }

  IntervalList operator()(const op::MaxPool& pool) const {
    const Taps taps(pool.window, pool.operand);
    return each([&](Index e) {
      const auto at = [&](Index tap) {
        return operand()[taps.entry_or_other(e / taps.positions(), e % taps.positions(), tap)];
      };
      Interval largest = at(0);
      for (Index tap = 1; tap < taps.count(); ++tap) largest = larger(largest, at(tap));
      return largest;
    });
  }

  IntervalList operator()(const op::Round& error) const {
    if (!error.is_nearest) return by_transformer();
    const FloatFormat format(error.type);
    return each([&](Index e) {
      const auto [low, high] = operand()[e];
      return error.may_be_wider ? Interval{format.below(low), format.above(high)}
                                : Interval{format.nearest(low), format.nearest(high)};
    });
  }

  template <class Other>
  IntervalList operator()(const Other&) const {
    return by_transformer();
  }

 private:
  const IntervalList& operand(Index which = 0) const { return values_[node_.operands[which]]; }

  Interval weighted(Index k, const Interval& x) const {
    return (weight_[k] * x).widened_by(node_.has_exact_weight ? 0 : weight_error);
  }

  static Interval larger(const Interval& a, const Interval& b) {
    if (!a.is_bounded() || !b.is_bounded()) return Interval::unbounded();
    return {std::max(a.low, b.low), std::max(a.high, b.high)};
  }

  template <class F>
  IntervalList each(F f) const {
    IntervalList result(node_.shape.size());
    for (Index e = 0; e < std::ssize(result); ++e) {
      result[e] = f(e);
      if (!result[e].is_bounded()) result[e] = Interval::unbounded();
    }
    return result;
  }

  /// A layer whose sums have at most so many `terms`. In a binarised network none is rounded, and some are exactly 0.
  IntervalList sums(Index terms) const {
    Eigen::VectorXd x(operand().size());
    for (Index e = 0; e < x.size(); ++e)
      x[e] = operand()[e].low == operand()[e].high ? operand()[e].low : not_a_number<double>;
    const double bits = bits_spanned(x) + bits_spanned(weight_) + std::log2(terms);
    if (!node_.has_exact_weight || !(bits < std::numeric_limits<double>::digits)) return by_transformer();
    const auto y = apply_node<B>(node_, {{nodes_[node_.operands[0]].shape, to_buffer<B>(x)}}).centre.to_host();
    return each([&](Index e) { return Interval{y[e]}; });
  }

  IntervalList by_transformer() const {
    std::vector<AffineForm<B>> operands;
    for (const Index from : node_.operands) operands.push_back(form_holding<B>(values_[from], nodes_[from].shape));
    return intervals_of(apply_node(node_, std::move(operands), {.method = Method::fast, .sum_refinement = false}));
  }

  const std::vector<Node<B>>& nodes_;
  const Node<B>& node_;
  const std::vector<IntervalList>& values_;
  std::vector<double> weight_;
};

/// Holds the outputs of a float64 `graph` for all inputs in `input`. Each linear layer widens it about tenfold.
/// If `only_order` matters, they may be those before a final softmax.
template <Backend B>
IntervalList graph_intervals(const Graph<B>& graph, IntervalList input, bool only_order = false) {
  const auto& nodes = nodes_of(graph);
  const std::vector<Index> last_reader = last_readers(nodes);
  std::vector<IntervalList> values{std::move(input)};
  for (Index i = 1; i < std::ssize(nodes); ++i) {
    check_time_limit();
    if (only_order && is_final_softmax(nodes, i)) return std::move(values[nodes[i].operands[0]]);
    IntervalList result = std::visit(IntervalNode<B>(nodes, i, values), nodes[i].operation);
    values.push_back(std::move(result));
    for (const Index operand : nodes[i].operands) {
      if (last_reader[operand] == i) values[operand] = IntervalList();
    }
  }
  return std::move(values.back());
}

}  // namespace deept::detail
