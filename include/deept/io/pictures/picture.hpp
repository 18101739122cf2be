#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include <deept/io/arrays/stored_array.hpp>

// What the readers of PNG and JPEG share.

namespace deept::detail {

inline constexpr std::size_t max_picture_pixels = std::size_t{4096} * 4096;

/// Throws if a picture of this height and width is of no use, before it is decoded. It may be empty.
using SizeCheck = std::function<void(std::size_t height, std::size_t width)>;

inline std::size_t checked_pixels(std::size_t height, std::size_t width, const SizeCheck& check_size,
                                  const std::string& file) {
  if (check_size) check_size(height, width);
  const std::size_t pixels = height * width;
  require_in(file, pixels <= max_picture_pixels, "has ", pixels, " pixels, over the limit of ", max_picture_pixels);
  return pixels;
}

/// Opaque samples of {height, width, channels} as {channels, height, width}: one channel if `prefer_grey` and every
/// pixel is grey, or else the colours as stored.
inline StoredArray planes_of(const StoredArray& stored, const std::string& file, bool prefer_grey) {
  const std::size_t pixels = stored.shape[0] * stored.shape[1];
  const std::size_t channels = stored.shape[2];
  const std::size_t width = stored.format.width;
  const auto sample = [&](std::size_t pixel, std::size_t channel) {
    return std::string_view(stored.bytes).substr((pixel * channels + channel) * width, width);
  };

  std::size_t colours = prefer_grey || channels < 3 ? 1 : 3;
  for (std::size_t i = 0; i < pixels; ++i) {
    if (channels >= 3 && (sample(i, 0) != sample(i, 1) || sample(i, 0) != sample(i, 2))) colours = 3;
    require_in(file, channels % 2 == 1 || sample(i, channels - 1).find_first_not_of('\xFF') == std::string_view::npos,
               "has transparent pixels; flatten it onto the background that the model expects");
  }
  StoredArray image{{colours, stored.shape[0], stored.shape[1]}, stored.format, false, {}};
  for (std::size_t channel = 0; channel < colours; ++channel) {
    for (std::size_t i = 0; i < pixels; ++i) image.bytes += sample(i, channel);
  }
  return image;
}

}  // namespace deept::detail
