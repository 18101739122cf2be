#pragma once

#include <sstream>

#include <deept/error.hpp>

namespace runtime {

/// Reports bad usage or input, in a message made of `parts`.
template <class... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  std::ostringstream message;
  (message << ... << parts);
  throw deept::ArgumentError(message.str());
}

}  // namespace runtime
