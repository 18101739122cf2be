#pragma once

#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include <deept/io/folders/image_processor.hpp>
#include <deept/io/model_folder.hpp>
#include <deept/networks/pixels.hpp>

namespace deept {

/// What the folder's image processor does to pixels from 0 to 1, which stand for bytes over 255, for an input whose
/// channels come first. Without a processor, pixels go in as they are. Throws `FileError` for a setting that is not
/// implemented.
template <Backend B>
PixelNormalisation<B> load_pixel_normalisation(const ModelFolder& folder, const Shape& input) {
  using Limits = std::numeric_limits<ScalarOf<B>>;
  const detail::ImageProcessor processor(folder.path(), config_of(folder), input);
  const detail::Config& settings = processor.settings();
  const double scale = processor.scale();
  const std::string in_range = "within the range of this arithmetic";
  settings.check("rescale_factor", scale <= 1 / Limits::min() && scale >= Limits::min(), in_range);
  const auto each_pixel = [&](const std::string& key, const std::vector<double>& values, bool positive) {
    for (const double value : values) {
      settings.check(key, !positive || value > 0, "positive");
      const double size = std::abs(value / scale);
      settings.check(key, size <= Limits::max() && (!positive || size >= Limits::min()), in_range);
    }
    std::vector<double> spread(input.size());
    for (Index e = 0; e < input.size(); ++e) spread[e] = values[e / (input.size() / std::ssize(values))] / scale;
    return Tensor<B>(input, spread);
  };
  return {each_pixel("image_mean", processor.mean(), false), each_pixel("image_std", processor.deviation(), true)};
}

}  // namespace deept
