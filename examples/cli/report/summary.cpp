#include <algorithm>
#include <filesystem>
#include <map>
#include <numeric>
#include <set>

#include "../format.hpp"
#include "formats.hpp"

namespace cli {
namespace {

std::optional<double> mean_of(const std::vector<double>& values) {
  if (values.empty()) return std::nullopt;
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

/// That of the results, which need not be the one asked for. A misclassified input has no bound to count.
std::string arithmetic_of(const StoredRun& run) {
  std::set<Arithmetic> all;
  for (const Result& result : run.results) {
    if (result.arithmetic && result.verdict != Verdict::misclassified) all.insert(*result.arithmetic);
  }
  return all.empty() ? "-" : joined(all, [](Arithmetic each) { return std::string(name_of(each)); });
}

/// Such as "top 2 read 5", or "".
std::string options_among(const StoredRun& run, std::initializer_list<const char*> keys) {
  std::vector<std::string> parts;
  for (const char* key : keys) {
    if (!option_of(run, key).empty()) parts.push_back(key + (' ' + option_of(run, key)));
  }
  return joined(parts, std::identity());
}

/// Which entries move, unless it is all of an input or each word in turn.
std::string moving_part_of(const StoredRun& run) {
  std::string text = options_among(run, {"position", "features"});
  if (!option_of(run, "scale_sha256").empty()) text += text.empty() ? "scaled" : " scaled";
  return text.empty() ? "-" : text;
}

/// How many sentences are certified at every word, in a run that takes their words in turn. It may have been cut short.
std::string at_every_word(const StoredRun& run) {
  if (!option_of(run, "position").empty() || option_of(run, "threat") != "ball") return "-";
  std::map<Index, Index> words_left;
  for (const Result& result : run.results) {
    if (result.tokens.empty() || !result.verdict) continue;
    const bool is_pair = std::ranges::count(result.tokens, "[SEP]") > 1;
    Index& left = words_left.try_emplace(result.index, std::ssize(result.tokens) - (is_pair ? 3 : 2)).first->second;
    if (result.verdict == Verdict::certified) --left;
  }
  const auto whole = std::ranges::count_if(words_left, [](const auto& sentence) { return sentence.second <= 0; });
  return words_left.empty() ? "-" : std::to_string(whole);
}

std::vector<std::string> figures_of(const StoredRun& run, const Runs& runs) {
  const auto& results = run.results;
  const auto count = [&](auto wanted) { return std::count_if(results.begin(), results.end(), wanted); };
  const auto tally = [](Index number) { return number > 0 ? std::to_string(number) : "-"; };
  const auto verdicts = [&](Verdict verdict) {
    return count([=](const Result& result) { return result.verdict == verdict; });
  };
  std::vector<double> radii, attacks, widths;
  double seconds = 0;
  std::set<Index> inputs;
  for (const Result& result : results) {
    seconds += result.seconds;
    inputs.insert(result.index);
    if (!result.ranges.lower.empty()) widths.push_back(result.widest_range());
    if (run.header.command != "radius" || result.verdict == Verdict::misclassified) continue;
    if (result.radius) radii.push_back(*result.radius);
    if (result.attack_radius) attacks.push_back(*result.attack_radius);
  }
  const Index certified = verdicts(Verdict::certified);
  const bool certifies = run.header.command != "predict" && run.header.command != "bounds" && !results.empty();
  std::filesystem::path model = run.header.model;
  if (!model.has_filename()) model = model.parent_path();
  return {title_of(run, runs),
          model.filename(),
          threat_of(run),
          moving_part_of(run),
          claim_of(run).empty() ? "-" : claim_of(run),
          certifies || !widths.empty() ? option_of(run, "method") : "-",
          option_of(run, "inference").empty() ? "real" : option_of(run, "inference"),
          arithmetic_of(run),
          std::to_string(inputs.size()) +
              (std::ssize(inputs) < run.header.inputs ? " of " + std::to_string(run.header.inputs) : ""),
          std::to_string(results.size()),
          certifies ? std::to_string(certified) + " (" + number(100.0 * certified / std::ssize(results)) + "%)" : "-",
          at_every_word(run),
          tally(verdicts(Verdict::falsified)),
          tally(verdicts(Verdict::unknown)),
          tally(verdicts(Verdict::misclassified)),
          tally(verdicts(Verdict::error)),
          tally(count([](const Result& result) { return result.timed_out || result.memory_limited; })),
          tally(count([](const Result& result) { return result.uncovered_synonyms() > 0; })),
          radii.empty() ? "-" : bound(std::ranges::min(radii)),
          bound(mean_of(radii)),
          number(mean_of(attacks)),
          widths.empty()                         ? "-"
          : std::isinf(std::ranges::max(widths)) ? "unbounded"
                                                 : upper_bound(std::ranges::max(widths)),
          number(seconds, seconds < 1000 ? 3 : 9)};
}

}  // namespace

std::string threat_of(const StoredRun& run) {
  const std::string norm = option_of(run, "norm"), radius = option_of(run, "radius");
  if (norm.empty()) return option_of(run, "threat").empty() ? "-" : option_of(run, "threat");
  return (norm == "inf" ? "l-inf" : "l" + norm) + (radius.empty() ? "" : " " + radius);
}

std::string claim_of(const StoredRun& run) { return options_among(run, {"within", "top", "threshold", "read"}); }

std::string title_of(const StoredRun& run, const Runs& runs) {
  const auto stem = [](const StoredRun& each) { return std::filesystem::path(each.path).stem().string(); };
  const auto alike =
      std::count_if(runs.begin(), runs.end(), [&](const auto& other) { return stem(other) == stem(run); });
  return alike > 1 ? run.path : stem(run);
}

std::string sentence_of(const std::vector<std::string>& tokens) {
  if (!is_framed(tokens)) return std::accumulate(tokens.begin(), tokens.end(), std::string());
  std::string text;
  for (std::size_t i = 1; i + 1 < tokens.size(); ++i)
    text += i == 1 ? tokens[i] : tokens[i].starts_with("##") ? tokens[i].substr(2) : ' ' + tokens[i];
  return text;
}

std::vector<std::vector<std::string>> overview(const Runs& runs) {
  std::vector<std::vector<std::string>> rows{
      {"run",          "model",       "threat",        "moves",        "claim",     "method",
       "inference",    "arithmetic",  "inputs",        "results",      "certified", "at every word",
       "falsified",    "unknown",     "misclassified", "errors",       "limited",   "partly covered",
       "least radius", "mean radius", "mean attack",   "widest range", "seconds"}};
  for (const StoredRun& run : runs) rows.push_back(figures_of(run, runs));
  for (Index column = std::ssize(rows[0]) - 1; column > 0; --column) {
    if (std::any_of(rows.begin() + 1, rows.end(), [&](const auto& row) { return row[column] != "-"; })) continue;
    for (auto& row : rows) row.erase(row.begin() + column);
  }
  return rows;
}

std::string summary_of(const Runs& runs) {
  const auto rows = overview(runs);
  std::vector<std::string> lines(rows.size());
  for (std::size_t column = 0; column < rows[0].size(); ++column) {
    Index width = 0;
    for (const auto& row : rows) width = std::max(width, std::ssize(row[column]));
    for (std::size_t r = 0; r < rows.size(); ++r)
      lines[r] += padded(printable(rows[r][column]), static_cast<int>(width));
  }
  std::string text;
  for (const std::string& line : lines) text += ended(line);
  return text;
}

}  // namespace cli
