#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>
#include <vector>

#include <deept/io/folders/config.hpp>
#include <deept/transformers/rotary.hpp>

namespace deept::detail {

/// Llama 3 divides the low frequencies by `factor`, keeps the high ones, and blends those between.
inline double llama3_frequency(double frequency, const Config& rope) {
  const double low = rope.positive("low_freq_factor"), high = rope.positive("high_freq_factor");
  rope.check("high_freq_factor", high > low, "above low_freq_factor");
  const auto context = static_cast<double>(rope.size("original_max_position_embeddings"));
  const double turns = context * frequency / (2 * std::numbers::pi);
  return std::lerp(frequency / rope.positive("factor"), frequency, std::clamp((turns - low) / (high - low), 0.0, 1.0));
}

/// For `rotary`. transformers 4 saves `rope_theta` and `rope_scaling`, and transformers 5 both in `rope_parameters`.
inline std::vector<double> frequencies_in(const Config& config, Index head_size) {
  config.only("rope_interleaved", false);
  config.only("use_mrope", false);
  const double base = config.positive("rope_theta", 10'000);
  const bool has_scaling = config.has("rope_scaling"), has_parameters = config.has("rope_parameters");
  if (!has_scaling && !has_parameters) return rotary_frequencies(head_size, base);
  config.check("rope_scaling", !has_scaling || !has_parameters, "left out beside rope_parameters");
  const Config rope = config.section(has_scaling ? "rope_scaling" : "rope_parameters");
  const char* type_key = rope.has("rope_type") ? "rope_type" : "type";
  const std::string type = rope.text(type_key, "default");
  rope.check(type_key, is_among(type, "default linear llama3"), "default, linear or llama3");
  rope.only_keys(concat("type rope_type rope_theta", type == "default" ? "" : " factor",
                        type == "llama3" ? " low_freq_factor high_freq_factor original_max_position_embeddings" : ""));
  rope.check("rope_theta", !config.has("rope_theta") || rope.positive("rope_theta", base) == base,
             "the same as the rope_theta outside it");
  std::vector<double> frequencies = rotary_frequencies(head_size, rope.positive("rope_theta", base));
  for (double& frequency : frequencies) {
    if (type == "linear") frequency /= rope.positive("factor");
    if (type == "llama3") frequency = llama3_frequency(frequency, rope);
  }
  return frequencies;
}

}  // namespace deept::detail
