#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <deept/io/folders/config.hpp>
#include <deept/io/folders/vocabulary.hpp>

namespace deept::detail {

/// A token that stays whole wherever a text has it.
struct AddedToken {
  /// Throws `FileError` for a setting that is not implemented.
  AddedToken(const Config& settings, Index number)
      : content(settings.text("content", "")),
        id(number),
        takes_space_before(settings.flag("lstrip", false)),
        takes_space_after(settings.flag("rstrip", false)),
        is_normalised(settings.flag("normalized", !settings.flag("special", false))) {
    settings.only_keys("id content lstrip rstrip normalized special single_word");
    settings.check("content", !content.empty(), "a text");
    settings.only("single_word", false);
  }

  bool operator==(const AddedToken&) const = default;

  std::string content;
  Index id;
  bool takes_space_before;
  bool takes_space_after;
  bool is_normalised;  ///< it is looked for second, in what is left of the text once that is normalised
};

/// An added token, or else the text between two.
struct TextPart {
  std::optional<Index> id;
  std::string text = {};
};

/// Finds the leftmost of `tokens`, and of those the longest, again and again.
inline std::vector<TextPart> split_at_tokens(std::string_view text, const std::vector<AddedToken>& tokens) {
  std::vector<TextPart> stretches;
  std::size_t done = 0;
  const auto keep = [&](std::string_view between) {
    if (!between.empty()) stretches.push_back({std::nullopt, std::string(between)});
  };
  for (std::size_t at = 0; at < text.size();) {
    const auto length_here = [&](const AddedToken& token) {
      return text.substr(at).starts_with(token.content) ? token.content.size() : 0;
    };
    const auto token = std::ranges::max_element(tokens, {}, length_here);
    if (token == tokens.end() || length_here(*token) == 0) {
      ++at;
      continue;
    }
    require(done <= at, "the text has an added token in the white space that another takes");
    const std::string_view before = text.substr(done, at - done);
    keep(token->takes_space_before ? without_trailing_space(before) : before);
    stretches.push_back({token->id});
    done = at += token->content.size();
    for (std::string_view rest = text.substr(at);
         token->takes_space_after && !rest.empty() && is_white_space(pop_code_point(rest));)
      done = text.size() - rest.size();
  }
  keep(text.substr(done));
  return stretches;
}

}  // namespace deept::detail
