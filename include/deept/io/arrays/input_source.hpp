#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <deept/io/files/text.hpp>

namespace deept::detail {

/// One format of images or features.
class InputSource {
 public:
  virtual ~InputSource() = default;

  virtual std::size_t size() const = 0;
  /// Writes an input in the model's order. Throws `FileError` if that one is bad.
  virtual void fill(std::size_t index, std::span<double> values) const = 0;
  virtual std::optional<std::string> label(std::size_t index) const = 0;
  virtual std::string where(std::size_t index) const = 0;
  virtual std::optional<std::string> possible_labels() const { return std::nullopt; }
  virtual std::vector<std::string> feature_names() const { return {}; }
  /// Throws `FileError` if any input has a value outside [0, 1].
  virtual void require_pixels() const = 0;
};

inline constexpr const char* or_not_pixels = "or give --not-pixels to feed the values in as they are";

/// The least and the greatest of some finite values, and of 0 and 1.
struct PixelRange {
  double least = 0;
  double greatest = 1;

  void add(double value) {
    if (value < least) least = value;
    if (value > greatest) greatest = value;
  }

  void require_unit(const std::string& file) const {
    require_in(file, least == 0 && greatest == 1, "holds the value ", shortest_text(greatest > 1 ? greatest : least),
               ", but the model takes pixels on a scale from 0 to 1; ",
               least < 0 ? "save them without normalisation, " : "divide pixels from 0 to 255 by 255, ", or_not_pixels);
  }
};

}  // namespace deept::detail
