#pragma once

#include <optional>
#include <string>
#include <vector>

namespace deept {

/// Which stored integers are pixels, and so are divided by 255, or by 65535 in a PNG of 16 bits.
enum class Scale {
  pixels,     ///< The model takes pixels: those of pictures, and arrays of uint8. Other integers are refused.
  by_format,  ///< Those of pictures and IDX files. A NumPy array stands as it is.
  unknown,    ///< As `by_format`, but a NumPy array of uint8, which may be either, is refused.
  as_stored,  ///< None.
};

/// What a data file does not say about itself. Messages name each member as the command's option for it does:
/// `label_column` is --label-column.
struct DataOptions {
  /// The `label_column` that means that the file's labels, if it has any, are not wanted.
  static constexpr const char* no_labels = "none";

  /// As iconv names it, for text without a byte-order mark. Empty for UTF-8.
  std::string encoding = {};
  /// The column or key of the text, or the two of a pair. A column may also be given by its number, from 1.
  std::vector<std::string> text_columns = {};
  /// The column, key or .npz array of the labels.
  std::optional<std::string> label_column = {};
  /// The array of a .npz file that holds the inputs.
  std::optional<std::string> array = {};
  Scale scale = Scale::pixels;
  /// The model's classes, as for `parse_label`. They help to tell what looks like labels.
  std::vector<std::string> class_names = {};
  /// Arrays of a .npz file that hold the model's other inputs, and so are not labels.
  std::vector<std::string> other_inputs = {};

  bool wants_labels() const { return label_column != no_labels; }
};

}  // namespace deept
