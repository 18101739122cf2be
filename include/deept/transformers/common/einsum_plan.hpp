#pragma once

#include <algorithm>
#include <cctype>
#include <map>
#include <string>
#include <vector>

#include <deept/backend/shape.hpp>

namespace deept::detail {

/// An Einstein sum of two operands as a batch of matrix products, with a rearrangement before and after it.
class EinsumPlan {
 public:
  /// The entry at `(i_0, i_1, ...)` of `extents` is entry `sum_a i_a strides[a]` of the source.
  struct Arrangement {
    std::vector<Index> extents;
    std::vector<Index> strides;
  };

  /// `shapes` has the extents of one operand or two. A missing second one is a single 1. Throws if they do not suit.
  EinsumPlan(std::string equation, const std::vector<std::vector<Index>>& shapes) {
    std::erase(equation, ' ');
    const std::size_t arrow = equation.find("->");
    const std::string inputs = equation.substr(0, arrow);
    const std::size_t comma = inputs.find(',');
    require(shapes.size() == (comma == std::string::npos ? 1 : 2) && inputs.rfind(',') == comma,
            "einsum: the equation must name each of its one or two operands");
    read_operand(0, inputs.substr(0, comma), shapes[0]);
    if (shapes.size() > 1) read_operand(1, inputs.substr(comma + 1), shapes[1]);
    const std::vector<int> kept =
        arrow == std::string::npos ? implied_output() : stated_output(equation.substr(arrow + 2));

    std::vector<int> batch, own[2], summed;
    for (const int label : kept) {
      const Axis& axis = axes_.at(label);
      (axis.strides[1] == 0 ? own[0] : axis.strides[0] == 0 ? own[1] : batch).push_back(label);
    }
    for (const auto& [label, axis] : axes_) {
      if (std::ranges::count(kept, label) == 0) summed.push_back(label);
    }
    batches = size_of(batch);
    rows = size_of(own[0]);
    columns = size_of(own[1]);
    depth = size_of(summed);
    operands[0] = arranged(0, {batch, own[0], summed});
    operands[1] = arranged(1, {batch, summed, own[1]});
    std::map<int, Index> strides;
    Index stride = Shape{batches, rows, columns}.size();
    for (const auto& labels : {batch, own[0], own[1]}) {
      for (const int label : labels) strides[label] = stride /= axes_.at(label).extent;
    }
    for (const int label : kept) {
      result.extents.push_back(axes_.at(label).extent);
      result.strides.push_back(strides[label]);
    }
  }

  Index batches, rows, columns, depth;
  Arrangement operands[2];  ///< into `batches x rows x depth` and `batches x depth x columns`
  Arrangement result;       ///< from `batches x rows x columns`

 private:
  struct Axis {
    Index extent = 1;
    Index strides[2] = {};  // 0 in an operand that does not vary along it
    int uses = 0;
  };

  /// A letter stands for itself, and the `dotted` axes of "..." for the numbers from `-dotted` to -1.
  static std::vector<int> labels_in(const std::string& term, Index dotted) {
    std::vector<int> labels;
    const std::size_t dots = term.find("...");
    for (std::size_t k = 0; k < term.size(); k += k == dots ? 3 : 1) {
      for (Index axis = -dotted; k == dots && axis < 0; ++axis) labels.push_back(static_cast<int>(axis));
      if (k == dots) continue;
      const auto letter = static_cast<unsigned char>(term[k]);
      require(letter < 128 && std::isalpha(letter) != 0, "einsum: an axis must be named by a letter");
      labels.push_back(letter);
    }
    return labels;
  }

  void read_operand(int which, const std::string& term, const std::vector<Index>& extents) {
    const Index dotted = std::ssize(extents) - std::ssize(labels_in(term, 0));
    const std::vector<int> labels = labels_in(term, dotted);
    require(labels.size() == extents.size(), "einsum: operand ", which, " has ", extents.size(),
            " axes, but the equation names ", labels.size());
    dotted_ = std::max(dotted_, dotted);
    Index stride = 1;
    for (Index a = std::ssize(labels) - 1; a >= 0; stride *= extents[a--]) {
      Axis& axis = axes_[labels[a]];
      ++axis.uses;
      if (extents[a] == 1) continue;
      require(extents[a] > 0 && (axis.extent == 1 || axis.extent == extents[a]), "einsum: the extents ", axis.extent,
              " and ", extents[a], " do not match");
      axis.extent = extents[a];
      axis.strides[which] += stride;
    }
  }

  std::vector<int> implied_output() const {
    std::vector<int> kept;
    for (const auto& [label, axis] : axes_) {
      if (label < 0 || axis.uses == 1) kept.push_back(label);
    }
    return kept;
  }

  std::vector<int> stated_output(const std::string& term) const {
    std::vector<int> kept = labels_in(term, dotted_);
    for (const int label : kept)
      require(axes_.contains(label) && std::ranges::count(kept, label) == 1,
              "einsum: each axis of the result must be an operand's, and be named once");
    return kept;
  }

  Index size_of(const std::vector<int>& labels) const {
    Index size = 1;
    for (const int label : labels) size = Shape{size, axes_.at(label).extent}.size();
    return size;
  }

  Arrangement arranged(int which, const std::vector<std::vector<int>>& groups) const {
    Arrangement arrangement;
    for (const auto& labels : groups) {
      for (const int label : labels) {
        arrangement.extents.push_back(axes_.at(label).extent);
        arrangement.strides.push_back(axes_.at(label).strides[which]);
      }
    }
    return arrangement;
  }

  std::map<int, Axis> axes_;
  Index dotted_ = 0;
};

}  // namespace deept::detail
