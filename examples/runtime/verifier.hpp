#pragma once

#include "mondeq.hpp"
#include "result.hpp"

namespace runtime {

/// Carries out the command on one input at a time.
class Verifier {
 public:
  /// Loads the engines that `request` asks for.
  Verifier(const Request& request, const Model& model, const Reference& reference);

  /// Goes through the positions in order. Throws if the input is bad. Threads may share a verifier.
  void run(const Job& job, const Input& input, const Emit& emit) const;

 private:
  std::vector<std::optional<Index>> positions(const Input& input) const;
  /// Says which class that is, under the question in hand, and drops the logits unless results keep them.
  void classify(deept::Prediction& prediction) const;
  deept::Claim claim_for(const Input& input, Index label) const;
  bool is_misclassified(const Input& input) const;
  /// Fills in the verdict or the ranges of `result`.
  void answer(const Input& input, const deept::RadiusSearch& search, Result& result) const;
  const InputForm& form() const { return sentences_ ? static_cast<const InputForm&>(*sentences_) : reference_; }
  void explain(const Input& input, Result& result) const;
  void bound_outputs(const Input& input, Result& result) const;
  void certify_ball(const Input& input, const deept::Claim& claim, Result& result) const;
  void certify_synonyms(const Input& input, const deept::Claim& claim, Result& result) const;
  void find_radius(const Input& input, const deept::Claim& claim, deept::RadiusSearch search, Result& result) const;
  void only_attack(const Input& input, const deept::Claim& claim, double guess, Result& result) const;
  void attack(const Input& input, const deept::Claim& claim, double guess, Result& result) const;
  deept::Perturbation perturbation(const Result& result) const { return perturbation_of(request_, result.moved()); }

  const Request& request_;
  const Reference& reference_;
  std::string path_;
  std::shared_ptr<const SentenceGraphs> sentences_;  ///< if not null, `reference_` is for one sentence's length alone
  std::optional<deept::FloatType> inference_;
  std::optional<Threshold> threshold_;
  bool keeps_logits_;  ///< a vocabulary's would make each result a megabyte long
  std::unique_ptr<Engine> engine_;
  std::unique_ptr<MonDeqMethod> mondeq_;  ///< if not null, takes over from `engine_` on balls
};

}  // namespace runtime
