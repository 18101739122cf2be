#pragma once

#include <iterator>
#include <vector>

#include <deept/io/vnnlib/terms.hpp>
#include <deept/verify/property.hpp>

// Formulas, read straight into disjunctive normal form. A negation is pushed down to the comparisons on the way.

namespace deept::detail::vnnlib {

/// One end of one input's interval.
struct End {
  Index entry;
  bool upper;
  double value;
  double rest;  ///< the exact end less `value`

  auto operator<=>(const End&) const = default;
};

/// Holds where all of its parts do.
struct Conjunction {
  std::vector<End> ends;
  Clause clause;
};

/// Holds where any of its parts does.
using Disjunction = std::vector<Conjunction>;

/// The work of copying it, in the units of `Tokens::charge`.
inline std::size_t cost(const Conjunction& conjunction) {
  std::size_t total = 2 * conjunction.ends.size() + 4;
  for (const Inequality& each : conjunction.clause) total += 6 + each.inputs.size() + each.outputs.size();
  return total;
}

class Formulas {
 public:
  Formulas(Tokens& tokens, Variables& variables) : tokens_(tokens), terms_(tokens, variables) {}

  static Disjunction constant(bool truth) { return Disjunction(truth ? 1 : 0); }

  /// One formula, or its negation.
  Disjunction read(bool negated = false) {
    const std::string_view word = tokens_.take();
    if (word == "true" || word == "false") return constant((word == "true") != negated);
    if (word != "(") tokens_.refuse(word, "a comparison or a connective in brackets");
    return read_within_brackets(negated);
  }

  /// The same, when its opening bracket has been taken.
  Disjunction read_within_brackets(bool negated = false) {
    const std::string_view name = tokens_.take();
    if (name == "and" || name == "or") {
      const bool all = (name == "and") != negated;
      Disjunction result = read(negated);
      while (!tokens_.accept(")")) result = join(all, std::move(result), read(negated));
      return result;
    }
    Disjunction result;
    if (name == "not") {
      result = read(!negated);
    } else if (name == "=>") {
      result = read(!negated);
      result = join(negated, std::move(result), read(negated));
    } else if (name == "!=" || name == "distinct") {
      const Term left = terms_.read();
      result = compare("=", left, terms_.read(), !negated);
    } else {
      result = read_chain(name, negated);
    }
    tokens_.expect(")");
    return result;
  }

  /// `a and b` if `all`, otherwise `a or b`.
  Disjunction join(bool all, Disjunction a, Disjunction b) {
    if (!all) {
      std::ranges::move(b, std::back_inserter(a));
      return a;
    }
    Disjunction product;
    for (Conjunction& left : a) {
      for (const Conjunction& right : b) {
        const bool last = &right == &b.back();
        if (!last) tokens_.charge(cost(left));
        product.push_back(last ? std::exchange(left, {}) : left);
        append(product.back(), right);
      }
    }
    return product;
  }

  void append(Conjunction& to, const Conjunction& more) {
    tokens_.charge(cost(more));
    to.ends.insert(to.ends.end(), more.ends.begin(), more.ends.end());
    to.clause.insert(to.clause.end(), more.clause.begin(), more.clause.end());
  }

 private:
  /// The operands of a comparison, which must hold between each and the next.
  Disjunction read_chain(std::string_view name, bool negated) {
    if (name != "<=" && name != ">=" && name != "<" && name != ">" && name != "=" && name != "==")
      tokens_.refuse(name, "a comparison such as <=, or a connective such as and");
    Term left = terms_.read(), right = terms_.read();
    Disjunction result = compare(name, left, right, negated);
    while (!tokens_.at(")")) {
      left = std::exchange(right, terms_.read());
      result = join(!negated, std::move(result), compare(name, left, right, negated));
    }
    return result;
  }

  Disjunction compare(std::string_view name, const Term& left, const Term& right, bool negated) {
    if (name[0] == '=') {
      Disjunction both = join(!negated, compare("<=", left, right, negated), compare(">=", left, right, negated));
      if (!negated && !both.empty() && !both[0].clause.empty()) both[0].clause[0].starts_equation = true;
      return both;
    }
    const bool less = (name[0] == '<') != negated, strict = (name.size() == 1) != negated;
    return at_most_zero(less ? terms_.add(left, right, -1) : terms_.add(right, left, -1), strict);
  }

  /// A box is closed, so a strict bound on one input is both an end of it and an inequality.
  Disjunction at_most_zero(const Term& term, bool strict) const {
    if (term.coefficients.empty()) return constant(strict ? term.constant < 0 : term.constant <= 0);
    Disjunction result(1);
    if (const auto& [only, factor] = *term.coefficients.begin(); term.coefficients.size() == 1 && only.side == input) {
      const Fraction exact = -term.constant / factor;
      const double value = terms_.rounded(exact);
      result[0].ends.push_back({only.entry, factor > 0, value, Terms::rest(exact, value)});
      if (!strict) return result;
    }
    Inequality inequality{{}, {}, 0, strict};
    const auto rounded = [&](const Fraction& exact) {
      const double value = terms_.rounded(exact);
      if (exact != value) inequality.error = epsilon<double>;
      return value;
    };
    inequality.bound = rounded(-term.constant);
    for (const auto& [variable, factor] : term.coefficients)
      (variable.side == input ? inequality.inputs : inequality.outputs).push_back({variable.entry, rounded(factor)});
    result[0].clause.push_back(std::move(inequality));
    return result;
  }

  Tokens& tokens_;
  Terms terms_;
};

}  // namespace deept::detail::vnnlib
