#pragma once

#include <string>

#include <deept/io/folders/weight_reader.hpp>
#include <deept/networks/vit.hpp>

namespace deept {

/// The network in a folder of type "vit". Throws `FileError` for a wrong shape or a setting that is not implemented.
template <Backend B>
Vit<B> load_vit(const ModelFolder& folder) {
  detail::WeightReader<B> reader(folder, "vit");
  const detail::Config& config = reader.config();
  const Index features = reader.features(), channels = config.size("num_channels", 3);
  const auto [height, width] = config.sides("image_size", 224);
  const auto patch_sides = config.sides("patch_size", 16);
  const Index patch = patch_sides[0];
  config.check("patch_size", patch_sides[1] == patch && height % patch == 0 && width % patch == 0,
               "square, and a divisor of image_size");
  constexpr Index max_values = Index{1} << 26;
  config.check("image_size", height * width <= max_values / channels,
               detail::concat("within the limit of ", max_values, " values an image"));
  const Index tokens = 1 + height / patch * (width / patch);

  const auto reshaped = [&](const std::string& part, const std::vector<Index>& stored, Index rows) {
    const std::vector<double> values = reader.array("vit.embeddings." + part, stored);
    return reader.tensor(part, values, {rows, std::ssize(values) / rows});
  };
  // The weights come first, since their sizes vouch for the config's before an image of that size is allocated.
  const Linear<B> projection{
      reshaped("patch_embeddings.projection.weight", {features, channels, patch, patch}, features),
      reader.tensor("vit.embeddings.patch_embeddings.projection.bias", {features})};
  const Tensor<B> positions = reshaped("position_embeddings", {1, tokens, features}, tokens);
  Vit<B> model{load_pixel_normalisation<B>(folder, {channels, height, width}),
               patch,
               projection,
               reshaped("cls_token", {1, 1, features}, 1),
               positions,
               {},
               reader.layer_norm("vit.layernorm"),
               reader.classifier("classifier", features)};
  // `save_pretrained` writes the first names, unless it is told to keep those of the modules.
  const detail::EncoderNames original{
      "vit.encoder.layer.",     "attention.attention.query", "attention.attention.key", "attention.attention.value",
      "attention.output.dense", "layernorm_before",          "intermediate.dense",      "output.dense",
      "layernorm_after"};
  const detail::EncoderNames modules{"vit.layers.",      "attention.q_proj", "attention.k_proj",
                                     "attention.v_proj", "attention.o_proj", "layernorm_before",
                                     "mlp.fc1",          "mlp.fc2",          "layernorm_after"};
  model.layers = reader.encoder_layers(folder.weights().contains("vit.layers.0.mlp.fc1.weight") ? modules : original);
  reader.require_all_used();
  return model;
}

}  // namespace deept
