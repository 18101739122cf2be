#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <vector>

#include <deept/backend/host/order.hpp>
#include <deept/backend/memory/buffer.hpp>
#include <deept/domain/storage/layout.hpp>
#include <deept/domain/storage/union.hpp>

namespace deept::detail {

/// Past this many entries a row, work that is quadratic in the row decides the time, and some steps take another way.
inline constexpr Index wide_row = 256;

/// Bounds on a value's entries that took no pass over its coefficients. They are too loose for anything but rounding.
template <Backend B>
struct RoughSizes {
  Buffer<B> values;
  int looseness = 0;  ///< grows with each map that they have been through
};

/// A buffer that is worked out when some thread first asks for it.
template <Backend B>
class Memo {
 public:
  template <class F>
  Buffer<B> get(F work_out) {
    const std::scoped_lock lock(mutex_);
    if (values_.size() == 0) values_ = work_out();
    return values_;
  }

 private:
  std::mutex mutex_;
  Buffer<B> values_;
};

/// The coefficients of some symbols of one kind: an `entries x width` matrix. Symbols run along the rows, so every
/// kernel vectorises over them whatever the network's sizes are, and a change of shape moves whole rows.
template <Backend B>
class Block {
 public:
  Block(Layout symbols, Buffer<B> coefficients) : layout(std::move(symbols)), coefficients_(std::move(coefficients)) {}

  Index width() const { return layout.width(); }
  Index entries() const { return coefficients_.size() / width(); }
  const ScalarOf<B>* data() const { return coefficients_.data(); }
  /// For reading alone.
  const Buffer<B>& coefficients() const { return coefficients_; }

  /// Replaces the coefficients with `f` of them. `f` may overwrite them if they are `unique()`.
  template <class F>
  void change(F f) {
    memo_ = std::make_shared<Memo<B>>();
    rough = nullptr;
    coefficients_ = f(std::move(coefficients_));
  }

  /// How far each entry can move, which `work_out` is asked once.
  template <class F>
  Buffer<B> radii(F work_out) const {
    return memo_->get(work_out);
  }

  Layout layout;
  /// May be null. The blocks that share it move no entry farther than that, all together.
  std::shared_ptr<const RoughSizes<B>> rough;

 private:
  Buffer<B> coefficients_;
  std::shared_ptr<Memo<B>> memo_ = std::make_shared<Memo<B>>();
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
  if (parts.size() == 1 && is_aligned(parts[0].layout, group_of_entry)) return std::move(parts[0]);
  // The widest goes first, since it often holds all the others' symbols and can then take them in place.
  Blocks<B> blocks;
  for (const Index i : ascending_order(std::ssize(parts), [&](Index k) { return -parts[k].width(); }))
    blocks.push_back(std::move(parts[i]));
  std::vector<Layout> layouts;
  for (const auto& block : blocks) layouts.push_back(block.layout);
  const LayoutUnion all(std::move(layouts), group_of_entry);
  const Index width = all.layout().width();
  const Placement widest = all.placement(0);
  const bool in_place = widest.shift == 0 && blocks[0].width() == width && blocks[0].coefficients().unique();
  const Buffer<B> sum = in_place ? blocks[0].coefficients() : filled<B>(std::ssize(group_of_entry), width, 0);
  if (!in_place) add_placed(sum, blocks[0], widest);
  for (Index i = 1; i < std::ssize(blocks); ++i) add_placed(sum, blocks[i], all.placement(i));
  return {all.layout(), sum};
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

/// Whether each symbol of a block moves one entry alone, and no entry has two, as with those of an activation.
template <Backend B>
bool is_diagonal(const Block<B>& block) {
  return block.width() == 1 && keeps_to_groups(block.layout, runs_of(1, block.entries()));
}

/// Removes and returns the diagonal blocks, if groups of `size` entries are so large that aligning them would cost
/// more than to keep them apart.
template <Backend B>
Blocks<B> take_long_diagonals(Blocks<B>& blocks, Index size) {
  return size > wide_row ? take_if(blocks, is_diagonal<B>) : Blocks<B>();
}

/// `blocks`, with those that are `wanted` as one for each kind, in which the entries of a group follow one list.
template <Backend B, class Wanted>
Blocks<B> unite_kinds(Blocks<B> blocks, const Ids& group_of_entry, Wanted wanted) {
  Blocks<B> loose = take_if(blocks, wanted);
  while (!loose.empty()) {
    const Layout first = loose.front().layout;
    blocks.push_back(unite(take_if(loose, [&](const auto& b) { return b.layout.same_kind(first); }), group_of_entry));
  }
  return blocks;
}

/// The same symbols, stored so that the entries of a group can be combined column by column. Groups are numbered from
/// 0 without gaps. The blocks that need widening for this become one for each kind, which keeps blocks few.
template <Backend B>
Blocks<B> align(Blocks<B> blocks, const Ids& group_of_entry) {
  return unite_kinds(std::move(blocks), group_of_entry,
                     [&](const auto& block) { return !is_aligned(block.layout, group_of_entry); });
}

/// `a += b`, for equal layouts.
template <Backend B>
void add_alike(Block<B>& a, Block<B> b) {
  if (!a.coefficients().unique()) std::swap(a, b);
  const Buffer<B> sum = a.coefficients().reusable();
  const Index width = a.width();
  const auto *x = a.data(), *y = b.data();
  auto* out = sum.data();
  B::for_each(a.entries(), width,
              [=] DEEPT_HD(Index e, Index s) { out[e * width + s] = x[e * width + s] + y[e * width + s]; });
  a = {a.layout, sum};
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
