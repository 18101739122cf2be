#include "synonyms.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <set>

#include "stopwatch.hpp"

namespace runtime {
namespace {

using Case = Rewordings::Case;

/// One sentence: a case, and the candidate that each of its swaps takes.
struct Wording {
  Case swaps;
  std::vector<Index> picks = std::vector<Index>(swaps.size());

  Tokens tokens() const {
    Tokens all;
    for (std::size_t i = 0; i < swaps.size(); ++i)
      all.insert(all.end(), swaps[i]->candidates[picks[i]].begin(), swaps[i]->candidates[picks[i]].end());
    return all;
  }

  std::vector<Index> ids() const {
    std::vector<Index> all;
    for (const Token& token : tokens()) all.push_back(token.id);
    return all;
  }

  /// With a candidate of `swap` in place of all that overlaps it.
  Wording with(const Swap& swap, Index pick, const Rewordings& all) const {
    Wording changed{{}};
    for (Index word = 0; word < all.words(); word = changed.swaps.back()->end) {
      const auto old = std::ranges::find(swaps, word, &Swap::first);
      const bool stays = old != swaps.end() && ((*old)->end <= swap.first || word >= swap.end);
      changed.swaps.push_back(word == swap.first ? &swap : stays ? *old : all.swaps_at(word).data());
      changed.picks.push_back(word == swap.first ? pick : stays ? picks[old - swaps.begin()] : 0);
    }
    return changed;
  }
};

/// Goes through the cases of one sentence. It refers to all that it is given.
class SynonymSearch {
 public:
  SynonymSearch(const Request& request, const Rewordings& all, const InputForm& form, const NetworkFor& network_for,
                Result& result, const deept::Claim& claim)
      : request_(request), all_(all), form_(form), network_for_(network_for), result_(result), claim_(claim) {}

  void run() {
    bool is_whole = false;
    try {
      if (!all_.has_one_case() && !enumerates_ && (branches_ || request_.attack)) attack_across_cases();
      if (!result_.witness) is_whole = all_.for_each_case([&](const Case& one) { return decide(one); });
    } catch (const deept::Interrupted&) {
      total_.timed_out = true;
    }
    if (!is_whole) total_.margin = -HUGE_VAL;
    if (!is_whole && !result_.witness && seconds_left() == 0) total_.timed_out = true;
    result_.record(total_);
    if (result_.witness) result_.verdict = Verdict::falsified;
    if (enumerates_) result_.arithmetic = Arithmetic::float64;
  }

 private:
  static constexpr double most_enumerated = 100'000;

  double seconds_left() const { return std::max(seconds_ - watch_.seconds(), 0.0); }

  /// Returns whether to go on to the next case.
  bool decide(const Case& one) {
    std::optional<deept::Substitutions> set;
    std::optional<SentenceNetwork> network;
    if (const auto refusal = refusal_of([&] {
          set = substitutions_in(one, all_, form_);
          network.emplace(network_for_(Wording{one}.ids(), all_.second_in(one)));
        })) {
      note_uncovered(one, *refusal);
      return seconds_left() > 0;
    }
    const auto [bound, found] = decision_on(*set, *network);
    if (bound.margin < total_.margin) total_.unbounded_at = bound.unbounded_at;
    total_.margin = std::min(total_.margin, bound.margin);
    total_.passes += bound.passes;
    total_.timed_out = total_.timed_out || bound.timed_out;
    total_.memory_limited = total_.memory_limited || bound.memory_limited;
    if (found) {
      Wording wording{one};
      auto pick = found->choice.begin();
      for (std::size_t i = 0; i < one.size(); ++i) wording.picks[i] = one[i]->length() > 0 ? *pick++ : 0;
      record_witness(wording, found->prediction);
    }
    const bool may_falsify = enumerates_ || branches_ || request_.attack;
    return !found && (total_.margin > 0 || may_falsify) && (enumerates_ || seconds_left() > 0);
  }

  deept::SubstitutionDecision decision_on(const deept::Substitutions& set, const SentenceNetwork& network) const {
    if (enumerates_) {
      const deept::Enumeration every = network.reference.enumerate(set, claim_);
      return {{every.margin}, every.counterexample};
    }
    if (branches_) return network.reference.decide(set, claim_, network.engine, seconds_left());
    const deept::CertifiedMargin bound = network.engine.certify(set, claim_);
    if (bound.margin > 0 || bound.timed_out || !request_.attack) return {bound};
    return {bound, network.reference.attack(set, claim_)};
  }

  /// The message, if the model does not take the sentences that `prepare` gives it. They are too long.
  template <class Prepare>
  static std::optional<std::string> refusal_of(const Prepare& prepare) {
    try {
      prepare();
      return std::nullopt;
    } catch (const deept::ArgumentError& error) {
      return error.what();
    } catch (const deept::FileError& error) {
      return error.what();
    }
  }

  void note_uncovered(const Case& one, const std::string& reason) {
    total_.margin = -HUGE_VAL;
    const auto spelt = [](const Tokens& tokens) {
      std::string text;
      for (const Token& token : tokens) text += (text.empty() ? "" : " ") + token.text;
      return text;
    };
    for (const Swap* swap : one) {
      if (swap == all_.swaps_at(swap->first).data() || !noted_.insert(swap).second) continue;
      const Case own = all_.own_case();
      const std::string words = spelt(Wording{{own.begin() + swap->first, own.begin() + swap->end}}.tokens());
      for (const Tokens& synonym : swap->candidates) result_.notes.push_back({words, spelt(synonym), false, reason});
    }
  }

  void record_witness(const Wording& wording, const deept::Prediction& prediction) {
    result_.witness = {prediction};
    for (const Token& token : wording.tokens()) result_.witness->tokens.push_back(token.text);
  }

  /// The claim's margin by plain inference, or infinity for a sentence that the model does not take. Records a witness.
  double try_sentence(const Wording& wording) {
    double margin = HUGE_VAL;
    refusal_of([&] {
      std::vector<std::vector<Index>> ids;
      for (const Index id : wording.ids()) ids.push_back({id});
      const auto second = all_.second_in(wording.swaps);
      const deept::Enumeration only =
          network_for_(wording.ids(), second).reference.enumerate(form_.embed(ids, second), claim_);
      margin = only.margin;
      if (only.counterexample) record_witness(wording, only.counterexample->prediction);
    });
    return margin;
  }

  /// There may be far too many cases to visit, so first this makes one swap at a time while the margin falls.
  void attack_across_cases() {
    Wording best{all_.own_case()};
    double least = try_sentence(best);
    for (Index word = 0, idle = 0; idle < all_.words(); word = (word + 1) % all_.words(), ++idle) {
      for (const Swap& swap : all_.swaps_at(word)) {
        for (Index pick = 0; pick < std::ssize(swap.candidates); ++pick) {
          if (result_.witness || seconds_left() < seconds_ / 2) return;
          Wording other = best.with(swap, pick, all_);
          if (other.ids() == best.ids()) continue;
          if (const double margin = try_sentence(other); margin < least)
            std::tie(best, least, idle) = std::tuple(std::move(other), margin, 0);
        }
      }
    }
  }

  const Request& request_;
  const Rewordings& all_;
  const InputForm& form_;
  const NetworkFor& network_for_;
  Result& result_;
  const deept::Claim& claim_;
  Stopwatch watch_;
  double seconds_ = request_.timeout ? deept::TimeLimit::seconds_left() : default_branching_seconds;
  bool branches_ = request_.schedule.defaults.method == deept::Method::tight;
  /// Enumeration is plain inference, which says nothing of another runtime's rounding.
  bool enumerates_ =
      request_.enumerate && !result_.inference && std::strtod(all_.count().c_str(), nullptr) <= most_enumerated;
  deept::CertifiedMargin total_{HUGE_VAL};
  std::set<const Swap*> noted_;
};

}  // namespace

deept::Substitutions substitutions_in(const Case& one, const Rewordings& all, const InputForm& form) {
  std::vector<std::vector<Index>> ids;
  for (const Swap* swap : one) {
    for (Index piece = 0; piece < swap->length(); ++piece) {
      auto& row = ids.emplace_back();
      for (const Tokens& candidate : swap->candidates) row.push_back(candidate[piece].id);
    }
  }
  const deept::Substitutions rows = form.embed(ids, all.second_in(one));
  const Index columns = rows.columns();
  std::vector<Eigen::MatrixXd> places;
  auto row = rows.candidates().begin();
  for (const Swap* swap : one) {
    if (swap->length() > 0) places.emplace_back(swap->candidates.size(), swap->length() * columns);
    for (Index piece = 0; piece < swap->length(); ++piece) places.back().middleCols(piece * columns, columns) = *row++;
  }
  return deept::Substitutions(std::move(places), columns);
}

void certify_synonyms(const Request& request, const Input& input, const deept::Claim& claim, const InputForm& form,
                      const NetworkFor& network_for, Result& result) {
  result.sentences = input.rewordings.count();
  result.notes = input.notes;
  result.remark = input.remark;
  SynonymSearch(request, input.rewordings, form, network_for, result, claim).run();
}

}  // namespace runtime
