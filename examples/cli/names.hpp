#pragma once

#include "runtime/fail.hpp"
#include "runtime/request.hpp"

namespace cli {

// The command is a front for the runtime, and speaks in its names.
using namespace runtime;

}  // namespace cli
