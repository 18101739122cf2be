#pragma once

#include <algorithm>
#include <functional>
#include <unordered_map>
#include <vector>

#include <deept/domain/ellipsoids/input_part.hpp>

namespace deept::detail {

/// Walks a value's history from the end, to bound one linear function of it (docs/tight.md, lemma 14).
template <Backend B>
class BackwardPass {
 public:
  /// A bound on a part of the region, with the choices that gave it.
  struct Branch {
    BackwardState state;  // with its splits in order, the largest gap first
    double bound;

    /// Roughly the most that the few neurons which there is time to split could add.
    double room() const {
      double gaps = 0;
      for (std::size_t i = 0; i < std::min<std::size_t>(state.splits.size(), 6); ++i) gaps += state.splits[i].gap;
      return gaps;
    }

    bool promising(double needed) const { return bound <= needed && bound + room() > needed; }

    /// The part of this branch in which its first split has the sign `side`.
    Branch child(double side) const {
      Branch part = *this;
      part.state.choices.at(state.splits.front().rule).sides[state.splits.front().neuron] = side;
      return part;
    }
  };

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

  /// `weights`, pulled back to `step`. Empty if the value does not depend on it.
  Buffer<B> pulled_to(const Step<B>& step, const Buffer<B>& weights) const {
    BackwardState state(nullptr);
    return place_.contains(&step) ? pull(weights, state)[place_.at(&step)] : Buffer<B>();
  }

  /// A lower bound on `weights . (y - centre)`, over the whole region. Its tuning ends once it is above `enough`.
  Branch first_branch(const Buffer<B>& weights, double enough = infinity<double>) const {
    return tuned(untuned(), weights, first_tuning.until(enough));
  }

  /// That bound, raised. While it is not above `needed`, but near and rising, this branches on the signs of ReLUs,
  /// always in the branch whose bound is lowest.
  double branched(Branch first, const Buffer<B>& weights, double needed) const {
    constexpr int most_splits = 24;
    const double start = first.bound;
    const Tuning tuning = further_tuning.until(needed);
    std::vector<Branch> branches{std::move(first)};
    for (int splits = 0;; ++splits) {
      const auto lowest = std::min_element(branches.begin(), branches.end(),
                                           [](const auto& a, const auto& b) { return a.bound < b.bound; });
      const bool stalled = splits >= 4 && lowest->bound - start < (needed - start) * splits / (3 * most_splits);
      if (splits == most_splits || stalled || !lowest->promising(needed)) return lowest->bound;
      const Branch parent = std::move(*lowest);
      branches.erase(lowest);
      for (const double side : {1.0, -1.0}) branches.push_back(parent.child(side));
      const auto children = branches.end() - 2;
      side_by_side(2, runs_on_host<B>, [&](Index k) { children[k] = tuned(std::move(children[k]), weights, tuning); });
    }
  }

  double lower_bound(const Buffer<B>& weights, double needed = -infinity<double>) const {
    return branched(first_branch(weights), weights, needed);
  }

  /// Whether `weights . (y - centre)` is shown to exceed `needed`. If tuning falls short it branches, depth first,
  /// until `stop` says so or a branch has no ReLU left.
  bool exceeds(const Buffer<B>& weights, double needed, const std::function<bool()>& stop) const {
    constexpr std::size_t deepest = 200;  // no search that goes so deep would end
    Branch root = first_branch(weights, needed);
    if (root.bound > needed) return true;
    if (stop()) return false;
    std::vector<Branch> open{tuned(std::move(root), weights, fine_tuning.until(needed))};
    while (!open.empty()) {
      const Branch parent = std::move(open.back());
      open.pop_back();
      if (parent.bound > needed) continue;
      if (parent.state.splits.empty() || open.size() > deepest || stop()) return false;
      for (const double side : {1.0, -1.0}) {
        Branch& child = open.emplace_back(tuned(parent.child(side), weights, branch_tuning.until(needed)));
        // With no ReLU left to split, a near miss would end the whole search.
        if (child.state.splits.empty() && child.bound <= needed)
          child = tuned(std::move(child), weights, leaf_tuning.until(needed));
      }
    }
    return true;
  }

  /// A plane below `weights . (y - centre)`, as a function of the symbols of `main_input(y)`, which must exist.
  struct Plane {
    Eigen::VectorXd slope;
    double floor;
  };

  /// The slope of a branch's bound, over the symbols of `main_input(y)`, which must exist.
  Eigen::VectorXd slope_of(const Branch& branch, const Buffer<B>& weights) const {
    BackwardState probe = branch.state;
    pull(weights, probe);
    return probe.coefficients(*input_);
  }

  /// Planes along the own slope of a `first_branch`, scaled by each of `shares`. The floor of each is the bound on the
  /// difference, with the knobs tuned again for that.
  std::vector<Plane> planes_below(const Branch& branch, const Buffer<B>& weights,
                                  const std::vector<double>& shares) const {
    const Eigen::VectorXd own = slope_of(branch, weights);
    std::vector<Plane> planes(shares.size());
    side_by_side(std::ssize(shares), runs_on_host<B>, [&](Index k) {
      const Eigen::VectorXd slope = shares[k] * own;
      planes[k] = {slope, tuned({branch.state, -infinity<double>}, weights, plane_tuning, slope).bound};
    });
    return planes;
  }

 private:
  /// Rounds of sign ascent on the knobs, with a longest step that shrinks by `decay`. They end at a bound above
  /// `enough`.
  struct Tuning {
    int rounds;
    double step;
    double decay = 0.8;
    double enough = infinity<double>;

    Tuning until(double level) const { return {rounds, step, decay, level}; }
  };

  static constexpr Tuning first_tuning{12, 0.25};
  static constexpr Tuning further_tuning{6, 0.15};
  static constexpr Tuning plane_tuning{8, 0.15};
  static constexpr Tuning fine_tuning{12, 0.04, 1};
  static constexpr Tuning branch_tuning{8, 0.1, 0.9};
  static constexpr Tuning leaf_tuning{80, 0.1, 0.95};

  std::vector<Buffer<B>> pull(const Buffer<B>& weights, BackwardState& state) const {
    std::vector<Buffer<B>> pulled(order_.size());
    pulled.back() = weights;
    for (std::size_t i = order_.size(); i-- > 0;) {
      const Buffer<B> part = order_[i]->pull(pulled[i], state);
      for (const auto& from : order_[i]->inputs()) add_to(pulled[place_.at(from.get())], part);
    }
    return pulled;
  }

  /// The derivative of the bound in a knob needs the worst case's value there, so that is sent forward again.
  void push(const std::vector<Buffer<B>>& pulled, BackwardState& state) const {
    std::vector<Buffer<B>> worst(order_.size());
    for (std::size_t i = 0; i < order_.size(); ++i) {
      Buffer<B> dx = order_[i]->inputs().empty() ? zeros<B>(pulled[i].size()) : Buffer<B>();
      for (const auto& from : order_[i]->inputs()) add_to(dx, worst[place_.at(from.get())]);
      worst[i] = order_[i]->push(dx, pulled[i], state);
    }
  }

  static void add_to(Buffer<B>& sum, const Buffer<B>& part) { sum = sum.size() == 0 ? part : plus(sum, part); }

  Branch untuned() const { return {BackwardState(input_.get()), -infinity<double>}; }

  /// The best round's bound on the function less `slope . xi`. Every round's is sound.
  Branch tuned(Branch branch, const Buffer<B>& weights, const Tuning& tuning, const Eigen::VectorXd& slope = {}) const {
    // A bound is a difference of terms as large as the forward zonotope, however small it comes out.
    const double rounding =
        64 * epsilon<ScalarOf<B>> * to_vector(weights).cwiseAbs().dot(sizes_) + slack<double> * slope.cwiseAbs().sum();
    BackwardState& state = branch.state;
    state.step_size = tuning.step;
    for (auto& [rule, choices] : state.choices) choices.moves.setZero();
    for (int round = 1;; ++round, state.step_size *= tuning.decay) {
      state.splits.clear();
      const auto pulled = pull(weights, state);
      if (slope.size() > 0) state.coefficients(*input_) -= slope;
      const double bound = state.finish() - rounding;
      if (bound > branch.bound) branch.bound = bound;
      if (!std::isfinite(bound)) state.splits.clear();
      if (round == tuning.rounds || bound > tuning.enough || state.choices.empty() || !std::isfinite(bound)) break;
      push(pulled, state);
    }
    const std::vector<Split> splits = std::exchange(state.splits, {});
    for (const Index i : ascending_order(std::ssize(splits), [&](Index k) { return -splits[k].gap; }))
      state.splits.push_back(splits[i]);
    return branch;
  }

  History<B> last_;
  OriginPtr input_;
  Eigen::VectorXd sizes_;
  std::vector<const Step<B>*> order_;  // each step after those that it uses
  std::unordered_map<const Step<B>*, std::size_t> place_;
};

}  // namespace deept::detail
