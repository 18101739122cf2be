#pragma once

#include <string>

#include "settings.hpp"

namespace cli {

/// What `deept verify` prints.
struct VerifyReport {
  std::string answer;  ///< the first line, and any witness
  std::string note;    ///< for stderr; may be empty
};

VerifyReport verify_report(const Settings& settings);

}  // namespace cli
