#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include <deept/io/files/file_format.hpp>

namespace deept {

/// The shape of each array of a .npz file by its name, or that of a .npy file under the empty name. Empty for any other
/// format. It reads only headers, and throws `FileError` if one is damaged.
inline std::map<std::string, std::vector<std::size_t>> array_shapes(const std::filesystem::path& path) {
  using namespace detail;
  const FileFormat format = format_of(path);
  std::map<std::string, std::vector<std::size_t>> shapes;
  if (format == FileFormat::npz) {
    const NpzFile npz(path);
    for (const auto& entry : npz.entries()) shapes[entry.name] = entry.shape;
  } else if (format == FileFormat::npy) {
    ByteStream stream(path);
    std::string start;
    for (std::string_view piece; start.size() < max_npy_start_bytes && !(piece = stream.next()).empty();)
      start += piece;
    shapes[""] = json_sizes(pop_npy_header(start, path.string()), "shape", path.string());
  }
  return shapes;
}

}  // namespace deept
