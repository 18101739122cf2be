#pragma once

#include <functional>
#include <span>
#include <vector>

#include <deept/backend/memory/transfer.hpp>
#include <deept/backend/rounding/roundoff.hpp>
#include <deept/domain/history/backward_state.hpp>

namespace deept::detail {

template <class T>
struct PieceToCharge {
  const T* weights;
  const T* errors;
  Index size;
  double share;
};

/// How many walks go through a history together. A CPU takes one on each thread, and its kernels are compiled for that.
template <Backend B>
struct WalkCount {
  Index count;

  DEEPT_HD operator Index() const { return runs_on_host<B> ? 1 : count; }  // NOLINT(google-explicit-constructor)
};

/// Some walks through a history in step, backwards or forwards, each with its own state. A buffer has a row for each
/// entry and a column for each walk, so all of them share each kernel. They stay on the backend, and what the steps
/// need on the host is read in one copy, when the sweep is over.
template <Backend B>
class Sweep {
 public:
  /// Is handed a walk's number, and its columns of some buffers.
  using Use = std::function<void(Index, std::span<const Eigen::VectorXd>)>;

  explicit Sweep(std::vector<BackwardState*> states) : states_(std::move(states)) {
    require<Error>(walks() == std::ssize(states_), "a sweep on the host has one walk, not ", states_.size());
  }

  WalkCount<B> walks() const { return {std::ssize(states_)}; }
  BackwardState& state(Index walk) const { return *states_[walk]; }

  /// The buffer whose columns are `column_of(walk)`.
  Buffer<B> columns(const std::function<Eigen::VectorXd(Index)>& column_of) const {
    std::vector<ScalarOf<B>> all;
    for (Index walk = 0; walk < walks(); ++walk) {
      const Eigen::VectorXd column = column_of(walk);
      all.resize(column.size() * walks());
      for (Index e = 0; e < column.size(); ++e) all[e * walks() + walk] = static_cast<ScalarOf<B>>(column[e]);
    }
    return Buffer<B>(all);
  }

  /// The buffer whose columns are `f(column, state)`, for those of `values`. This waits for the backend.
  template <class F>
  Buffer<B> through_host(const Buffer<B>& values, F f) const {
    const Eigen::VectorXd all = to_vector(values);
    return columns([&](Index walk) { return f(column(all, walk), state(walk)); });
  }

  void read_later(const std::vector<Buffer<B>>& buffers, Use use) {
    wanted_.insert(wanted_.end(), buffers.begin(), buffers.end());
    uses_.emplace_back(buffers.size(), std::move(use));
  }

  /// For an error of at most `share * errors` in each entry. Both buffers must live until `finish`.
  void charge(const Buffer<B>& weights, const Buffer<B>& errors, double share) {
    for (Index first = 0; first < errors.size(); first += piece_size)
      charges_.push_back({weights.data() + first * walks(), errors.data() + first,
                          std::min(piece_size, errors.size() - first), share});
  }

  void finish() {
    if (!charges_.empty()) {
      read_later({sums_of_charges()},
                 [this](Index walk, auto read) { state(walk).constant -= read[0].sum() * (1 + slack<double>); });
    }
    const std::vector<Eigen::VectorXd> all = to_vectors(wanted_);
    if (walks() == 1) return hand_out(0, all);
    for (Index walk = 0; walk < walks(); ++walk) {
      std::vector<Eigen::VectorXd> own;
      for (const Eigen::VectorXd& values : all) own.push_back(column(values, walk));
      hand_out(walk, own);
    }
  }

  Buffer<B> sums_of_charges() const {
    const Buffer<B, PieceToCharge<ScalarOf<B>>> table(charges_);
    const auto* piece = table.data();
    const WalkCount<B> count = walks();
    return fold_each_row<B>(table.size() * count, piece_size, Sum{}, [=] DEEPT_HD(Index i, Index k) {
      const auto& [weights, errors, size, share] = piece[i / count];
      return k < size
                 ? (std::abs(weights[k * count + i % count]) + underflow_error) * (share * errors[k] + underflow_error)
                 : 0;
    });
  }

 private:
  Eigen::VectorXd column(const Eigen::VectorXd& all, Index walk) const {
    Eigen::VectorXd own(all.size() / walks());
    for (Index e = 0; e < own.size(); ++e) own[e] = all[e * walks() + walk];
    return own;
  }

  void hand_out(Index walk, std::span<const Eigen::VectorXd> left) const {
    for (const auto& [count, use] : uses_) {
      use(walk, left.first(count));
      left = left.subspan(count);
    }
  }

  std::vector<BackwardState*> states_;
  std::vector<Buffer<B>> wanted_;
  std::vector<std::pair<std::size_t, Use>> uses_;
  std::vector<PieceToCharge<ScalarOf<B>>> charges_;
};

}  // namespace deept::detail
