#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include <deept/backward/walk/tuned_ranges.hpp>
#include <deept/graph/running/intervals.hpp>

// Follows known ranges through a graph, as far as its output or a function with a limited domain can use them.

namespace deept::detail {

namespace tuning {
inline constexpr Index most_score_pairs = 256;  ///< in a final softmax, for each to get a backward pass
}  // namespace tuning

/// Whether the node is a function of one entry that never falls.
template <Backend B>
bool never_falls(const Node<B>& node) {
  using Curve = op::Curve;
  if (const auto* activation = node.template as<op::Activate>()) return range_of(*activation).low > no_limits.low;
  if (const auto* curve = node.template as<Curve>())
    return curve->kind != Curve::sin && curve->kind != Curve::cos && curve->kind != Curve::mish && curve->exponent >= 0;
  return node.applies(op::Function::erf) || node.applies(op::Function::exp) || node.applies(op::Function::sqrt);
}

/// The ranges of one node, given those of all before it.
template <Backend B>
class RangeNode {
 public:
  RangeNode(const std::vector<Node<B>>& nodes, Index i, const std::vector<KnownRanges>& ranges, bool rigorous)
      : nodes_(nodes), node_(nodes[i]), ranges_(ranges), rigorous_(rigorous) {}

  /// Whether they depend on those of its operands.
  static bool reads_operands(const Node<B>& node) {
    const bool is_sum = node.template is<op::Linear>() && node.shape.columns() == 1;
    return is_sum || never_falls(node) ||
           node.template is<op::Gather, op::Add, op::Shift, op::Scale, op::Mean, op::MaxPool, op::Join, op::Limited,
                            op::Reduce>();
  }

  KnownRanges operator()(op::Reduce) const { return operand(); }
  KnownRanges operator()(const op::Gather& gather) const { return operand().gathered(gather.source); }
  KnownRanges operator()(op::Softmax step) const { return range_of(step); }
  KnownRanges operator()(op::LogSoftmax step) const { return range_of(step); }
  KnownRanges operator()(const op::Activate& step) const { return of_function(range_of(step)); }
  KnownRanges operator()(op::Function step) const { return of_function(range_of(step)); }
  KnownRanges operator()(const op::Curve& step) const { return of_function(range_of(step)); }

  KnownRanges operator()(const op::Limited& limited) const {
    return each([&](Index e) { return within(operand()[e], limited.range); });
  }

  KnownRanges operator()(op::Given) const {
    return KnownRanges(intervals_of(std::any_cast<const AffineForm<B>&>(node_.on_backend)));
  }

  KnownRanges operator()(op::Constant) const {
    const auto weight = node_.weight.to_host();
    return each([&](Index e) { return weighted(weight[e], {1}); });
  }

  KnownRanges operator()(op::Add) const {
    if (operand().empty() || operand(1).empty()) return {};
    return each([&](Index e) { return sum_of_ranges(operand()[e], operand(1)[e]); });
  }

  KnownRanges operator()(op::Shift) const {
    if (operand().empty()) return {};
    const auto weight = node_.weight.to_host();
    return each([&](Index e) { return sum_of_ranges(operand()[e], weighted(weight[e], {1})); });
  }

  KnownRanges operator()(op::Scale) const {
    if (operand().empty()) return {};
    const auto weight = node_.weight.to_host();
    return each([&](Index e) { return weighted(weight[e], operand()[e]); });
  }

  KnownRanges operator()(op::Mean) const { return operand().empty() ? KnownRanges() : KnownRanges(operand().hull()); }

  KnownRanges operator()(op::Linear) const {
    if (!reads_operands(node_) || operand().empty()) return {};
    const auto weight = node_.weight.to_host();
    const Index terms = std::ssize(weight);
    return each([&](Index e) {
      Interval sum;
      for (Index k = 0; k < terms; ++k) sum = sum_of_ranges(sum, weighted(weight[k], operand()[e * terms + k]));
      return sum;
    });
  }

  KnownRanges operator()(const op::MaxPool& pool) const {
    if (operand().empty()) return {};
    const Taps taps(pool.window, pool.operand);
    return each([&](Index e) {
      Interval largest{no_limits.low};
      for (Index tap = 0; tap < taps.count(); ++tap) {
        const Interval x = operand()[taps.entry_or_other(e / taps.positions(), e % taps.positions(), tap)];
        largest = {std::max(largest.low, x.low), std::max(largest.high, x.high)};
      }
      return largest;
    });
  }

  KnownRanges operator()(const op::Join& join) const {
    if (std::ranges::all_of(node_.operands, [&](Index from) { return ranges_[from].empty(); })) return {};
    const auto run_of = [&](const Shape& part) { return part[join.axis] * part.stride(join.axis); };
    std::vector<Interval> all;
    for (Index run = 0; std::ssize(all) < node_.shape.size(); ++run) {
      for (Index which = 0; which < std::ssize(join.operands); ++which) {
        const Index length = run_of(join.operands[which]);
        for (Index e = run * length; e < (run + 1) * length; ++e) all.push_back(operand(which)[e]);
      }
    }
    return KnownRanges(std::move(all));
  }

  template <class Other>
  KnownRanges operator()(const Other&) const {
    return {};
  }

 private:
  const KnownRanges& operand(Index which = 0) const { return ranges_[node_.operands[which]]; }

  Interval weighted(double weight, const Interval& x) const {
    return scaled_range(weight, x, node_.has_exact_weight ? 0 : weight_error);
  }

  template <class F>
  KnownRanges each(F f) const {
    return KnownRanges::of_each(node_.shape.size(), f);
  }

  /// One that never falls goes from its value at one end of its operand's range to that at the other.
  KnownRanges of_function(const Interval& limits) const {
    if (operand().empty() || !never_falls(node_)) return limits;
    if (node_.is_relu()) return each([&](Index e) { return within(operand()[e], limits); });
    const IntervalList least = values_at(&Interval::low), most = values_at(&Interval::high);
    return each([&](Index e) { return within({least[e].low, most[e].high}, limits); });
  }

  /// Unbounded where that end is infinite, or off the function's domain.
  IntervalList values_at(double Interval::* end) const {
    Eigen::VectorXd ends(node_.shape.size());
    for (Index e = 0; e < ends.size(); ++e) ends[e] = operand()[e].*end;
    const AffineForm<B> points{nodes_[node_.operands[0]].shape, to_buffer<B>(ends)};
    return intervals_of(apply_node(node_, {rigorous_ ? made_rigorous(points) : points}));
  }

  const std::vector<Node<B>>& nodes_;
  const Node<B>& node_;
  const std::vector<KnownRanges>& ranges_;
  bool rigorous_;
};

/// The range of each weight `1 / sum_j exp(x_j - x_k)` of a softmax, from those of the differences of its scores.
template <Backend B>
KnownRanges softmax_ranges(const AffineForm<B>& scores, Index columns) {
  const Shape pairs{scores.size() * columns};
  const auto other = [&](Index entry, Index j) { return entry / columns * columns + j; };
  const Ids others = make_ids(pairs.size(), [&](Index k) { return other(k / columns, k % columns); });
  const Eigen::VectorXd leads = tuned_lower_ends(
      add(gather(scores, runs_of(columns, pairs.size()), pairs), scale(gather(scores, others, pairs), -1.0)));
  const double error = function_error + sum_error(columns);
  return KnownRanges::of_each(scores.size(), [&](Index e) {
    double most = 1, least = 1;
    for (Index j = 0; j < columns; ++j) {
      if (j == e % columns) continue;
      most += std::exp(-leads[e * columns + j]);
      least += std::exp(leads[other(e, j) * columns + e % columns]);
    }
    return within({(1 - error) / most - underflow_error, (1 + error) / least + underflow_error}, unit_range);
  });
}

/// The known ranges in one run of a graph. It refers to the nodes.
template <Backend B>
class RangeTracker {
 public:
  /// If it `tunes`, the operands of the last non-linear steps get backward passes of their own.
  RangeTracker(const std::vector<Node<B>>& nodes, bool rigorous, bool tunes)
      : nodes_(nodes), ranges_(nodes.size()), uses_(nodes.size()), rigorous_(rigorous) {
    uses_.back() = tunes ? Use::tuned : Use::known;
    for (Index i = std::ssize(nodes) - 1; i > 0; --i) {
      if (nodes[i].shape.size() > 2 * nodes.back().shape.size()) uses_[i] = std::min(uses_[i], Use::known);
      const Use own = has_limited_domain(nodes[i]) ? Use::known : Use::none;
      const Use passed_on = RangeNode<B>::reads_operands(nodes[i]) ? uses_[i] : Use::none;
      for (const Index from : nodes[i].operands) uses_[from] = std::max({uses_[from], own, passed_on});
    }
  }

  /// Works out those of node `i`, before it is applied to its `operands`.
  void visit(Index i, const std::vector<AffineForm<B>>& operands) {
    const Node<B>& node = nodes_[i];
    if (uses_[i] == Use::none) return;
    const bool tunes = uses_[i] == Use::tuned && node.shape.size() <= nodes_.back().shape.size();
    if (tunes && !node.is_affine() && RangeNode<B>::reads_operands(node))
      ranges_[node.operands[0]] = tuned_ranges(operands[0], ranges_[node.operands[0]]);
    const Index columns = node.shape.columns();
    if (tunes && node.template is<op::Softmax>() && node.shape.size() * columns <= tuning::most_score_pairs) {
      ranges_[i] = softmax_ranges(operands[0], columns);
    } else {
      ranges_[i] = std::visit(RangeNode<B>(nodes_, i, ranges_, rigorous_), node.operation);
    }
  }

  /// Holds the first operand of node `i`, if that node has a use for it.
  Interval of_operand(Index i) const {
    return has_limited_domain(nodes_[i]) ? ranges_[nodes_[i].operands[0]].hull() : no_limits;
  }
  const KnownRanges& of_output() const { return ranges_.back(); }

 private:
  enum class Use { none, known, tuned };

  static bool has_limited_domain(const Node<B>& node) {
    if (const auto* curve = node.template as<op::Curve>())
      return curve->kind == op::Curve::log || curve->kind == op::Curve::power;
    return node.applies(op::Function::sqrt) || node.applies(op::Function::inverse_sqrt) ||
           node.applies(op::Function::reciprocal);
  }

  const std::vector<Node<B>>& nodes_;
  std::vector<KnownRanges> ranges_;
  std::vector<Use> uses_;
  bool rigorous_;
};

}  // namespace deept::detail
