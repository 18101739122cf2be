#pragma once

#include "../names.hpp"
#include "runtime/results_file.hpp"
#include "session.hpp"

namespace cli {

/// What identifies a run, by the contents of its files. `given` are the settings before any default that suits the
/// model.
RunHeader header_of(const Settings& given, const Session& session);

}  // namespace cli
