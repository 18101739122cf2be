#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <Eigen/Core>

#include <deept/io/model_folder.hpp>
#include <deept/io/pixel_settings.hpp>
#include <deept/networks/encoder_layer.hpp>

namespace deept::detail {

/// The names of an encoder's tensors, which follow `prefix`, the layer's number and a dot.
struct EncoderNames {
  const char *prefix, *query, *key, *value, *output, *attention_norm, *expand, *project, *feed_forward_norm;
};

/// Builds the parts that networks share from a model folder, checking each shape against the config.
template <Backend B>
class WeightReader {
 public:
  WeightReader(const ModelFolder& folder, const std::string& type)
      : folder_(folder), file_(folder.weights().file()), distilled_(type == "distilbert") {
    config().check("model_type", config().at("model_type") == type, type);
    check_model_settings(config(), type);
    if (is_own_format(config())) return;
    const auto adapter = folder.path() / "adapter_config.json";
    require_in(adapter.string(), is_absent(adapter), "deept does not apply adapters; merge this one into the weights");
    dtype_key_ = config().has("dtype") ? "dtype" : "torch_dtype";
    dtype_ = config().text(dtype_key_, "");
  }

  /// For a loader of several `types`, which have spaces between them.
  static WeightReader among(const ModelFolder& folder, const std::string& types) {
    config_of(folder).check("model_type", is_among(folder.type(), types), "one of " + types);
    return {folder, folder.type()};
  }

  const Config& config() const { return config_of(folder_); }

  /// An encoder's width. Defaults, here and below, are those of Hugging Face's configuration classes.
  Index features() const { return config().size(distilled_ ? "dim" : "hidden_size", 768); }

  bool has(const std::string& name) const { return folder_.weights().contains(name); }

  std::vector<double> array(const std::string& name, const std::vector<Index>& shape) {
    used_.insert(name);
    std::vector<double> values = folder_.weights().values(name, {shape.begin(), shape.end()});
    if (is_among(dtype_, "float16 half")) require_exact_in<Eigen::half>(name, values);
    if (dtype_ == "bfloat16") require_exact_in<Eigen::bfloat16>(name, values);
    return values;
  }

  Tensor<B> tensor(const std::string& name, const std::vector<double>& values, const Shape& shape) const {
    try {
      return {shape, values};
    } catch (const ArgumentError&) {
      throw FileError(concat(file_, ": tensor '", name, "' is too large for this arithmetic"));
    }
  }

  Tensor<B> tensor(const std::string& name, const std::vector<Index>& shape) {
    const std::vector<double> values = array(name, shape);
    return tensor(name, values, Shape(shape));
  }

  /// How many outputs the file gives a linear layer.
  Index outputs_of(const std::string& name) const {
    const auto shape = folder_.weights().shape(name + ".weight");
    require_in(file_, shape.size() == 2 && shape[0] > 0, "tensor '", name, ".weight' is not a matrix");
    return static_cast<Index>(shape[0]);
  }

  Linear<B> linear(const std::string& name, Index outputs, Index inputs, bool has_bias = true) {
    return {tensor(name + ".weight", {outputs, inputs}),
            has_bias ? tensor(name + ".bias", {outputs}) : Tensor<B>::constant({outputs}, 0)};
  }

  /// The last layer, with a class for each of its outputs.
  Linear<B> classifier(const std::string& name, Index inputs, bool has_bias = true) {
    return linear(name, outputs_of(name), inputs, has_bias);
  }

  /// The layer from features to the vocabulary, without a bias. If `is_tied` by default, or the config says so, its
  /// weight is the table of `words`.
  Linear<B> word_classifier(const std::string& name, const Tensor<B>& words, bool is_tied) {
    const Shape& shape = words.shape();
    if (!config().flag("tie_word_embeddings", is_tied)) return linear(name, shape[0], shape[1], false);
    require_copy(name + ".weight", words);
    return {words, Tensor<B>::constant({shape[0]}, 0)};
  }

  /// A tied tensor may be saved twice. Hugging Face's versions differ over copies that are not the same.
  void require_copy(const std::string& name, const Tensor<B>& original) {
    if (!has(name)) return;
    require_in(file_, tensor(name, original.shape().extents()).values() == original.values(), "tensor '", name,
               "' differs from the one that 'tie_word_embeddings' ties it to");
  }

  /// For tensors that checkpoints hold and Hugging Face's class does not load.
  void pass_over(const std::string& prefix) {
    for (const std::string& name : folder_.weights().names()) {
      if (name.starts_with(prefix)) used_.insert(name);
    }
  }

  LayerNorm<B> layer_norm(const std::string& name) {
    const bool old_names = name.ends_with("LayerNorm") && has(name + ".gamma");
    const std::string kind = config().text("layer_norm", "standard");
    if (config().has("layer_norm"))
      config().check("layer_norm", kind == "no_var" || kind == "standard", "no_var or standard");
    return {tensor(name + (old_names ? ".gamma" : ".weight"), {features()}),
            tensor(name + (old_names ? ".beta" : ".bias"), {features()}),
            kind == "no_var" ? LayerNormKind::mean : LayerNormKind::mean_and_variance,
            config().positive("layer_norm_eps", 1e-12)};
  }

  std::vector<EncoderLayer<B>> encoder_layers(const EncoderNames& names) {
    const char* heads_key = distilled_ ? "n_heads" : "num_attention_heads";
    const Index depth = distilled_ ? config().size("n_layers", 6) : config().size("num_hidden_layers", 12);
    const Index hidden = config().size(distilled_ ? "hidden_dim" : "intermediate_size", 3072);
    const Index heads = config().size(heads_key, 12);
    config().check(heads_key, config().has("head_dim") || features() % heads == 0, "a divisor of the model's width");
    const Index width = heads * config().size("head_dim", features() / heads);
    const Activation between = activation(distilled_ ? "activation" : "hidden_act");
    std::vector<EncoderLayer<B>> layers;
    for (Index i = 0; i < depth; ++i) {
      const std::string prefix = concat(names.prefix, i, ".");
      const auto part = [&](const char* name) {
        return linear(prefix + name, width, features(), config().flag("qkv_bias", true));
      };
      layers.push_back({{part(names.query), part(names.key), part(names.value),
                         linear(prefix + names.output, features(), width), heads},
                        layer_norm(prefix + names.attention_norm),
                        linear(prefix + names.expand, hidden, features()),
                        linear(prefix + names.project, features(), hidden),
                        layer_norm(prefix + names.feed_forward_norm),
                        between});
    }
    return layers;
  }

  Activation activation(const std::string& key, const std::string& fallback = "gelu") const {
    static const std::map<std::string, Activation> by_name{{"gelu", Activation::gelu},
                                                           {"gelu_python", Activation::gelu},
                                                           {"gelu_new", Activation::gelu_tanh},
                                                           {"gelu_pytorch_tanh", Activation::gelu_tanh},
                                                           {"gelu_accurate", Activation::gelu_tanh},
                                                           {"gelu_python_tanh", Activation::gelu_tanh},
                                                           {"relu", Activation::relu},
                                                           {"sigmoid", Activation::sigmoid},
                                                           {"silu", Activation::silu},
                                                           {"swish", Activation::silu},
                                                           {"tanh", Activation::tanh}};
    const auto found = by_name.find(config().text(key, fallback));
    config().check(key, found != by_name.end(), "gelu, gelu_new, gelu_pytorch_tanh, relu, sigmoid, silu or tanh");
    return found->second;
  }

  /// For a network that has no other activation.
  void require_relu() const {
    const std::string activation = config().text("hidden_act", "relu");
    require_in(config().file(), activation == "relu", "the activation is ", excerpt(activation),
               ", but deept implements only relu for this model_type");
  }

  /// A weight that nothing read means that the file holds another network than the one built from it.
  void require_all_used() const {
    for (const std::string& name : folder_.weights().names()) {
      require_in(file_, used_.contains(name) || name.ends_with(".position_ids"), "tensor ", excerpt(name),
                 " has no place in the network that config.json describes");
    }
  }

 private:
  /// Hugging Face rounds the weights to the config's type as it loads them, which must not make another network.
  template <class Narrow>
  void require_exact_in(const std::string& name, const std::vector<double>& values) const {
    const auto is_exact = [](double value) {
      return std::abs(value) <= std::numeric_limits<float>::max() &&
             static_cast<float>(Narrow(static_cast<float>(value))) == value;
    };
    config().check(dtype_key_, std::ranges::all_of(values, is_exact),
                   concat("a type that holds tensor '", name, "' without rounding it"));
  }

  const ModelFolder& folder_;
  std::string file_;
  bool distilled_;
  std::string dtype_key_, dtype_;
  std::set<std::string> used_;
};

}  // namespace deept::detail
