#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <deept/io/array.hpp>
#include <deept/io/arrays/array_inputs.hpp>
#include <deept/io/pictures/picture_inputs.hpp>
#include <deept/io/tables/feature_table.hpp>

namespace deept {

/// Images or rows of features, converted on demand: from IDX, .npy, .npz, PNG, JPEG, a table of numbers or a folder of
/// class folders, as docs/data.md describes. Threads may share a const object.
class Images {
 public:
  /// Reads one input or a batch for a model of this `input_shape`, such as {channels, height, width} or {features}.
  /// Throws `FileError` if the file is damaged or ambiguous, or its shape does not fit.
  static Images read(const std::filesystem::path& path, const std::vector<std::size_t>& input_shape,
                     const DataOptions& options = {}) {
    detail::require(!input_shape.empty() && detail::count_elements(input_shape) > 0, "Images::read: input_shape is ",
                    detail::format_extents(input_shape), ", expected one with some values");
    return {path, input_shape, options};
  }

  std::size_t size() const { return source_->size(); }

  /// One input in the input shape, on the `Scale` of the options. Throws `FileError` if this input is bad, and
  /// `ArgumentError` past the end, as the next two do.
  Array at(std::size_t index) const {
    Array image = Array::from_shape(input_shape_);
    source_->fill(checked(index), {image.data(), image.size()});
    return image;
  }

  /// For `parse_label`: from a column, from an array beside the inputs, or the name of a class folder.
  std::optional<std::string> label(std::size_t index) const { return source_->label(checked(index)); }

  /// Where an input stands, for a message about it.
  std::string where(std::size_t index) const { return source_->where(checked(index)); }

  /// Where there are no labels, an array that looks like them. It will do as `DataOptions::label_column`.
  std::optional<std::string> possible_labels() const { return source_->possible_labels(); }

  /// From the header of a table, if it has one.
  std::vector<std::string> feature_names() const { return source_->feature_names(); }

  /// Throws `FileError` unless all inputs are pixels from 0 to 1. One image cannot tell: a dark one fits any scale.
  void require_pixels() const { source_->require_pixels(); }

 private:
  Images(const std::filesystem::path& path, detail::Extents input_shape, const DataOptions& options)
      : file_(path.string()), input_shape_(std::move(input_shape)), source_(open(path, options)) {}

  std::shared_ptr<const detail::InputSource> open(const std::filesystem::path& path, const DataOptions& options) const {
    using namespace detail;
    const FileFormat format = format_of(path);
    if (format == FileFormat::npz)
      return std::make_shared<const ArrayInputs>(ArrayInputs::from_npz(NpzFile(path), input_shape_, options));
    require_in(file_, !options.array, "is ", describe(format), ", so --array does not apply");
    if (format == FileFormat::text)
      return std::make_shared<const FeatureTable>(read_rows(path, options.encoding), file_,
                                                  count_elements(input_shape_), options);
    require_in(file_, !options.label_column || !options.wants_labels(), "is ", describe(format),
               ", so --label-column does not apply");
    if (format == FileFormat::npy || format == FileFormat::idx) {
      StoredArray array = read_array(path, format);
      const bool is_pictures = format == FileFormat::idx && is_bytes(array.format) && options.scale != Scale::as_stored;
      return std::make_shared<const ArrayInputs>(std::move(array), file_, input_shape_,
                                                 is_pictures ? Scale::pixels : options.scale);
    }
    return std::make_shared<const PictureInputs>(path, format == FileFormat::folder, input_shape_, options);
  }

  std::size_t checked(std::size_t index) const {
    detail::require(index < size(), "Images: index ", index, " is past the ", size(), " images of ", file_);
    return index;
  }

  std::string file_;
  detail::Extents input_shape_;
  std::shared_ptr<const detail::InputSource> source_;
};

}  // namespace deept
