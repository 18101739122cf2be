#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine.hpp"
#include "rewordings.hpp"

namespace runtime {

/// A synonym that the model does not see as it was written.
struct SynonymNote {
  std::string word;
  std::string synonym;
  bool covered;  ///< as the unknown token; otherwise the result says nothing about it
  std::string reason;
};

/// One sentence, image or row of features, ready for the network.
struct Input {
  Values values;
  std::optional<Index> label = {};
  Constants constants = {};
  // The rest is for a sentence.
  std::vector<std::string> tokens = {};  ///< empty if the user gave ids
  std::vector<Index> ids = {};
  std::vector<Index> words = {};     ///< the positions that move in turn, unless the user names some
  std::optional<Index> second = {};  ///< the token at which the second sentence of a pair starts
  std::vector<Index> masks = {};     ///< the positions of the tokenizer's mask token
  Rewordings rewordings = {};
  std::vector<SynonymNote> notes = {};
  std::string remark = {};  ///< about its synonyms as a whole
};

/// Sets the values of `input` to the embeddings of its ids.
inline void embed_ids(Input& input, const InputForm& form) {
  std::vector<std::vector<Index>> ids;
  for (const Index id : input.ids) ids.push_back({id});
  const deept::Substitutions embedded = form.embed(ids, input.second);
  input.values = {{embedded.rows(), embedded.columns()}, {}};
  for (const auto& row : embedded.candidates())
    input.values.numbers.insert(input.values.numbers.end(), row.row(0).begin(), row.row(0).end());
}

/// Throws unless a sentence shows the token that `--read` names.
void check_read(Index token, const std::vector<Index>& ids, const Constants& constants);

/// Token ids as they stand, with any mask, types and positions among `constants`. Throws if the model cannot take them.
Input input_of_ids(std::vector<Index> ids, Constants constants, const Model& model, const InputForm& form);

/// Throws unless each of `numbers` is whole.
std::vector<Index> ids_in(const std::vector<double>& numbers);

/// For some positions of a sentence, the runs of ids that may replace that token.
using IdSynonyms = std::map<Index, std::vector<std::vector<Index>>>;

/// Gives an input of ids its rewordings. The tokens of a witness are then ids, in decimal.
void add_synonyms(Input& input, const IdSynonyms& synonyms);

}  // namespace runtime
