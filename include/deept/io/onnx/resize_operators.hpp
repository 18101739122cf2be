#pragma once

#include <cmath>
#include <string>
#include <vector>

#include <deept/io/onnx/call.hpp>
#include <deept/transformers/common/resampling.hpp>

// Resize and Upsample, to the nearest entry or linearly, one axis at a time.

namespace deept::detail::importing::operators {

/// `from` entries become `to`, at a scale of `more / fewer`.
struct ResizedAxis {
  Index from, to;
  double fewer, more;

  Resampling resampling(const std::string& alignment) const {
    if (alignment == "asymmetric") return {fewer, 0, more};
    if (alignment == "align_corners") {
      require(static_cast<double>(from) * more == static_cast<double>(to) * fewer,
              "onnxruntime and the standard differ on align_corners with a scale that gives no whole size");
      return Resampling::of_corners(static_cast<double>(from), static_cast<double>(to));
    }
    require(alignment == "half_pixel" || alignment == "pytorch_half_pixel", "coordinate_transformation_mode ",
            excerpt(alignment), " is not supported");
    return to == 1 && alignment == "pytorch_half_pixel" ? Resampling{0, 0, 1} : Resampling::of_centres(fewer, more);
  }

  /// The place of new index `i`, as a runtime works it out.
  float place_in_float32(const std::string& alignment, Index i) const {
    const auto index = static_cast<float>(i), scale = static_cast<float>(more) / static_cast<float>(fewer);
    if (alignment == "asymmetric") return index / scale;
    if (to == 1 && alignment != "half_pixel") return 0;
    if (alignment == "align_corners") return index * static_cast<float>(from - 1) / static_cast<float>(to - 1);
    return (index + 0.5F) / scale - 0.5F;
  }
};

/// Whether a place that is `rest` past an index, out of `whole`, goes to the next one.
inline bool rounds_up(const std::string& rule, double rest, double whole) {
  if (rule == "floor" || rule == "ceil") return rule == "ceil" && rest > 0;
  require(rule == "round_prefer_floor" || rule == "round_prefer_ceil", "nearest_mode ", excerpt(rule),
          " is not supported");
  return rule == "round_prefer_floor" ? 2 * rest > whole : 2 * rest >= whole;
}

inline Dims nearest_picks(const ResizedAxis& axis, const std::string& alignment, const std::string& rule) {
  const Resampling resampling = axis.resampling(alignment);
  Dims picks;
  for (Index i = 0; i < axis.to; ++i) {
    const auto [below, rest] = resampling.place_of(i, axis.from);
    picks.push_back(below + (rounds_up(rule, rest, resampling.divisor) ? 1 : 0));
    const auto [rough, rough_rest] = Resampling{0, axis.place_in_float32(alignment, i), 1}.place_of(0, axis.from);
    require(picks.back() == rough + (rounds_up(rule, rough_rest, 1) ? 1 : 0),
            "the nearest entry depends on how a runtime rounds the scale");
  }
  return picks;
}

inline Value interpolated(Builder& graph, const Value& x, Index axis, const LinearTaps& taps) {
  const auto term = [&](int k) {
    Dims along(x.rank() - axis, 1);
    along[0] = std::ssize(taps.weights[k]);
    return product(graph, picked(graph, x, axis, taps.picks[k]),
                   {along, x.type, share(taps.weights[k]), epsilon<double>});
  };
  const Value first = term(0);
  return sum(graph, first, term(1));
}

/// What each of `axes` becomes, by the node's scales or else its sizes.
inline std::vector<ResizedAxis> resized_axes(Call& call, const Dims& axes) {
  const Index of_scales = call.opset < 11 ? 1 : 2;
  std::vector<double> scales;
  if (const auto* stated = call.attribute<std::vector<double>>("scales")) scales = *stated;
  if (call.has(of_scales)) {
    require(call.constant(of_scales).error == 0, "the scales must be exact");
    scales = *call[of_scales].numbers;
  }
  const Dims sizes = scales.empty() ? call.indices(3) : Dims();
  require(scales.size() + sizes.size() == axes.size(), "there must be a scale or a size for each axis");
  std::vector<ResizedAxis> resized;
  for (std::size_t k = 0; k < axes.size(); ++k) {
    const Index from = call[0].dims[axes[k]];
    const auto old_size = static_cast<double>(from);
    const double size = sizes.empty() ? std::floor(old_size * scales[k]) : static_cast<double>(sizes[k]);
    require(size >= 1 && from > 0, "an axis would be empty");
    require(!sizes.empty() || size == std::floor(static_cast<float>(old_size * scales[k])),
            "a size depends on how a runtime rounds the scale");
    constexpr double longest = 1 << 24;  // so that places are exact
    require(std::max(size, old_size) <= longest, "an axis is too long");
    call.graph.spend(to_index(size));
    resized.push_back({from, to_index(size), sizes.empty() ? 1 : old_size, sizes.empty() ? scales[k] : size});
  }
  return resized;
}

inline Value resize(Call& call) {
  for (const char* unused : {"cubic_coeff_a", "extrapolation_value"}) call.ignore(unused);
  call.expect("antialias", 0);
  call.expect("exclude_outside", 0);
  require(call.text("keep_aspect_ratio_policy", "stretch") == "stretch", "keep_aspect_ratio_policy is not supported");
  const bool is_old = call.opset < 11;
  const std::string mode = call.text("mode", "nearest");
  const std::string alignment = is_old ? "asymmetric" : call.text("coordinate_transformation_mode", "half_pixel");
  const std::string rule = is_old ? "floor" : call.text("nearest_mode", "round_prefer_floor");
  require(mode == "nearest" || mode == "linear", "mode ", excerpt(mode), " is not supported");
  Value x = call[0];
  const Dims axes = axes_of(call.list("axes").value_or(all_axes(x.rank())), x.rank());
  const std::vector<ResizedAxis> resized = resized_axes(call, axes);
  for (std::size_t k = 0; k < axes.size(); ++k) {
    const ResizedAxis& axis = resized[k];
    const Resampling resampling = axis.resampling(alignment);
    if (axis.fewer == axis.more) continue;
    require(axis.from != axis.to, "onnxruntime and the standard differ on a scale that leaves a size as it is");
    require(!is_old || mode != "nearest" || axis.more > axis.fewer, "runtimes differ on shrinking before opset 11");
    x = mode == "nearest" ? picked(call.graph, x, axes[k], nearest_picks(axis, alignment, rule))
                          : interpolated(call.graph, x, axes[k], LinearTaps(resampling, axis.from, axis.to));
  }
  return x;
}

}  // namespace deept::detail::importing::operators
