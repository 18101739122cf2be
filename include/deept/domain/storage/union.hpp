#pragma once

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>
#include <vector>

#include <deept/domain/storage/layout.hpp>

namespace deept::detail {

/// Numbers balls 0, 1, ... in order of first appearance, so that no result depends on an address.
class BallNumbers {
 public:
  std::int32_t operator()(const Ball& ball) {
    if (ball.origin != last_origin_) {
      last_origin_ = ball.origin;
      last_numbers_ = &numbers_.try_emplace(ball.origin, ball.origin->balls, -1).first->second;
    }
    std::int32_t& number = (*last_numbers_)[ball.index];
    if (number < 0) {
      number = static_cast<std::int32_t>(balls_.size());
      balls_.push_back(ball);
    }
    return number;
  }

  Index size() const { return std::ssize(balls_); }
  const Ball& ball(Index number) const { return balls_[number]; }

 private:
  std::unordered_map<const Origin*, Ids> numbers_;
  std::vector<Ball> balls_;
  const Origin* last_origin_ = nullptr;
  Ids* last_numbers_ = nullptr;
};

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

/// Whether no symbol is in two lists, and no two groups follow one list that has any. Then no symbol moves two groups.
inline bool keeps_to_groups(const Layout& layout, const Ids& group_of_entry) {
  const BallLists& lists = layout.lists();
  Ids owner(lists.size(), -1);
  for (Index e = 0; e < std::ssize(group_of_entry); ++e) {
    const auto list = layout.list_of(e);
    if (owner[list] >= 0 && owner[list] != group_of_entry[e] && !lists[list].empty()) return false;
    owner[list] = group_of_entry[e];
  }
  BallNumbers numbers;
  for (Index list = 0, seen = 0; list < lists.size(); ++list) {
    for (const Ball& ball : lists[list]) {
      if (numbers(ball) != seen++) return false;
    }
  }
  return true;
}

/// Where the balls of one layout go in a wider one.
struct Placement {
  Ids map_of_entry;  ///< which line of `slots` an entry uses
  Ids slots;         ///< for each ball of a line, its place in the wider list, or -1 for padding
  Index shift = -1;  ///< if every ball just moves this many places to the right; otherwise -1
};

/// The narrowest layout that holds the balls of several layouts of one kind, and gives all entries of a group the same
/// list. Work is done once for each distinct list, not for each entry.
class LayoutUnion {
 public:
  LayoutUnion(std::vector<Layout> sources, const Ids& group_of_entry)
      : sources_(std::move(sources)), entries_(std::ssize(group_of_entry)), layout_(unite(group_of_entry)) {}

  const Layout& layout() const { return layout_; }

  Placement placement(Index source) const {
    const Layout& from = sources_[source];
    Placement placement{Ids(entries_), {}};
    std::unordered_map<std::int64_t, std::int32_t> lines;
    std::int64_t last_pair = -1;
    std::int32_t line = 0;
    for (Index e = 0; e < entries_; ++e) {
      const std::int64_t pair = (std::int64_t{from.list_of(e)} << 32) | layout_.list_of(e);
      if (pair != last_pair) {
        const auto [found, is_new] = lines.try_emplace(pair, static_cast<std::int32_t>(lines.size()));
        if (is_new) {
          append_slots(numbered_[first_list_[source] + from.list_of(e)], united_[layout_.list_of(e)], placement.slots);
          placement.slots.resize(lines.size() * from.balls(), -1);
        }
        line = found->second;
        last_pair = pair;
      }
      placement.map_of_entry[e] = line;
    }
    placement.shift = common_shift(placement.slots, from.balls());
    return placement;
  }

 private:
  Layout unite(const Ids& group_of_entry) {
    BallNumbers numbers;
    std::vector<OriginPtr> origins;
    std::vector<Ids> members(*std::max_element(group_of_entry.begin(), group_of_entry.end()) + 1);
    for (const Layout& source : sources_) {
      const auto first = static_cast<std::int32_t>(numbered_.size());
      first_list_.push_back(first);
      for (Index list = 0; list < source.lists().size(); ++list) {
        const auto balls = source.lists()[list];
        numbered_.push_back(make_ids(std::ssize(balls), [&](Index k) { return numbers(balls[k]); }));
      }
      for (Index e = 0; e < entries_; ++e) {
        Ids& lists = members[group_of_entry[e]];
        if (lists.empty() || lists.back() != first + source.list_of(e)) lists.push_back(first + source.list_of(e));
      }
      for (const OriginPtr& origin : source.lists().origins()) {
        if (std::find(origins.begin(), origins.end(), origin) == origins.end()) origins.push_back(origin);
      }
    }

    if (sources_[0].dense() && std::ssize(numbered_[0]) == numbers.size()) {
      united_.push_back(numbered_[0]);
      return sources_[0];
    }

    std::vector<char> seen(numbers.size());
    std::map<Ids, std::int32_t> by_members, by_content;
    const Ids list_of_group = make_ids(std::ssize(members), [&](Index group) {
      Ids& lists = members[group];
      std::sort(lists.begin(), lists.end());
      lists.erase(std::unique(lists.begin(), lists.end()), lists.end());
      const auto [known, is_new] = by_members.try_emplace(lists);
      if (is_new) {
        const auto [same, is_distinct] = by_content.try_emplace(merged(lists, seen), std::ssize(united_));
        if (is_distinct) united_.push_back(same->first);
        known->second = same->second;
      }
      return known->second;
    });

    auto lists = std::make_shared<BallLists>(std::move(origins));
    for (const Ids& list : united_) {
      for (const auto number : list) lists->push(numbers.ball(number));
      lists->close();
    }
    return {std::move(lists), make_ids(entries_, [&](Index e) { return list_of_group[group_of_entry[e]]; })};
  }

  /// The sorted union of some source lists. `seen` has a place for each ball, and is false before and after.
  Ids merged(const Ids& lists, std::vector<char>& seen) const {
    Ids all;
    for (const auto list : lists) {
      for (const auto number : numbered_[list]) {
        if (std::exchange(seen[number], 1) == 0) all.push_back(number);
      }
    }
    for (const auto number : all) seen[number] = 0;
    if (!std::is_sorted(all.begin(), all.end())) std::sort(all.begin(), all.end());
    return all;
  }

  static void append_slots(const Ids& from, const Ids& to, Ids& slots) {
    auto next = to.begin();
    for (const auto number : from) {
      if (next == to.end() || *next != number) next = std::lower_bound(to.begin(), to.end(), number);
      slots.push_back(static_cast<std::int32_t>(next++ - to.begin()));
    }
  }

  Index common_shift(const Ids& slots, Index balls) const {
    Index shift = -1;
    for (Index i = 0; i < std::ssize(slots); ++i) {
      if (slots[i] < 0) continue;
      const Index moved = slots[i] - i % balls;
      if (moved < 0 || (shift >= 0 && moved != shift)) return -1;
      shift = moved;
    }
    return shift + balls <= layout_.balls() ? shift : -1;
  }

  std::vector<Layout> sources_;
  Index entries_;
  std::vector<Ids> numbered_;  // every list of every source, as ball numbers
  Ids first_list_;             // where each source starts in `numbered_`
  std::vector<Ids> united_;    // the lists of `layout_`, as sorted ball numbers
  Layout layout_;
};

}  // namespace deept::detail
