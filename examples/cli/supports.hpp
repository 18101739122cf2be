#pragma once

#include <string>
#include <utility>
#include <vector>

namespace cli {

/// The flags of `deept supports` that VNN-LIB 2 defines, each with the lines that answer it.
std::vector<std::pair<std::string, std::string>> capabilities();

}  // namespace cli
