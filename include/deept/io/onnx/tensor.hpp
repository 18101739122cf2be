#pragma once

#include <charconv>
#include <filesystem>
#include <fstream>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include <deept/io/onnx/value.hpp>

// The tensors that an ONNX file stores, in it or beside it.

namespace deept::detail::importing {

inline NumberFormat format_of(int type) {
  using enum NumberFormat::Kind;
  switch (type) {
    case data_type::float32:
      return {floating, 4};
    case data_type::float64:
      return {floating, 8};
    case data_type::float16:
      return {floating, 2};
    case data_type::bfloat16:
      return {brain_floating, 2};
    case data_type::boolean:
      return {boolean, 1};
    case data_type::int8:
      return {signed_integer, 1};
    case data_type::int16:
      return {signed_integer, 2};
    case data_type::int32:
      return {signed_integer, 4};
    case data_type::int64:
      return {signed_integer, 8};
    case data_type::uint8:
      return {unsigned_integer, 1};
    case data_type::uint16:
      return {unsigned_integer, 2};
    default:
      raise<ArgumentError>("numbers of ONNX type ", type, " are not supported");
  }
}

/// Whether an integer `type` holds `number`. As a double, the largest int64 is 2^63.
inline bool fits(double number, int type) {
  if (type == data_type::boolean) return number == 0 || number == 1;
  const NumberFormat format = format_of(type);
  const bool is_signed = format.kind == NumberFormat::Kind::signed_integer;
  const double limit = std::ldexp(1, 8 * static_cast<int>(format.width) - (is_signed ? 1 : 0));
  return number == std::trunc(number) && number >= (is_signed ? -limit : 0) &&
         (number < limit || (number == limit && format.width == 8));
}

inline bool stays_in_folder(const std::filesystem::path& location) {
  return !location.has_root_path() && std::find(location.begin(), location.end(), "..") == location.end();
}

/// Reads tensors for the model at one path, each only once. Its copies, and threads, share what it has read.
class TensorReader {
 public:
  explicit TensorReader(const std::filesystem::path& model) : folder_(std::filesystem::absolute(model).parent_path()) {
    std::error_code ignored;
    homes_ = {std::filesystem::weakly_canonical(folder_, ignored),
              std::filesystem::weakly_canonical(folder_ / model.filename(), ignored).parent_path()};
  }

  /// Throws if the tensor is damaged or holds a NaN. Infinity is allowed, for masks. It must outlive the reader.
  Value operator()(Builder& graph, const StoredTensor& tensor) const {
    try {
      Value value{tensor.dims, tensor.type};
      const std::scoped_lock lock(read_->mutex);
      Read& read = read_->tensors[&tensor];
      if (!read.weights) {
        const Numbers numbers = numbers_of(graph, tensor, value.size(), read);
        for (const double number : *numbers) require(!std::isnan(number), "it holds a NaN");
        read.weights = std::make_shared<const SharedWeights>(numbers);
      }
      count_file(graph, read.file, read.file_bytes);
      value.stored = read.weights;
      value.numbers = read.weights->numbers();
      return value;
    } catch (const ArgumentError& error) {
      raise<ArgumentError>("tensor ", excerpt(tensor.name), ": ", error.what());
    }
  }

 private:
  struct Read {
    std::shared_ptr<const SharedWeights> weights;
    std::string file;  ///< of its external data, if it has any
    std::size_t file_bytes = 0;
  };

  struct AllRead {
    std::mutex mutex;
    std::map<const StoredTensor*, Read> tensors;
  };

  Numbers numbers_of(Builder& graph, const StoredTensor& tensor, Index size, Read& source) const {
    const NumberFormat format = format_of(tensor.type);
    const auto unpacked = [&](std::string_view bytes) {
      require(bytes.size() == size * format.width, "it has ", bytes.size(), " bytes for ", size, " numbers");
      return graph.numbers(size, [&](Index e) { return format.load(bytes, e); });
    };
    const auto read = [&]<class Data>(const Data& data) {
      if constexpr (std::same_as<Data, std::string_view>) {
        return unpacked(data);
      } else if constexpr (std::same_as<Data, ExternalData>) {
        return unpacked(external_bytes(graph, data, size * format.width, source));
      } else {
        require(std::ssize(data) == size, "it has ", data.size(), " numbers, but its shape needs ", size);
        return graph.numbers(size, [&](Index e) { return widened(data[e], format); });
      }
    };
    return std::visit(read, tensor.data);
  }

  template <class T>
  static double widened(T number, const NumberFormat& format) {
    if constexpr (std::same_as<T, std::int32_t>) {
      const auto byte = [&](int i) { return static_cast<char>(static_cast<std::uint32_t>(number) >> (8 * i)); };
      return format.load(std::string{byte(0), byte(1), byte(2), byte(3)}, 0);
    } else {
      return static_cast<double>(number);
    }
  }

  std::string external_bytes(Builder& graph, const ExternalData& external, std::size_t bytes, Read& source) const {
    const std::filesystem::path location = external.location;
    const std::size_t offset = external.offset ? whole_number(*external.offset) : 0;
    const std::size_t length = external.length ? whole_number(*external.length) : bytes;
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
    source.file = path.string();
    source.file_bytes = size;
    count_file(graph, source.file, size);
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

  std::shared_ptr<AllRead> read_ = std::make_shared<AllRead>();
  std::filesystem::path folder_;
  /// Where a link may lead: the model's folder, and that of its own target, as in Hugging Face's cache.
  std::vector<std::filesystem::path> homes_;
};

}  // namespace deept::detail::importing
