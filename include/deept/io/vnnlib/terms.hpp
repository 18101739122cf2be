#pragma once

#include <cmath>
#include <limits>
#include <map>
#include <string>

#include <deept/io/files/text.hpp>
#include <deept/io/vnnlib/fraction.hpp>
#include <deept/io/vnnlib/variables.hpp>

// Terms are worked out in exact fractions and rounded once at the end, so it does no harm if decimals cancel.

namespace deept::detail::vnnlib {

/// A linear term. No coefficient is 0.
struct Term {
  std::map<Variable, Fraction> coefficients;
  Fraction constant;
};

class Terms {
 public:
  static constexpr std::size_t max_digits = 1000, max_bits = 8192;

  Terms(Tokens& tokens, Variables& variables) : tokens_(tokens), variables_(variables) {}

  Term read() {
    const std::string_view word = tokens_.take();
    if (word == "(") return read_operation();
    if (std::string_view("0123456789+-.").find(word[0]) != std::string_view::npos) return {{}, decimal(word)};
    Term term;
    term.coefficients.emplace(variables_.read_use(word), 1);
    return term;
  }

  /// `sum + factor * term`.
  Term add(Term sum, const Term& term, const Fraction& factor) {
    check(sum.constant = sum.constant + factor * term.constant);
    for (const auto& [variable, coefficient] : term.coefficients) {
      Fraction& total = sum.coefficients[variable];
      check(total = total + factor * coefficient);
      if (total == 0) sum.coefficients.erase(variable);
    }
    return sum;
  }

  /// The nearest double. Throws if that would lose digits.
  double rounded(const Fraction& exact) const {
    if (exact == 0) return 0;
    tokens_.require(std::abs(exact.exponent()) <= 1020, "a number is too large or too near 0 for float64");
    const double inner = exact.truncated(), outer = std::nextafter(inner, 2 * inner);
    return 2 * exact.sign() * (exact - inner) > std::abs(outer - inner) ? outer : inner;
  }

  /// `exact - value`, which is 0 only if they are equal.
  static double rest(const Fraction& exact, double value) {
    const Fraction difference = exact - value;
    return difference.sign() * std::max(std::abs(difference.truncated()), std::numeric_limits<double>::denorm_min());
  }

 private:
  void check(const Fraction& number) {
    const std::size_t limbs = number.limbs();
    tokens_.require(limbs * GMP_NUMB_BITS <= max_bits, "a number grows past the limit of ", max_bits, " bits");
    tokens_.charge(limbs);
  }

  Fraction decimal(std::string_view word) {
    const auto value = word.size() <= max_digits && !word.starts_with("+-") ? parse_number(word) : std::nullopt;
    if (!value) tokens_.refuse(word, "a decimal number within the range of float64");
    const std::string_view mantissa = word.substr(0, word.find_first_of("eE"));
    std::string digits(mantissa);
    std::erase_if(digits, [](char c) { return c == '.' || c == '+'; });
    Fraction number = Fraction::whole(digits);
    if (number == 0) return number;

    // A number of this many digits that float64 can hold has a small exponent.
    auto exponent = static_cast<long>(mantissa == word ? 0 : *parse_number(word.substr(mantissa.size() + 1)));
    if (const std::size_t point = mantissa.find('.'); point != std::string_view::npos)
      exponent -= static_cast<long>(mantissa.size() - point - 1);
    const Fraction power = Fraction::power_of_ten(std::abs(exponent));
    check(number = exponent < 0 ? number / power : number * power);
    return number;
  }

  Term read_operation() {
    const std::string_view name = tokens_.take();
    if (name != "+" && name != "-" && name != "*" && name != "/") tokens_.refuse(name, "+, -, * or /");
    Term result = read();
    if (name == "-" && tokens_.accept(")")) return add({}, result, -1);
    while (!tokens_.accept(")")) result = apply(name[0], std::move(result), read());
    return result;
  }

  Term apply(char operation, Term a, const Term& b) {
    if (operation == '+' || operation == '-') return add(std::move(a), b, operation == '+' ? 1 : -1);
    if (operation == '*' && a.coefficients.empty()) return add({}, b, a.constant);
    tokens_.require(b.coefficients.empty(), "only linear terms are supported, but this one ",
                    operation == '*' ? "multiplies two variables" : "divides by a variable");
    if (operation == '*') return add({}, a, b.constant);
    tokens_.require(b.constant != 0, "a term divides by 0");
    return add({}, a, 1 / b.constant);
  }

  Tokens& tokens_;
  Variables& variables_;
};

}  // namespace deept::detail::vnnlib
