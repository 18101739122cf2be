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

/// A page shows this many sentences, and as many counterexamples. The CSV has all.
inline constexpr Index most_shown = 500;

inline Markup note_on_rest(Index count) {
  if (count <= most_shown) return {};
  return styled("p", "note", std::to_string(count - most_shown) + " more are left out. The CSV lists every result.");
}

/// The style class that gives a run its colour.
inline std::string colour_of(const StoredRun& run, const Runs& runs) {
  return "run" + std::to_string((&run - runs.data()) % 6);
}

}  // namespace cli
