#pragma once

#include <algorithm>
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

namespace tuning {
inline constexpr Ascent first_ascent{.rounds = 12, .step = 0.25};
inline constexpr Ascent plane_ascent{.rounds = 8, .step = 0.15};
}  // namespace tuning

/// Walks a value's history from the end, to bound one linear function of it (docs/tight.md, lemma 14).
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

  /// `weights`, pulled back to `step`. Empty if the value does not depend on it.
  Buffer<B> pulled_to(const Step<B>& step, const Buffer<B>& weights) const {
    BackwardState state(nullptr);
    Sweep<B> sweep(state);
    return place_.contains(&step) ? pulled_through(weights, sweep)[place_.at(&step)] : Buffer<B>();
  }

  /// A lower bound on `weights . (y - centre)`, over the whole region. Its tuning ends once it is above `enough`.
  BackwardBound first_bound(const Buffer<B>& weights, double enough = infinity<double>) const {
    return tuned({BackwardState(input_.get()), -infinity<double>}, weights, tuning::first_ascent.until(enough));
  }

  /// A plane below `weights . (y - centre)`, as a function of the symbols of `main_input(y)`, which must exist.
  struct Plane {
    Eigen::VectorXd slope;
    double floor;
  };

  /// The slope of a bound, over the symbols of `main_input(y)`, which must exist.
  Eigen::VectorXd slope_of(const BackwardBound& part, const Buffer<B>& weights) const {
    BackwardState probe = part.state;
    pull(weights, probe);
    return probe.coefficients(*input_);
  }

  /// Planes along the own slope of a `first_bound`, scaled by each of `shares`. The floor of each is the bound on the
  /// difference, with the knobs tuned again for that.
  std::vector<Plane> planes_below(const BackwardBound& part, const Buffer<B>& weights,
                                  const std::vector<double>& shares) const {
    const Eigen::VectorXd own = slope_of(part, weights);
    std::vector<Plane> planes(shares.size());
    side_by_side(std::ssize(shares), runs_on_host<B>, [&](Index k) {
      const Eigen::VectorXd slope = shares[k] * own;
      planes[k] = {slope, tuned({part.state, -infinity<double>}, weights, tuning::plane_ascent, slope).bound};
    });
    return planes;
  }

  /// The best round's bound on the function less `slope . xi`. Every round's is sound.
  BackwardBound tuned(BackwardBound part, const Buffer<B>& weights, const Ascent& ascent,
                      const Eigen::VectorXd& slope = {}) const {
    // A bound is a difference of terms as large as the forward zonotope, however small it comes out.
    const double rounding = cancellation_error<ScalarOf<B>> * to_vector(weights).cwiseAbs().dot(sizes_) +
                            slack<double> * slope.cwiseAbs().sum();
    BackwardState& state = part.state;
    state.step_size = ascent.step;
    for (auto& [rule, choices] : state.choices) choices.moves.setZero();
    for (int round = 1;; ++round, state.step_size *= ascent.decay) {
      state.splits.clear();
      const auto pulled = pull(weights, state);
      if (slope.size() > 0) state.coefficients(*input_) -= slope;
      const double bound = state.finish() - rounding;
      if (bound > part.bound) part.bound = bound;
      if (!std::isfinite(bound)) state.splits.clear();
      if (round == ascent.rounds || bound > ascent.enough || state.choices.empty() || !std::isfinite(bound)) break;
      push(pulled, state);
    }
    const std::vector<Split> splits = std::exchange(state.splits, {});
    for (const Index i : ascending_order(std::ssize(splits), [&](Index k) { return -splits[k].gap; }))
      state.splits.push_back(splits[i]);
    return part;
  }

 private:
  /// The weights on the result of each step.
  std::vector<Buffer<B>> pull(const Buffer<B>& weights, BackwardState& state) const {
    Sweep<B> sweep(state);
    std::vector<Buffer<B>> pulled = pulled_through(weights, sweep);
    sweep.finish();
    return pulled;
  }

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
  void push(const std::vector<Buffer<B>>& pulled, BackwardState& state) const {
    Sweep<B> sweep(state);
    std::vector<Buffer<B>> worst(order_.size());
    for (std::size_t i = 0; i < order_.size(); ++i) {
      Buffer<B> dx = order_[i]->inputs().empty() ? zeros<B>(pulled[i].size()) : Buffer<B>();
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
