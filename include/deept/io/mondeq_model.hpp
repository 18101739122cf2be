#pragma once

#include <string>

#include <deept/io/folders/weight_reader.hpp>
#include <deept/networks/mondeq.hpp>

namespace deept {

/// The network in a folder of type "mondeq", with tensors U, u, C and c, and either W itself or A and B, which stand
/// for `W = (1 - monotonicity) I - A'A + B - B'`. Throws `FileError` for anything else, or if W is not strongly
/// monotone.
template <Backend B>
MonDeq<B> load_mondeq(const ModelFolder& folder) {
  detail::WeightReader<B> reader(folder, "mondeq");
  reader.require_relu();
  const detail::Config& config = reader.config();
  const Index inputs = config.size("input_size"), neurons = config.size("hidden_size");
  const Index classes = config.size("num_labels");
  config.check("num_labels", classes >= 2, "2 or more");
  const auto square = [&](const std::string& name) -> Eigen::MatrixXd {
    const std::vector<double> values = reader.array(name, {neurons, neurons});
    return Eigen::MatrixXd::Map(values.data(), neurons, neurons).transpose();
  };
  const auto feedback = [&] {
    try {
      if (folder.weights().contains("W")) return MonotoneOperator::from_weight(square("W"));
      detail::require_in(config.file(), config.has("monotonicity"), "has no 'monotonicity'");
      return MonotoneOperator::from_factors(config.positive("monotonicity", 0), square("A"), square("B"));
    } catch (const ArgumentError& error) {
      throw FileError(detail::concat((folder.path() / "model.safetensors").string(), ": ", error.what()));
    }
  };
  const Linear<B> input{reader.tensor("U", {neurons, inputs}), reader.tensor("u", {neurons})};
  MonDeq<B> model{load_pixel_normalisation<B>(folder, {inputs}),
                  {input, feedback()},
                  {reader.tensor("C", {classes, neurons}), reader.tensor("c", {classes})}};
  reader.require_all_used();
  return model;
}

}  // namespace deept
