#include "sections.hpp"

namespace cli {
namespace {

constexpr const char* page_head = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<title>deept report</title>
<style>
:root { color-scheme: light dark; --faint: #8883; --quiet: #777 }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 68em; margin: 2em auto; padding: 0 1em }
h1 { font-size: 1.6em } h2 { font-size: 1.15em; margin: 1.8em 0 .3em }
.note { color: var(--quiet); margin: .3em 0 }
.wide { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { text-align: left; padding: .25em 1em .25em 0; font-weight: normal; white-space: nowrap }
thead th { color: var(--quiet); white-space: normal; vertical-align: bottom }
tbody { border-top: 1px solid var(--faint) }
.text, .sentences td:last-child { white-space: normal; overflow-wrap: anywhere }
figure { margin: 1em 0; max-width: 46em }
svg text { fill: var(--quiet); font-size: 12px }
.grid { stroke: var(--faint) }
.curve { fill: none; stroke: var(--run); stroke-width: 2 }
.curve.attack { stroke-dasharray: 4 3; stroke-width: 1.5 }
circle { fill: var(--run); stroke: var(--run); stroke-width: 1.5 } circle.attack { fill: none }
figcaption .key { margin-right: 1.5em }
.key::before { content: ""; display: inline-block; width: 1.2em; margin-right: .4em; vertical-align: middle;
               border-top: 3px solid var(--run) }
.key.attack::before { border-top: 2px dashed var(--run) }
.key.dot::before { width: 7px; height: 7px; border: 1.5px solid var(--run); border-radius: 50%; background: var(--run) }
.key.dot.attack::before { background: none }
.bars { position: relative; width: 18em; height: .9em }
.bars span { position: absolute; top: 0; bottom: 0; min-width: 2px; background: var(--run) }
.bars .proved { opacity: .3 } .bars .reached { top: .25em; bottom: .25em }
.run0 { --run: #2a78d6 } .run1 { --run: #e06c00 } .run2 { --run: #1b9e77 }
.run3 { --run: #c2479b } .run4 { --run: #8d6e3f } .run5 { --run: #7b68ee }
.word { display: inline-block; vertical-align: top; text-align: center; padding: .1em .45em; margin: 1px;
        border-radius: 4px; unicode-bidi: isolate }
.word small { display: block; font-size: .72em }
.certified { background: #1b9e7744 } .falsified, .misclassified, .error { background: #d6402a44 }
.unknown { background: var(--faint) }
del { color: var(--quiet) }
img { height: 84px; vertical-align: middle; image-rendering: pixelated }
</style>
)";

/// The columns of the overview from `first` up to `last`, after each run's name.
Markup part_of_overview(const Runs& runs, const std::vector<std::vector<std::string>>& rows, Index first, Index last) {
  std::vector<std::string> titles{rows[0][0]};
  titles.insert(titles.end(), rows[0].begin() + first, rows[0].begin() + last);
  Markup body;
  for (std::size_t r = 1; r < rows.size(); ++r) {
    Markup cells = run_cell(runs[r - 1], runs);
    for (Index column = first; column < last; ++column) cells += tag("td", rows[r][column]);
    body += tag("tr", cells);
  }
  return titled_table(titles, body);
}

/// In two tables, since one would be wider than the page.
Markup side_by_side(const Runs& runs) {
  const auto rows = overview(runs);
  const Index counts = std::ranges::find(rows[0], "inputs") - rows[0].begin();
  return tag("h2", "Questions") + part_of_overview(runs, rows, 1, counts) + tag("h2", "Answers") +
         part_of_overview(runs, rows, counts, std::ssize(rows[0]));
}

}  // namespace

std::string page_of(const Runs& runs) {
  const Markup body = tag("h1", "deept report") + side_by_side(runs) + charts(runs) + sentences(runs) +
                      output_ranges(runs) + counterexamples(runs);
  return page_head + tag("body", body).source() + "\n</html>\n";
}

}  // namespace cli
