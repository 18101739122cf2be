#pragma once

#include <climits>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <deept/io/arrays/input_source.hpp>
#include <deept/io/data_options.hpp>
#include <deept/io/image_folder.hpp>
#include <deept/io/input_shape.hpp>

namespace deept::detail {

/// The pictures that a model takes.
struct PictureLayout {
  std::size_t channels = 1;
  std::size_t height = 0;  ///< 0 if any will do that gives the model its number of values.
  std::size_t width = 0;
  bool channels_last = false;
};

/// An axis of 1 or 3 is the channels. A model of `pixels` has them first; for another, only the shape can tell.
inline PictureLayout picture_layout(const Extents& input, bool pixels, const std::string& file) {
  if (input.size() == 1) {
    const std::size_t side = square_image_side(input[0]).value_or(0);
    require_in(
        file, side == 0 || side * side == input[0], "the model takes ", input[0],
        " values, and does not say how it orders colours; flatten colour images as it expects, and save an array");
    return {1, side, side};
  }
  const auto is_channels = [](std::size_t extent) { return extent == 1 || extent == colour_channels; };
  require_in(file, input.size() == 3 && (is_channels(input[0]) || is_channels(input[2])), "the model's input shape ",
             format_extents(input), " is not that of a grey or colour image");
  if (!is_channels(input[0])) return {input[2], input[0], input[1], true};
  require_in(file, pixels || !is_channels(input[2]) || (input[0] == 1 && input[2] == 1), "the model's input shape ",
             format_extents(input),
             " does not say which axis is the channels; save the image as an array of that shape");
  return {input[0], input[1], input[2]};
}

/// One PNG or JPEG, or a folder of them. Each is decoded when it is asked for.
class PictureInputs final : public InputSource {
 public:
  PictureInputs(std::filesystem::path path, bool is_folder, const Extents& input, const DataOptions& options)
      : path_(std::move(path)),
        layout_(picture_layout(input, options.scale == Scale::pixels, path_.string())),
        values_(count_elements(input)),
        is_scaled_(options.scale != Scale::as_stored),
        wants_labels_(options.wants_labels()) {
    if (is_folder) {
      files_ = list_image_folder(path_);
    } else {
      only_ = decode(path_);
    }
  }

  std::size_t size() const override { return only_ ? 1 : files_.size(); }

  void fill(std::size_t index, std::span<double> values) const override {
    const StoredArray planes = only_ ? *only_ : decode(path_ / files_[index]);
    const double full_scale = is_scaled_ ? (1 << (CHAR_BIT * planes.format.width)) - 1 : 1;
    const std::size_t pixels = values.size() / layout_.channels;
    for (std::size_t i = 0; i < values.size(); ++i)
      values[layout_.channels_last ? i % pixels * layout_.channels + i / pixels : i] = planes[i] / full_scale;
  }

  std::optional<std::string> label(std::size_t index) const override {
    const std::size_t slash = only_ || !wants_labels_ ? std::string::npos : files_[index].find('/');
    return slash == std::string::npos ? std::nullopt : std::optional(files_[index].substr(0, slash));
  }

  std::string where(std::size_t index) const override { return (only_ ? path_ : path_ / files_[index]).string(); }
  void require_pixels() const override {}  // Their scale is part of their format.

 private:
  StoredArray decode(const std::filesystem::path& path) const {
    const std::string file = path.string();
    const FileFormat format = format_of(path);
    require_in(file, format == FileFormat::png || format == FileFormat::jpeg, "is not a PNG or JPEG image");
    const auto check_size = [&](std::size_t height, std::size_t width) {
      const bool any = layout_.height == 0;
      require_in(file, any ? height * width == values_ : height == layout_.height && width == layout_.width,
                 "the image is ", width, " x ", height, " pixels, but the model takes ",
                 any ? concat(values_) : concat(layout_.width, " x ", layout_.height),
                 "; deept does not resize images");
    };
    StoredArray planes =
        (format == FileFormat::png ? parse_png : parse_jpeg)(read_bytes(path), file, layout_.channels == 1, check_size);
    require_in(file, planes.shape[0] == layout_.channels,
               layout_.channels == 1 ? "the image is in colour, but the model takes grey"
                                     : "the image is grey, but the model takes colour; save it as RGB");
    return planes;
  }

  std::filesystem::path path_;
  PictureLayout layout_;
  std::size_t values_;
  bool is_scaled_;
  bool wants_labels_;
  std::vector<std::string> files_;
  std::optional<StoredArray> only_;
};

}  // namespace deept::detail
