#pragma once

#include <filesystem>
#include <string>

namespace cli {

/// Writes `text` to a new or empty file, a pipe or a terminal, or in place of an earlier report, which stays whole
/// until the new one is. Throws for anything else, and leaves it as it is.
void write_report_file(const std::filesystem::path& path, const std::string& text);

}  // namespace cli
