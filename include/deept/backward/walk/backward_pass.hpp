#pragma once

#include <algorithm>
#include <functional>
#include <numeric>
#include <span>
#include <unordered_map>
#include <vector>

#include <deept/domain/ellipsoids/input_part.hpp>

namespace deept::detail {

/// A backward bound on a part of the region, with the choices that gave it.
struct BackwardBound {
  BackwardState state;  // with its splits in order, the largest gap first
  double bound;
};

/// Rounds of sign ascent on the knobs, with a longest step that shrinks by `decay`. They end at a bound above `enough`.
struct Ascent {
  int rounds;
  double step;
  double decay = 0.8;
  double enough = infinity<double>;

  Ascent until(double level) const { return {rounds, step, decay, level}; }
};

/// A function to bound from below, `weights . (y - centre) - slope . xi`, and what is known of it on a part of the
/// region. The weights must be numbers of the backend's type. The slope is over the input's symbols, and may be empty.
struct BackwardWalk {
  BackwardBound part;
  Eigen::VectorXd weights;
  Eigen::VectorXd slope = {};
};

namespace tuning {
inline constexpr Index walks_on_a_device = 64;  ///< the most at once
inline constexpr Ascent first_ascent{.rounds = 12, .step = 0.25};
inline constexpr Ascent plane_ascent{.rounds = 8, .step = 0.15};
}  // namespace tuning

/// Walks a value's history from the end, to bound one linear function of it (docs/tight.md, lemma 17).
template <Backend B>
class BackwardPass {
 public:
  /// `y` must have a history.
  explicit BackwardPass(const AffineForm<B>& y)
      : last_(y.history), input_(main_input(y)), sizes_(to_vector(y.centre).cwiseAbs() + to_vector(radii(y))) {
    std::vector<std::pair<const Step<B>*, std::size_t>> path{{last_.get(), 0}};
    while (!path.empty()) {
      auto& [step, next] = path.back();
      if (next == step->inputs().size()) {
        place_[step] = order_.size();
        order_.push_back(step);
        path.pop_back();
      } else if (const Step<B>* from = step->inputs()[next++].get(); !place_.contains(from)) {
        path.emplace_back(from, 0);
      }
    }
  }

  /// The gradient of `weights . y` in the result of `step`. Empty if the value does not depend on that.
  Buffer<B> pulled_to(const Step<B>& step, const Buffer<B>& weights) const {
    BackwardState state(nullptr);
    Sweep<B> sweep({&state});  // never finished: a gradient is charged nothing
    return place_.contains(&step) ? pulled_through(weights, sweep)[place_.at(&step)] : Buffer<B>();
  }

  /// Nothing known, of the whole region.
  BackwardBound no_bound() const { return {BackwardState(input_.get()), -infinity<double>}; }

  /// A lower bound on `weights . (y - centre)`, over the whole region. Its tuning ends once it is above `enough`.
  BackwardBound first_bound(const Eigen::VectorXd& weights, double enough = infinity<double>) const {
    return tuned({no_bound(), weights}, tuning::first_ascent.until(enough));
  }

  /// A plane below `weights . (y - centre)`, as a function of the symbols of `main_input(y)`, which must exist.
  struct Plane {
    Eigen::VectorXd slope;
    double floor;
  };

  /// The slope of a bound, over the symbols of `main_input(y)`, which must exist.
  Eigen::VectorXd slope_of(const BackwardBound& part, const Eigen::VectorXd& weights) const {
    BackwardWalk probe{part, weights};
    pull({&probe});
    return probe.part.state.coefficients(*input_);
  }

  /// Planes along the own slope of a `first_bound`, scaled by each of `shares`. The floor of each is the bound on the
  /// difference, with the knobs tuned again for that.
  std::vector<Plane> planes_below(const BackwardBound& part, const Eigen::VectorXd& weights,
                                  const std::vector<double>& shares) const {
    const Eigen::VectorXd own = slope_of(part, weights);
    std::vector<Plane> planes(shares.size());
    tune_each(
        std::ssize(shares), tuning::plane_ascent,
        [&](Index k) { return BackwardWalk{{part.state, -infinity<double>}, weights, shares[k] * own}; },
        [&](Index k, BackwardWalk& walk) { planes[k] = {walk.slope, walk.part.bound}; });
    return planes;
  }

  /// The best round's bound. Every round's is sound.
  BackwardBound tuned(BackwardWalk walk, const Ascent& ascent) const {
    tune_together({&walk, 1}, ascent);
    return std::move(walk.part);
  }

  /// Tunes `walk_for(k)` for each `k` below `count`, and hands it to `use`. A CPU gives each a thread, and a device
  /// takes many in step.
  void tune_each(Index count, const Ascent& ascent, const std::function<BackwardWalk(Index)>& walk_for,
                 const std::function<void(Index, BackwardWalk&)>& use) const {
    const Index at_once = runs_on_host<B> ? 1 : count <= 2 ? 2 : walks_that_fit();
    side_by_side((count + at_once - 1) / at_once, runs_on_host<B>, [&](Index group) {
      const Index first = group * at_once;
      std::vector<BackwardWalk> walks;
      for (Index k = first; k < std::min(first + at_once, count); ++k) walks.push_back(walk_for(k));
      tune_together(walks, ascent);
      for (Index k = 0; k < std::ssize(walks); ++k) use(first + k, walks[k]);
    });
  }

 private:
  /// As many as have a tile of numbers in all their steps. A walk of zeros finds out how large those are.
  Index walks_that_fit() const {
    BackwardWalk probe{no_bound(), Eigen::VectorXd::Zero(sizes_.size())};
    const std::vector<Index> entries = pull({&probe});
    return std::clamp<Index>(B::tile_size / std::reduce(entries.begin(), entries.end()), 1, tuning::walks_on_a_device);
  }

  void tune_together(std::span<BackwardWalk> walks, const Ascent& ascent) const {
    std::vector<BackwardWalk*> going;
    for (BackwardWalk& walk : walks) {
      going.push_back(&walk);
      for (auto& [rule, choices] : walk.part.state.choices) choices.moves.setZero();
    }
    double step = ascent.step;
    for (int round = 1;; ++round, step *= ascent.decay) {
      const std::vector<Index> entries = pull(going);
      std::erase_if(going, [&](BackwardWalk* walk) {
        const double bound = end_round(*walk);
        return round == ascent.rounds || bound > ascent.enough || walk->part.state.choices.empty() ||
               !std::isfinite(bound);
      });
      if (going.empty()) break;
      for (BackwardWalk* walk : going) walk->part.state.step_size = step;
      push(going, entries);
    }
    for (BackwardWalk& walk : walks) sort_splits(walk.part.state);
  }

  /// The bound of the round that has just been pulled, which the walk keeps if it is its best.
  double end_round(BackwardWalk& walk) const {
    BackwardState& state = walk.part.state;
    // A bound is a difference of terms as large as the forward zonotope, however small it comes out.
    const double rounding = cancellation_error<ScalarOf<B>> * walk.weights.cwiseAbs().dot(sizes_) +
                            slack<double> * walk.slope.cwiseAbs().sum();
    if (walk.slope.size() > 0) state.coefficients(*input_) -= walk.slope;
    const double bound = state.finish() - rounding;
    if (bound > walk.part.bound) walk.part.bound = bound;
    if (!std::isfinite(bound)) state.splits.clear();
    return bound;
  }

  static void sort_splits(BackwardState& state) {
    const std::vector<Split> splits = std::exchange(state.splits, {});
    for (const Index i : ascending_order(std::ssize(splits), [&](Index k) { return -splits[k].gap; }))
      state.splits.push_back(splits[i]);
  }

  static std::vector<BackwardState*> states_of(const std::vector<BackwardWalk*>& walks) {
    std::vector<BackwardState*> states;
    for (BackwardWalk* walk : walks) states.push_back(&walk->part.state);
    return states;
  }

  /// Charges each walk's state, and returns how many entries each step's result has.
  std::vector<Index> pull(const std::vector<BackwardWalk*>& walks) const {
    for (BackwardWalk* walk : walks) walk->part.state.splits.clear();
    Sweep<B> sweep(states_of(walks));
    const auto pulled = pulled_through(sweep.columns([&](Index k) { return walks[k]->weights; }), sweep);
    sweep.finish();
    std::vector<Index> entries;
    for (const Buffer<B>& weights : pulled) entries.push_back(weights.size() / sweep.walks());
    return entries;
  }

  /// The weights on the result of each step.
  std::vector<Buffer<B>> pulled_through(const Buffer<B>& weights, Sweep<B>& sweep) const {
    std::vector<Buffer<B>> pulled(order_.size());
    pulled.back() = weights;
    for (std::size_t i = order_.size(); i-- > 0;) {
      const Buffer<B> part = order_[i]->pull(pulled[i], sweep);
      for (const auto& from : order_[i]->inputs()) add_to(pulled[place_.at(from.get())], part);
    }
    return pulled;
  }

  /// The derivative of the bound in a knob needs the worst case's value there, so that is sent forward again.
  void push(const std::vector<BackwardWalk*>& walks, const std::vector<Index>& entries) const {
    Sweep<B> sweep(states_of(walks));
    std::vector<Buffer<B>> worst(order_.size());
    for (std::size_t i = 0; i < order_.size(); ++i) {
      Buffer<B> dx = order_[i]->inputs().empty() ? zeros<B>(entries[i] * sweep.walks()) : Buffer<B>();
      for (const auto& from : order_[i]->inputs()) add_to(dx, worst[place_.at(from.get())]);
      worst[i] = order_[i]->push(dx, sweep);
    }
    sweep.finish();
  }

  static void add_to(Buffer<B>& sum, const Buffer<B>& part) { sum = sum.size() == 0 ? part : plus(sum, part); }

  History<B> last_;
  OriginPtr input_;
  Eigen::VectorXd sizes_;
  std::vector<const Step<B>*> order_;  // each step after those that it uses
  std::unordered_map<const Step<B>*, std::size_t> place_;
};

}  // namespace deept::detail
