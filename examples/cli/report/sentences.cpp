#include <algorithm>
#include <cmath>
#include <map>

#include "sections.hpp"

namespace cli {
namespace {

/// One run's results on one sentence.
struct Line {
  const StoredRun* run;
  std::vector<const Result*> results;
};

/// For each norm, the least and largest radius found.
using Ranges = std::map<std::string, std::pair<double, double>>;

Ranges ranges_of(const Runs& runs) {
  Ranges ranges;
  for (const StoredRun& run : runs) {
    for (const Result& result : run.results) {
      if (run.header.command != "radius" || !(result.radius > 0) || shown_tokens(result).empty()) continue;
      auto& [least, largest] = ranges.try_emplace(threat_of(run), *result.radius, *result.radius).first->second;
      least = std::min(least, *result.radius);
      largest = std::max(largest, *result.radius);
    }
  }
  return ranges;
}

Markup word(const std::string& token, const Result* result, const StoredRun& run, const Ranges& ranges) {
  if (!result || !result->verdict) return styled("span", "word", token);
  const char* verdict = name_of(*result->verdict);
  if (run.header.command != "radius" || !(result->radius > 0))
    return styled("span", std::string("word ") + verdict, token + tag("small", verdict));
  const auto [least, largest] = ranges.at(threat_of(run));
  const double share = largest > least ? std::log(*result->radius / least) / std::log(largest / least) : 0.5;
  const std::string attack = result->attack_radius ? "; broken at " + number(result->attack_radius) : "";
  return tag("span",
             {{"class", "word"},
              {"style", "background:rgb(42 120 214/" + number(0.06 + 0.54 * share, 2) + ")"},
              {"title", "certified up to " + bound(result->radius) + attack}},
             token + tag("small", bound(result->radius)));
}

Markup shaded(const Line& line, const Runs& runs, const Ranges& ranges) {
  const Result& first = *line.results.front();
  const std::vector<std::string> tokens = shown_tokens(first);
  std::vector<const Result*> at(tokens.size());
  for (const Result* result : line.results) {
    for (const Index position : result->moved()) at[position] = result;
  }
  Markup words;
  for (std::size_t i = 0; i < at.size(); ++i) {
    if (at[i] || is_word(tokens, static_cast<Index>(i))) words += word(tokens[i], at[i], *line.run, ranges);
  }
  if (first.moved().empty() && first.verdict) {
    const Index uncovered = first.uncovered_synonyms();
    const std::string extent = first.sentences ? *first.sentences + " sentences" : "";
    words += styled(
        "span", std::string("word ") + name_of(*first.verdict),
        name_of(*first.verdict) +
            tag("small", extent + (uncovered > 0 ? "; synonyms not covered: " + std::to_string(uncovered) : "")));
  }
  const std::string answer = class_name(line.run->header.classes, first.predicted());
  return tag("tr", run_cell(*line.run, runs) + styled("td", "note", answer) + tag("td", words));
}

}  // namespace

Markup sentences(const Runs& runs) {
  std::map<std::pair<Index, std::vector<std::string>>, std::vector<Line>> all;
  for (const StoredRun& run : runs) {
    for (const Result& result : run.results) {
      const std::vector<std::string> tokens = shown_tokens(result);
      if (tokens.empty() || run.header.command == "bounds") continue;
      auto& lines = all[{result.index, tokens}];
      if (lines.empty() || lines.back().run != &run) lines.push_back({&run, {}});
      lines.back().results.push_back(&result);
    }
  }
  if (all.empty()) return {};
  const Ranges ranges = ranges_of(runs);
  Markup groups;
  Index count = 0;
  for (const auto& [sentence, lines] : all) {
    if (++count > most_shown) continue;
    Markup rows;
    for (const Line& line : lines) rows += shaded(line, runs, ranges);
    groups += tag("tbody", rows);
  }
  return tag("h2", "Sentences") +
         styled("p", "note",
                ranges.empty() ? "Each run's prediction and verdicts."
                               : "Each run's prediction, and the certified radius around each word. A darker word can "
                                 "move further.") +
         styled("table", "sentences", groups) + note_on_rest(count);
}

}  // namespace cli
