#pragma once

#include <string>
#include <vector>

#include "settings.hpp"

namespace cli {

/// What `deept verify` prints.
struct VerifyReport {
  std::string answer;              ///< the first line, and any witness
  std::vector<std::string> notes;  ///< for stderr
};

VerifyReport verify_report(const Settings& settings);

}  // namespace cli
