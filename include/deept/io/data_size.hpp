#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <string>

#include <deept/io/data_options.hpp>
#include <deept/io/image_folder.hpp>
#include <deept/io/tables/label_source.hpp>

namespace deept {

/// The memory that `Sentences`, `Images` or `Labels` holds for `path`, beyond a few rows or images of the model's size.
/// Finding that out takes next to none. Throws `FileError` as they do for a file that cannot be read.
inline std::size_t memory_to_read(const std::filesystem::path& path, const DataOptions& options = {}) {
  using detail::FileFormat;
  const FileFormat format = detail::format_of(path);
  if (format == FileFormat::text)
    return detail::RowIndex::bytes_for(detail::measure_text(path, detail::max_file_bytes, options.encoding));
  if (format == FileFormat::folder) {
    constexpr std::size_t bytes_beside_a_name = 3 * sizeof(std::string) + 32;  // in a growing vector, and on the heap
    std::size_t bytes = 0;
    for (const std::string& file : list_image_folder(path)) bytes += file.size() + bytes_beside_a_name;
    return bytes;
  }
  if (format == FileFormat::npz) {
    // The inputs, and at most one vector of labels.
    constexpr std::size_t max_label_bytes = sizeof(double) * detail::max_rows + detail::max_npy_start_bytes;
    const detail::NpzFile npz(path);
    std::size_t inputs = 0, labels = 0;
    for (const auto& entry : npz.entries()) {
      if (!options.array || entry.name == options.array) inputs = std::max(inputs, entry.bytes);
      if (detail::vector_length(entry.shape)) labels = std::max(labels, std::min(entry.bytes, max_label_bytes));
    }
    return inputs + labels;
  }
  return detail::ByteStream::measure(path);
}

}  // namespace deept
