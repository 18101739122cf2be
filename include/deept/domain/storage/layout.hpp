#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <numeric>
#include <span>
#include <vector>

#include <deept/domain/origin.hpp>

namespace deept::detail {

/// Indices of entries, lists, groups or slots.
using Ids = std::vector<std::int32_t>;

struct Ball {
  const Origin* origin;
  Index index;

  friend bool operator==(const Ball&, const Ball&) = default;
};

/// Numbered lists of balls, none with a repeat. All origins agree in norm, ball size and `is_input`.
class BallLists {
 public:
  /// `origins` keeps alive every origin that the lists will name.
  explicit BallLists(std::vector<OriginPtr> origins) : origins_(std::move(origins)) {}

  /// Adds to the list being built, which `close` ends.
  void push(Ball ball) { balls_.push_back(ball); }
  void close() {
    longest_ = std::max(longest_, std::ssize(balls_) - starts_.back());
    starts_.push_back(std::ssize(balls_));
  }

  Index size() const { return std::ssize(starts_) - 1; }
  Index longest() const { return longest_; }
  const std::vector<OriginPtr>& origins() const { return origins_; }
  std::span<const Ball> operator[](Index list) const {
    return std::span(balls_).subspan(starts_[list], starts_[list + 1] - starts_[list]);
  }

  friend bool operator==(const BallLists& a, const BallLists& b) {
    return &a == &b || (a.starts_ == b.starts_ && a.balls_ == b.balls_);
  }

 private:
  std::vector<OriginPtr> origins_;
  std::vector<Ball> balls_;
  std::vector<Index> starts_{0};
  Index longest_ = 0;
};

/// Says which symbols a matrix of coefficients stands for. Each entry of a zonotope follows one list of balls, and
/// its row of the matrix holds the coefficients of those balls in order, padded with zeros.
///
/// This one scheme gives every sparsity pattern. Fresh symbols have a list of one for each entry, symbols that touch
/// one token have a list for each token, and dense symbols have one list that all entries follow.
class Layout {
 public:
  /// Lists that no entry follows are dropped. `list_of_entry` may be empty if there is one list.
  Layout(std::shared_ptr<const BallLists> lists, Ids list_of_entry) : lists_(std::move(lists)) {
    if (lists_->size() > 1) drop_unused_lists(list_of_entry);
    if (lists_->size() > 1) list_of_entry_ = std::make_shared<const Ids>(std::move(list_of_entry));
  }

  const BallLists& lists() const { return *lists_; }
  bool dense() const { return !list_of_entry_; }
  std::int32_t list_of(Index entry) const { return dense() ? 0 : (*list_of_entry_)[entry]; }

  /// What all origins here have in common.
  const Origin& kind() const { return *lists_->origins().front(); }
  Index balls() const { return lists_->longest(); }
  Index width() const { return balls() * kind().ball_size; }

  Ids list_of_each(Index entries) const { return dense() ? Ids(entries, 0) : *list_of_entry_; }

  /// The layout in which entry `e` follows the list that entry `source[e]` follows here.
  Layout gathered(const Ids& source) const {
    if (dense()) return *this;
    Ids list_of_entry(source.size());
    for (std::size_t e = 0; e < source.size(); ++e) list_of_entry[e] = list_of(std::max(source[e], 0));
    return {lists_, std::move(list_of_entry)};
  }

  /// The largest `n` such that each run of `n` entries, from a multiple of `n`, follows one list.
  Index run_length(Index entries) const {
    Index length = entries;
    for (Index e = 1; e < entries && !dense() && length > 1; ++e) {
      if (list_of(e) != list_of(e - 1)) length = std::gcd(length, e);
    }
    return length;
  }

  bool same_kind(const Layout& other) const {
    const Origin &a = kind(), &b = other.kind();
    return a.norm == b.norm && a.ball_size == b.ball_size && a.is_input == b.is_input && a.is_light == b.is_light;
  }

  bool shares_origin(const Layout& other) const {
    const auto &mine = lists_->origins(), &theirs = other.lists_->origins();
    return std::find_first_of(mine.begin(), mine.end(), theirs.begin(), theirs.end()) != mine.end();
  }

  friend bool operator==(const Layout& a, const Layout& b) {
    return *a.lists_ == *b.lists_ && (a.dense() || *a.list_of_entry_ == *b.list_of_entry_);
  }

 private:
  void drop_unused_lists(Ids& list_of_entry) {
    Ids renumbered(lists_->size(), -1);
    for (const auto list : list_of_entry) renumbered[list] = 0;
    if (std::find(renumbered.begin(), renumbered.end(), -1) == renumbered.end()) return;
    auto used = std::make_shared<BallLists>(lists_->origins());
    for (Index list = 0; list < lists_->size(); ++list) {
      if (renumbered[list] < 0) continue;
      renumbered[list] = static_cast<std::int32_t>(used->size());
      for (const Ball& ball : (*lists_)[list]) used->push(ball);
      used->close();
    }
    for (auto& list : list_of_entry) list = renumbered[list];
    lists_ = std::move(used);
  }

  std::shared_ptr<const BallLists> lists_;
  std::shared_ptr<const Ids> list_of_entry_;
};

/// Calls `visit(ball, place)` for each ball of each run of `run` entries, where `place` is `g * layout.balls() + k` for
/// ball `k` of run `g`.
template <class Visit>
void for_each_ball(const Layout& layout, Index entries, Index run, Visit visit) {
  for (Index g = 0; g < entries / run; ++g) {
    Index place = g * layout.balls();
    for (const Ball& ball : layout.lists()[layout.list_of(g * run)]) visit(ball, place++);
  }
}

/// The ids `f(0), ..., f(count - 1)`.
template <class F>
Ids make_ids(Index count, F f) {
  Ids ids(count);
  for (Index i = 0; i < count; ++i) ids[i] = static_cast<std::int32_t>(f(i));
  return ids;
}

/// Puts each `length` consecutive entries in one group.
inline Ids runs_of(Index length, Index entries) {
  return make_ids(entries, [&](Index e) { return e / length; });
}

}  // namespace deept::detail
