#pragma once

#include <cmath>
#include <sstream>
#include <string>

#include "runtime/result_json.hpp"
#include "settings.hpp"

namespace cli {

/// Rounds an upper bound up to four digits, so that the figure shown is proved too.
inline double rounded_up(double value) {
  if (!std::isnormal(value)) return value;
  const double unit = std::pow(10.0, std::floor(std::log10(value)) - 3);
  return std::ceil(value / unit) * unit;
}

/// What `deept lipschitz` prints.
inline std::string lipschitz_report(const Settings& settings) {
  const LipschitzResult found = lipschitz_of(*read_model(settings).folder, settings);
  if (settings.json) return to_json(found) + '\n';
  std::ostringstream text;
  text << "Lipschitz constant, per normalised input: " << rounded_up(found.constant)
       << (found.timed_out ? " (stopped by the time limit)" : "")
       << "\nClosed form (Pabbaraju et al.):           " << rounded_up(found.closed_form) << '\n';
  return text.str();
}

}  // namespace cli
