#pragma once

namespace deept {

/// What a text model's outputs are about.
enum class Head {
  sequence,     ///< the classes of the whole input, or its one score
  token,        ///< the classes of one token
  masked_word,  ///< the vocabulary, for the word at one token
  next_token,   ///< the vocabulary, for the word after one token
};

}  // namespace deept
