#pragma once

#include <algorithm>
#include <array>
#include <string>

#include <deept/io/folders/config.hpp>

// The image processors of transformers 5 that deept knows, and what each does unless its settings say otherwise.

namespace deept::detail {

struct ChannelStatistics {
  std::array<double, 3> mean, deviation;
};

inline constexpr ChannelStatistics halves{{0.5, 0.5, 0.5}, {0.5, 0.5, 0.5}};
inline constexpr ChannelStatistics imagenet_statistics{{0.485, 0.456, 0.406}, {0.229, 0.224, 0.225}};
inline constexpr ChannelStatistics clip_statistics{{0.48145466, 0.4578275, 0.40821073},
                                                   {0.26862954, 0.26130258, 0.27577711}};

/// How a processor reads a `size` of one number.
enum class Resizing {
  square,
  shortest_edge,
  with_margin,  ///< to more than that, and then it crops
  convnext,     ///< with a margin below `convnext_plain_size`, and otherwise to a square
};
inline constexpr int convnext_plain_size = 384;

/// Each resizes, divides by 255 and normalises by default.
struct ProcessorClass {
  const char* name;         ///< before "ImageProcessor"
  const char* model_types;  ///< whose default it is
  ChannelStatistics statistics;
  Resizing resizing;
  int size;
  bool crops;  ///< to `default_crop_size`

  constexpr bool has_margin() const { return resizing == Resizing::with_margin || resizing == Resizing::convnext; }
};
inline constexpr int default_crop_size = 224;

inline constexpr std::array<ProcessorClass, 13> processor_classes{{
    {"ViT", "vit vit_mae vit_msn swin swinv2 swiftformer ijepa", halves, Resizing::square, 224, false},
    {"DeiT", "deit", halves, Resizing::square, 256, true},
    {"Beit", "beit data2vec-vision", halves, Resizing::square, 224, false},
    {"Bit", "bit dinov2 focalnet", clip_statistics, Resizing::shortest_edge, 224, true},
    {"CLIP", "clip", clip_statistics, Resizing::shortest_edge, 224, true},
    {"ConvNext", "convnext convnextv2 cvt regnet resnet", halves, Resizing::convnext, 384, false},
    {"Levit", "levit", imagenet_statistics, Resizing::with_margin, 224, true},
    {"MobileNetV1", "mobilenet_v1", halves, Resizing::shortest_edge, 256, true},
    {"MobileNetV2", "mobilenet_v2", halves, Resizing::shortest_edge, 256, true},
    {"PoolFormer", "poolformer", imagenet_statistics, Resizing::with_margin, 224, true},
    {"Pvt", "pvt", imagenet_statistics, Resizing::square, 224, false},
    {"Segformer", "segformer", imagenet_statistics, Resizing::square, 512, false},
    {"Siglip", "siglip", halves, Resizing::square, 224, false},
}};

/// The class that `AutoImageProcessor` picks for a processor's `settings` and a `model`'s config, or null if neither
/// names a class or a type of model. Throws `FileError` for a class that deept does not know.
inline const ProcessorClass* processor_class_of(const Config& settings, const Config& model) {
  const bool is_old = !settings.has("image_processor_type") && settings.has("feature_extractor_type");
  const std::string key = is_old ? "feature_extractor_type" : "image_processor_type";
  const Config& owner = settings.has(key) || !model.has(key) ? settings : model;
  const std::string name = owner.text(key, ""), type = model.text("model_type", "");
  if (!owner.has(key) && type.empty()) return nullptr;
  const auto is_picked = [&](const ProcessorClass& each) {
    if (!owner.has(key)) return is_among(type, each.model_types);
    const std::string stem = concat(each.name, "ImageProcessor");
    return name == stem || name == stem + "Fast" || name == stem + "Pil" ||
           (is_old && name == concat(each.name, "FeatureExtractor"));
  };
  const auto found = std::ranges::find_if(processor_classes, is_picked);
  owner.check(key, found != processor_classes.end(), "a class that deept knows, such as ViTImageProcessor");
  return &*found;
}

}  // namespace deept::detail
