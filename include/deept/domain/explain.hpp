#pragma once

#include <map>
#include <string>

#include <deept/domain/multi_norm_zonotope.hpp>
#include <deept/domain/storage/selection.hpp>
#include <deept/domain/symbols.hpp>

namespace deept {

/// Where a zonotope's width comes from.
struct Explanation {
  Index symbols = 0;
  /// The mean half-width of an entry, by the label of its origin: "input", "relu", "attention" and so on.
  /// The parts add up to the whole.
  std::map<std::string, double> half_widths;
};

namespace detail {

template <Backend B>
Explanation explanation_of(const AffineForm<B>& x) {
  Explanation result{symbol_count(x), {}};
  for (const auto& block : x.blocks) {
    for (const OriginPtr& origin : block.layout.lists().origins()) result.half_widths[origin->label] = 0;
  }
  for (auto& part : result.half_widths) {
    for (const auto& block : x.blocks) {
      const auto named = select_balls(block, [&](const Ball& ball) { return ball.origin->label == part.first; });
      if (named.width() > 0) part.second += to_vector(radii<B>({named}, x.size())).mean();
    }
  }
  if (x.rigorous()) result.half_widths["rounding"] += to_vector(x.rounding).mean();
  return result;
}

}  // namespace detail

template <Zonotope Z>
Explanation explain(const Z& z) {
  return detail::explanation_of(form_of(z));
}

}  // namespace deept
