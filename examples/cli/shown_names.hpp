#pragma once

#include <string>
#include <vector>

#include <deept/io/any_tokenizer.hpp>

#include "names.hpp"
#include "runtime/loaded_model.hpp"
#include "runtime/result_json.hpp"

namespace cli {

/// What tables and reports call each class. A language model's are its tokens, in quotes that show their white space.
/// A label is not matched against those, since many are numbers.
inline std::vector<std::string> shown_names_of(const LoadedModel& loaded) {
  std::vector<std::string> names = loaded.class_names();
  if (!loaded.model().predicts_tokens || !loaded.model().folder) return names;
  std::vector<std::string> texts(names.size());
  try {
    const deept::AnyTokenizer tokenizer = deept::load_tokenizer(*loaded.model().folder);
    if (std::visit([&](const auto& any) { return std::cmp_greater(any.size(), names.size()); }, tokenizer))
      return names;
    if (const auto* byte_pairs = std::get_if<deept::BytePairTokenizer>(&tokenizer)) {
      for (Index id = 0; id < std::ssize(texts); ++id) texts[id] = byte_pairs->text_of(id);
    } else {
      for (const auto& [piece, id] : std::get<deept::WordPieceTokenizer>(tokenizer).vocabulary()) texts[id] = piece;
    }
  } catch (const deept::FileError&) {
    return names;  // token ids need no tokenizer, and a text has been refused for this already
  }
  for (std::size_t id = 0; id < names.size(); ++id) {
    if (!texts[id].empty()) names[id] = one_line(texts[id]);
  }
  return names;
}

}  // namespace cli
