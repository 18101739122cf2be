#pragma once

#include <functional>

#include "result.hpp"

namespace runtime {

/// A text model, as it runs on sentences of one length.
struct SentenceNetwork {
  const Reference& reference;
  const Engine& engine;
};

/// Gives the network for the sentence of these ids, whose second part starts at that token. The next call ends its
/// life.
using NetworkFor = std::function<SentenceNetwork(const std::vector<Index>&, std::optional<Index>)>;

/// The embeddings of all sentences in one case, with a place for each swap that has tokens.
deept::Substitutions substitutions_in(const Rewordings::Case& one, const Rewordings& all, const InputForm& form);

/// Fills in the verdict of `result`. It is `certified` only if every case is.
void certify_synonyms(const Request& request, const Input& input, const deept::Claim& claim, const InputForm& form,
                      const NetworkFor& network_for, Result& result);

}  // namespace runtime
