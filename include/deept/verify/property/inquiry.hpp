#pragma once

#include <algorithm>
#include <functional>
#include <list>
#include <memory>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <deept/verify/property/box_attack.hpp>
#include <deept/verify/property/box_search.hpp>
#include <deept/verify/property/chain_bounds.hpp>
#include <deept/verify/property/circuit_bounds.hpp>
#include <deept/verify/property/zonotope_bounds.hpp>
#include <deept/verify/verification.hpp>

namespace deept::detail::branching {

namespace tuning {
/// With few free inputs, halving boxes does more than branching on neurons. With some it may, and is tried first.
inline constexpr Index few_inputs = 20, some_inputs = circuit::tuning::most_input_symbols;
/// A round halves as many boxes as this many products allow, up to the next.
inline constexpr Index work_a_round = Index{1} << 24, most_boxes_a_round = 32;
inline constexpr AttackEffort glance{.clauses = 2, .starts = 1, .steps = 8};
inline constexpr AttackEffort short_attack{.clauses = 10, .starts = 3, .steps = 30};
inline constexpr AttackEffort long_attack{.clauses = 1000, .starts = 12, .steps = 60};
// Shares of the time that is left. Bounds rarely get past jumps, so there an attack has most of it.
inline constexpr double glance_share = 0.03, attack_share = 0.08, jump_attack_share = 0.8;
inline constexpr double halving_share = 0.2, first_branching_share = 0.06, zonotope_share = 0.15,
                        tightening_share = 0.4, branching_share = 0.94;
/// Where an attack looks for a violation among unbounded inputs.
inline constexpr std::array unbounded_reaches{1.0, 1e2, 1e4, 1e8};
}  // namespace tuning

/// How many inputs of a case can move, and move its outputs.
template <Backend B>
Index free_inputs(const Subject<B>& subject, const PropertyCase& one) {
  const Box box = outer_box(written_box(one));
  Index count = 0;
  for (Index i = 0; i < box.size(); ++i)
    count += box.is_free(i) && (!subject.as_circuit || subject.as_circuit->needed[i] != 0) ? 1 : 0;
  return count;
}

/// Attacks, bounds and branches, in that order. Each stage comes to every case before the next begins, so that a hard
/// case does not hide an easy violation. It ends at the thread's `TimeLimit`.
template <Backend B>
class Inquiry {
 public:
  /// Refers to `subject`. `chain` is the same network, or is empty.
  Inquiry(const Subject<B>& subject, ReluChain chain, const VerifyOptions& options)
      : subject_(subject),
        chain_(std::move(chain)),
        schedule_(options.schedule),
        stop_([this] {
          return Deadline::of_this_thread().passed() || (schedule_.interrupted && schedule_.interrupted());
        }),
        seed_(options.seed) {}

  Verification answer(const Property& property) {
    std::vector<Branch<Part>> roots;
    std::list<PropertyCase> completed;
    bool has_inputs = false;
    try {
      for (const PropertyCase& given : property.cases) {
        if (!is_bounded(given)) add_implied_ends(completed.emplace_back(given));
        const PropertyCase& one = is_bounded(given) ? given : completed.back();
        if (!std::equal(one.lower.begin(), one.lower.end(), one.upper.begin(), std::less_equal())) continue;
        has_inputs = true;
        if (!is_bounded(one) && violated_far_out(one)) return {Answer::sat, std::move(witness_)};
        if (is_bounded(one) && !one.bad.empty()) roots.push_back({whole(one)});
      }
      if (!has_inputs) return {.answer = Answer::unsat, .vacuous = true};
      if (violated(roots)) return {Answer::sat, std::move(witness_)};
    } catch (const Interrupted&) {
      return without_answer(Answer::timeout);
    } catch (const MemoryError&) {
      memory_limited_ = true;
    }
    return stuck_ || memory_limited_ ? without_answer(Answer::unknown) : Verification{Answer::unsat};
  }

 private:
  using Roots = std::vector<Branch<Part>>;

  /// The kinds of bounds, from the quickest. Each gives way to the next where it overflows or does not fit in memory,
  /// and a circuit also where its rounding leaves a tie.
  enum class Kind { chain, circuit, zonotopes };

  Verification without_answer(Answer answer) const {
    return {.answer = answer,
            .memory_limited = memory_limited_,
            .unbounded_input = unbounded_input_,
            .unbounded_at = unbounded_at_};
  }

  /// Only the outputs' known ranges can rule out a clause whose inputs have no bounds.
  bool violated_far_out(const PropertyCase& one) {
    const auto is_ruled_out = [&](const Clause& clause) {
      return subject_.is_defined_everywhere && is_out_of_range(clause, subject_.known_outputs);
    };
    if (std::ranges::all_of(one.bad, is_ruled_out)) return false;
    stuck_ = true;
    (written_box(one).upper - written_box(one).lower).maxCoeff(&unbounded_input_.emplace());
    return std::ranges::any_of(tuning::unbounded_reaches, [&](double reach) {
      const PropertyCase near = within_reach(one, reach);
      return found(attack_on(near).search(whole(near).open, tuning::short_attack));
    });
  }

  bool violated(const Roots& roots) {
    if (roots.empty()) return false;
    const bool has_jumps = subject_.as_circuit && subject_.as_circuit->has_jumps();
    if (violated_by_attack(roots, tuning::glance, tuning::glance_share)) return true;
    if (has_jumps && violated_by_attack(roots, tuning::short_attack, tuning::jump_attack_share)) return true;
    const bool are_few = most_free_inputs(roots) <= tuning::few_inputs;
    for (const Kind kind : {Kind::chain, Kind::circuit, Kind::zonotopes}) {
      if ((kind == Kind::chain && (chain_.empty() || !are_few)) || (kind == Kind::circuit && !subject_.as_circuit))
        continue;
      try {
        if (const auto answer = violated_under(kind, roots)) return *answer;
      } catch (const MemoryError&) {
        memory_limited_ = kind == Kind::zonotopes;
      }
    }
    return violated_by_attack(roots, tuning::long_attack, 1);
  }

  bool violated_by_attack(const Roots& roots, const AttackEffort& effort, double share) {
    const Deadline deadline(share * TimeLimit::seconds_left());
    for (const Index k : ascending_order(std::ssize(roots), [&](Index i) { return roots[i].part.shortfall; })) {
      if (found(attack_on(*roots[k].part.of).search(roots[k].part.open, effort, deadline))) return true;
      if (deadline.passed()) break;
    }
    return false;
  }

  /// Empty if the next kind of bounds should take over.
  std::optional<bool> violated_under(Kind kind, Roots roots) {
    check_time();
    NarrowingBounds bounds([&] { return Narrower(bounds_of(kind), subject_.inputs, subject_.known_outputs); },
                           [&](const Suspect& suspect) { return attack_on(*suspect.of).confirm(suspect.x); },
                           kind != Kind::zonotopes);
    const bool is_one_case = roots.size() == 1;
    if (found(bounds.tighten(roots))) return true;
    const auto unbounded =
        std::ranges::find(roots, false, [](const Branch<Part>& root) { return root.part.is_finite; });
    if (unbounded != roots.end() && kind != Kind::zonotopes) return std::nullopt;
    if (unbounded != roots.end()) look_for_unbounded_step(whole(*unbounded->part.of).box);
    std::erase_if(roots, [](const Branch<Part>& root) { return root.margin > 0; });
    if (roots.empty()) return false;
    const Index free = most_free_inputs(roots);
    if (violated_by_attack(roots, tuning::short_attack,
                           free > tuning::few_inputs ? tuning::attack_share : tuning::glance_share))
      return true;

    const InputSplits splits;
    BranchSearch<Part, Witness> search(bounds, splits, {.batch = boxes_a_round(kind), .room = room_for(roots[0].part)});
    search.start(roots);
    if (kind == Kind::circuit && free <= tuning::some_inputs)
      search.run(Deadline(tuning::halving_share * TimeLimit::seconds_left()), stop_);
    const bool is_constrained = kind == Kind::circuit && !shared_constraints({roots[0].part.of, 1}).empty();
    if ((free > tuning::few_inputs || is_constrained) && !search.is_over()) {
      const bool is_current = is_one_case && search.splits_made() == 0;
      for (Index k = 0; k < std::ssize(roots); ++k) {
        if (violated_among_neurons(bounds, roots[k].part, kind, is_current,
                                   1.0 / static_cast<double>(std::ssize(roots) - k)))
          return true;
      }
      if (std::ranges::all_of(roots,
                              [](const Branch<Part>& root) { return root.part.open.empty() && !root.part.has_tie; }))
        return false;
    }
    search.run(Deadline::none(), stop_);
    if (!search.is_over()) throw Interrupted();
    const SearchResult<Witness> result = search.result();
    if (found(result.witness)) return true;
    if (!(result.margin > 0) && kind == Kind::circuit) return std::nullopt;  // a zonotope also uses known ranges
    stuck_ = stuck_ || !(result.margin > 0);
    return false;
  }

  Index most_free_inputs(const Roots& roots) const {
    Index most = 0;
    for (const Branch<Part>& root : roots) most = std::max(most, free_inputs(subject_, *root.part.of));
    return most;
  }

  /// In `share` of the time that is left. A short search often does, and saves tightening the neurons' own ranges.
  bool violated_among_neurons(NarrowingBounds& bounds, Part& root, Kind kind, bool was_last_narrowed, double share) {
    Narrower& narrower = bounds.first();
    const auto violated_within = [&](double own_share) {
      narrower.branch_on_neurons(root, Deadline(share * own_share * TimeLimit::seconds_left()),
                                 [&](const Suspect& suspect) { return found(bounds.confirm({suspect})); });
      return witness_.has_value();
    };
    if (root.open.empty()) return false;
    if (!was_last_narrowed) narrower.narrow(root);
    if (kind == Kind::circuit) {
      if (violated_within(tuning::first_branching_share)) return true;
      if (!root.open.empty()) try_zonotopes(root, share * tuning::zonotope_share);
      if (!root.open.empty()) narrower.narrow_closely(root, share * tuning::tightening_share);
    }
    return violated_within(tuning::branching_share) ||
           found(attack_on(*root.of).search(root.open, tuning::long_attack));
  }

  /// Drops the clauses that a zonotope rules out in `share` of the time. Its backward pass knows that no one input
  /// makes every ReLU's error worst, so on a shallow network it often beats any lines.
  void try_zonotopes(Part& root, double share) {
    const Deadline deadline(share * TimeLimit::seconds_left());
    Narrower narrower(bounds_of(Kind::zonotopes), subject_.inputs, subject_.known_outputs);
    Part part{root.of, root.box, root.open};
    bool is_narrowed = false;
    try {
      const TimeLimit limit(deadline);
      narrower.narrow(part);
      is_narrowed = !part.has_tie;
      narrower.branch_on_neurons(part, deadline, [](const Suspect&) { return false; });
    } catch (const Interrupted&) {
      check_time();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is too large, so the circuit goes on alone
    }
    if (is_narrowed) root.open = part.open;
  }

  Index boxes_a_round(Kind kind) const {
    if (kind != Kind::circuit) return kind == Kind::chain ? tuning::most_boxes_a_round : 1;
    return std::clamp<Index>(tuning::work_a_round / (subject_.as_circuit->work + 1), 1, tuning::most_boxes_a_round);
  }

  std::unique_ptr<BoxBounds> bounds_of(Kind kind) const {
    if (kind == Kind::chain) return std::make_unique<ChainBounds>(chain_);
    if (kind == Kind::circuit) return std::make_unique<CircuitBounds>(*subject_.as_circuit);
    return std::make_unique<ZonotopeBounds<B>>(subject_, schedule_);
  }

  /// Remembers the first step that leaves a whole case unbounded.
  void look_for_unbounded_step(const Box& box) {
    using Region = typename Subject<B>::Region;
    unbounded_at_ = unbounded_step(schedule_, [&](const Schedule& watched) {
      subject_.on_region(Region::box(flat_tensor<B>(box.lower), flat_tensor<B>(box.upper)), watched);
    });
  }

  static Part whole(const PropertyCase& one) {
    Part part{&one, outer_box(written_box(one)), std::vector<Index>(one.bad.size())};
    std::iota(part.open.begin(), part.open.end(), 0);
    return part;
  }

  BoxAttack<B> attack_on(const PropertyCase& one) const { return {subject_, one, stop_, seed_}; }

  void check_time() const {
    if (stop_()) throw Interrupted();
  }

  bool found(std::optional<Witness> witness) {
    witness_ = std::move(witness);
    return witness_.has_value();
  }

  const Subject<B>& subject_;
  ReluChain chain_;
  Schedule schedule_;
  std::function<bool()> stop_;
  unsigned seed_;
  std::optional<Witness> witness_;
  bool stuck_ = false;
  bool memory_limited_ = false;
  std::optional<Index> unbounded_input_;
  std::string unbounded_at_;
};

template <Backend B>
Verification inquire(const Subject<B>& subject, ReluChain chain, const Property& property,
                     const VerifyOptions& options) {
  return Inquiry<B>(subject, std::move(chain), options).answer(property);
}

}  // namespace deept::detail::branching
