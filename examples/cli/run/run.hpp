#pragma once

#include "../settings.hpp"
#include "cluster.hpp"

namespace cli {

/// Carries out `predict`, `certify` or `radius` on every input, and returns the exit status.
int run_inputs(const Settings& settings, const Cluster& cluster);

}  // namespace cli
