#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <deept/backend/standard_arithmetic.hpp>
#include <deept/io/arrays/stored_array.hpp>
#include <deept/io/files/json.hpp>
#ifndef DEEPT_MODELS_ONLY
#include <deept/io/array.hpp>
#endif

namespace deept {

/// The tensors of a .safetensors file, or of its shards. F16, BF16, F32 and F64 convert to doubles exactly; a tensor of
/// another type is an error only when asked for. Every failure is a `FileError`. Threads may share a const object.
class Safetensors {
 public:
  /// Reads the file and checks that its tensors cover its data, without gap or overlap.
  static Safetensors read(const std::filesystem::path& path) {
    Safetensors weights(path);
    weights.add_file(path);
    return weights;
  }

  /// Reads every shard that a model.safetensors.index.json names. No tensor may be in two.
  static Safetensors read_shards(const std::filesystem::path& index) {
    Safetensors weights(index);
    for (const auto& shard : shards(index)) weights.add_file(shard);
    return weights;
  }

  /// The files that an index names, all of which lie beside it.
  static std::vector<std::filesystem::path> shards(const std::filesystem::path& index) {
    const nlohmann::json json = detail::read_json(index);
    detail::require_in(index.string(), json.contains("weight_map") && json["weight_map"].is_object(),
                       "has no 'weight_map' from tensors to files");
    std::set<std::filesystem::path> paths;
    for (const auto& item : json["weight_map"].items()) {
      const std::string name = item.value().is_string() ? item.value().get<std::string>() : "";
      detail::require_in(index.string(), is_plain_name(name), "the shard of ", detail::excerpt(item.key()),
                         " must be the name of a file in the same folder");
      paths.insert(index.parent_path() / name);
    }
    return {paths.begin(), paths.end()};
  }

  /// The file that was read, or the index.
  const std::string& file() const { return file_; }

  bool contains(const std::string& name) const { return entries_.contains(name); }

  /// The tensors' names, sorted.
  std::vector<std::string> names() const {
    std::vector<std::string> result;
    result.reserve(entries_.size());
    for (const auto& named : entries_) result.push_back(named.first);
    return result;
  }

  std::vector<std::size_t> shape(const std::string& name) const { return entry(name).shape; }

  /// The values of a tensor that must have `expected_shape`, all of them finite, in row-major order.
  std::vector<double> values(const std::string& name, const std::vector<std::size_t>& expected_shape) const {
    check_shape(name, expected_shape);
    std::vector<double> all(detail::count_elements(expected_shape));
    read_into(all, name);
    return all;
  }

#ifndef DEEPT_MODELS_ONLY
  /// The same, as an array.
  Array tensor(const std::string& name, const std::vector<std::size_t>& expected_shape) const {
    check_shape(name, expected_shape);
    Array array = Array::from_shape(expected_shape);
    read_into({array.data(), array.size()}, name);
    return array;
  }

  /// The same, in whatever shape it has.
  Array tensor(const std::string& name) const { return tensor(name, shape(name)); }
#endif

 private:
  struct Entry {
    std::string dtype;
    detail::Extents shape;
    std::size_t begin;
    std::size_t end;
    std::size_t shard = 0;
  };

  struct Shard {
    std::string file;
    std::string data;
  };

  explicit Safetensors(const std::filesystem::path& path) : file_(path.string()) {}

  /// Throws unless the tensor has this shape, and a type that can be read.
  void check_shape(const std::string& name, const detail::Extents& expected) const {
    const Entry& found = entry(name);
    detail::require_in(locate(name), found.shape == expected, "has the shape ", detail::format_extents(found.shape),
                       ", expected ", detail::format_extents(expected));
    detail::require_in(locate(name), format_of(found.dtype).has_value(), "its type ", detail::excerpt(found.dtype),
                       " is not F16, BF16, F32 or F64");
  }

  void read_into(std::span<double> values, const std::string& name) const {
    const StandardArithmetic arithmetic;
    const Entry& found = entry(name);
    const std::string where = locate(name);
    const auto format = format_of(found.dtype);
    const std::string_view bytes = std::string_view(shards_[found.shard].data).substr(found.begin);
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = format->load(bytes, i);
      detail::require_in(where, std::isfinite(values[i]), "element ", i, " is ", values[i], ", which is not finite");
    }
  }

  /// Whether `name` stays in its folder, and can stand in a message.
  static bool is_plain_name(const std::string& name) {
    const auto is_odd = [](unsigned char c) { return c < ' ' || c == '/' || c == '\\'; };
    return !name.empty() && name.size() < 256 && std::none_of(name.begin(), name.end(), is_odd);
  }

  void add_file(const std::filesystem::path& path) {
    auto& [file, data] = shards_.emplace_back(Shard{path.string(), detail::read_bytes(path)});
    detail::require_in(file, !data.starts_with("version https://git-lfs"),
                       "is a Git LFS pointer, not the weights; run 'git lfs pull'");
    detail::require_in(file, data.size() > 8 && data[8] == '{', "is not a safetensors file");
    const std::size_t length = detail::load_unsigned(std::string_view(data).substr(0, 8), false);
    detail::require_in(file, length <= data.size() - 8, "is truncated: its header needs ", length, " bytes, and ",
                       data.size() - 8, " are there");
    const nlohmann::json header = detail::parse_json(std::string_view(data).substr(8, length), file);
    data.erase(0, 8 + length);
    std::vector<std::pair<std::size_t, std::size_t>> ranges;
    for (const auto& item : header.items()) {
      if (item.key() == "__metadata__") continue;
      const std::string where = locate(file, item.key());
      Entry parsed = parse_entry(item.value(), where);
      parsed.shard = shards_.size() - 1;
      ranges.emplace_back(parsed.begin, parsed.end);
      detail::require_in(where, entries_.emplace(item.key(), std::move(parsed)).second, "is in another shard too");
    }
    check_coverage(shards_.back(), std::move(ranges));
  }

  static std::optional<detail::NumberFormat> format_of(const std::string& dtype) {
    using Kind = detail::NumberFormat::Kind;
    if (dtype == "F16") return detail::NumberFormat{Kind::floating, 2};
    if (dtype == "BF16") return detail::NumberFormat{Kind::brain_floating, 2};
    if (dtype == "F32") return detail::NumberFormat{Kind::floating, 4};
    if (dtype == "F64") return detail::NumberFormat{Kind::floating, 8};
    return std::nullopt;
  }

  static Entry parse_entry(const nlohmann::json& json, const std::string& where) {
    detail::require_in(where, json.contains("dtype") && json["dtype"].is_string(), "'dtype' must be a string");
    const detail::Extents offsets = detail::json_sizes(json, "data_offsets", where);
    detail::require_in(where, offsets.size() == 2 && offsets[0] <= offsets[1], "'data_offsets' must be [begin, end]");
    Entry result{json["dtype"].get<std::string>(), detail::json_sizes(json, "shape", where), offsets[0], offsets[1]};
    detail::require_in(where, result.shape.size() <= detail::max_stored_rank, "has ", result.shape.size(),
                       " axes, over the limit of ", detail::max_stored_rank);
    if (const auto format = format_of(result.dtype)) {
      const std::size_t length = result.end - result.begin;
      detail::require_in(where, length == detail::count_elements(result.shape) * format->width, length,
                         " bytes do not fit ", result.dtype, " of the shape ", detail::format_extents(result.shape));
    }
    return result;
  }

  static void check_coverage(const Shard& shard, std::vector<std::pair<std::size_t, std::size_t>> ranges) {
    const auto& [file, data] = shard;
    std::sort(ranges.begin(), ranges.end());
    std::size_t covered = 0;
    for (const auto& [begin, end] : ranges) {
      detail::require_in(file, begin == covered, "its tensors ", begin < covered ? "overlap" : "leave a gap",
                         " at offset ", std::min(begin, covered));
      covered = end;
    }
    detail::require_in(file, covered == data.size(), covered > data.size() ? "is truncated" : "is too long",
                       ": its tensors need ", covered, " bytes, and ", data.size(), " are there");
  }

  const Entry& entry(const std::string& name) const {
    detail::require_in(file_, contains(name), "has no tensor ", detail::excerpt(name));
    return entries_.at(name);
  }

  static std::string locate(const std::string& file, const std::string& name) {
    return file + ", tensor " + detail::excerpt(name);
  }
  std::string locate(const std::string& name) const { return locate(shards_[entry(name).shard].file, name); }

  std::string file_;
  std::vector<Shard> shards_;
  std::map<std::string, Entry> entries_;
};

}  // namespace deept
