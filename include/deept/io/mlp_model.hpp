#pragma once

#include <charconv>
#include <set>
#include <string>

#include <deept/io/folders/weight_reader.hpp>
#include <deept/networks/mlp.hpp>

namespace deept {

/// The network in a folder of type "mlp": a `torch.nn.Sequential` of `Linear` and `ReLU` in turn, perhaps after a
/// `Flatten`, with tensors 0.weight, 0.bias, 2.weight and so on. Throws `FileError` for anything else.
template <Backend B>
Mlp<B> load_mlp(const ModelFolder& folder) {
  detail::WeightReader<B> reader(folder, "mlp");
  reader.require_relu();
  std::set<Index> places;
  for (const std::string& name : folder.weights().names()) {
    Index place = 0;
    const auto parsed = std::from_chars(name.data(), name.data() + name.size(), place);
    if (parsed.ec == std::errc() && std::string_view(parsed.ptr) == ".weight") places.insert(place);
  }
  if (places.empty()) places.insert(0);  // to report its absence

  const Index input_size = reader.config().size("input_size");
  std::vector<Linear<B>> layers;
  for (const Index place : places) {
    const std::string name = std::to_string(place);
    detail::require_in(folder.weights().file(), !places.contains(place - 1), "layers ", place - 1, " and ", place,
                       " leave no place for a ReLU between them");
    const Index inputs = layers.empty() ? input_size : layers.back().bias.size();
    const bool has_bias = folder.weights().contains(name + ".bias");
    layers.push_back(place == *places.rbegin() ? reader.classifier(name, inputs, has_bias)
                                               : reader.linear(name, reader.outputs_of(name), inputs, has_bias));
  }
  reader.require_all_used();
  return {load_pixel_normalisation<B>(folder, {input_size}), std::move(layers)};
}

}  // namespace deept
