#pragma once

#include <zip.h>

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <deept/io/arrays/npy.hpp>

namespace deept::detail {

inline constexpr std::size_t max_npz_arrays = 1000;

inline bool is_zip(std::string_view bytes) {
  return bytes.starts_with("PK\x03\x04") || bytes.starts_with("PK\x05\x06");
}

/// The arrays that `numpy.savez` or `savez_compressed` wrote, read one at a time.
class NpzFile {
 public:
  struct Entry {
    std::string name;  ///< Without ".npy".
    Extents shape;
    std::size_t bytes;
    zip_uint64_t place;
  };

  explicit NpzFile(const std::filesystem::path& path) : file_(path.string()) {
    int failure = 0;
    zip_.reset(zip_open(file_.c_str(), ZIP_RDONLY, &failure));
    require_in(file_, zip_ != nullptr, "the zip archive is truncated, damaged or gzipped");
    const auto count = static_cast<zip_uint64_t>(zip_get_num_entries(zip_.get(), 0));
    for (zip_uint64_t place = 0; place < count; ++place) add_entry(place, std::filesystem::file_size(path));
    require_in(file_, !entries_.empty(), "holds no arrays");
  }

  const std::string& file() const { return file_; }
  const std::vector<Entry>& entries() const { return entries_; }

  /// "'x' [20, 784], 'y' [20]", for a message.
  std::string listing() const {
    constexpr std::size_t most_bytes = 400;
    std::string text;
    for (const Entry& entry : entries_) {
      if (text.size() > most_bytes) return text + ", ...";
      text += concat(text.empty() ? "" : ", ", excerpt(entry.name), ' ', format_extents(entry.shape));
    }
    return text;
  }

  const Entry& named(const std::string& name) const {
    const auto found = std::ranges::find(entries_, name, &Entry::name);
    require_in(file_, found != entries_.end(), "has no array ", excerpt(name), ", but ", listing());
    return *found;
  }

  /// "FILE, array 'x'", as messages name an entry.
  std::string where(const Entry& entry) const { return concat(file_, ", array ", excerpt(entry.name)); }

  StoredArray array(const Entry& entry) const {
    // One byte more makes libzip reach the end, where it checks the sum.
    return parse_npy(read(entry, entry.bytes + 1), where(entry));
  }

 private:
  void add_entry(zip_uint64_t place, std::size_t file_bytes) {
    constexpr std::string_view ending = ".npy";
    zip_stat_t stat{};
    require_in(file_, zip_stat_index(zip_.get(), place, 0, &stat) == 0, "the zip archive is damaged");
    const std::string_view name = stat.name;
    require_in(file_, name.ends_with(ending), "is a zip archive that holds ", excerpt(name),
               ", so it is not .npz; unpack it, or save a spreadsheet as CSV");
    require_in(file_, entries_.size() < max_npz_arrays, "has more than the limit of ", max_npz_arrays, " arrays");
    Entry entry{std::string(name.substr(0, name.size() - ending.size())), {}, stat.size, place};
    require_in(file_, std::ranges::count(entries_, entry.name, &Entry::name) == 0, "has two arrays named ",
               excerpt(entry.name));
    const std::size_t most = std::min(max_file_bytes, max_expansion(std::min<std::size_t>(stat.comp_size, file_bytes)));
    require_in(where(entry), entry.bytes <= most, "expands past the limit of ", most,
               " bytes; save it with numpy.save");
    std::string start = read(entry, std::min(entry.bytes, max_npy_start_bytes));
    require_in(where(entry), is_npy(start), "is not in the .npy format");
    entry.shape = json_sizes(pop_npy_header(start, where(entry)), "shape", where(entry));
    require_rank_limit(entry.shape, where(entry));
    entries_.push_back(std::move(entry));
  }

  std::string read(const Entry& entry, std::size_t most) const {
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> member(zip_fopen_index(zip_.get(), entry.place, 0),
                                                                    zip_fclose);
    if (!member) throw FileError(concat(where(entry), ": cannot be unpacked (", zip_strerror(zip_.get()), ")"));
    std::string bytes(most, '\0');
    std::size_t filled = 0;
    for (zip_int64_t count = 1; count > 0 && filled < most; filled += static_cast<std::size_t>(count)) {
      count = zip_fread(member.get(), &bytes[filled], most - filled);
      if (count < 0) throw FileError(concat(where(entry), ": is damaged (", zip_file_strerror(member.get()), ")"));
    }
    bytes.resize(filled);
    return bytes;
  }

  std::string file_;
  std::unique_ptr<zip_t, void (*)(zip_t*)> zip_{nullptr, zip_discard};
  std::vector<Entry> entries_;
};

}  // namespace deept::detail
