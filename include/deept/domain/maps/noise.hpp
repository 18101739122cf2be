#pragma once

#include <string>
#include <utility>

#include <deept/domain/rounding/charges.hpp>

namespace deept::detail {

namespace tuning {
inline constexpr double rounding_worth_a_symbol = 0x1p-18;  ///< as a share of the radius
}  // namespace tuning

/// The layout in which entry `e` follows ball `group_of_entry[e]` of a new origin. Groups that are not `wanted` get no
/// ball, and the origin is that much smaller.
template <class Wanted>
Layout fresh_layout(Origin origin, Ids group_of_entry, Wanted wanted) {
  const Index groups = std::exchange(origin.balls, 0);
  const Ids list_of_group = make_ids(groups, [&](Index g) { return wanted(g) ? ++origin.balls : 0; });
  const auto shared = std::make_shared<const Origin>(std::move(origin));
  auto lists = std::make_shared<BallLists>(std::vector<OriginPtr>{shared});
  lists->close();
  for (Index ball = 0; ball < shared->balls; ++ball) {
    lists->push({shared.get(), ball});
    lists->close();
  }
  for (auto& group : group_of_entry) group = list_of_group[group];
  return {std::move(lists), std::move(group_of_entry)};
}

/// A new l-inf symbol for each entry whose radius is not zero.
/// Only the host can tell how many symbols that makes, so this reads one number an entry back from the backend.
template <Backend B>
Block<B> box_block(const Buffer<B>& radii, std::string label, bool is_input = false, Causes merged_from = {}) {
  const auto on_host = radii.to_host();
  const Origin origin{std::move(label), is_input, NormKind::linf, radii.size(), 1, std::move(merged_from)};
  return {fresh_layout(origin, runs_of(1, radii.size()), [&](Index e) { return on_host[e] != 0; }), radii};
}

/// The same for radii of rounding. Hardly any is zero, so each gets a symbol, unread.
template <Backend B>
Block<B> rounding_block(const Buffer<B>& radii) {
  const Origin origin{"rounding", false, NormKind::linf, radii.size(), 1};
  return {fresh_layout(origin, runs_of(1, radii.size()), [](Index) { return true; }), radii};
}

/// The whole deviation of `x` as blocks, with new symbols for its rounding.
template <Backend B>
Blocks<B> all_blocks(const AffineForm<B>& x) {
  Blocks<B> blocks = x.blocks;
  if (x.rigorous()) accumulate(blocks, rounding_block(x.rounding));
  return blocks;
}

/// Moves the rounding of `x`, if it has any, into `errors`, which are about to be wrapped in new symbols.
template <Backend B>
Blocks<B> with_rounding_of(AffineForm<B>& x, Blocks<B> errors) {
  if (x.rigorous()) accumulate(errors, rounding_block(take_rounding(x, zeros<B>(x.size()))));
  return errors;
}

/// The history of `x`. If it is not recorded, its whole deviation enters as noise.
template <Backend B>
History<B> history_of(const AffineForm<B>& x) {
  return x.history ? x.history : with_noise<B>(nullptr, all_blocks(x));
}

/// `x`, as the start of a history.
template <Backend B>
AffineForm<B> newly_recorded(AffineForm<B> x) {
  x.history = history_of(unrecorded(x));
  return x;
}

/// The history of the sum of two values.
template <Backend B>
History<B> summed(const AffineForm<B>& a, const AffineForm<B>& b) {
  if (!a.history && (!b.history || a.is_point())) return b.history;
  if (!b.history && b.is_point()) return a.history;
  return std::make_shared<const Step<B>>(std::vector{history_of(a), history_of(b)});
}

/// A new l2 ball for each group of entries, numbered from 0. `generators` has a row for each entry.
template <Backend B>
Block<B> ball_block(Buffer<B> generators, Ids group_of_entry, std::string label, Causes merged_from = {},
                    bool is_light = false) {
  const Index size = generators.size() / std::ssize(group_of_entry);
  const Index balls = *std::max_element(group_of_entry.begin(), group_of_entry.end()) + 1;
  const Origin origin{std::move(label),       false,   size > 1 ? NormKind::l2 : NormKind::linf, balls, size,
                      std::move(merged_from), is_light};
  return {fresh_layout(origin, std::move(group_of_entry), [](Index) { return true; }), std::move(generators)};
}

/// For each run of `run` entries, new balls just like those of `pattern`.
template <Backend B>
Block<B> copies_block(Buffer<B> generators, const Origin& pattern, Index run, std::string label) {
  const Index entries = generators.size() / pattern.symbols(), runs = entries / run;
  const auto origin = std::make_shared<const Origin>(
      Origin{std::move(label), false, pattern.norm, runs * pattern.balls, pattern.ball_size});
  auto lists = std::make_shared<BallLists>(std::vector{origin});
  for (Index ball = 0; ball < origin->balls; ++ball) {
    lists->push({origin.get(), ball});
    if ((ball + 1) % pattern.balls == 0) lists->close();
  }
  return {{std::move(lists), runs_of(run, entries)}, std::move(generators)};
}

/// Adds new symbols that restate errors which the history already holds, so a backward pass does not pay for them.
template <Backend B>
AffineForm<B> add_unrecorded(AffineForm<B> x, Block<B> fresh) {
  if (fresh.width() > 0) x.blocks.push_back(std::move(fresh));
  return x;
}

/// Adds new symbols for a new error.
template <Backend B>
AffineForm<B> add_error(AffineForm<B> x, Block<B> fresh) {
  if (x.history && fresh.width() > 0) x.history = with_noise<B>(x.history, {fresh});
  return rounded_once(add_unrecorded(std::move(x), std::move(fresh)));
}

/// A new symbol also takes over its entry's rounding, and an entry whose rounding has grown gets one for that alone.
template <Backend B>
AffineForm<B> add_box(AffineForm<B> x, Buffer<B> radii, std::string label, bool is_input = false) {
  if (x.rigorous()) {
    const Buffer<B> tolerable = tolerable_rounding(x, tuning::rounding_worth_a_symbol);
    const auto *radius = radii.data(), *limit = tolerable.data();
    const Buffer<B> taken = take_rounding(
        x, tabulate<B>(1, x.size(), [=] DEEPT_HD(Index, Index e) { return radius[e] != 0 ? 0 : limit[e]; }));
    // The symbol now stands for an error that the history already holds, so the two can differ by this much.
    if (x.history) x.history = charged(x.history, taken);
    radii = plus(absolutes(radii), taken);
  }
  return add_error(std::move(x), box_block(radii, std::move(label), is_input));
}

}  // namespace deept::detail
