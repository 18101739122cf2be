#pragma once

#include <string>
#include <vector>

#include "../names.hpp"
#include "runtime/results_file.hpp"

namespace cli {

using Runs = std::vector<StoredRun>;

/// A row for each run, after one of titles. Columns that are empty throughout are left out.
std::vector<std::vector<std::string>> overview(const Runs& runs);

std::string summary_of(const Runs& runs);
std::string csv_of(const Runs& runs);
std::string page_of(const Runs& runs);

/// The option's value as text, or "".
inline std::string option_of(const StoredRun& run, const char* key) {
  const Json value = run.header.options.value(key, Json(""));
  return value.is_string() ? value.get<std::string>() : one_line(value);
}

/// Such as "l2", "l-inf 0.01" or "synonyms".
std::string threat_of(const StoredRun& run);

/// Such as "within 0.1". Empty if the claim is that the label stays first.
std::string claim_of(const StoredRun& run);

/// The file's name without its folder and ending, or all of its path if another of `runs` has that name too.
std::string title_of(const StoredRun& run, const Runs& runs);

/// Whether these are word pieces between [CLS] and [SEP], which a report leaves out. Otherwise each has its own spaces.
inline bool is_framed(const std::vector<std::string>& tokens) { return !tokens.empty() && tokens.front() == "[CLS]"; }

/// Whether a report shows token `position` even if it does not move.
inline bool is_word(const std::vector<std::string>& tokens, Index position) {
  return !is_framed(tokens) || (position > 0 && position + 1 < std::ssize(tokens));
}

/// The words, with their pieces joined.
std::string sentence_of(const std::vector<std::string>& tokens);

}  // namespace cli
