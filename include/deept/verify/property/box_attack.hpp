#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <random>
#include <vector>

#include <deept/verify/property/batch_attack.hpp>
#include <deept/verify/property/violation.hpp>

namespace deept::detail::branching {

namespace tuning {
inline constexpr int suspect_steps = 24;  ///< from a point that seems to be a witness
inline constexpr double suspect_pace = 0.02;
inline constexpr Index batches_a_round = 2;
inline constexpr int newton_starts = 8;                    ///< in a round
inline constexpr Index work_for_samples = Index{1} << 21;  ///< products for each column
inline constexpr Index most_samples = 32;
inline constexpr Index work_for_wide_batch = Index{1} << 21;  ///< past this, a batch has few columns
}  // namespace tuning

/// A box, with shrinking steps by the signs of the slope.
class BoxRegion final : public AttackRegion {
 public:
  /// Refers to `set`.
  BoxRegion(Box box, const InputSet& set) : box_(std::move(box)), set_(set) {}

  const Box& box() const { return box_; }

  Eigen::VectorXd centre() const override { return set_.nearest(box_.centre(), box_); }

  Descent random_descent(int steps, std::mt19937& random) const override {
    Eigen::VectorXd x = box_.centre();
    for (Index i = 0; i < x.size(); ++i) x[i] += box_.radius(i) * std::uniform_real_distribution<>(-1, 1)(random);
    return {set_.nearest(x, box_), steps};
  }

  Eigen::VectorXd step(const Descent& descent, int k, const Eigen::VectorXd& x,
                       const Eigen::VectorXd& slope) const override {
    const double length = descent.pace * std::pow(tuning::last_step, static_cast<double>(k) / descent.steps);
    Eigen::VectorXd next = x;
    for (Index i = 0; i < x.size(); ++i) next[i] -= length * box_.radius(i) * ((slope[i] > 0) - (slope[i] < 0));
    return set_.nearest(next, box_);
  }

 private:
  Box box_;
  const InputSet& set_;
};

/// Looks for witnesses in one case. A descent goes on past its first violation, since a deeper one survives another
/// program's rounding. It refers to all that it is given.
template <Backend B>
class BoxAttack {
  using Lowest = typename GradientAttack<B>::Lowest;

 public:
  BoxAttack(const Subject<B>& subject, const PropertyCase& one, const std::function<bool()>& stop, unsigned seed)
      : subject_(subject),
        case_(one),
        region_(witness_box(one), subject.inputs),
        seed_(seed),
        stop_(stop),
        gradients_([&subject](auto x) { return subject.on_point(std::move(x), {}); },
                   [&stop](const auto&, const auto&) { return stop(); }, seed) {}

  /// On the clauses in `open`, up to the deadline. Throws `Interrupted` if it is stopped.
  std::optional<Witness> search(const std::vector<Index>& open, const AttackEffort& effort,
                                const Deadline& deadline = Deadline::none()) {
    std::vector<const Clause*> clauses;
    for (const Index k : open) clauses.push_back(&case_.bad[k]);
    if (subject_.as_circuit) return search_in_batches(clauses, effort, deadline);
    std::optional<Witness> found;
    gradients_.search(region_, clauses, effort, [&](const Clause& clause, const Lowest& lowest) {
      found = witness_at(clause, lowest);
      if (!found && stop_()) throw Interrupted();
      return found || deadline.passed();
    });
    return found;
  }

  /// A witness at or near `x`, which seems to be one.
  std::optional<Witness> confirm(const Eigen::VectorXd& x) const {
    if (subject_.as_circuit) {
      std::vector<const Clause*> clauses;
      for (const Clause& clause : case_.bad) clauses.push_back(&clause);
      const auto deeper = BatchAttack(*subject_.as_circuit, subject_.inputs, 1, seed_)
                              .descend(region_.box(), clauses, 0, x, {0, tuning::suspect_steps, tuning::suspect_pace},
                                       Deadline::of_this_thread());
      return deeper ? witness_of_deepest(*deeper) : std::nullopt;
    }
    const Eigen::VectorXd y = outputs_of(subject_, x);
    for (const Clause& clause : case_.bad) {
      if (shortfall(clause, x, y) <= 0)
        return witness_at(clause,
                          gradients_.descend(region_, clause, {x, tuning::suspect_steps, tuning::suspect_pace}));
    }
    return std::nullopt;
  }

 private:
  /// Each of the effort's starts is a round of batches.
  std::optional<Witness> search_in_batches(const std::vector<const Clause*>& clauses, const AttackEffort& effort,
                                           const Deadline& deadline) const {
    const circuit::Circuit& network = *subject_.as_circuit;
    const Index columns = ScatteredProduct::lanes * (network.work > tuning::work_for_wide_batch ? 1 : 2);
    const auto samples = static_cast<int>(
        std::clamp<Index>(tuning::work_for_samples / (network.work + network.size()), 1, tuning::most_samples));
    for (int round = 0; round < effort.starts && !clauses.empty() && !deadline.passed(); ++round) {
      std::array<std::optional<Eigen::VectorXd>, tuning::batches_a_round> suspects;
      side_by_side(tuning::batches_a_round, true, [&](Index k) {
        const Index batch = round * tuning::batches_a_round + k;
        suspects[k] =
            BatchAttack(network, subject_.inputs, columns, seed_ + static_cast<unsigned>(batch * effort.steps))
                .descend(region_.box(), clauses, batch * columns % std::min(effort.clauses, std::ssize(clauses)),
                         region_.centre(), {samples, effort.steps, k == 0 ? 1 : 0.25},
                         deadline.or_sooner(Deadline::of_this_thread()));
      });
      for (const auto& x : suspects) {
        if (auto witness = x ? witness_of_deepest(*x) : std::nullopt) return witness;
      }
      if (auto witness = solved_from_random_points(clauses, round, deadline)) return witness;
      if (stop_()) throw Interrupted();
    }
    return std::nullopt;
  }

  /// No descent ends exactly on an equation about outputs, so those take Newton's steps instead.
  std::optional<Witness> solved_from_random_points(const std::vector<const Clause*>& clauses, int round,
                                                   const Deadline& deadline) const {
    std::mt19937 random(seed_ + round);
    for (const Clause* clause : clauses) {
      if (!Equations(*clause).name_outputs()) continue;
      for (int start = 0; start < tuning::newton_starts && !deadline.passed(); ++start) {
        auto witness = witness_of_equations(subject_, case_, *clause, region_.random_descent(0, random).from);
        if (witness) return witness;
      }
    }
    return std::nullopt;
  }

  std::optional<Witness> witness_of_deepest(const Eigen::VectorXd& x) const {
    const Eigen::VectorXd y = outputs_of(subject_, x);
    const Clause& clause =
        *std::ranges::min_element(case_.bad, {}, [&](const Clause& each) { return shortfall(each, x, y); });
    auto exact = witness_near(subject_, case_, clause, x);
    return exact ? exact : witness_of_equations(subject_, case_, clause, x);
  }

  std::optional<Witness> witness_at(const Clause& clause, const Lowest& lowest) const {
    return lowest.shortfall > 0 ? std::nullopt : witness_near(subject_, case_, clause, lowest.x);
  }

  const Subject<B>& subject_;
  const PropertyCase& case_;
  BoxRegion region_;
  unsigned seed_;
  const std::function<bool()>& stop_;
  GradientAttack<B> gradients_;
};

}  // namespace deept::detail::branching
