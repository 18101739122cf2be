#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <filesystem>
#include <iterator>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <deept/io/tables/rows.hpp>

namespace deept::detail {

inline constexpr std::size_t max_rows = 10'000'000;

inline void require_row_limit(const std::string& file, std::size_t rows) {
  require_in(file, rows <= max_rows, "has more than the limit of ", max_rows, " lines or labels");
}

using SharedText = std::shared_ptr<const std::string>;

/// A file's text. One of too many lines is refused before any is parsed.
inline SharedText read_rows(const std::filesystem::path& path, const std::string& encoding) {
  auto text = std::make_shared<const std::string>(read_text(path, max_file_bytes, encoding));
  require_row_limit(path.string(), static_cast<std::size_t>(std::ranges::count(*text, '\n')));
  return text;
}

/// Finds a row of a text by its number, keeping only the text and a place in it every so often. Threads may share a
/// const object.
class RowIndex {
 public:
  explicit RowIndex(SharedText text) : text_(std::move(text)) {}

  /// The most memory that an index of such a text takes, the text included.
  static std::size_t bytes_for(std::size_t text_bytes) {
    return text_bytes + 2 * sizeof(Place) * (text_bytes / bytes_apart + 1);
  }

  std::string_view text() const { return *text_; }

  /// Files that were joined repeat their header. One of a single column cannot be told from data, so it is data.
  void skip_repeats_of(const Row& header) {
    if (header.width() > 1) header_ = header.cells;
  }

  /// Indexes the rows that `reader`, which is within `text()`, has left, and shows each to `visit`. Call it once.
  template <class Visit>
  void scan(RowReader reader, Visit visit) {
    for (;; ++size_) {
      if (places_.empty() || places_.back().reader.bytes_left() - reader.bytes_left() >= bytes_apart)
        places_.push_back({size_, reader});
      const std::optional<Row> row = next(reader);
      if (!row) return;
      visit(*row);
    }
  }

  std::size_t size() const { return size_; }

  /// `index` is below `size()`. Going through the rows in order parses each once.
  Row at(std::size_t index) const {
    Place place = *std::prev(std::ranges::upper_bound(places_, index, {}, &Place::row));
    const std::lock_guard lock(mutex_);
    if (last_ && place.row < last_->row && last_->row <= index) place = *last_;
    for (; place.row < index; ++place.row) next(place.reader);
    Row row = *next(place.reader);
    last_ = {index + 1, place.reader};
    return row;
  }

 private:
  static constexpr std::size_t bytes_apart = 4096;

  struct Place {
    std::size_t row;
    RowReader reader;
  };

  std::optional<Row> next(RowReader& reader) const {
    std::optional<Row> row = reader.next();
    while (row && row->problem.empty() && row->cells == header_) row = reader.next();
    return row;
  }

  SharedText text_;
  std::vector<std::string> header_;
  std::deque<Place> places_;
  std::size_t size_ = 0;
  mutable std::mutex mutex_;
  mutable std::optional<Place> last_;
};

}  // namespace deept::detail
