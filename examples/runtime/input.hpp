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

/// One sentence or image, ready for the network.
struct Input {
  Values values;
  std::optional<Index> label = {};
  // The rest is for a sentence.
  std::vector<std::string> tokens = {};
  std::vector<Index> ids = {};
  std::optional<Index> second = {};  ///< the token at which the second sentence of a pair starts
  Rewordings rewordings = {};
  std::vector<SynonymNote> notes = {};
  std::string remark = {};  ///< about its synonyms as a whole
};

}  // namespace runtime
