#include "rewordings.hpp"

#include <algorithm>

#include <gmp.h>

namespace runtime {
namespace {

/// A whole number of any size.
struct Count {
  Count() { mpz_init(value); }
  Count(const Count&) = delete;
  Count& operator=(const Count&) = delete;
  ~Count() { mpz_clear(value); }

  mpz_t value;
};

}  // namespace

void Rewordings::add_word(Tokens tokens) { swaps_.push_back({Swap{words(), words() + 1, {std::move(tokens)}}}); }

void Rewordings::add_synonym(Index first, Index end, Tokens tokens) {
  std::vector<Swap>& swaps = swaps_[first];
  const auto alike = std::ranges::find_if(
      swaps, [&](const Swap& swap) { return swap.end == end && swap.length() == std::ssize(tokens); });
  if (alike == swaps.end()) {
    swaps.push_back({first, end, {std::move(tokens)}});
  } else if (std::ranges::count(alike->candidates, tokens) == 0) {
    alike->candidates.push_back(std::move(tokens));
  }
}

Rewordings::Case Rewordings::own_case() const {
  Case own;
  for (const auto& swaps : swaps_) own.push_back(swaps.data());
  return own;
}

std::optional<Index> Rewordings::second_in(const Case& one) const {
  if (!second_) return std::nullopt;
  Index token = 0;
  for (const Swap* swap : one) token += swap->first < *second_ ? swap->length() : 0;
  return token;
}

std::string Rewordings::count() const {
  std::vector<Count> from(words() + 1);
  mpz_set_ui(from.back().value, 1);
  for (Index word = words() - 1; word >= 0; --word) {
    for (const Swap& swap : swaps_[word]) mpz_addmul_ui(from[word].value, from[swap.end].value, swap.candidates.size());
  }
  std::vector<char> digits(mpz_sizeinbase(from[0].value, 10) + 2);
  return mpz_get_str(digits.data(), 10, from[0].value);
}

bool Rewordings::has_one_case() const {
  return std::ranges::all_of(swaps_, [](const auto& swaps) { return swaps.size() == 1; });
}

bool Rewordings::for_each_case(const std::function<bool(const Case&)>& visit) const {
  for (Case one = own_case();;) {
    const bool goes_on = visit(one);
    while (!one.empty() && one.back() == &swaps_[one.back()->first].back()) one.pop_back();
    if (one.empty() || !goes_on) return one.empty();
    ++one.back();
    for (Index word = one.back()->end; word < words(); ++word) one.push_back(swaps_[word].data());
  }
}

}  // namespace runtime
