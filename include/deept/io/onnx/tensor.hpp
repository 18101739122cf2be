#pragma once

#include <charconv>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

#include <deept/io/onnx/value.hpp>

// The tensors that an ONNX file stores, in it or beside it.

namespace deept::detail::importing {

inline NumberFormat format_of(int type) {
  using enum NumberFormat::Kind;
  switch (type) {
    case TensorProto::FLOAT:
      return {floating, 4};
    case TensorProto::DOUBLE:
      return {floating, 8};
    case TensorProto::FLOAT16:
      return {floating, 2};
    case TensorProto::BFLOAT16:
      return {brain_floating, 2};
    case TensorProto::BOOL:
      return {boolean, 1};
    case TensorProto::INT8:
      return {signed_integer, 1};
    case TensorProto::INT16:
      return {signed_integer, 2};
    case TensorProto::INT32:
      return {signed_integer, 4};
    case TensorProto::INT64:
      return {signed_integer, 8};
    case TensorProto::UINT8:
      return {unsigned_integer, 1};
    case TensorProto::UINT16:
      return {unsigned_integer, 2};
    default:
      raise<ArgumentError>("numbers of ONNX type ", type, " are not supported");
  }
}

/// Whether an integer `type` holds `number`. As a double, the largest int64 is 2^63.
inline bool fits(double number, int type) {
  const NumberFormat format = format_of(type);
  const bool is_signed = format.kind == NumberFormat::Kind::signed_integer;
  const double limit = std::ldexp(1, 8 * static_cast<int>(format.width) - (is_signed ? 1 : 0));
  return number == std::trunc(number) && number >= (is_signed ? -limit : 0) &&
         (number < limit || (number == limit && format.width == 8));
}

inline bool stays_in_folder(const std::filesystem::path& location) {
  return !location.has_root_path() && std::find(location.begin(), location.end(), "..") == location.end();
}

/// Reads tensors for the model at one path.
class TensorReader {
 public:
  explicit TensorReader(const std::filesystem::path& model) : folder_(std::filesystem::absolute(model).parent_path()) {
    std::error_code ignored;
    homes_ = {std::filesystem::weakly_canonical(folder_, ignored),
              std::filesystem::weakly_canonical(folder_ / model.filename(), ignored).parent_path()};
  }

  /// Throws if the tensor is damaged or holds a NaN. Infinity is allowed, for masks.
  Value operator()(Builder& graph, const TensorProto& tensor) const {
    try {
      Value value{{tensor.dims().begin(), tensor.dims().end()}, tensor.data_type()};
      value.numbers = numbers_of(graph, tensor, value.size());
      for (const double number : *value.numbers) require(!std::isnan(number), "it holds a NaN");
      return value;
    } catch (const ArgumentError& error) {
      raise<ArgumentError>("tensor ", excerpt(tensor.name()), ": ", error.what());
    }
  }

 private:
  Numbers numbers_of(Builder& graph, const TensorProto& tensor, Index size) const {
    const NumberFormat format = format_of(tensor.data_type());
    const auto unpacked = [&](std::string_view bytes) {
      require(bytes.size() == size * format.width, "it has ", bytes.size(), " bytes for ", size, " numbers");
      return graph.numbers(size, [&](Index e) { return format.load(bytes, e); });
    };
    const auto listed = [&](const auto& list, const auto& convert) {
      require(list.size() == size, "it has ", list.size(), " numbers, but its shape needs ", size);
      return graph.numbers(size, [&](Index e) { return convert(list[static_cast<int>(e)]); });
    };
    const auto widen = [](auto number) { return static_cast<double>(number); };
    if (tensor.data_location() == TensorProto::EXTERNAL)
      return unpacked(external_bytes(graph, tensor, size * format.width));
    if (tensor.has_raw_data()) return unpacked(tensor.raw_data());
    if (tensor.data_type() == TensorProto::FLOAT) return listed(tensor.float_data(), widen);
    if (tensor.data_type() == TensorProto::DOUBLE) return listed(tensor.double_data(), widen);
    if (tensor.data_type() == TensorProto::INT64) return listed(tensor.int64_data(), widen);
    return listed(tensor.int32_data(), [&](std::uint32_t bits) {  // narrower types keep their bits in the low end
      const auto byte = [&](int i) { return static_cast<char>(bits >> (8 * i)); };
      return format.load(std::string{byte(0), byte(1), byte(2), byte(3)}, 0);
    });
  }

  std::string external_bytes(Builder& graph, const TensorProto& tensor, std::size_t bytes) const {
    std::filesystem::path location;
    std::size_t offset = 0, length = bytes;
    for (const auto& entry : tensor.external_data()) {
      if (entry.key() == "location") location = entry.value();
      if (entry.key() == "offset") offset = whole_number(entry.value());
      if (entry.key() == "length") length = whole_number(entry.value());
    }
    const std::string name = "its external data " + excerpt(location.string());
    require(stays_in_folder(location), name, " is outside the model's folder");
    std::error_code failure;
    const auto path = std::filesystem::canonical(folder_ / location, failure);
    require(!failure, name, " cannot be read: ", failure.message());
    const auto holds_it = [&](const std::filesystem::path& home) {
      return !home.empty() && std::mismatch(home.begin(), home.end(), path.begin(), path.end()).first == home.end();
    };
    require(std::any_of(homes_.begin(), homes_.end(), holds_it), name, " is a link out of the model's folder");
    const std::size_t size = std::filesystem::file_size(path, failure);
    require(!failure, name, " is not a regular file");
    require(length == bytes, name, " has a length of ", length, " bytes, but its shape needs ", bytes);
    require(offset <= size && bytes <= size - offset, name, " is truncated");
    count_file(graph, path.string(), size);
    const auto room = Pool<HostMemory>::reserve(bytes);
    std::string data(bytes, '\0');
    std::ifstream stream(path, std::ios::binary);
    stream.seekg(static_cast<std::streamoff>(offset)).read(data.data(), static_cast<std::streamsize>(bytes));
    require(stream.good(), name, " cannot be read");
    return data;
  }

  static std::size_t whole_number(const std::string& text) {
    std::size_t number = 0;
    const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
    require(failure == std::errc() && end == text.data() + text.size(), "its external data has ", excerpt(text),
            " for a number of bytes");
    return number;
  }

  std::filesystem::path folder_;
  /// Where a link may lead: the model's folder, and that of its own target, as in Hugging Face's cache.
  std::vector<std::filesystem::path> homes_;
};

}  // namespace deept::detail::importing
