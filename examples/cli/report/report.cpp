#include "report.hpp"

#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "../fail.hpp"
#include "../format.hpp"
#include "formats.hpp"

namespace cli {
namespace {

std::string format_for(const Settings& settings) {
  std::string name = settings.output.value_or("");
  for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  const bool is_page = name.ends_with(".html") || name.ends_with(".htm");
  return settings.format.value_or(is_page ? "html" : name.ends_with(".csv") ? "csv" : "summary");
}

/// An earlier report stays whole until the new one is, and results are never written over.
void replace_file(const std::filesystem::path& path, const std::string& text) {
  std::error_code failure;
  const bool is_regular = std::filesystem::is_regular_file(path, failure);
  if (is_regular && holds_results(path))
    fail(path.string(), ": it holds results, so the report needs another --output");
  const bool in_place = !is_regular && std::filesystem::exists(path, failure);  // such as a pipe
  const std::string target = is_regular ? std::filesystem::canonical(path) : path;
  const std::string draft = in_place ? target : target + '.' + std::to_string(getpid());
  std::ofstream out(draft, std::ios::binary);
  out << text;
  out.close();
  if (out && (in_place || std::rename(draft.c_str(), target.c_str()) == 0)) return;
  const int code = errno;
  if (!in_place) std::filesystem::remove(draft, failure);
  fail(path.string(), ": cannot be written: ", std::generic_category().message(code));
}

}  // namespace

void write_report(const Settings& settings) {
  Runs runs;
  for (const std::string& path : settings.results) {
    if (runs.emplace_back(read_results(path)).torn) complain(path + ": its last line is cut short, and is left out");
  }
  const std::string format = format_for(settings);
  const std::string text = format == "html" ? page_of(runs) : format == "csv" ? csv_of(runs) : summary_of(runs);
  if (settings.output) return replace_file(*settings.output, text);
  if (!(std::cout << text << std::flush)) fail("cannot write the report");
}

}  // namespace cli
