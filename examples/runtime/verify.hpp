#pragma once

#include <map>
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

/// As `deept::supported_operators`.
std::map<std::string, bool> onnx_operators();

}  // namespace runtime
