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

/// One walk through a history, backwards or forwards. The walk stays on the backend. What the steps need on the host is
/// read in one copy, when it is over.
template <Backend B>
class Sweep {
 public:
  /// Is handed the values of some buffers, in their order.
  using Use = std::function<void(std::span<const Eigen::VectorXd>)>;

  explicit Sweep(BackwardState& of_pass) : state(of_pass) {}

  void read_later(const std::vector<Buffer<B>>& buffers, Use use) {
    wanted_.insert(wanted_.end(), buffers.begin(), buffers.end());
    uses_.emplace_back(buffers.size(), std::move(use));
  }

  /// For an error of at most `share * errors` in each entry. Both buffers must live until `finish`.
  void charge(const Buffer<B>& weights, const Buffer<B>& errors, double share) {
    for (Index first = 0; first < errors.size(); first += piece_size)
      charges_.push_back(
          {weights.data() + first, errors.data() + first, std::min(piece_size, errors.size() - first), share});
  }

  void finish() {
    if (!charges_.empty())
      read_later({sums_of_charges()}, [this](auto read) { state.constant -= read[0].sum() * (1 + slack<double>); });
    const std::vector<Eigen::VectorXd> values = to_vectors(wanted_);
    std::span<const Eigen::VectorXd> left = values;
    for (const auto& [count, use] : uses_) {
      use(left.first(count));
      left = left.subspan(count);
    }
  }

  Buffer<B> sums_of_charges() const {
    const Buffer<B, PieceToCharge<ScalarOf<B>>> table(charges_);
    const auto* piece = table.data();
    return fold_each_row<B>(table.size(), piece_size, Sum{}, [=] DEEPT_HD(Index p, Index k) {
      const auto& [weights, errors, size, share] = piece[p];
      return k < size ? (std::abs(weights[k]) + underflow_error) * (share * errors[k] + underflow_error) : 0;
    });
  }

  BackwardState& state;

 private:
  std::vector<Buffer<B>> wanted_;
  std::vector<std::pair<std::size_t, Use>> uses_;
  std::vector<PieceToCharge<ScalarOf<B>>> charges_;
};

}  // namespace deept::detail
