#pragma once

#include <algorithm>
#include <functional>
#include <list>
#include <memory>
#include <numeric>
#include <optional>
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
        schedule_(ending_at(deadline_, options.schedule)),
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
      return {Answer::timeout};
    }
    return {stuck_ ? Answer::unknown : Answer::unsat};
  }

 private:
  bool violated(const std::vector<const PropertyCase*>& cases) {
    for (const PropertyCase* one : cases) {
      if (found(attack_on(*one).search(whole(*one).open, {.clauses = 2, .starts = 1, .steps = 8}))) return true;
    }
    std::list<BoxSearch> searches;
    for (Index k = 0; k < std::ssize(cases); ++k) {
      if (cases[k]->bad.empty()) continue;
      std::vector<Part> parts{whole(*cases[k])};
      if (violated_at_root(*cases[k], parts, std::ssize(cases) - k)) return true;
      if (parts.empty()) continue;
      searches.emplace_back(*cases[k], uses_chain(*cases[k]) ? Pace{16, 16} : Pace{1, 1}, std::move(parts),
                            std::ssize(cases));
    }
    while (!searches.empty()) {
      for (BoxSearch& search : searches) {
        check_time();
        const PropertyCase& one = search.subject();
        if (confirmed(one, search.advance([&] { return splitter_for(one); }))) return true;
      }
      searches.remove_if([](const BoxSearch& search) { return search.finished(); });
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
    if (found(attack.search(parts[0].open, {.clauses = 10, .starts = 3, .steps = 30}))) return true;
    if (!has_few_inputs(one)) {
      const Deadline share(0.85 * deadline_.seconds_left() / static_cast<double>(cases_left));
      splitter.branch_on_neurons(parts[0], ending_at(share, schedule_).interrupted);
      if (found(attack.search(parts[0].open, {.clauses = 1000, .starts = 12, .steps = 60}))) return true;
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

  bool uses_chain(const PropertyCase& one) const { return !chain_.empty() && has_few_inputs(one); }

  Splitter splitter_for(const PropertyCase& one) const {
    if (uses_chain(one)) return {one, std::make_unique<ChainBounds>(chain_), deadline_};
    return {one, std::make_unique<ZonotopeBounds<B>>(subject_, schedule_), deadline_};
  }

  BoxAttack<B> attack_on(const PropertyCase& one) const { return {subject_, one, schedule_.interrupted, seed_}; }

  void check_time() const {
    if (schedule_.interrupted()) throw Interrupted();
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
  unsigned seed_;
  std::optional<Witness> witness_;
  bool stuck_ = false;
};

template <Backend B>
Verification inquire(const Subject<B>& subject, ReluChain chain, const Property& property, const VerifyOptions& options,
                     const Deadline& deadline) {
  return Inquiry<B>(subject, std::move(chain), options, deadline).answer(property);
}

}  // namespace deept::detail::branching
