#pragma once

#include <deept/io/byte_pair_tokenizer.hpp>
#include <deept/io/sentences.hpp>

#include "fail.hpp"
#include "input.hpp"

namespace runtime {

/// Turns a sentence into tokens and embeddings by byte-level BPE.
inline Input encode(const deept::Sentence& sentence, const deept::BytePairTokenizer& tokenizer, const InputForm& form) {
  if (!sentence.tokens.empty()) fail("'tokens' are word pieces; for this model, give the 'text' alone");
  auto [ids, words, second] = sentence.text_pair.empty() ? tokenizer.encode(sentence.text)
                                                         : tokenizer.encode(sentence.text, sentence.text_pair);
  if (ids.empty()) fail("the text has no tokens");
  Input input{.values = {{1}, {}}, .ids = std::move(ids), .words = std::move(words), .second = second};
  for (const Index id : input.ids) {
    if (tokenizer.text_of(id) == "<mask>") input.masks.push_back(std::ssize(input.tokens));
    input.tokens.push_back(tokenizer.text_of(id));
  }
  embed_ids(input, form);
  return input;
}

}  // namespace runtime
