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

/// Whether so few inputs are free that halving boxes does more than branching on neurons.
inline bool has_few_inputs(const PropertyCase& one) {
  const Box box = outer_box(written_box(one));
  Index count = 0;
  for (Index i = 0; i < box.size(); ++i) count += box.is_free(i) ? 1 : 0;
  return count <= 20;
}

/// Attacks, bounds and branches, in that order. Each stage comes to every case before the next begins, so that a hard
/// case does not hide an easy violation.
template <Backend B>
class Inquiry {
 public:
  /// Refers to `subject`. `chain` is the same network, or is empty.
  Inquiry(const Subject<B>& subject, ReluChain chain, const VerifyOptions& options, const Deadline& deadline)
      : subject_(subject),
        chain_(std::move(chain)),
        deadline_(deadline),
        schedule_(options.schedule),
        stop_([this] { return deadline_.passed() || (schedule_.interrupted && schedule_.interrupted()); }),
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
  using Effort = typename BoxAttack<B>::Effort;
  static constexpr Effort glance{.clauses = 2, .starts = 1, .steps = 8};
  static constexpr Effort short_attack{.clauses = 10, .starts = 3, .steps = 30};
  static constexpr Effort long_attack{.clauses = 1000, .starts = 12, .steps = 60};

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
      return found(attack_on(one).search(whole(one).open, long_attack));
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
      if (found(attack_on(*one).search(whole(*one).open, glance))) return true;
    }
    std::list<BoxSearch> searches;
    for (Index k = 0; k < std::ssize(cases); ++k) {
      if (cases[k]->bad.empty()) continue;
      std::vector<Part> parts{whole(*cases[k])};
      if (within_memory(*cases[k], [&] { return violated_at_root(*cases[k], parts, std::ssize(cases) - k); }))
        return true;
      if (parts.empty() || given_up_.contains(cases[k])) continue;
      searches.emplace_back(*cases[k], uses_chain(*cases[k]) ? Pace{16, 16} : Pace{1, 1}, std::move(parts),
                            std::ssize(cases));
    }
    while (!searches.empty()) {
      for (BoxSearch& search : searches) {
        check_time();
        const PropertyCase& one = search.subject();
        const auto advance = [&] { return confirmed(one, search.advance([&] { return splitter_for(one); })); };
        if (within_memory(one, advance)) return true;
      }
      searches.remove_if(
          [&](const BoxSearch& search) { return search.finished() || given_up_.contains(&search.subject()); });
    }
    return false;
  }

  /// Bounds and attacks the one box in `parts`, and leaves what is still open of it.
  bool violated_at_root(const PropertyCase& one, std::vector<Part>& parts, Index cases_left) {
    check_time();
    Splitter splitter = splitter_for(one);
    BoxAttack<B> attack = attack_on(one);
    splitter.narrow(parts[0]);
    if (confirmed(one, splitter.findings)) return true;
    if (!splitter.has_finite_outputs() && uses_chain(one)) {  // a chain only knows roughly where its numbers overflow
      without_chain_.insert(&one);
      return violated_at_root(one, parts, cases_left);
    }
    if (!splitter.has_finite_outputs()) look_for_unbounded_step(whole(one).box);
    if (found(attack.search(parts[0].open, short_attack))) return true;
    if (!has_few_inputs(one)) {
      const Deadline share(0.85 * deadline_.seconds_left() / static_cast<double>(cases_left));
      splitter.branch_on_neurons(parts[0], [&] { return share.passed() || stop_(); });
      if (found(attack.search(parts[0].open, long_attack))) return true;
    }
    splitter.halve_last(parts);
    stuck_ = stuck_ || splitter.findings.stuck;
    return false;
  }

  static Part whole(const PropertyCase& one) {
    Part part{outer_box(written_box(one)), std::vector<Index>(one.bad.size()), nullptr};
    std::iota(part.open.begin(), part.open.end(), 0);
    return part;
  }

  bool uses_chain(const PropertyCase& one) const {
    return !chain_.empty() && has_few_inputs(one) && !without_chain_.contains(&one);
  }

  Splitter splitter_for(const PropertyCase& one) const {
    if (uses_chain(one)) return {one, std::make_unique<ChainBounds>(chain_), deadline_};
    return {one, std::make_unique<ZonotopeBounds<B>>(subject_, schedule_), deadline_};
  }

  BoxAttack<B> attack_on(const PropertyCase& one) const { return {subject_, one, stop_, seed_}; }

  void check_time() const {
    if (stop_()) throw Interrupted();
  }

  bool found(std::optional<Witness> witness) {
    witness_ = std::move(witness);
    return witness_.has_value();
  }

  bool confirmed(const PropertyCase& one, const Findings& findings) {
    stuck_ = stuck_ || findings.stuck;
    return std::any_of(findings.suspects.begin(), findings.suspects.end(),
                       [&](const Eigen::VectorXd& x) { return found(attack_on(one).confirm(x)); });
  }

  const Subject<B>& subject_;
  ReluChain chain_;
  Deadline deadline_;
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
Verification inquire(const Subject<B>& subject, ReluChain chain, const Property& property, const VerifyOptions& options,
                     const Deadline& deadline) {
  return Inquiry<B>(subject, std::move(chain), options, deadline).answer(property);
}

}  // namespace deept::detail::branching
