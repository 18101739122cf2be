#pragma once

#include "formats.hpp"
#include "markup.hpp"

// The parts of the HTML page. Each is empty if the runs have nothing for it.

namespace cli {

/// Certified accuracy against radius, in one chart for each norm.
Markup charts(const Runs& runs);
/// Each sentence, with a line of shaded words for each run.
Markup sentences(const Runs& runs);
Markup counterexamples(const Runs& runs);
/// The range of each output, from `bounds`.
Markup output_ranges(const Runs& runs);

/// A page shows this many sentences, and as many counterexamples and ranges. The CSV has all.
inline constexpr Index most_shown = 500;

inline Markup note_on_rest(Index count) {
  if (count <= most_shown) return {};
  return styled("p", "note", std::to_string(count - most_shown) + " more are left out. The CSV lists every result.");
}

inline Markup titled_table(const std::vector<std::string>& titles, const Markup& rows) {
  Markup head;
  for (const std::string& title : titles) head += tag("th", title);
  return styled("div", "wide", tag("table", tag("thead", tag("tr", head)) + tag("tbody", rows)));
}

/// The tokens, or the ids that the user gave in their place.
inline std::vector<std::string> shown_tokens(const Result& result) {
  std::vector<std::string> tokens = result.tokens;
  for (const Index id : result.ids) tokens.push_back(std::to_string(id));
  return tokens;
}

/// The style class that gives a run its colour.
inline std::string colour_of(const StoredRun& run, const Runs& runs) {
  return "run" + std::to_string((&run - runs.data()) % 6);
}

/// The cell that starts a row about a run.
inline Markup run_cell(const StoredRun& run, const Runs& runs) {
  return tag("th", styled("span", "key " + colour_of(run, runs), title_of(run, runs)));
}

}  // namespace cli
