#pragma once

#include <functional>
#include <memory>
#include <vector>

#include <deept/domain/history/sweep.hpp>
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
/// This base class is the plain sum.
template <Backend B>
class Step {
 public:
  explicit Step(std::vector<History<B>> inputs) : inputs_(std::move(inputs)) {}
  virtual ~Step() = default;

  const std::vector<History<B>>& inputs() const { return inputs_; }

  /// With `dx` and `dy` the deviations before and after the step, returns `L'`, such that
  /// `weights . dy >= L' . dx - charge` at every real point. By the end of the sweep its state has been charged that.
  virtual Buffer<B> pull(const Buffer<B>& weights, Sweep<B>&) const { return weights; }

  /// The `dy` at which that is an equality, in the worst case. Also moves the step's choices towards a better bound.
  virtual Buffer<B> push(const Buffer<B>& dx, Sweep<B>&) const { return dx; }

 private:
  std::vector<History<B>> inputs_;
};

template <Backend B>
class LinearStep final : public Step<B> {
 public:
  /// Takes a buffer with a row for each entry, and the number of its columns.
  using Map = std::function<Buffer<B>(const Buffer<B>&, Index)>;

  LinearStep(History<B> from, Map map, Map transpose)
      : Step<B>({std::move(from)}), map_(std::move(map)), transpose_(std::move(transpose)) {}

  Buffer<B> pull(const Buffer<B>& weights, Sweep<B>& sweep) const override {
    return transpose_(weights, sweep.walks());
  }
  Buffer<B> push(const Buffer<B>& dx, Sweep<B>& sweep) const override { return map_(dx, sweep.walks()); }

 private:
  Map map_;
  Map transpose_;
};

template <Backend B>
void pull_block(const Block<B>& block, const Buffer<B>& weights, Sweep<B>& sweep) {
  const WalkCount<B> walks = sweep.walks();
  const Index entries = block.entries(), run = block.layout.run_length(entries), width = block.width();
  const auto *coefficient = block.data(), *weight = weights.data();
  const auto sums = sum_over_rows<B>(entries / run, run, width * walks, [=] DEEPT_HD(Index g, Index e, Index k) {
    return weight[(g * run + e) * walks + k % walks] * coefficient[(g * run + e) * width + k / walks];
  });
  sweep.read_later({sums}, [&block, run, &sweep](Index walk, auto read) {
    const Index size = block.layout.kind().ball_size;
    for_each_ball(block.layout, block.entries(), run, [&](const Ball& ball, Index place) {
      double* total = sweep.state(walk).coefficients(*ball.origin).data() + ball.index * size;
      for (Index s = 0; s < size; ++s) total[s] += read[0][place * size + s];
    });
  });
}

template <Backend B>
Buffer<B> push_block(const Block<B>& block, const Buffer<B>& dx, const Sweep<B>& sweep) {
  const WalkCount<B> walks = sweep.walks();
  const Index entries = block.entries(), run = block.layout.run_length(entries), width = block.width();
  const Buffer<B> values = sweep.columns([&](Index walk) {
    Eigen::VectorXd worst = Eigen::VectorXd::Zero(entries / run * width);
    const Index size = block.layout.kind().ball_size;
    for_each_ball(block.layout, entries, run, [&](const Ball& ball, Index place) {
      std::copy_n(sweep.state(walk).worst(*ball.origin).data() + ball.index * size, size, &worst[place * size]);
    });
    return worst;
  });
  const Buffer<B> dy(dx.size());
  const auto *coefficient = block.data(), *value = values.data(), *in = dx.data();
  auto* out = dy.data();
  const auto term = [=] DEEPT_HD(Index i, Index s) {
    const Index e = i / walks;
    return coefficient[e * width + s] * value[(e / run * width + s) * walks + i % walks];
  };
  B::reduce(dx.size(), width, Sum{}, term, [=] DEEPT_HD(Index i, ScalarOf<B> sum) { out[i] = in[i] + sum; });
  return dy;
}

/// Adds symbols. With no input, it stands for a value whose own history is not known.
template <Backend B>
class NoiseStep final : public Step<B> {
 public:
  NoiseStep(std::vector<History<B>> inputs, Blocks<B> blocks)
      : Step<B>(std::move(inputs)), blocks_(std::move(blocks)) {}

  Buffer<B> pull(const Buffer<B>& weights, Sweep<B>& sweep) const override {
    for (const auto& block : blocks_) pull_block(block, weights, sweep);
    return weights;
  }
  Buffer<B> push(const Buffer<B>& dx, Sweep<B>& sweep) const override {
    Buffer<B> dy = dx;
    for (const auto& block : blocks_) dy = push_block(block, dy, sweep);
    return dy;
  }

 private:
  Blocks<B> blocks_;
};

/// A non-linear step, whose `pull` and `push` are those of its `Rule`.
template <Backend B, std::derived_from<Rule> R>
class RuleStep final : public Step<B> {
 public:
  RuleStep(History<B> from, R rule) : Step<B>({std::move(from)}), rule_(std::move(rule)) {}

  Buffer<B> pull(const Buffer<B>& weights, Sweep<B>& sweep) const override { return rule_.pull(weights, sweep); }
  Buffer<B> push(const Buffer<B>& dx, Sweep<B>& sweep) const override { return rule_.push(dx, sweep); }

 private:
  R rule_;
};

template <Backend B, class R>
History<B> with_rule(const History<B>& from, R rule) {
  return std::make_shared<const RuleStep<B, R>>(from, std::move(rule));
}

/// An error of at most `share * errors` in each entry, which shares no symbol with anything.
template <Backend B>
class RoundingStep final : public Step<B> {
 public:
  RoundingStep(History<B> from, Buffer<B> errors, double share)
      : Step<B>({std::move(from)}), errors_(std::move(errors)), share_(share) {}

  Buffer<B> pull(const Buffer<B>& weights, Sweep<B>& sweep) const override {
    sweep.charge(weights, errors_, share_);
    return weights;
  }

 private:
  Buffer<B> errors_;
  double share_;
};

template <Backend B>
History<B> charged(const History<B>& from, const Buffer<B>& errors, double share = 1) {
  return std::make_shared<const RoundingStep<B>>(from, errors, share);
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
