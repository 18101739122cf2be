#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <deept/io/arrays/input_source.hpp>
#include <deept/io/arrays/npz.hpp>
#include <deept/io/files/unicode.hpp>
#include <deept/io/input_shape.hpp>
#include <deept/io/tables/label_source.hpp>

namespace deept::detail {

inline bool is_bytes(const NumberFormat& format) {
  return format.kind == NumberFormat::Kind::unsigned_integer && format.width == 1;
}

/// The inputs in one array, and perhaps their labels in another.
class ArrayInputs final : public InputSource {
 public:
  ArrayInputs(StoredArray array, std::string file, const Extents& input, Scale scale)
      : array_(std::move(array)), file_(std::move(file)) {
    const bool pixels = scale == Scale::pixels, bytes = is_bytes(array_.format);
    require_in(file_, !pixels || bytes || is_floating() || array_.format.kind == NumberFormat::Kind::boolean,
               "holds integers whose scale is unknown; save uint8 pixels or floats from 0 to 1, ", or_not_pixels);
    require_in(file_, scale != Scale::unknown || !bytes,
               "holds uint8, which may be pixels or plain numbers; divide pixels by 255 and save floats, ",
               or_not_pixels);
    if (pixels && bytes) full_scale_ = std::numeric_limits<std::uint8_t>::max();
    const auto batch = match_batch(array_.shape, input, pixels);
    if (!batch) refuse_shape(file_, array_.shape, input);
    require_in(file_, batch->size > 0, "holds no inputs");
    size_ = batch->size;
    channels_ = batch->order == PixelOrder::channels_last ? input[0] : 1;
  }

  /// The array that `options` choose, or the only one that fits the model.
  static ArrayInputs from_npz(const NpzFile& npz, const Extents& input, const DataOptions& options) {
    const NpzFile::Entry& entry = options.array ? npz.named(*options.array) : input_entry(npz, input, options);
    ArrayInputs inputs(npz.array(entry), npz.where(entry), input, options.scale);
    if (options.wants_labels()) inputs.find_labels(npz, entry, options);
    return inputs;
  }

  std::size_t size() const override { return size_; }

  void fill(std::size_t index, std::span<double> values) const override {
    constexpr double first_inexact_integer = 0x1p53;
    const std::size_t pixels = values.size() / channels_;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double value = array_[index * values.size() + i];
      require_in(file_, std::isfinite(value), "input ", index, " holds ", value, ", which is not finite");
      require_in(file_, is_floating() || std::abs(value) < first_inexact_integer, "input ", index,
                 " holds an integer too large to be exact as a float64");
      values[i % channels_ * pixels + i / channels_] = value / full_scale_;
    }
  }

  std::optional<std::string> label(std::size_t index) const override {
    return labels_ ? std::optional(labels_->at(index)) : std::nullopt;
  }

  std::string where(std::size_t index) const override { return concat(file_, ", input ", index); }
  std::optional<std::string> possible_labels() const override { return possible_labels_; }

  void require_pixels() const override {
    if (full_scale_ != 1) return;
    PixelRange range;
    for (std::size_t i = 0, count = count_elements(array_.shape); i < count; ++i) {
      if (const double value = array_.format.load(array_.bytes, i); std::isfinite(value)) range.add(value);
    }
    range.require_unit(file_);
  }

 private:
  bool is_floating() const { return array_.format.kind == NumberFormat::Kind::floating; }

  static const NpzFile::Entry& input_entry(const NpzFile& npz, const Extents& input, const DataOptions& options) {
    if (npz.entries().size() == 1) return npz.entries()[0];
    std::vector<const NpzFile::Entry*> found;
    for (const auto& entry : npz.entries()) {
      const bool is_labels = entry.name == options.label_column || is_label_array_name(entry.name);
      if (std::ranges::count(options.other_inputs, entry.name) > 0) continue;
      if (!is_labels && match_batch(entry.shape, input, options.scale == Scale::pixels)) found.push_back(&entry);
    }
    require_in(npz.file(), !found.empty(), "none of its arrays fits the model's input shape ", format_extents(input),
               ": ", npz.listing());
    require_in(npz.file(), found.size() == 1, "holds ", npz.listing(),
               "; name the inputs with --array, and any labels with --label-column");
    return *found[0];
  }

  /// Labels are obvious if only one other array has a row for each input and a name for labels. So is "arr_1" in a file
  /// of two, as `numpy.savez(file, x, y)` writes it.
  void find_labels(const NpzFile& npz, const NpzFile::Entry& own, const DataOptions& options) {
    std::vector<const NpzFile::Entry*> found;
    for (const auto& entry : npz.entries()) {
      const bool is_vector = vector_length(entry.shape) == size_;
      const bool is_named =
          is_label_array_name(entry.name) || (is_vector && npz.entries().size() == 2 && entry.name.starts_with("arr_"));
      if (&entry == &own || std::ranges::count(options.other_inputs, entry.name) > 0) continue;
      if (is_named && is_vector && is_same_part(own.name, entry.name)) found.push_back(&entry);
      if (is_named || (is_vector && !possible_labels_ && !is_row_number_name(fold(entry.name))))
        possible_labels_ = entry.name;
    }
    if (options.label_column) found = {&npz.named(*options.label_column)};
    if (found.size() != 1) return;
    labels_.emplace(npz.array(*found[0]), npz.where(*found[0]));
    require_in(npz.where(*found[0]), labels_->size() == size_, "has ", labels_->size(), " labels for ", size_,
               " inputs");
    possible_labels_.reset();
  }

  /// False for "x_train" and "y_test".
  static bool is_same_part(const std::string& inputs, const std::string& labels) {
    return std::ranges::none_of(Names{"train", "test", "val"}, [&](std::string_view part) {
      return fold(labels).find(part) != std::string::npos && fold(inputs).find(part) == std::string::npos;
    });
  }

  StoredArray array_;
  std::string file_;
  double full_scale_ = 1;
  std::size_t size_ = 0;
  std::size_t channels_ = 1;  ///< That the array interleaves and the model does not.
  std::optional<ArrayLabels> labels_;
  std::optional<std::string> possible_labels_;
};

}  // namespace deept::detail
