#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "mondeq.hpp"
#include "result.hpp"

namespace runtime {

using Json = nlohmann::ordered_json;

/// Without the line break. Bytes that are not UTF-8 become U+FFFD.
std::string one_line(const Json& object);

/// One line of JSON. docs/command-line.md lists its keys.
std::string to_json(const Result& result);

std::string to_json(const LipschitzResult& found);

/// The reverse, for the first. Throws if a key is missing or has the wrong type.
Result result_from(const Json& object);

}  // namespace runtime
