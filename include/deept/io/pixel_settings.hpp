#pragma once

#include <algorithm>
#include <limits>
#include <string>
#include <vector>

#include <deept/io/model_folder.hpp>
#include <deept/networks/pixels.hpp>

namespace deept {

/// From preprocessor_config.json, for an input whose channels come first. Without that file, pixels go in as they
/// are. Throws `FileError` for a setting that is not implemented.
template <Backend B>
PixelNormalisation<B> load_pixel_normalisation(const ModelFolder& folder, const Shape& input) {
  const auto settings = detail::Config::optional(folder.path() / "preprocessor_config.json");
  detail::check_preprocessor_settings(settings, input);
  // Hugging Face's processors normalise unless told not to, each with defaults of its own.
  const bool has_processor = settings.has("image_processor_type") || settings.has("feature_extractor_type");
  if (!settings.flag("do_normalize", has_processor || settings.has("image_mean") || settings.has("image_std"))) {
    return {Tensor<B>::constant(input, 0), Tensor<B>::constant(input, 1)};
  }
  const auto each_pixel = [&](const std::string& key, double above) {
    const std::vector<double> values = settings.numbers(key);
    const Index channels = std::ssize(values);
    settings.check(
        key, channels == 1 || (channels > 0 && (input.rank() == 1 ? input[0] % channels == 0 : input[0] == channels)),
        "one number, or one for each channel");
    settings.check(key, *std::min_element(values.begin(), values.end()) > above, "positive");
    using Limits = std::numeric_limits<ScalarOf<B>>;
    for (const double value : values) {
      settings.check(key, std::abs(value) <= Limits::max() && value >= above + Limits::min(),
                     "within the range of this arithmetic");
    }
    std::vector<double> spread(input.size());
    for (Index e = 0; e < input.size(); ++e) spread[e] = values[e / (input.size() / channels)];
    return Tensor<B>(input, spread);
  };
  return {each_pixel("image_mean", -detail::infinity<double>), each_pixel("image_std", 0)};
}

}  // namespace deept
