#pragma once

#include <functional>
#include <memory>
#include <vector>

#include <deept/backend/rounding/roundoff.hpp>
#include <deept/domain/history/backward_state.hpp>
#include <deept/domain/storage/block.hpp>

namespace deept::detail {

template <Backend B>
class Step;

/// Null for a value that is not being recorded.
template <Backend B>
using History = std::shared_ptr<const Step<B>>;

/// How a value's deviation came from the sum of earlier ones. Every transformer is made of a few linear maps and some
/// noise, so recording those gives any network a gradient and a backward pass, a user's own included.
///
/// `pull` and `push` are those of `Rule`. This base class is the plain sum.
template <Backend B>
class Step {
 public:
  explicit Step(std::vector<History<B>> inputs) : inputs_(std::move(inputs)) {}
  virtual ~Step() = default;

  const std::vector<History<B>>& inputs() const { return inputs_; }
  virtual Buffer<B> pull(const Buffer<B>& weights, BackwardState&) const { return weights; }
  virtual Buffer<B> push(const Buffer<B>& dx, const Buffer<B>&, BackwardState&) const { return dx; }

 private:
  std::vector<History<B>> inputs_;
};

template <Backend B>
class LinearStep final : public Step<B> {
 public:
  using Map = std::function<Buffer<B>(const Buffer<B>&)>;

  LinearStep(History<B> from, Map map, Map transpose)
      : Step<B>({std::move(from)}), map_(std::move(map)), transpose_(std::move(transpose)) {}

  Buffer<B> pull(const Buffer<B>& weights, BackwardState&) const override { return transpose_(weights); }
  Buffer<B> push(const Buffer<B>& dx, const Buffer<B>&, BackwardState&) const override { return map_(dx); }

 private:
  Map map_;
  Map transpose_;
};

template <Backend B>
void pull_block(const Block<B>& block, const Buffer<B>& weights, BackwardState& state) {
  const Index run = block.layout.run_length(weights.size()), width = block.width();
  const auto *coefficient = block.data(), *weight = weights.data();
  const auto sums = sum_over_rows<B>(weights.size() / run, run, width, [=] DEEPT_HD(Index g, Index e, Index s) {
                      return weight[g * run + e] * coefficient[(g * run + e) * width + s];
                    }).to_host();
  const Index size = block.layout.kind().ball_size;
  for_each_ball(block.layout, weights.size(), run, [&](const Ball& ball, Index place) {
    double* total = state.coefficients(*ball.origin).data() + ball.index * size;
    for (Index s = 0; s < size; ++s) total[s] += sums[place * size + s];
  });
}

template <Backend B>
Buffer<B> push_block(const Block<B>& block, const BackwardState& state) {
  const Index entries = block.entries(), run = block.layout.run_length(entries), width = block.width();
  std::vector<ScalarOf<B>> worst(entries / run * width);
  const Index size = block.layout.kind().ball_size;
  for_each_ball(block.layout, entries, run, [&](const Ball& ball, Index place) {
    std::copy_n(state.worst(*ball.origin).data() + ball.index * size, size, worst.begin() + place * size);
  });
  const Buffer<B> values(worst);
  const auto *coefficient = block.data(), *value = values.data();
  return fold_each_row<B>(entries, width, Sum{}, [=] DEEPT_HD(Index e, Index s) {
    return coefficient[e * width + s] * value[e / run * width + s];
  });
}

/// Adds symbols. With no input, it stands for a value whose own history is not known.
template <Backend B>
class NoiseStep final : public Step<B> {
 public:
  NoiseStep(std::vector<History<B>> inputs, Blocks<B> blocks)
      : Step<B>(std::move(inputs)), blocks_(std::move(blocks)) {}

  Buffer<B> pull(const Buffer<B>& weights, BackwardState& state) const override {
    for (const auto& block : blocks_) pull_block(block, weights, state);
    return weights;
  }

  Buffer<B> push(const Buffer<B>& dx, const Buffer<B>&, BackwardState& state) const override {
    Buffer<B> dy = dx;
    for (const auto& block : blocks_) dy = plus(dy, push_block(block, state));
    return dy;
  }

 private:
  Blocks<B> blocks_;
};

template <Backend B>
Eigen::VectorXd to_vector(const Buffer<B>& buffer) {
  return Eigen::VectorX<ScalarOf<B>>::Map(buffer.to_host().data(), buffer.size()).template cast<double>();
}

template <Backend B>
Buffer<B> to_buffer(const Eigen::VectorXd& vector) {
  return Buffer<B>(std::vector<ScalarOf<B>>(vector.begin(), vector.end()));
}

template <Backend B>
class RuleStep final : public Step<B> {
 public:
  RuleStep(History<B> from, std::unique_ptr<const Rule> rule) : Step<B>({std::move(from)}), rule_(std::move(rule)) {}

  Buffer<B> pull(const Buffer<B>& weights, BackwardState& state) const override {
    return to_buffer<B>(rule_->pull(to_vector(weights), state));
  }
  Buffer<B> push(const Buffer<B>& dx, const Buffer<B>& weights, BackwardState& state) const override {
    return to_buffer<B>(rule_->push(to_vector(dx), to_vector(weights), state));
  }

 private:
  std::unique_ptr<const Rule> rule_;
};

/// An error of at most `errors` in each entry, which shares no symbol with anything.
template <Backend B>
class RoundingStep final : public Step<B> {
 public:
  RoundingStep(History<B> from, Eigen::VectorXd errors) : Step<B>({std::move(from)}), errors_(std::move(errors)) {}

  Buffer<B> pull(const Buffer<B>& weights, BackwardState& state) const override {
    const auto each = weights.to_host();
    double charge = 0;
    for (Index e = 0; e < errors_.size(); ++e)
      charge += (std::abs(each[e]) + underflow_error) * (errors_[e] + underflow_error);
    state.constant -= charge * (1 + slack<double>);
    return weights;
  }

 private:
  Eigen::VectorXd errors_;
};

template <Backend B>
History<B> charged(const History<B>& from, Eigen::VectorXd errors) {
  return std::make_shared<const RoundingStep<B>>(from, std::move(errors));
}

/// The history of a linear map of `from`.
template <Backend B, class Map, class Transpose>
History<B> mapped(const History<B>& from, Map map, Transpose transpose) {
  return from ? std::make_shared<const LinearStep<B>>(from, std::move(map), std::move(transpose)) : nullptr;
}

/// The history of `from` plus `blocks`. `from` may be null.
template <Backend B>
History<B> with_noise(const History<B>& from, Blocks<B> blocks) {
  return std::make_shared<const NoiseStep<B>>(from ? std::vector{from} : std::vector<History<B>>{}, std::move(blocks));
}

}  // namespace deept::detail
