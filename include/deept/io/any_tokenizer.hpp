#pragma once

#include <variant>

#include <deept/io/folders/byte_pair_settings.hpp>
#include <deept/io/model_folder.hpp>

namespace deept {

using AnyTokenizer = std::variant<WordPieceTokenizer, BytePairTokenizer>;

/// Whichever tokenizer the folder holds. Throws `FileError` for one of another kind, or a setting that is not
/// implemented.
inline AnyTokenizer load_tokenizer(const ModelFolder& folder) {
  const detail::BytePairSettings byte_pairs(folder.path(), config_of(folder));
  if (byte_pairs.has_merges()) return byte_pairs.tokenizer();
  return folder.tokenizer();
}

}  // namespace deept
