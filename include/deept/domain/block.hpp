#pragma once

#include <algorithm>
#include <vector>

#include <deept/backend/buffer.hpp>
#include <deept/backend/order.hpp>
#include <deept/domain/layout.hpp>
#include <deept/domain/union.hpp>

namespace deept::detail {

/// Past this many entries a row, work that is quadratic in the row decides the time, and some steps take another way.
inline constexpr Index wide_row = 256;

/// The coefficients of some symbols of one kind: an `entries x width` matrix. Symbols run along the rows, so every
/// kernel vectorises over them whatever the network's sizes are, and a change of shape moves whole rows.
template <Backend B>
struct Block {
  Layout layout;
  Buffer<B> coefficients;

  Index width() const { return layout.width(); }
  Index entries() const { return coefficients.size() / width(); }
  ScalarOf<B>* data() const { return coefficients.data(); }
};

template <Backend B>
using Blocks = std::vector<Block<B>>;

/// Adds the coefficients of `from` to their places in `to`.
template <Backend B>
void add_placed(const Buffer<B>& to, const Block<B>& from, const Placement& placement) {
  const Index width = from.width(), to_width = to.size() / from.entries(), size = from.layout.kind().ball_size;
  const auto* in = from.data();
  if (placement.shift >= 0) {
    auto* out = to.data() + placement.shift * size;
    B::for_each(from.entries(), width, [=] DEEPT_HD(Index e, Index s) { out[e * to_width + s] += in[e * width + s]; });
    return;
  }
  const Index balls = from.layout.balls();
  const Ids columns = make_ids(std::ssize(placement.slots) * size, [&](Index i) {
    return placement.slots[i / size] < 0 ? -1 : placement.slots[i / size] * size + i % size;
  });
  const Buffer<B, std::int32_t> map_of_entry(placement.map_of_entry), column_of(columns);
  const auto *map = map_of_entry.data(), *column = column_of.data();
  auto* out = to.data();
  B::for_each(from.entries(), width, [=] DEEPT_HD(Index e, Index s) {
    const Index place = column[map[e] * balls * size + s];
    if (place >= 0) out[e * to_width + place] += in[e * width + s];
  });
}

/// The sum of blocks of one kind as one block, in which the entries of each group follow one list.
template <Backend B>
Block<B> unite(Blocks<B> parts, const Ids& group_of_entry) {
  // The widest goes first, since it often holds all the others' symbols and can then take them in place.
  Blocks<B> blocks;
  for (const Index i : ascending_order(std::ssize(parts), [&](Index k) { return -parts[k].width(); }))
    blocks.push_back(std::move(parts[i]));
  std::vector<Layout> layouts;
  for (const auto& block : blocks) layouts.push_back(block.layout);
  const LayoutUnion all(std::move(layouts), group_of_entry);
  Block<B> sum{all.layout(), {}};
  for (Index i = 0; i < std::ssize(blocks); ++i) {
    const Placement placement = all.placement(i);
    if (i == 0) {
      if (placement.shift == 0 && blocks[0].width() == sum.width() && blocks[0].coefficients.unique()) {
        sum.coefficients = std::move(blocks[0].coefficients);
        continue;
      }
      sum.coefficients = filled<B>(std::ssize(group_of_entry), sum.width(), 0);
    }
    add_placed(sum.coefficients, blocks[i], placement);
  }
  return sum;
}

/// Removes the blocks that satisfy `wanted` from `blocks`, and returns them.
template <Backend B, class Predicate>
Blocks<B> take_if(Blocks<B>& blocks, Predicate wanted) {
  Blocks<B> taken, rest;
  for (auto& block : blocks) (wanted(block) ? taken : rest).push_back(std::move(block));
  blocks = std::move(rest);
  return taken;
}

template <Backend B>
bool shares_origin(const Block<B>& block, const Blocks<B>& others) {
  return std::any_of(others.begin(), others.end(),
                     [&](const auto& other) { return other.layout.shares_origin(block.layout); });
}

template <Backend B>
void append_layouts(std::vector<Layout>& layouts, const Blocks<B>& blocks) {
  for (const auto& block : blocks) layouts.push_back(block.layout);
}

/// Removes and returns the blocks that share no origin with `inherited`: those that a transformer made itself.
template <Backend B>
Blocks<B> take_fresh(Blocks<B>& blocks, const std::vector<Layout>& inherited) {
  return take_if(blocks, [&](const Block<B>& block) {
    return std::none_of(inherited.begin(), inherited.end(),
                        [&](const Layout& old) { return old.shares_origin(block.layout); });
  });
}

/// Whether the entries of each group follow one list.
inline bool is_aligned(const Layout& layout, const Ids& group_of_entry) {
  if (layout.dense()) return true;
  Ids list_of_group(group_of_entry.size(), -1);
  for (Index e = 0; e < std::ssize(group_of_entry); ++e) {
    auto& list = list_of_group[group_of_entry[e]];
    if (list >= 0 && list != layout.list_of(e)) return false;
    list = layout.list_of(e);
  }
  return true;
}

/// Whether each symbol of a block moves one entry alone, and no entry has two, as with those of an activation.
template <Backend B>
bool is_diagonal(const Block<B>& block) {
  if (block.width() != 1) return false;
  BallNumbers numbers;
  Index seen = 0;
  for (Index e = 0; e < block.entries(); ++e) {
    const auto list = block.layout.lists()[block.layout.list_of(e)];
    if (!list.empty() && numbers(list[0]) != seen++) return false;
  }
  return true;
}

/// Removes and returns the diagonal blocks, if groups of `size` entries are so large that aligning them would cost
/// more than to keep them apart.
template <Backend B>
Blocks<B> take_long_diagonals(Blocks<B>& blocks, Index size) {
  return size > wide_row ? take_if(blocks, is_diagonal<B>) : Blocks<B>();
}

/// The same symbols, stored so that the entries of a group can be combined column by column. Groups are numbered from
/// 0 without gaps. The blocks that need widening for this become one for each kind, which keeps blocks few.
template <Backend B>
Blocks<B> align(Blocks<B> blocks, const Ids& group_of_entry) {
  Blocks<B> loose = take_if(blocks, [&](const auto& block) { return !is_aligned(block.layout, group_of_entry); });
  while (!loose.empty()) {
    const Layout first = loose.front().layout;
    blocks.push_back(unite(take_if(loose, [&](const auto& b) { return b.layout.same_kind(first); }), group_of_entry));
  }
  return blocks;
}

/// `a += b`, for equal layouts.
template <Backend B>
void add_alike(Block<B>& a, Block<B> b) {
  if (!a.coefficients.unique()) std::swap(a, b);
  const Buffer<B> sum = a.coefficients.reusable();
  const Index width = a.width();
  const auto *x = a.data(), *y = b.data();
  auto* out = sum.data();
  B::for_each(a.entries(), width,
              [=] DEEPT_HD(Index e, Index s) { out[e * width + s] = x[e * width + s] + y[e * width + s]; });
  a.coefficients = sum;
}

/// Adds a block to a sum, keeping each origin in one block so that equal symbols can cancel.
template <Backend B>
void accumulate(Blocks<B>& sum, Block<B> block) {
  if (block.width() == 0) return;
  for (auto& other : sum) {
    if (other.layout == block.layout) return add_alike(other, std::move(block));
  }
  Blocks<B> related = take_if(sum, [&](const auto& other) { return other.layout.shares_origin(block.layout); });
  if (related.empty()) return sum.push_back(std::move(block));
  const Index entries = block.entries();
  related.push_back(std::move(block));
  Index run = entries;
  for (const auto& part : related) run = std::gcd(run, part.layout.run_length(entries));
  sum.push_back(unite(std::move(related), runs_of(run, entries)));
}

}  // namespace deept::detail
