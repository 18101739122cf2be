#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <deept/backend/memory/host_memory.hpp>
#include <deept/backend/memory/pool.hpp>
#include <deept/backend/time_limit.hpp>
#include <deept/domain/storage/dual_norm.hpp>
#include <deept/graph/running/shared_weights.hpp>
#include <deept/transformers/tracing/node.hpp>

namespace deept::detail {

/// Counts `count` numbers against `set_memory_limit`, for as long as the result lives.
inline std::shared_ptr<void> reserve(Index count) { return Pool<HostMemory>::reserve(count * sizeof(double)); }

inline Numbers share(std::vector<double> numbers) {
  using Counted = std::pair<std::shared_ptr<void>, std::vector<double>>;
  std::shared_ptr<void> room = reserve(std::ssize(numbers));
  const auto owner = std::make_shared<const Counted>(std::move(room), std::move(numbers));
  return {owner, &owner->second};
}

inline bool all_equal(const std::vector<double>& numbers, double value) {
  return std::all_of(numbers.begin(), numbers.end(), [&](double number) { return number == value; });
}

inline bool is_identity(const Ids& source, Index size) {
  Index next = 0;
  return std::ssize(source) == size && std::all_of(source.begin(), source.end(), [&](Index e) { return e == next++; });
}

/// The input, and the nodes that `output` needs, which comes last.
inline Nodes without_unused(Nodes nodes, Index output) {
  std::vector<bool> used(output + 1);
  used[0] = used[output] = true;
  for (Index i = output; i > 0; --i) {
    for (const Index operand : nodes[i].operands) used[operand] = used[operand] || used[i];
  }
  Nodes kept;
  std::vector<Index> place(output + 1);
  for (Index i = 0; i <= output; ++i) {
    if (!used[i]) continue;
    for (Index& operand : nodes[i].operands) operand = place[operand];
    place[i] = std::ssize(kept);
    kept.push_back(std::move(nodes[i]));
  }
  return kept;
}

/// A graph under construction. Steps that undo each other cancel as they are added. A node that is bypassed stays, and
/// `without_unused` removes it in the end.
class Builder {
 public:
  /// `budget` is how many numbers it may work out in all, which bounds its time and memory.
  explicit Builder(Index budget) : budget_(budget), left_(budget) {}

  const Nodes& nodes() const { return nodes_; }
  Index budget() const { return budget_; }
  const SpecNode& operator[](Index node) const { return nodes_[node]; }
  Index size(Index node) const { return nodes_[node].shape.size(); }
  Index operand(Index node, Index which = 0) const { return nodes_[node].operands[which]; }

  /// Call this before working out `numbers` numbers. Throws if they pass the budget, or would not fit in memory.
  void spend(Index numbers) {
    require(numbers <= left_, "the graph needs more than the limit of ", budget_, " numbers for a model of its size");
    check_time_limit();
    reserve(numbers);
    left_ -= numbers;
  }

  /// Raises the budget, once for each `source` of weights.
  void raise_budget(const std::string& source, Index numbers) {
    if (!sources_.insert(source).second) return;
    budget_ += numbers;
    left_ += numbers;
  }

  template <class F>
  Ids ids(Index count, F f) {
    spend(count);
    return make_ids(count, f);
  }

  template <class F>
  Numbers numbers(Index count, F f) {
    spend(count);
    std::vector<double> values(count);
    for (Index i = 0; i < count; ++i) values[i] = f(i);
    return share(std::move(values));
  }

  Index add(Operation operation, std::vector<Index> operands, Shape shape, Numbers weight = nullptr,
            bool has_exact_weight = false) {
    spend(shape.size());
    if (std::holds_alternative<op::Gather>(operation)) held_.push_back(reserve(shape.size()));
    nodes_.push_back({std::move(operation),
                      std::move(operands),
                      std::move(shape),
                      std::move(weight),
                      has_exact_weight,
                      name,
                      {},
                      options});
    return std::ssize(nodes_) - 1;
  }

  /// A `Linear`.
  Index linear(Index x, SharedMatrix matrix, Shape shape, bool has_exact_weight) {
    const Index node = add(op::Linear{}, {x}, std::move(shape), nullptr, has_exact_weight);
    nodes_[node].on_backend = std::move(matrix);
    return node;
  }

  /// A node of another graph, whose operands are now in this one.
  Index add_simplified(SpecNode node) {
    const Index x = node.operands.empty() ? 0 : node.operands[0];
    if (auto* moves = std::get_if<op::Gather>(&node.operation)) return gather(x, std::move(moves->source), node.shape);
    if (node.is<op::Shift>()) return shift(x, node.weight, node.shape, node.has_exact_weight);
    if (node.is<op::Scale>()) return scale(x, node.weight, node.shape, node.has_exact_weight);
    spend(node.shape.size());
    nodes_.push_back(std::move(node));
    return std::ssize(nodes_) - 1;
  }

  void report(Index node) { nodes_[node].reports = true; }

  Index gather(Index x, Ids source, const Shape& shape) {
    if (const auto* inner = nodes_[x].as<op::Gather>(); inner != nullptr && !nodes_[x].reports) {
      for (auto& e : source) e = e < 0 ? e : inner->source[e];
      x = operand(x);
    }
    if (is_identity(source, size(x))) return x;
    // Exporters transpose a value, apply a batch norm or attention's scale, and transpose it back. Going before those
    // steps lets the two gathers join.
    const bool only_picks = shape.size() <= size(x) && std::count(source.begin(), source.end(), -1) == 0;
    if (only_picks && nodes_[x].is<op::Shift, op::Scale>() && !nodes_[x].reports && follows_gather(x)) {
      const Numbers weight = numbers(shape.size(), [&](Index e) { return (*nodes_[x].weight)[source[e]]; });
      const Index before = gather(operand(x), std::move(source), shape);
      return add(nodes_[x].operation, {before}, shape, weight, nodes_[x].has_exact_weight);
    }
    return add(op::Gather{std::move(source)}, {x}, shape);
  }

  Index shift(Index x, Numbers offsets, const Shape& shape, bool exact) {
    return all_equal(*offsets, 0) ? x : add(op::Shift{}, {x}, shape, std::move(offsets), exact);
  }

  /// Factors that are not `exact` keep their step even if they look like 1, since its rounding pays for their error.
  Index scale(Index x, Numbers factors, const Shape& shape, bool exact) {
    if (!exact) return add(op::Scale{}, {x}, shape, std::move(factors));
    if (all_equal(*factors, 1)) return x;
    const auto before = nodes_[x].has_exact_weight ? uniform<op::Scale>(x) : std::nullopt;
    if (before && std::fma(*before, factors->front(), -1) == 0 && all_equal(*factors, factors->front()))
      return operand(x);
    return add(op::Scale{}, {x}, shape, std::move(factors), true);
  }

  Index scale(Index x, double factor, const Shape& shape, bool exact) {
    return scale(x, numbers(shape.size(), [&](Index) { return factor; }), shape, exact);
  }

  /// The one number in the weight of an `Op`, if the node is one and its numbers are all alike.
  template <class Op>
  std::optional<double> uniform(Index x) const {
    const SpecNode& node = nodes_[x];
    if (!node.is<Op>() || !all_equal(*node.weight, node.weight->front())) return std::nullopt;
    return node.weight->front();
  }

  // Of the nodes that are added from now on.
  std::string name;
  std::optional<Options> options;

 private:
  /// Whether at most a few shifts and scales lie between node `x` and a gather.
  bool follows_gather(Index x) const {
    for (int steps = 0; steps < 4 && nodes_[x].is<op::Shift, op::Scale>(); ++steps) x = operand(x);
    return nodes_[x].is<op::Gather>();
  }

  Nodes nodes_;
  std::vector<std::shared_ptr<void>> held_;
  std::set<std::string> sources_;
  Index budget_;
  Index left_;
};

}  // namespace deept::detail
