#pragma once

#include <gmpxx.h>

#include <cmath>
#include <limits>
#include <map>
#include <string>

#include <deept/io/files/text.hpp>
#include <deept/io/vnnlib/variables.hpp>

// Terms are worked out in exact fractions and rounded once at the end, so it does no harm if decimals cancel.

namespace deept::detail::vnnlib {

/// A linear term. No coefficient is 0.
struct Term {
  std::map<Variable, mpq_class> coefficients;
  mpq_class constant;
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
  Term add(Term sum, const Term& term, const mpq_class& factor) {
    check(sum.constant += factor * term.constant);
    for (const auto& [variable, coefficient] : term.coefficients) {
      mpq_class& total = sum.coefficients[variable];
      check(total += factor * coefficient);
      if (total == 0) sum.coefficients.erase(variable);
    }
    return sum;
  }

  /// The nearest double. Throws if that would lose digits.
  double rounded(const mpq_class& exact) const {
    if (exact == 0) return 0;
    const auto bits = [](const mpz_class& whole) { return static_cast<long>(mpz_sizeinbase(whole.get_mpz_t(), 2)); };
    tokens_.require(std::abs(bits(exact.get_num()) - bits(exact.get_den())) <= 1020,
                    "a number is too large or too near 0 for float64");
    const double inner = exact.get_d(), outer = std::nextafter(inner, 2 * inner);  // GMP rounds towards 0
    return abs(exact - inner) > std::abs(outer - inner) / 2 ? outer : inner;
  }

  /// `exact - value`, which is 0 only if they are equal.
  static double rest(const mpq_class& exact, double value) {
    const mpq_class difference = exact - value;
    return sgn(difference) * std::max(std::abs(difference.get_d()), std::numeric_limits<double>::denorm_min());
  }

 private:
  void check(const mpq_class& number) {
    const std::size_t limbs = mpz_size(number.get_num_mpz_t()) + mpz_size(number.get_den_mpz_t());
    tokens_.require(limbs * GMP_NUMB_BITS <= max_bits, "a number grows past the limit of ", max_bits, " bits");
    tokens_.charge(limbs);
  }

  mpq_class decimal(std::string_view word) {
    const auto value = word.size() <= max_digits && !word.starts_with("+-") ? parse_number(word) : std::nullopt;
    if (!value) tokens_.refuse(word, "a decimal number within the range of float64");
    const std::string_view mantissa = word.substr(0, word.find_first_of("eE"));
    std::string digits(mantissa);
    std::erase_if(digits, [](char c) { return c == '.' || c == '+'; });
    mpq_class number(mpz_class(digits, 10));
    if (number == 0) return number;

    // A number of this many digits that float64 can hold has a small exponent.
    auto exponent = static_cast<long>(mantissa == word ? 0 : *parse_number(word.substr(mantissa.size() + 1)));
    if (const std::size_t point = mantissa.find('.'); point != std::string_view::npos)
      exponent -= static_cast<long>(mantissa.size() - point - 1);
    mpz_class power;
    mpz_ui_pow_ui(power.get_mpz_t(), 10, std::abs(exponent));
    check(exponent < 0 ? number /= power : number *= power);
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
