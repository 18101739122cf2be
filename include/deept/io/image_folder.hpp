#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <deept/io/files/file_format.hpp>
#include <deept/io/files/unicode.hpp>

namespace deept {
namespace detail {

inline constexpr std::size_t max_folder_entries = 2'000'000;

/// What file managers and archivers leave behind.
inline bool is_litter(const std::filesystem::path& path) {
  const std::string name = path.filename().string();
  return name.starts_with('.') || name == "__MACOSX" || fold(name) == "thumbs.db" || fold(name) == "desktop.ini";
}

/// By its name too, so that a damaged image is not passed over.
inline bool seems_a_picture(const std::filesystem::path& path) {
  const std::string ending = fold(path.extension().string());
  for (const char* usual : {".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp"}) {
    if (ending == usual) return true;
  }
  if (!std::filesystem::is_regular_file(path)) return false;
  ByteStream stream(path);
  const std::string_view start = stream.next();
  return is_png(start) || is_jpeg(start);
}

}  // namespace detail

/// The files that `Images::read` takes from a folder, as "CLASS/FILE", in its order: by class and then by name, byte by
/// byte. Where there are no class folders, they are the folder's own images. Throws `FileError`.
inline std::vector<std::string> list_image_folder(const std::filesystem::path& folder) {
  namespace fs = std::filesystem;
  std::vector<std::string> in_classes, loose;
  std::size_t entries = 0;
  try {
    // A loop of links ends in an error, when the path has too many of them.
    for (fs::recursive_directory_iterator entry(folder, fs::directory_options::follow_directory_symlink), end;
         entry != end; ++entry) {
      detail::require_in(folder.string(), ++entries <= detail::max_folder_entries, "has more than the limit of ",
                         detail::max_folder_entries, " files");
      if (detail::is_litter(entry->path())) {
        entry.disable_recursion_pending();
      } else if (!entry->is_directory() && (entry.depth() > 0 || detail::seems_a_picture(entry->path()))) {
        (entry.depth() > 0 ? in_classes : loose).push_back(entry->path().lexically_relative(folder).generic_string());
      }
    }
  } catch (const fs::filesystem_error& error) {
    throw FileError(detail::concat(folder.string(), ": cannot be listed (", error.code().message(), ")"));
  }
  if (!in_classes.empty() && !loose.empty()) {
    throw FileError(detail::concat(folder.string(), ": holds both class folders and the image ",
                                   detail::excerpt(std::ranges::min(loose)), "; move it into the folder of its class"));
  }
  std::vector<std::string> files = std::move(loose.empty() ? in_classes : loose);
  detail::require_in(folder.string(), !files.empty(), "holds no images");
  const auto slash_first = [](char c) { return c == '/' ? 0 : static_cast<unsigned char>(c); };
  std::ranges::sort(files, [&](const std::string& a, const std::string& b) {
    return std::ranges::lexicographical_compare(a, b, {}, slash_first, slash_first);
  });
  return files;
}

}  // namespace deept
