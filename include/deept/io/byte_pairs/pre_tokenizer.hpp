#pragma once

#include <algorithm>
#include <array>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <deept/io/byte_pairs/regex.hpp>
#include <deept/io/folders/config.hpp>

namespace deept::detail {

/// The `pre_tokenizer` of a tokenizer.json, which cuts a text into words that no token spans.
class PreTokenizer {
 public:
  explicit PreTokenizer(const Config& settings) {
    const bool has_several = settings.text("type", "") == "Sequence";
    std::vector<Config> steps = has_several ? settings.sections("pretokenizers") : std::vector{settings};
    settings.check("pretokenizers", !steps.empty(), "a list that ends with ByteLevel");
    const Config bytes = steps.back();
    steps.pop_back();
    for (const Config& step : steps) first_cuts_.push_back(pattern_of(step));
    bytes.check("type", bytes.text("type", "") == "ByteLevel", "ByteLevel");
    bytes.only_keys("type add_prefix_space trim_offsets use_regex");
    adds_space_ = bytes.flag("add_prefix_space", true);
    if (bytes.flag("use_regex", true)) last_cut_ = translated(known_expressions[0]);
  }

  bool adds_space() const { return adds_space_; }

  /// Throws `ArgumentError` for a character of which PCRE2 cannot tell whether it is a letter.
  std::vector<std::string> words(const std::string& text) const {
    static const Regex unknown(R"((?![\x{1F000}-\x{1FAFF}])\p{Cn})");  // that range is kept for symbols
    require(unknown.split(' ' + text).size() == 1,
            "the text holds a character that is not in this PCRE2's version of Unicode; give its token ids with --ids");
    std::vector<std::string> parts{text};
    for (const Regex& pattern : first_cuts_) parts = cut(parts, pattern);
    for (std::string& part : parts) {
      if (adds_space_ && !part.starts_with(' ')) part.insert(0, " ");
    }
    return last_cut_ ? cut(parts, *last_cut_) : parts;
  }

 private:
  /// Those of GPT-2, Llama 3 and Qwen2. `tokenizers` runs Oniguruma, so another might mean something else to PCRE2.
  static constexpr std::array<std::string_view, 3> known_expressions{
      R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)",
      R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)",
      R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)"};

  /// With white space spelt out, since PCRE2's takes in U+180E and Unicode's does not.
  static Regex translated(std::string_view known) {
    std::string expression(known);
    for (const auto& [from, to] : {std::pair<std::string, std::string>{R"([^\s)", R"([^\t-\r\x85\p{Z})"},
                                   {R"(\s)", R"([\t-\r\x85\p{Z}])"},
                                   {R"(\S)", R"([^\t-\r\x85\p{Z}])"}}) {
      for (auto at = expression.find(from); at != std::string::npos; at = expression.find(from, at))
        expression.replace(at, from.size(), to);
    }
    return Regex(expression);
  }

  static Regex pattern_of(const Config& step) {
    if (step.text("type", "") == "Digits") {
      step.only_keys("type individual_digits");
      return Regex(step.flag("individual_digits", false) ? R"(\p{N})" : R"(\p{N}+)");
    }
    step.check("type", step.text("type", "") == "Split", "Digits or Split, before a last ByteLevel");
    step.only_keys("type pattern behavior invert");
    step.check("behavior", step.text("behavior", "") == "Isolated", "Isolated");
    step.only("invert", false);
    const std::string expression = step.section("pattern").text("Regex", "");
    step.check("pattern", std::ranges::count(known_expressions, expression) > 0, "that of GPT-2, Llama 3 or Qwen2");
    return translated(expression);
  }

  static std::vector<std::string> cut(const std::vector<std::string>& parts, const Regex& pattern) {
    std::vector<std::string> smaller;
    for (const std::string& part : parts) std::ranges::move(pattern.split(part), std::back_inserter(smaller));
    return smaller;
  }

  std::vector<Regex> first_cuts_;
  bool adds_space_;
  std::optional<Regex> last_cut_;
};

}  // namespace deept::detail
