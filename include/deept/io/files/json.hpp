#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <set>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json.hpp>

#include <deept/io/files/text.hpp>

namespace deept::detail {

inline constexpr std::size_t max_json_bytes = 64 * mebibyte;
inline constexpr std::size_t max_json_depth = 64;

/// A pass that builds nothing and stops at bad syntax, deep nesting or a repeated key, where the last would
/// otherwise win in silence.
class JsonChecker final : public nlohmann::json::json_sax_t {
 public:
  const std::string& problem() const { return problem_; }

  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(number_integer_t) override { return true; }
  bool number_unsigned(number_unsigned_t) override { return true; }
  bool number_float(number_float_t, const string_t&) override { return true; }
  bool string(string_t&) override { return true; }
  bool binary(binary_t&) override { return true; }
  bool start_object(std::size_t) override { return open(); }
  bool start_array(std::size_t) override { return open(); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(string_t& name) override {
    if (!keys_.back().insert(name).second) problem_ = concat("the key ", excerpt(name), " appears twice");
    return problem_.empty();
  }

  bool parse_error(std::size_t, const std::string&, const nlohmann::json::exception& error) override {
    // Keep the cause alone: the library's position is not the file's, and its quotation has no bound.
    std::string_view cause = error.what();
    const std::size_t dash = cause.find(" - ");
    cause.remove_prefix(dash != std::string_view::npos ? dash + 3 : cause.find(' ') + 1);
    problem_ = concat("invalid JSON (", cause.substr(0, std::min<std::size_t>(cause.find("; last read"), 120)), ")");
    return false;
  }

 private:
  bool open() {
    keys_.emplace_back();
    if (keys_.size() > max_json_depth) problem_ = concat("JSON nested deeper than the limit of ", max_json_depth);
    return problem_.empty();
  }

  bool close() {
    keys_.pop_back();
    return true;
  }

  std::vector<std::set<std::string>> keys_;
  std::string problem_;
};

/// Parses `text`, which starts on line `first_line` of `file`. Throws a `FileError` that names file and line.
inline nlohmann::json parse_json(std::string_view text, const std::string& file, std::size_t first_line = 1) {
  require_in(at_line(file, first_line), text.size() <= max_json_bytes, "the JSON has ", text.size(),
             " bytes, over the limit of ", max_json_bytes);
  // The library takes a NUL byte for the end of the text.
  require_in(file, text.find('\0') == std::string_view::npos, "invalid JSON (it holds a NUL byte)");
  std::istringstream stream{std::string(text)};
  JsonChecker checker;
  if (!nlohmann::json::sax_parse(stream, &checker)) {
    stream.clear();
    const std::string_view before = text.substr(0, std::max<std::streamoff>(stream.tellg(), 1) - 1);
    const auto breaks = static_cast<std::size_t>(std::count(before.begin(), before.end(), '\n'));
    throw FileError(concat(at_line(file, first_line + breaks), ": ", checker.problem()));
  }
  return nlohmann::json::parse(text);
}

/// Reads a JSON file. Throws a `FileError` that names file and line.
inline nlohmann::json read_json(const std::filesystem::path& path, const std::string& encoding = "") {
  return parse_json(read_text(path, max_json_bytes, encoding), path.string());
}

/// The list of non-negative integers under `key`. Throws a `FileError` that starts with `where`.
inline std::vector<std::size_t> json_sizes(const nlohmann::json& object, const char* key, const std::string& where) {
  const auto list = object.find(key);
  const auto is_size = [](const nlohmann::json& item) { return item.is_number_unsigned(); };
  require_in(where, list != object.end() && list->is_array() && std::all_of(list->begin(), list->end(), is_size), "'",
             key, "' must be a list of non-negative integers");
  return list->get<std::vector<std::size_t>>();
}

}  // namespace deept::detail
