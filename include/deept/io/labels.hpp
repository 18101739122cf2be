#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <deept/io/files/file_format.hpp>
#include <deept/io/label_parser.hpp>
#include <deept/io/tables/label_source.hpp>

namespace deept {
namespace detail {

inline std::string at_label(const std::string& file, std::size_t index, std::optional<std::size_t> line) {
  return line ? at_line(file, *line) : concat(file, ", label ", index);
}

/// The array that `options` choose, or the only one, or the only one whose name hints at labels.
inline const NpzFile::Entry& label_entry(const NpzFile& npz, const DataOptions& options) {
  if (options.label_column) return npz.named(*options.label_column);
  std::vector<const NpzFile::Entry*> found;
  for (const auto& entry : npz.entries()) {
    if (npz.entries().size() == 1 || is_label_array_name(entry.name)) found.push_back(&entry);
  }
  require_in(npz.file(), found.size() == 1, "holds ", npz.listing(), "; name the labels with --label-column");
  return *found[0];
}

}  // namespace detail

/// The labels in an IDX, .npy, .npz or text file, as text for `parse_label`, parsed on demand. Threads may share a
/// const object.
class Labels {
 public:
  /// Throws `FileError` at any bad row, since skipping it would give the rest to the wrong inputs.
  static Labels read(const std::filesystem::path& path, const DataOptions& options = {}) {
    using detail::FileFormat;
    Labels labels;
    const std::string& file = labels.file_ = path.string();
    detail::require_in(file, options.wants_labels(), "holds labels, so --label-column cannot be ",
                       DataOptions::no_labels);
    const FileFormat format = detail::format_of(path);
    if (format == FileFormat::text) {
      labels.source_ =
          std::make_shared<const detail::TextLabels>(detail::read_rows(path, options.encoding), file, options);
    } else if (format == FileFormat::npz) {
      const detail::NpzFile npz(path);
      const auto& entry = detail::label_entry(npz, options);
      labels.source_ = std::make_shared<const detail::ArrayLabels>(npz.array(entry), npz.where(entry));
    } else {
      detail::require_in(file, format == FileFormat::npy || format == FileFormat::idx, "is ", detail::describe(format),
                         ", but labels come as text, IDX, .npy or .npz");
      detail::require_in(file, !options.label_column, "is one array, so --label-column does not apply");
      labels.source_ = std::make_shared<const detail::ArrayLabels>(detail::read_array(path, format), file);
    }
    detail::require_in(file, labels.size() > 0, "holds no labels");
    return labels;
  }

  std::size_t size() const { return source_->size(); }

  /// Throws `ArgumentError` past the end, as the next two do.
  std::string at(std::size_t index) const { return source_->at(checked(index)); }

  /// The line of a label, from 1. An array has none.
  std::optional<std::size_t> line(std::size_t index) const { return source_->line(checked(index)); }

  /// Where a label stands, for a message about it: "FILE, line 3" or "FILE, label 2".
  std::string where(std::size_t index) const { return detail::at_label(file_, index, line(index)); }

 private:
  Labels() = default;

  std::size_t checked(std::size_t index) const {
    detail::require(index < size(), "Labels: index ", index, " is past the ", size(), " labels of ", file_);
    return index;
  }

  std::string file_;
  std::shared_ptr<const detail::LabelSource> source_;
};

/// All the labels in a file.
struct LabelFile {
  std::string file;
  std::vector<std::string> labels;
  std::vector<std::size_t> lines;  ///< Of each label, from 1. Empty for an array.

  /// As `Labels::where`.
  std::string where(std::size_t index) const {
    return detail::at_label(file, index, index < lines.size() ? std::optional(lines[index]) : std::nullopt);
  }
};

/// All of `Labels::read` at once, which takes many times the memory.
inline LabelFile read_labels(const std::filesystem::path& path, const DataOptions& options = {}) {
  const Labels labels = Labels::read(path, options);
  LabelFile result{path.string(), {}, {}};
  for (std::size_t i = 0; i < labels.size(); ++i) result.labels.push_back(labels.at(i));
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (const auto line = labels.line(i)) result.lines.push_back(*line);
  }
  return result;
}

}  // namespace deept
