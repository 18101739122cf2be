#include "report.hpp"

#include <cctype>
#include <iostream>

#include "../format.hpp"
#include "../names.hpp"
#include "formats.hpp"
#include "report_file.hpp"

namespace cli {
namespace {

std::string format_for(const Settings& settings) {
  std::string name = settings.output.value_or("");
  for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  const bool is_page = name.ends_with(".html") || name.ends_with(".htm");
  return settings.format.value_or(is_page ? "html" : name.ends_with(".csv") ? "csv" : "summary");
}

}  // namespace

void write_report(const Settings& settings) {
  Runs runs;
  for (const std::string& path : settings.results) {
    if (runs.emplace_back(read_results(path)).torn) complain(path + ": its last line is cut short, and is left out");
  }
  const std::string format = format_for(settings);
  const std::string text = format == "html" ? page_of(runs) : format == "csv" ? csv_of(runs) : summary_of(runs);
  if (settings.output) return write_report_file(*settings.output, text);
  if (!(std::cout << text << std::flush)) fail("cannot write the report");
}

}  // namespace cli
