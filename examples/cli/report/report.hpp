#pragma once

#include "../settings.hpp"

namespace cli {

/// Carries out `deept report`.
void write_report(const Settings& settings);

}  // namespace cli
