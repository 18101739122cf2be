#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine.hpp"
#include "rewordings.hpp"

namespace cli {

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

/// The inputs that the command line selects.
struct Inputs {
  Index begin;
  Index end;
  Index count;  ///< of all in the data
  /// Throws if that input is bad. Others may still be good.
  std::function<Input(Index)> at;
  bool holds_data = true;  ///< false if the selected rows were copied, and the file of `--data` let go
};

/// Throws if the files or the selection are bad as a whole. All arguments must outlive the result.
Inputs open_inputs(const Settings& settings, const Model& model, const InputForm& form,
                   const std::vector<std::string>& class_names);

}  // namespace cli
