#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <deept/io/file.hpp>
#include <deept/networks/graph_spec.hpp>

namespace deept::detail::importing {

/// An import may work out this many numbers, and some more for each byte of the model's files.
inline constexpr Index free_numbers = Index{1} << 27, numbers_per_byte = 32;

inline Numbers share(std::vector<double> numbers) {
  return std::make_shared<const std::vector<double>>(std::move(numbers));
}

inline bool all_equal(const std::vector<double>& numbers, double value) {
  return std::all_of(numbers.begin(), numbers.end(), [&](double number) { return number == value; });
}

inline bool is_identity(const Ids& source, Index size) {
  Index next = 0;
  return std::ssize(source) == size && std::all_of(source.begin(), source.end(), [&](Index e) { return e == next++; });
}

/// A graph under construction. Steps that undo each other cancel as they are added. A node that is bypassed stays, and
/// `pruned` removes it in the end.
class Builder {
 public:
  /// `budget` is how many numbers the import may work out in all, which bounds its time and memory.
  explicit Builder(Index budget) : budget_(budget), left_(budget) {}

  const std::vector<SpecNode>& nodes() const { return nodes_; }
  const SpecNode& operator[](Index node) const { return nodes_[node]; }
  Index size(Index node) const { return nodes_[node].shape.size(); }
  Index operand(Index node, Index which = 0) const { return nodes_[node].operands[which]; }

  void spend(Index numbers) {
    require(numbers <= left_, "the graph needs more than the limit of ", budget_, " numbers for a model of its size");
    left_ -= numbers;
  }

  /// Raises the budget for the weights in a file, once.
  void count_file(const std::string& path, std::size_t bytes) {
    if (!files_.insert(path).second) return;
    const auto numbers = static_cast<Index>(std::min(bytes, 4 * max_file_bytes)) * numbers_per_byte;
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

  Index add(Operation operation, std::vector<Index> operands, Shape shape, Numbers weight = nullptr) {
    spend(shape.size());
    nodes_.push_back({std::move(operation), std::move(operands), std::move(shape), std::move(weight)});
    return std::ssize(nodes_) - 1;
  }

  Index gather(Index x, Ids source, const Shape& shape) {
    if (const auto* inner = nodes_[x].as<op::Gather>()) {
      for (auto& e : source) e = e < 0 ? e : inner->source[e];
      x = operand(x);
    }
    if (is_identity(source, size(x))) return x;
    if (const auto direct = without_round_trip(x, source, shape, 4)) return *direct;
    return add(op::Gather{std::move(source)}, {x}, shape);
  }

  Index shift(Index x, Numbers offsets, const Shape& shape) {
    return all_equal(*offsets, 0) ? x : add(op::Shift{}, {x}, shape, std::move(offsets));
  }

  Index scale(Index x, Numbers factors, const Shape& shape) {
    if (all_equal(*factors, 1)) return x;
    const auto before = uniform<op::Scale>(x);
    if (before && std::fma(*before, factors->front(), -1) == 0 && all_equal(*factors, factors->front()))
      return operand(x);
    return add(op::Scale{}, {x}, shape, std::move(factors));
  }

  Index scale(Index x, double factor, const Shape& shape) {
    return scale(x, numbers(shape.size(), [&](Index) { return factor; }), shape);
  }

  /// The one number in the weight of an `Op`, if the node is one and its numbers are all alike.
  template <class Op>
  std::optional<double> uniform(Index x) const {
    const SpecNode& node = nodes_[x];
    if (!node.is<Op>() || !all_equal(*node.weight, node.weight->front())) return std::nullopt;
    return node.weight->front();
  }

 private:
  /// If `source` undoes a gather that lies behind at most `steps` shifts and scales, those steps alone. Exporters
  /// transpose a value, apply a batch norm or attention's scale, and transpose it back.
  std::optional<Index> without_round_trip(Index x, const Ids& source, const Shape& shape, int steps) {
    const SpecNode& node = nodes_[x];
    if (const auto* inner = node.as<op::Gather>()) {
      Index next = 0;
      const auto returns = [&](Index e) { return e >= 0 && inner->source[e] == next++; };
      if (size(operand(x)) != shape.size() || !std::all_of(source.begin(), source.end(), returns)) return std::nullopt;
      return operand(x);
    }
    if (steps == 0 || !node.is<op::Shift, op::Scale>()) return std::nullopt;
    const auto before = without_round_trip(operand(x), source, shape, steps - 1);
    if (!before) return std::nullopt;
    const Numbers weight = numbers(shape.size(), [&](Index e) { return (*nodes_[x].weight)[source[e]]; });
    return add(nodes_[x].operation, {*before}, shape, weight);
  }

  std::vector<SpecNode> nodes_;
  std::set<std::string> files_;
  Index budget_;
  Index left_;
};

}  // namespace deept::detail::importing
