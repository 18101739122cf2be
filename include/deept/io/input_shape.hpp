#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string>

#include <deept/io/arrays/stored_array.hpp>

// Which arrays fit a model's input.

namespace deept {
namespace detail {

inline constexpr std::size_t colour_channels = 3;
/// Anything smaller is more likely a handful of features than an image.
inline constexpr std::size_t least_image_side = 8;

}  // namespace detail

/// The side of the square image, grey or colour and at least 8 by 8, that has so many `values`, if one has.
inline std::optional<std::size_t> square_image_side(std::size_t values) {
  for (const std::size_t channels : {std::size_t{1}, detail::colour_channels}) {
    const auto side =
        static_cast<std::size_t>(std::llround(std::sqrt(static_cast<double>(values) / static_cast<double>(channels))));
    if (side >= detail::least_image_side && channels * side * side == values) return side;
  }
  return std::nullopt;
}

namespace detail {

enum class PixelOrder { as_input, channels_last };

/// Whether an array of several axes is one image that a model of so many flat `values` takes row by row.
inline bool flattens(const Extents& image, std::size_t values, bool pixels) {
  constexpr std::size_t most_channels = 4;
  const std::size_t height = image[image.size() - 2], width = image.back();
  // A flat model does not say whether it interleaves colours, so a picture that seems to is refused.
  if (image.size() > 3 || (image.size() == 3 && width <= most_channels)) return false;
  // Two rows of 392 features are not an image of 784 pixels.
  if (square_image_side(values)) return height == width;
  return pixels;
}

/// How one stored image of the shape `image` gives the model's `input`, if it does.
inline std::optional<PixelOrder> match_image(Extents image, Extents input, bool pixels) {
  const std::size_t values = count_elements(input);
  if (count_elements(image) != values) return std::nullopt;
  const bool flat_model = input.size() == 1, has_colours = input.size() == 3 && (pixels || input[0] == colour_channels);
  Extents channels_last = input;
  std::rotate(channels_last.begin(), channels_last.begin() + 1, channels_last.end());
  for (Extents* shape : {&image, &input, &channels_last}) std::erase(*shape, 1);  // Axes of 1 change no order.

  if (image.size() <= 1 || image == input) return PixelOrder::as_input;
  if (has_colours && image == channels_last) return PixelOrder::channels_last;
  if (flat_model && flattens(image, values, pixels)) return PixelOrder::as_input;
  return std::nullopt;
}

struct Batch {
  std::size_t size;
  PixelOrder order;
};

/// How an array of this `shape` gives one input, or one for each step along its first axis.
inline std::optional<Batch> match_batch(const Extents& shape, const Extents& input, bool pixels) {
  if (const auto order = match_image(shape, input, pixels)) return Batch{1, *order};
  const auto order = shape.empty() ? std::nullopt : match_image({shape.begin() + 1, shape.end()}, input, pixels);
  return order ? std::optional(Batch{shape[0], *order}) : std::nullopt;
}

[[noreturn]] inline void refuse_shape(const std::string& file, const Extents& shape, const Extents& input) {
  const bool interleaves = input.size() == 1 && shape.size() >= 3 && shape.back() == colour_channels;
  throw FileError(concat(file, ": its shape ", format_extents(shape), " does not fit the model's input shape ",
                         format_extents(input), interleaves ? "; flatten colour images as the model expects" : ""));
}

}  // namespace detail
}  // namespace deept
