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
  /// An error keeps its label when it is merged with others. The parts add up to the whole.
  std::map<std::string, double> half_widths;
};

namespace detail {

/// Credits `size` to the label of `origin`, or to those of the symbols that it stands for.
inline void add_by_cause(Causes& sizes, const Origin& origin, double size) {
  if (origin.merged_from.empty()) sizes[origin.label] += size;
  for (const auto& [label, share] : origin.merged_from) sizes[label] += share * size;
}

template <Backend B>
Explanation explanation_of(const AffineForm<B>& x) {
  Explanation result{symbol_count(x), {}};
  for (const auto& block : x.blocks) {
    for (const OriginPtr& origin : block.layout.lists().origins()) {
      const auto own = select_balls(block, [&](const Ball& ball) { return ball.origin == origin.get(); });
      add_by_cause(result.half_widths, *origin, own.width() > 0 ? to_vector(radii<B>({own}, x.size())).mean() : 0);
    }
  }
  if (x.rigorous()) result.half_widths["rounding"] += to_vector(x.rounding).mean();
  return result;
}

}  // namespace detail

/// How many symbols `z` has, and how much of its width each cause makes.
template <Zonotope Z>
Explanation explain(const Z& z) {
  return detail::explanation_of(form_of(z));
}

}  // namespace deept
