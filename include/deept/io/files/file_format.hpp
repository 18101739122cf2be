#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include <deept/io/arrays/idx.hpp>
#include <deept/io/arrays/npz.hpp>
#include <deept/io/pictures/jpeg.hpp>
#include <deept/io/pictures/png.hpp>

namespace deept::detail {

enum class FileFormat { text, npy, npz, idx, png, jpeg, folder };

/// "a PNG image", for a message.
inline const char* describe(FileFormat format) {
  constexpr const char* names[] = {"text",         "a .npy array", "a zip archive, such as .npz or .xlsx",
                                   "an IDX array", "a PNG image",  "a JPEG image",
                                   "a folder"};
  return names[static_cast<int>(format)];
}

/// What `path` holds, by its first bytes. Throws a `FileError` that names a well-known format which is not read.
inline FileFormat format_of(const std::filesystem::path& path) {
  std::error_code missing;  // ByteStream says so
  if (std::filesystem::is_directory(path, missing)) return FileFormat::folder;
  ByteStream stream(path);
  const std::string_view start = stream.next();
  if (is_npy(start)) return FileFormat::npy;
  if (is_zip(start)) return FileFormat::npz;
  if (is_idx(start)) return FileFormat::idx;
  if (is_png(start)) return FileFormat::png;
  if (is_jpeg(start)) return FileFormat::jpeg;

  using namespace std::string_view_literals;
  constexpr const char* as_table = "save it as CSV or JSON Lines";
  constexpr const char* as_picture = "save it as PNG";
  constexpr const char* as_array = "save it with numpy.save";
  struct Unread {
    std::string_view mark;
    const char* name;
    const char* advice;
  };
  const bool is_binary = start.find('\0') != std::string_view::npos;
  for (const auto& [mark, name, advice] : {Unread{"PAR1", "a Parquet file", as_table},
                                           {"ARROW1", "an Arrow file", as_table},
                                           {"\xD0\xCF\x11\xE0", "an Office document", as_table},
                                           {"\x89HDF", "an HDF5 file", as_array},
                                           {"GIF8", "a GIF image", as_picture},
                                           {"BM", "a BMP image", as_picture},
                                           {"II*\0"sv, "a TIFF image", as_picture},
                                           {"MM\0*"sv, "a TIFF image", as_picture}}) {
    require_in(path.string(), !is_binary || !start.starts_with(mark), "is ", name, ", which deept does not read; ",
               advice);
  }
  require_in(path.string(), !is_binary || !start.starts_with("RIFF") || start.find("WEBP") != 8,
             "is a WebP image, which deept does not read; ", as_picture);
  return FileFormat::text;
}

/// The array in a .npy or IDX file.
inline StoredArray read_array(const std::filesystem::path& path, FileFormat format) {
  return (format == FileFormat::npy ? parse_npy : parse_idx)(read_bytes(path), path.string());
}

}  // namespace deept::detail
