#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <string>
#include <vector>

#include <deept/backend/shape.hpp>
#include <deept/io/folders/config.hpp>
#include <deept/io/folders/processor_classes.hpp>
#include <deept/io/folders/settings.hpp>

namespace deept::detail {

/// What `AutoImageProcessor` of transformers 5 does to an image: `(pixel * scale - mean) / deviation`, for a pixel from
/// 0 to 1. A folder that names no class and no type of Hugging Face's gets no defaults, but only what it states.
/// Every failure is a `FileError` that names the setting.
class ImageProcessor {
 public:
  /// Refuses settings that do more than that to an image of the model's `input`. `model` is the folder's config.json.
  ImageProcessor(const std::filesystem::path& folder, const Config& model, const Shape& input)
      : own_format_(is_own_format(model)), settings_(read_settings(folder)), input_(input) {
    if (settings_.exists() && !own_format_) class_ = processor_class_of(settings_, model);
    settings_.only_keys(
        concat("do_normalize image_mean image_std do_rescale rescale_factor do_resize size resample default_to_square "
               "do_center_crop crop_size do_pad do_flip_channel_order do_convert_rgb data_format image_processor_type "
               "feature_extractor_type processor_class do_reduce_labels reduce_labels",
               has_margin() ? " crop_pct" : ""));
    settings_.only("do_pad", false);
    settings_.only("do_flip_channel_order", false);
    settings_.only("data_format", "channels_first");
    if (own_format_) {
      settings_.only("do_rescale", true);
      settings_.check("rescale_factor", scale() == 1, "1/255");
    }
    check_geometry(model.text("model_type", "") == "vit");
  }

  const Config& settings() const { return settings_; }

  double scale() const {
    if (!is_on("do_rescale", true)) return largest_byte;
    settings_.check("rescale_factor", own_format_ || !settings_.is_null("rescale_factor"), "a positive number");
    const double scale = settings_.positive("rescale_factor", 1 / largest_byte) * largest_byte;
    return std::abs(scale - 1) <= written_precision ? 1 : scale;
  }

  /// Both are one number, or one for each channel.
  std::vector<double> mean() const { return statistic("image_mean", &ChannelStatistics::mean, 0); }
  std::vector<double> deviation() const { return statistic("image_std", &ChannelStatistics::deviation, 1); }

 private:
  static constexpr double largest_byte = 255;
  static constexpr double written_precision = 1e-9;  ///< of a factor that stands for 1/255

  Config read_settings(const std::filesystem::path& folder) const {
    if (!own_format_) {
      const Config processor = Config::optional(folder / "processor_config.json");
      if (processor.has("image_processor")) return processor.section("image_processor");
    }
    return Config::optional(folder / "preprocessor_config.json");
  }

  bool has_margin() const { return class_ && class_->has_margin(); }

  bool is_on(const std::string& key, bool fallback) const {
    return (own_format_ || !settings_.is_null(key)) && settings_.flag(key, fallback);
  }

  std::vector<double> statistic(const std::string& key, std::array<double, 3> ChannelStatistics::* member,
                                double neutral) const {
    const auto hints = {"image_processor_type", "feature_extractor_type", "image_mean", "image_std"};
    const bool by_default = class_ || std::ranges::any_of(hints, [&](const char* hint) { return settings_.has(hint); });
    if (!is_on("do_normalize", by_default)) return {neutral};
    std::vector<double> values;
    if (class_ && !settings_.has(key) && !settings_.is_null(key)) {
      const auto& defaults = class_->statistics.*member;
      const bool is_uniform = std::ranges::count(defaults, defaults[0]) == std::ssize(defaults);
      values.assign(defaults.begin(), is_uniform ? defaults.begin() + 1 : defaults.end());
    } else {
      values = settings_.numbers(key);
    }
    const Index count = std::ssize(values);
    settings_.check(key,
                    count == 1 || (count > 0 && (input_.rank() == 1 ? input_[0] % count == 0 : input_[0] == count)),
                    "one number, or one for each channel");
    return values;
  }

  /// Whether an image of the model's input already has `size`, in which one number is a square's side or the shorter.
  bool fits(const nlohmann::json& size, bool square) const {
    const bool is_edge = size.is_object() && size.size() == 1;
    const auto side = [&](const char* name, std::size_t axis) {
      nlohmann::json value = size;
      if (size.is_array() && size.size() == 2) value = size[axis];
      if (size.is_object()) value = size.value(is_edge ? "shortest_edge" : name, nlohmann::json());
      return value.is_number() && value >= 1 ? value.get<double>() : 0;
    };
    const double height = side("height", 0), width = side("width", 1), values = static_cast<double>(input_.size());
    if (input_.rank() == 1) return height * width == values || 3 * height * width == values;
    if (is_edge || (size.is_number() && !square)) return height == static_cast<double>(std::min(input_[1], input_[2]));
    return height == static_cast<double>(input_[1]) && width == static_cast<double>(input_[2]);
  }

  /// Whether resizing to `size` leaves an image of the model's input alone.
  bool keeps_size(const nlohmann::json& size) const {
    switch (class_ ? class_->resizing : Resizing::square) {
      case Resizing::square:
        return fits(size, is_on("default_to_square", true));
      case Resizing::shortest_edge:
        return fits(size, is_on("default_to_square", false));
      case Resizing::convnext:
        return fits(size, false) && input_.rank() == 3 && input_[1] == input_[2] && input_[1] >= convnext_plain_size;
      case Resizing::with_margin:
        break;
    }
    return false;
  }

  void check_geometry(bool is_vit) const {
    const std::string own = concat("that of the model's input ", input_, ", since deept does not resize or crop");
    const bool crops = is_on("do_center_crop", class_ ? class_->crops : settings_.has("crop_size"));
    if (crops) {
      const bool is_given = settings_.has("crop_size");
      const nlohmann::json size = is_given ? settings_.at("crop_size") : nlohmann::json(class_ ? default_crop_size : 0);
      settings_.check("crop_size", fits(size, true), own);
    }
    if (!is_on("do_resize", true)) return;
    if (settings_.has("size")) {
      return settings_.check(
          "size", keeps_size(settings_.at("size")),
          has_margin() ? "unused, with 'do_resize' false, since this class enlarges an image and then crops it" : own);
    }
    // Hugging Face's ViT rejects an image that a default has made another size, so it has no answer to differ from.
    if (!class_ || (is_vit && !crops && !has_margin())) return;
    const bool is_square = class_->resizing == Resizing::square;
    const auto size = is_square ? nlohmann::json{{"height", class_->size}, {"width", class_->size}}
                                : nlohmann::json{{"shortest_edge", class_->size}};
    settings_.check("size", keeps_size(size), concat(own, " (its class resizes to ", class_->size, ")"));
  }

  bool own_format_;
  Config settings_;
  Shape input_;
  const ProcessorClass* class_ = nullptr;
};

}  // namespace deept::detail
