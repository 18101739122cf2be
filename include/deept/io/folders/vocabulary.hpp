#pragma once

#include <utf8proc.h>

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <unordered_map>

#include <deept/io/files/unicode.hpp>
#include <deept/io/folders/config.hpp>

namespace deept::detail {

using Vocabulary = std::unordered_map<std::string, std::size_t>;

inline constexpr std::size_t max_vocabulary_bytes = 64 * mebibyte;

/// Whatever Unicode calls that.
inline bool is_white_space(utf8proc_int32_t code) {
  constexpr utf8proc_int32_t next_line = 0x85;
  return ('\t' <= code && code <= '\r') || code == next_line || utf8proc_category_string(code)[0] == 'Z';
}

/// `text`, which is UTF-8, without the white space at its end.
inline std::string_view without_trailing_space(std::string_view text) {
  std::size_t length = 0;
  for (std::string_view rest = text; !rest.empty();) {
    if (!is_white_space(pop_code_point(rest))) length = text.size() - rest.size();
  }
  return text.substr(0, length);
}

/// One token a line, ids counting from 0. As in Hugging Face, a blank line uses up an id, a repeated token takes its
/// last, and only a line feed ends a line. Throws `FileError`, for instance if [UNK] is missing.
inline Vocabulary read_vocabulary(const std::filesystem::path& vocab_txt) {
  const std::string file = vocab_txt.string(), text = read_decoded(vocab_txt, max_vocabulary_bytes);
  const char line_end = text.find('\n') == std::string::npos ? '\r' : '\n';  // unless the file has none
  Vocabulary ids;
  std::string_view rest = text;
  for (std::size_t id = 0; !rest.empty(); ++id) {
    const std::string_view line = rest.substr(0, rest.find(line_end));
    rest.remove_prefix(line.size() + (line.size() < rest.size() ? 1 : 0));
    if (!is_utf8(line)) throw FileError(at_line(file, id + 1) + ": is not valid UTF-8");
    if (const std::string_view token = without_trailing_space(line); !token.empty()) ids[std::string(token)] = id;
  }
  require_in(file, ids.contains("[UNK]"), "has no line [UNK], so it is not a WordPiece vocabulary");
  return ids;
}

/// From the `model` of a tokenizer.json. Throws `FileError`.
inline Vocabulary vocabulary_in(const Config& model) {
  require_in(model.file(), model.at("vocab").is_object(), "'vocab' must be an object from tokens to ids");
  Vocabulary ids;
  for (const auto& item : model.at("vocab").items()) {
    require_in(model.file(), is_id(item.value()), "the id of ", excerpt(item.key()),
               " must be a whole number from 0 to 2^31 - 1");
    ids[item.key()] = item.value().get<std::size_t>();
  }
  return ids;
}

}  // namespace deept::detail
