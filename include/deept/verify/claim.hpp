#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <optional>
#include <utility>
#include <vector>

#include <deept/backend/shape.hpp>
#include <deept/verify/claims/formula.hpp>

namespace deept {

/// A sum of multiples of a network's outputs and a number, such as `output(0) - 2 * output(1) + 0.5`.
class OutputSum {
 public:
  OutputSum(double number = 0) : sum_{{}, {number}} {}

  /// A number of which only these limits are known. A claim is proved, or refuted, only if it is for all between them.
  static OutputSum between(double least, double most) {
    detail::require(least <= most, "OutputSum::between: least ", least, " must not be above most ", most);
    return OutputSum(detail::LinearSum{{}, {least, most}});
  }

  friend OutputSum operator+(OutputSum a, const OutputSum& b) {
    a.sum_.terms.insert(a.sum_.terms.end(), b.sum_.terms.begin(), b.sum_.terms.end());
    a.sum_.constant = a.sum_.constant + b.sum_.constant;
    return a;
  }
  friend OutputSum operator*(double factor, OutputSum a) {
    for (LinearTerm& term : a.sum_.terms) term.coefficient *= factor;
    a.sum_.constant = factor * a.sum_.constant;
    return a;
  }
  friend OutputSum operator*(OutputSum a, double factor) { return factor * std::move(a); }
  friend OutputSum operator/(OutputSum a, double divisor) {
    const double factor = 1 / divisor;
    a = factor * std::move(a);
    a.sum_.constant = a.sum_.constant.widened_by(detail::epsilon<double>);
    return a;
  }
  friend OutputSum operator-(OutputSum a) { return -1 * std::move(a); }
  friend OutputSum operator-(OutputSum a, OutputSum b) { return std::move(a) + -std::move(b); }

  // For the library's own use.
  explicit OutputSum(detail::LinearSum sum) : sum_(std::move(sum)) {}
  friend const detail::LinearSum& linear_sum_of(const OutputSum& a) { return a.sum_; }

 private:
  detail::LinearSum sum_;
};

/// One of a network's outputs, by its row-major index.
inline OutputSum output(Index entry) { return OutputSum(detail::LinearSum{{{entry, 1}}}); }

/// What should hold of a network's outputs: a label, or inequalities between `OutputSum`s joined by `and` and `or`.
/// Its margin is by how much it holds. A tie is neither proved nor refuted, so `>=` means the same as `>`.
class Claim {
 public:
  /// `label` has the largest logit, in each row if there are several.
  template <std::convertible_to<Index> Label>
    requires(!std::same_as<Label, bool> && !std::floating_point<Label>)
  Claim(Label label) : kind_(Kind::rank), label_(static_cast<Index>(label)) {}

  /// `label` is among the `count` largest logits, in each row if there are several.
  static Claim top(Index label, Index count) {
    detail::require(count > 0, "Claim::top: count must be positive, but is ", count);
    Claim claim(label);
    claim.top_ = count;
    return claim;
  }

  /// The same claim about one row of the outputs, such as a token's logits, as if there were no other.
  Claim on_row(Index row) const {
    Claim claim(Kind::all, {*this});
    claim.row_ = row;
    return claim;
  }

  friend Claim operator&&(Claim a, Claim b) { return joined(Kind::all, std::move(a), std::move(b)); }
  friend Claim operator||(Claim a, Claim b) { return joined(Kind::any, std::move(a), std::move(b)); }
  friend Claim operator>(const OutputSum& a, const OutputSum& b);

  // For the library's own verifiers. Throws unless the claim fits outputs of this shape.
  friend detail::Formula formula_of(const Claim& claim, const Shape& outputs) { return claim.formula(outputs, 0); }
  /// Whether it is about some output's own size, and not only about leads over others.
  friend bool reads_sizes(const Claim& claim) {
    return claim.sum_.terms.size() == 1 ||
           std::ranges::any_of(claim.parts_, [](const Claim& part) { return reads_sizes(part); });
  }

 private:
  enum class Kind { positive, rank, all, any };

  Claim(Kind kind, std::vector<Claim> parts) : kind_(kind), parts_(std::move(parts)) {}

  static Claim joined(Kind kind, Claim a, Claim b) {
    if (a.kind_ != kind || a.row_) a = Claim(kind, {std::move(a)});
    a.parts_.push_back(std::move(b));
    return a;
  }

  /// For outputs of `shape` that start at entry `first`.
  detail::Formula formula(Shape shape, Index first) const {
    if (kind_ == Kind::positive) return positive_sum(shape, first);
    if (kind_ == Kind::rank) return ranks(shape, first);
    if (row_) {
      detail::require(0 <= *row_ && *row_ < shape.rows(), "Claim: row ", *row_, " is outside outputs of shape ", shape);
      first += *row_ * shape.columns();
      shape = {shape.columns()};
    }
    std::vector<detail::Formula> parts;
    for (const Claim& part : parts_) parts.push_back(part.formula(shape, first));
    return kind_ == Kind::all ? detail::Formula::all_of(std::move(parts)) : detail::Formula::any_of(std::move(parts));
  }

  detail::Formula positive_sum(const Shape& shape, Index first) const {
    detail::LinearSum sum = sum_;
    detail::require(sum.constant.is_bounded(), "Claim: a number is not finite");
    for (LinearTerm& term : sum.terms) {
      detail::require(0 <= term.entry && term.entry < shape.size(), "Claim: output ", term.entry, " is outside shape ",
                      shape);
      detail::require(std::isfinite(term.coefficient), "Claim: a coefficient is ", term.coefficient);
      term.entry += first;
    }
    return {std::move(sum)};
  }

  detail::Formula ranks(const Shape& shape, Index first) const {
    const Index classes = classes_in(shape);
    detail::require(classes > 1, "Claim: logits must hold at least two classes, but have shape ", shape);
    detail::require(0 <= label_ && label_ < classes, "Claim: label ", label_, " is not one of ", classes, " classes");
    detail::require(top_ < classes, "Claim: every label is among the top ", top_, " of ", classes, " classes");
    std::vector<detail::Formula> rows;
    for (Index start = first; start < first + shape.size(); start += classes) {
      detail::Formula& row = rows.emplace_back(detail::Formula{.spare = top_ - 1});
      for (Index rival = 0; rival < classes; ++rival) {
        if (rival != label_) row.parts.push_back({detail::LinearSum{{{start + label_, 1}, {start + rival, -1}}}});
      }
    }
    return detail::Formula::all_of(std::move(rows));
  }

  /// Logits along a single axis are one classifier's, even if that is a column.
  static Index classes_in(const Shape& shape) {
    return std::ranges::count(shape.extents(), shape.size()) > 0 ? shape.size() : shape.columns();
  }

  Kind kind_;
  detail::LinearSum sum_;
  Index label_ = 0;
  Index top_ = 1;
  std::vector<Claim> parts_;
  std::optional<Index> row_;
};

inline Claim operator>(const OutputSum& a, const OutputSum& b) {
  Claim claim(Claim::Kind::positive, {});
  claim.sum_ = linear_sum_of(a - b);
  return claim;
}

inline Claim operator<(const OutputSum& a, const OutputSum& b) { return b > a; }
inline Claim operator>=(const OutputSum& a, const OutputSum& b) { return a > b; }
inline Claim operator<=(const OutputSum& a, const OutputSum& b) { return b > a; }

}  // namespace deept
