#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include <deept/domain/maps/linear_maps.hpp>

namespace deept::detail {

/// One block over all the entries of some parts, from at most one of each. They must be of one kind. `places[p]` is
/// where the entries of part `p` go.
template <Backend B>
Block<B> joined_blocks(std::vector<std::optional<Block<B>>> blocks, const std::vector<Ids>& places, Index entries) {
  std::vector<OriginPtr> origins;
  for (const auto& block : blocks) {
    if (!block) continue;
    for (const OriginPtr& origin : block->layout.lists().origins()) {
      if (std::find(origins.begin(), origins.end(), origin) == origins.end()) origins.push_back(origin);
    }
  }
  const auto lists = std::make_shared<BallLists>(std::move(origins));
  lists->close();
  Ids list_of_entry(entries, 0);
  const BallLists* last = nullptr;
  for (Index p = 0, first = 0; p < std::ssize(blocks); ++p) {
    if (!blocks[p]) continue;
    const Layout& layout = blocks[p]->layout;
    if (!last || !(*last == layout.lists())) {
      last = &layout.lists();
      first = lists->size();
      for (Index list = 0; list < last->size(); lists->close(), ++list) {
        for (const Ball& ball : (*last)[list]) lists->push(ball);
      }
    }
    for (Index e = 0; e < std::ssize(places[p]); ++e)
      list_of_entry[places[p][e]] = static_cast<std::int32_t>(first + layout.list_of(e));
  }
  // A few entries without symbols, such as a class token's, do not keep a dense block from being one.
  if (lists->size() == 2 && 4 * std::count(list_of_entry.begin(), list_of_entry.end(), 0) < entries)
    list_of_entry.assign(entries, 1);
  const Layout layout(lists, std::move(list_of_entry));
  const Index width = layout.width();
  const Buffer<B> all(entries * width);
  auto* out = all.data();
  for (Index p = 0; p < std::ssize(blocks); ++p) {
    const Buffer<B, std::int32_t> targets(places[p]);
    const auto* target = targets.data();
    const auto* in = blocks[p] ? blocks[p]->data() : nullptr;
    const Index own = blocks[p] ? blocks[p]->width() : 0;
    B::for_each(targets.size(), own, [=] DEEPT_HD(Index e, Index s) { out[target[e] * width + s] = in[e * own + s]; });
    B::for_each(targets.size(), width - own, [=] DEEPT_HD(Index e, Index s) { out[target[e] * width + own + s] = 0; });
    blocks[p].reset();
  }
  return {layout, all};
}

/// Joins values without blocks. Each step of a history is as large as its result, so there are few of the largest.
template <Backend B>
AffineForm<B> joined_in_halves(std::span<const AffineForm<B>> parts, Index axis) {
  if (parts.size() == 1) return parts[0];
  const AffineForm<B> a = joined_in_halves(parts.first(parts.size() / 2), axis),
                      b = joined_in_halves(parts.subspan(parts.size() / 2), axis);
  const Shape shape = a.shape.with(axis, a.shape[axis] + b.shape[axis]);
  const Index line = shape[axis] * shape.stride(axis), cut = a.shape[axis] * shape.stride(axis);
  const Ids of_a = make_ids(shape.size(), [&](Index e) { return e % line < cut ? e / line * cut + e % line : -1; });
  const Ids of_b = make_ids(shape.size(), [&](Index e) { return e % line < cut ? -1 : e - (e / line + 1) * cut; });
  return add(gather(a, of_a, shape), gather(b, of_b, shape));
}

/// Joins values that agree in every extent but that along `axis`. Blocks that share an origin, or else look alike,
/// become one, so that parts which were made the same way are copied just once.
template <Backend B>
AffineForm<B> joined(std::vector<AffineForm<B>> parts, Index axis) {
  Index total = 0;
  for (const auto& part : parts) total += part.shape[axis];
  const Shape shape = parts[0].shape.with(axis, total);
  const Index line = total * shape.stride(axis);
  const bool recorded =
      std::any_of(parts.begin(), parts.end(), [](const auto& part) { return part.history != nullptr; });
  std::vector<Ids> places;
  std::vector<std::vector<std::optional<Block<B>>>> groups;
  std::vector<Layout> patterns;
  for (Index p = 0, first = 0; p < std::ssize(parts); ++p) {
    AffineForm<B>& part = parts[p];
    const Index length = part.shape[axis] * shape.stride(axis);
    places.push_back(make_ids(part.size(), [&](Index e) { return e / length * line + first + e % length; }));
    first += length;
    if (recorded && !part.is_point()) part.history = history_of(part);
    for (auto& block : std::exchange(part.blocks, {})) {
      const auto fits = [&](Index g, bool by_origin) {
        const Layout& pattern = patterns[g];
        return !groups[g][p] &&
               (by_origin ? pattern.shares_origin(block.layout)
                          : pattern.same_kind(block.layout) && pattern.kind().label == block.layout.kind().label &&
                                pattern.width() == block.width());
      };
      Index g = 0;
      while (g < std::ssize(groups) && !fits(g, true)) ++g;
      if (g == std::ssize(groups)) g = 0;
      while (g < std::ssize(groups) && !fits(g, true) && !fits(g, false)) ++g;
      if (g == std::ssize(groups)) {
        groups.emplace_back(parts.size());
        patterns.push_back(block.layout);
      }
      groups[g][p] = std::move(block);
    }
  }
  AffineForm<B> sum = joined_in_halves<B>(parts, axis);
  for (auto& group : groups) accumulate(sum.blocks, joined_blocks(std::move(group), places, shape.size()));
  return rounded_once(std::move(sum));
}

}  // namespace deept::detail
