#pragma once

#include <optional>
#include <string>
#include <vector>

#include "request.hpp"

namespace runtime {

/// What `deept verify` prints.
struct VerifyReport {
  std::string answer;              ///< the first line, and any witness
  std::vector<std::string> notes;  ///< for stderr
  std::optional<deept::Witness> witness = {};
};

VerifyReport verify_report(const Request& request);

}  // namespace runtime
