#pragma once

#include "result_json.hpp"

namespace runtime {

/// What decides the results of a request that a model has suited, by the names of the flags. A switch that is off has
/// no key, so a later deept can add switches. Defaults that it may change are written out.
Json options_of(const Request& request);

/// Such as "0,3-5".
std::string format_indices(const std::vector<Index>& indices);

}  // namespace runtime
