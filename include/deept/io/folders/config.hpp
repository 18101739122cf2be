#pragma once

#include <array>
#include <cmath>
#include <filesystem>
#include <string>
#include <vector>

#include <deept/backend/backend.hpp>
#include <deept/io/files/json.hpp>

namespace deept::detail {

/// A broken link is not absent: its reader should report it.
inline bool is_absent(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::symlink_status(path, ignored).type() == std::filesystem::file_type::not_found;
}

/// Whether `word` is one of `words`, which have spaces between them.
inline bool is_among(const std::string& word, const std::string& words) {
  return !word.empty() && word.find(' ') == std::string::npos &&
         (' ' + words + ' ').find(' ' + word + ' ') != std::string::npos;
}

/// Whether `value` can be a token's id.
inline bool is_id(const nlohmann::json& value) { return value.is_number_unsigned() && value.get<double>() < 0x1p31; }

/// A JSON object of settings. A null counts as absent, and every failure is a `FileError` that names file and key.
class Config {
 public:
  explicit Config(const std::filesystem::path& path) : file_(path.string()), json_(read_json(path)) {
    require_in(file_, json_.is_object(), "must hold a JSON object");
  }

  /// No settings, if there is no such file.
  static Config optional(const std::filesystem::path& path) {
    return is_absent(path) ? Config(path.string(), nullptr) : Config(path);
  }

  const std::string& file() const { return file_; }
  /// False for the settings of a file that is not there.
  bool exists() const { return json_.is_object(); }
  bool has(const std::string& key) const { return json_.contains(key) && !json_[key].is_null(); }
  /// For the settings that Hugging Face reads as "off" when they are null, though they are on by default.
  bool is_null(const std::string& key) const { return json_.contains(key) && json_[key].is_null(); }

  /// Those that it `has`.
  std::vector<std::string> keys() const {
    std::vector<std::string> all;
    for (const auto& item : json_.items()) {
      if (!item.value().is_null()) all.push_back(item.key());
    }
    return all;
  }

  const nlohmann::json& at(const std::string& key) const {
    require_in(file_, has(key), "has no '", key, "'");
    return json_[key];
  }

  /// The object under `key`.
  Config section(const std::string& key) const {
    check(key, at(key).is_object(), "an object");
    return {concat(file_, ", in '", key, "'"), at(key)};
  }

  /// The objects in the list under `key`.
  std::vector<Config> sections(const std::string& key) const {
    check(key, at(key).is_array(), "a list");
    std::vector<Config> all;
    for (const auto& item : at(key)) all.push_back(Config(file_, {{key, item}}).section(key));
    return all;
  }

  /// A token's id, which is `value`, under `key`.
  Index id(const std::string& key, const nlohmann::json& value) const {
    check(key, is_id(value), "made of ids, which are whole numbers from 0 to 2^31 - 1");
    return value.get<Index>();
  }
  Index id(const std::string& key) const { return id(key, at(key)); }

  Index size(const std::string& key) const {
    const auto& value = at(key);
    const double number = value.is_number() ? value.get<double>() : 0;
    check(key, number >= 1 && number < 0x1p31 && number == std::floor(number), "a positive integer");
    return static_cast<Index>(number);
  }
  Index size(const std::string& key, Index fallback) const { return has(key) ? size(key) : fallback; }

  /// A height and a width, given as a list of the two or as one size for both.
  std::array<Index, 2> sides(const std::string& key, Index fallback) const {
    if (!has(key) || !at(key).is_array()) return {size(key, fallback), size(key, fallback)};
    check(key, at(key).size() == 2, "a size or a list of two");
    const auto side = [&](std::size_t axis) { return Config(file_, {{key, at(key)[axis]}}).size(key); };
    return {side(0), side(1)};
  }

  double positive(const std::string& key) const {
    check(key, at(key).is_number() && at(key) > 0, "a positive number");
    return at(key).get<double>();
  }
  double positive(const std::string& key, double fallback) const { return has(key) ? positive(key) : fallback; }

  bool flag(const std::string& key, bool fallback) const {
    if (!has(key)) return fallback;
    check(key, at(key).is_boolean(), "true or false");
    return at(key).get<bool>();
  }

  std::string text(const std::string& key, const std::string& fallback) const {
    if (!has(key)) return fallback;
    check(key, at(key).is_string(), "a string");
    return at(key).get<std::string>();
  }

  /// A number or a list of them.
  std::vector<double> numbers(const std::string& key) const {
    std::vector<double> values;
    for (const auto& value : at(key)) {
      check(key, value.is_number() && !at(key).is_object(), "a number or a list of numbers");
      values.push_back(value.get<double>());
    }
    return values;
  }

  /// Refuses a setting that would change the network, unless it is absent or has the value that deept implements.
  void only(const std::string& key, const nlohmann::json& implemented) const {
    if (has(key)) check(key, at(key) == implemented, implemented.dump() + ", the only value that deept implements");
  }

  /// Refuses every setting but those in `known`, which has spaces between them. A key that starts with '_' is a note.
  void only_keys(const std::string& known) const {
    for (const std::string& key : keys()) {
      if (key.starts_with('_')) continue;
      require_in(file_, is_among(key, known), "deept does not implement the setting ", excerpt(key),
                 "; if it leaves the model as it is, remove it or start its name with '_'");
    }
  }

  void check(const std::string& key, bool condition, const std::string& expected) const {
    if (condition) return;
    require_in(file_, json_.contains(key), "has no '", key, "', which must be ", expected);
    require_in(file_, false, "'", key, "' is ", excerpt(json_[key].dump()), ", but must be ", expected);
  }

 private:
  Config(std::string file, nlohmann::json json) : file_(std::move(file)), json_(std::move(json)) {}

  std::string file_;
  nlohmann::json json_;
};

}  // namespace deept::detail
