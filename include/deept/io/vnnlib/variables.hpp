#pragma once

#include <array>
#include <charconv>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <deept/backend/backend.hpp>
#include <deept/backend/float_type.hpp>
#include <deept/io/vnnlib/tokens.hpp>

namespace deept {

/// An input or output that a VNN-LIB 2 file declares.
struct VnnlibTensor {
  std::string name;
  std::string type;
  std::vector<Index> extents;  ///< none for a scalar
  Index size = 1;
};

namespace detail::vnnlib {

enum Side { input, output };

/// One number of the network's. Tensors on one side are numbered through, in the order of their declarations.
struct Variable {
  Side side;
  Index entry;

  auto operator<=>(const Variable&) const = default;
};

inline std::optional<Index> parse_index(std::string_view text) {
  Index index = -1;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), index);
  if (failure != std::errc{} || end != text.data() + text.size() || text.starts_with('-')) return std::nullopt;
  return index;
}

inline std::string bracketed(const std::vector<Index>& indices) {
  std::string text;
  for (const Index index : indices) text += (text.empty() ? "" : ",") + std::to_string(index);
  return '[' + text + ']';
}

/// The file's name for an entry of `tensors`. Without tensors, that is version 1's `X_3` or `Y_3`.
inline std::string name_of(Variable variable, const std::vector<VnnlibTensor>& tensors) {
  for (const VnnlibTensor& tensor : tensors) {
    if (variable.entry >= tensor.size) {
      variable.entry -= tensor.size;
      continue;
    }
    std::vector<Index> indices = tensor.extents;
    for (auto index = indices.rbegin(); index != indices.rend(); ++index) {
      const Index extent = std::exchange(*index, variable.entry % *index);
      variable.entry /= extent;
    }
    return tensor.name + (indices.empty() ? "" : bracketed(indices));
  }
  return (variable.side == input ? "X_" : "Y_") + std::to_string(variable.entry);
}

/// Reads the declarations of either version, and the uses of what they declare.
class Variables {
 public:
  static constexpr Index max_entries = Index{1} << 22;  ///< on each side
  static constexpr std::size_t max_axes = 32, max_name = 200;

  explicit Variables(Tokens& tokens) : tokens_(tokens) {}

  Index count(Side side) const { return std::ssize(declared_[side]); }
  const std::vector<VnnlibTensor>& tensors(Side side) const { return tensors_[side]; }
  /// Empty for the real numbers.
  std::optional<FloatType> type(Side side) const { return types_[side]; }
  const std::string& network() const { return network_; }
  std::string name(Variable variable) const { return name_of(variable, tensors_[variable.side]); }

  /// What follows `declare-const`.
  void declare_constant() {
    tokens_.require(places_.empty(), "declare-const cannot be mixed with declare-network");
    const std::string_view name = tokens_.take();
    const auto variable = numbered(name);
    if (!variable) tokens_.refuse(name, "an input such as X_0 or an output such as Y_0");
    tokens_.require(variable->entry < max_entries, excerpt(name), " is past the limit of ", max_entries, " entries");
    tokens_.require(!is_declared(*variable), excerpt(name), " is declared twice");
    read_type(variable->side);
    declared_[variable->side].resize(std::max(count(variable->side), variable->entry + 1));
    declared_[variable->side][variable->entry] = true;
  }

  /// What follows `declare-network`.
  void declare_network() {
    tokens_.require(places_.empty(), "a query about several networks is not supported");
    tokens_.require(count(input) + count(output) == 0, "declare-network cannot be mixed with declare-const");
    if (tokens_.at("(")) tokens_.refuse(tokens_.take(), "the network's name");
    network_ = tokens_.take();
    do {
      tokens_.expect("(");
      const std::string_view kind = tokens_.take();
      tokens_.require(kind != "declare-hidden", "a query about hidden values is not supported");
      if (kind != "declare-input" && kind != "declare-output") tokens_.refuse(kind, "declare-input or declare-output");
      declare_tensor(kind == "declare-input" ? input : output);
      tokens_.require(!tokens_.accept("initialized"), "initialized inputs are not supported");
      tokens_.expect(")");
    } while (!tokens_.at(")"));
  }

  /// The variable that `name`, and any indices after it, stand for.
  Variable read_use(std::string_view name) {
    if (const auto variable = numbered(name); places_.empty() && variable && is_declared(*variable)) return *variable;
    const auto found = places_.find(name);
    if (found == places_.end()) tokens_.refuse(name, "a number or a declared variable");
    const auto [first, position] = found->second;
    const std::vector<Index>& extents = tensors_[first.side][position].extents;
    const std::vector<Index> indices = tokens_.at("[") ? read_indices() : std::vector<Index>{};
    tokens_.require(std::ranges::equal(indices, extents, std::less{}), name, bracketed(indices),
                    " is not an entry of shape ", bracketed(extents));
    Index entry = 0;
    for (std::size_t axis = 0; axis < extents.size(); ++axis) entry = entry * extents[axis] + indices[axis];
    return {first.side, first.entry + entry};
  }

  /// Throws unless both sides have entries, numbered from 0 without a gap.
  void check_complete() const {
    for (const Side side : {input, output}) {
      require_in(tokens_.file(), count(side) > 0, "declares no ", side == input ? "input" : "output");
      const Index gap = std::find(declared_[side].begin(), declared_[side].end(), false) - declared_[side].begin();
      require_in(tokens_.file(), gap == count(side), "declares ", name({side, count(side) - 1}), ", but not ",
                 name({side, gap}));
    }
  }

 private:
  struct Place {
    Variable first;
    std::size_t position;  ///< among its side's tensors
  };

  static std::optional<Variable> numbered(std::string_view name) {
    if (!name.starts_with("X_") && !name.starts_with("Y_")) return std::nullopt;
    const auto entry = parse_index(name.substr(2));
    if (!entry || (name[2] == '0' && name.size() > 3)) return std::nullopt;
    return Variable{name[0] == 'X' ? input : output, *entry};
  }

  static bool is_name(std::string_view name) {
    const auto is_letter = [](char c) { return 'a' <= (c | 0x20) && (c | 0x20) <= 'z'; };
    return name.size() <= max_name && is_letter(name[0]) &&
           std::ranges::all_of(name, [&](char c) { return is_letter(c) || c == '_' || ('0' <= c && c <= '9'); });
  }

  bool is_declared(Variable variable) const {
    return variable.entry < count(variable.side) && declared_[variable.side][variable.entry];
  }

  std::string_view read_type(Side side) {
    const std::string_view name = tokens_.take();
    std::optional<FloatType> type;
    for (const FloatType each : {FloatType::float16, FloatType::bfloat16, FloatType::float32, FloatType::float64}) {
      if (name == deept::name_of(each)) type = each;
    }
    if (!type && name != "Real" && name != "real") tokens_.refuse(name, "a real or floating-point type, such as Real");
    tokens_.require(count(side) == 0 || type == types_[side], "all ", side == input ? "inputs" : "outputs",
                    " must have one type");
    types_[side] = type;
    return name;
  }

  std::vector<Index> read_indices() {
    tokens_.expect("[");
    std::vector<Index> indices;
    while (!tokens_.accept("]")) {
      if (!indices.empty()) tokens_.expect(",");
      const std::string_view text = tokens_.take();
      const auto index = parse_index(text);
      if (!index) tokens_.refuse(text, "a whole number");
      indices.push_back(*index);
      tokens_.require(indices.size() <= max_axes, "a tensor may have at most ", max_axes, " axes");
    }
    return indices;
  }

  void declare_tensor(Side side) {
    const std::string_view name = tokens_.take();
    if (!is_name(name)) tokens_.refuse(name, "a short name of letters, digits and underscores");
    const bool is_new = places_.emplace(name, Place{{side, count(side)}, tensors_[side].size()}).second;
    tokens_.require(is_new, excerpt(name), " is declared twice");
    VnnlibTensor tensor{std::string(name), std::string(read_type(side)), read_indices()};
    for (const Index extent : tensor.extents) {
      tokens_.require(0 < extent && extent <= (max_entries - count(side)) / tensor.size, excerpt(name),
                      " is empty, or past the limit of ", max_entries, " entries");
      tensor.size *= extent;
    }
    declared_[side].resize(count(side) + tensor.size, true);
    tensors_[side].push_back(std::move(tensor));
  }

  Tokens& tokens_;
  std::string network_;
  std::array<std::vector<bool>, 2> declared_;
  std::array<std::vector<VnnlibTensor>, 2> tensors_;
  std::array<std::optional<FloatType>, 2> types_;
  std::map<std::string_view, Place> places_;
};

}  // namespace detail::vnnlib
}  // namespace deept
