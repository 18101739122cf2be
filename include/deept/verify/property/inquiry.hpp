#pragma once

#include <algorithm>
#include <functional>
#include <list>
#include <memory>
#include <numeric>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <deept/verify/property/box_attack.hpp>
#include <deept/verify/property/box_search.hpp>
#include <deept/verify/property/chain_bounds.hpp>
#include <deept/verify/property/zonotope_bounds.hpp>
#include <deept/verify/verification.hpp>

namespace deept::detail::branching {

namespace tuning {
inline constexpr Index few_inputs = 20;
inline constexpr Index chain_batch = 32;           ///< boxes that a round halves, where bounds are cheap
inline constexpr double share_for_neurons = 0.85;  ///< of a case's time
inline constexpr AttackEffort glance{.clauses = 2, .starts = 1, .steps = 8};
inline constexpr AttackEffort short_attack{.clauses = 10, .starts = 3, .steps = 30};
inline constexpr AttackEffort long_attack{.clauses = 1000, .starts = 12, .steps = 60};
}  // namespace tuning

/// Whether so few inputs are free that halving boxes does more than branching on neurons.
inline bool has_few_inputs(const PropertyCase& one) {
  const Box box = outer_box(written_box(one));
  Index count = 0;
  for (Index i = 0; i < box.size(); ++i) count += box.is_free(i) ? 1 : 0;
  return count <= tuning::few_inputs;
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
    std::vector<const PropertyCase*> cases;
    for (const PropertyCase& one : property.cases) {
      if (std::equal(one.lower.begin(), one.lower.end(), one.upper.begin(), std::less_equal())) cases.push_back(&one);
    }
    if (cases.empty()) return {.answer = Answer::unsat, .vacuous = true};
    try {
      if (violated(cases)) return {Answer::sat, std::move(witness_)};
    } catch (const Interrupted&) {
      return without_answer(Answer::timeout);
    } catch (const MemoryError&) {
      memory_limited_ = true;
    }
    return stuck_ || memory_limited_ ? without_answer(Answer::unknown) : Verification{Answer::unsat};
  }

 private:
  Verification without_answer(Answer answer) const {
    return {.answer = answer, .memory_limited = memory_limited_, .unbounded_at = unbounded_at_};
  }

  /// `bounding()`, which tells whether it found a violation. If it does not fit in memory, an attack is all that is
  /// left.
  template <class Bounding>
  bool within_memory(const PropertyCase& one, Bounding bounding) {
    try {
      return bounding();
    } catch (const MemoryError&) {
      memory_limited_ = true;
      given_up_.insert(&one);
      return found(attack_on(one).search(whole(one).open, tuning::long_attack));
    }
  }

  /// Remembers the first step that leaves a whole case unbounded.
  void look_for_unbounded_step(const Box& box) {
    using Region = typename Subject<B>::Region;
    if (!unbounded_at_.empty()) return;
    unbounded_at_ = unbounded_step(schedule_, [&](const Schedule& watched) {
      subject_.on_region(Region::box(flat_tensor<B>(box.lower), flat_tensor<B>(box.upper)), watched);
    });
  }

  bool violated(const std::vector<const PropertyCase*>& cases) {
    for (const PropertyCase* one : cases) {
      if (found(attack_on(*one).search(whole(*one).open, tuning::glance))) return true;
    }
    std::list<CaseSearch> searches;
    for (Index k = 0; k < std::ssize(cases); ++k) {
      const PropertyCase& one = *cases[k];
      if (one.bad.empty()) continue;
      Part root = whole(one);
      if (within_memory(one, [&] { return violated_at_root(one, root, std::ssize(cases) - k); })) return true;
      if (given_up_.contains(&one) || (root.open.empty() && !root.has_tie)) continue;
      NarrowingBounds bounds([this, &one] { return narrower_for(one); },
                             [this, &one](const auto& suspects) { return confirmed(one, suspects); });
      searches.emplace_back(one, std::move(bounds), std::move(root), uses_chain(one) ? tuning::chain_batch : 1,
                            std::ssize(cases));
    }
    while (!searches.empty()) {
      for (CaseSearch& each : searches) {
        if (within_memory(each.subject, [&] { return violated_in_next_round(each.search); })) return true;
      }
      searches.remove_if(
          [&](const CaseSearch& each) { return each.search.is_over() || given_up_.contains(&each.subject); });
    }
    return false;
  }

  /// Bounds and attacks the whole box, and leaves in `root` what is still open of it.
  bool violated_at_root(const PropertyCase& one, Part& root, Index cases_left) {
    check_time();
    Narrower narrower = narrower_for(one);
    BoxAttack<B> attack = attack_on(one);
    narrower.narrow(root);
    if (found(confirmed(one, narrower.suspects))) return true;
    if (!narrower.has_finite_outputs() && uses_chain(one)) {  // a chain only knows roughly where its numbers overflow
      without_chain_.insert(&one);
      return violated_at_root(one, root, cases_left);
    }
    if (!narrower.has_finite_outputs()) look_for_unbounded_step(whole(one).box);
    if (found(attack.search(root.open, tuning::short_attack))) return true;
    if (has_few_inputs(one)) return false;
    narrower.branch_on_neurons(
        root, Deadline(tuning::share_for_neurons * TimeLimit::seconds_left() / static_cast<double>(cases_left)));
    return found(attack.search(root.open, tuning::long_attack));
  }

  bool violated_in_next_round(BranchSearch<Part, Witness>& search) {
    check_time();
    search.advance();
    if (!search.is_over()) return false;
    const SearchResult<Witness> result = search.result();
    stuck_ = stuck_ || !(result.margin > 0);
    return found(result.witness);
  }

  static Part whole(const PropertyCase& one) {
    Part part{outer_box(written_box(one)), std::vector<Index>(one.bad.size())};
    std::iota(part.open.begin(), part.open.end(), 0);
    return part;
  }

  bool uses_chain(const PropertyCase& one) const {
    return !chain_.empty() && has_few_inputs(one) && !without_chain_.contains(&one);
  }

  Narrower narrower_for(const PropertyCase& one) const {
    if (uses_chain(one)) return {one, std::make_unique<ChainBounds>(chain_), subject_.known_outputs};
    return {one, std::make_unique<ZonotopeBounds<B>>(subject_, schedule_), subject_.known_outputs};
  }

  BoxAttack<B> attack_on(const PropertyCase& one) const { return {subject_, one, stop_, seed_}; }

  void check_time() const {
    if (stop_()) throw Interrupted();
  }

  bool found(std::optional<Witness> witness) {
    witness_ = std::move(witness);
    return witness_.has_value();
  }

  std::optional<Witness> confirmed(const PropertyCase& one, const std::vector<Eigen::VectorXd>& suspects) const {
    for (const Eigen::VectorXd& x : suspects) {
      if (auto witness = attack_on(one).confirm(x)) return witness;
    }
    return std::nullopt;
  }

  const Subject<B>& subject_;
  ReluChain chain_;
  Schedule schedule_;
  std::function<bool()> stop_;
  unsigned seed_;
  std::optional<Witness> witness_;
  bool stuck_ = false;
  bool memory_limited_ = false;
  std::set<const PropertyCase*> given_up_;  // for lack of memory
  std::set<const PropertyCase*> without_chain_;
  std::string unbounded_at_;
};

template <Backend B>
Verification inquire(const Subject<B>& subject, ReluChain chain, const Property& property,
                     const VerifyOptions& options) {
  return Inquiry<B>(subject, std::move(chain), options).answer(property);
}

}  // namespace deept::detail::branching
