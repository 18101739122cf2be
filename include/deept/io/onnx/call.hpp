#pragma once

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <deept/io/onnx/arithmetic.hpp>
#include <deept/io/onnx/tensor.hpp>

namespace deept::detail::importing {

/// Those that a node leaves out are empty.
using Operands = std::vector<std::optional<Value>>;

/// A whole number from a file. The largest int64, which stands for "to the end", is held where sums cannot overflow.
inline Index to_index(double number) { return static_cast<Index>(std::clamp(number, -0x1p53, 0x1p53)); }

/// One ONNX node with its operands. An attribute that its operator never asks for might change what the node means, so
/// `check_attributes` refuses it.
class Call {
 public:
  Call(Builder& builder, const TensorReader& reader, const ModelNode& node, Operands operands, Index version)
      : graph(builder), opset(version), reader_(reader), node_(node), operands_(std::move(operands)) {}

  Builder& graph;
  const Index opset;
  /// The outputs after the first, for an operator that has several.
  std::vector<Value> further_outputs;

  Index count() const { return std::ssize(operands_); }
  Index outputs() const { return std::ssize(node_.outputs); }
  bool has(Index i) const { return i < count() && operands_[i]; }

  const Value& operator[](Index i) const {
    require(has(i), "input ", i, " is missing");
    return *operands_[i];
  }

  const Value& constant(Index i) const {
    require((*this)[i].is_constant(), "input ", i, " must be a constant, but depends on the network's input");
    return (*this)[i];
  }

  /// A constant that holds one number, as the file states it.
  double number(Index i) const {
    require(constant(i).size() == 1 && constant(i).error == 0, "input ", i, " must be one exact number");
    return constant(i)[0];
  }

  Dims indices(Index i) const {
    require(!is_real(constant(i).type), "input ", i, " must hold integers");
    graph.spend(constant(i).size());
    Dims list;
    for (const double number : *constant(i).numbers) list.push_back(to_index(number));
    return list;
  }

  /// Null if the node does not have it.
  template <class T>
  const T* attribute(std::string_view name) {
    ignore(name);
    const T* found = node_.find<T>(name);
    require(found != nullptr || std::ranges::find(node_.attributes, name, &Attribute::name) == node_.attributes.end(),
            "attribute ", name, " has the wrong type");
    return found;
  }

  Index integer(std::string_view name, std::optional<Index> fallback = std::nullopt) {
    const auto* found = attribute<Index>(name);
    require(found != nullptr || fallback, "attribute ", name, " is missing");
    return found != nullptr ? to_index(static_cast<double>(*found)) : *fallback;
  }

  double real(std::string_view name, double fallback) {
    const auto* found = attribute<double>(name);
    require(found == nullptr || !std::isnan(*found), "attribute ", name, " is NaN");
    return found != nullptr ? *found : fallback;
  }

  std::string text(std::string_view name, const std::string& fallback) {
    const auto* found = attribute<std::string>(name);
    return found != nullptr ? *found : fallback;
  }

  std::optional<Dims> list(std::string_view name) {
    const auto* found = attribute<Dims>(name);
    if (found == nullptr) return std::nullopt;
    Dims numbers;
    for (const Index number : *found) numbers.push_back(to_index(static_cast<double>(number)));
    return numbers;
  }

  /// A list that older opsets give as an attribute, and newer ones as input `i`.
  std::optional<Dims> list(std::string_view name, Index i) { return has(i) ? indices(i) : list(name); }

  std::optional<Value> tensor(std::string_view name) {
    const auto* found = attribute<StoredTensor>(name);
    return found != nullptr ? std::optional(reader_(graph, *found)) : std::nullopt;
  }

  /// Throws if the attribute has another value.
  void expect(std::string_view name, Index only) {
    require(integer(name, only) == only, "attribute ", name, " is supported only as ", only);
  }

  /// For an attribute that does not change inference over the real numbers.
  void ignore(std::string_view name) { asked_.insert(name); }

  void check_attributes() const {
    for (const Attribute& each : node_.attributes)
      require(asked_.contains(each.name), "attribute ", excerpt(each.name), " is not supported");
  }

 private:
  const TensorReader& reader_;
  const ModelNode& node_;
  Operands operands_;
  std::set<std::string_view> asked_;
};

/// Distinct axes of `rank`, counted from 0, in the order given.
inline Dims axes_of(Dims axes, Index rank) {
  std::set<Index> seen;
  for (Index& axis : axes) {
    axis = axis_of(axis, rank);
    require(seen.insert(axis).second, "axis ", axis, " is named twice");
  }
  return axes;
}

}  // namespace deept::detail::importing
