#pragma once

#include <cmath>
#include <random>

#include <deept/networks/bert.hpp>

namespace bench {

using deept::Index;

struct BertShape {
  Index layers;
  Index width;
  Index heads;
  Index hidden;
  deept::LayerNormKind norm = deept::LayerNormKind::mean;
  deept::Activation activation = deept::Activation::relu;
};

inline constexpr BertShape distilbert_shape{
    6, 768, 12, 3072, deept::LayerNormKind::mean_and_variance, deept::Activation::gelu};

/// A BERT with seeded random weights of about a trained one's size. Its word embeddings are a sentence of `tokens`.
template <deept::Backend B>
deept::Bert<B> random_bert(const BertShape& shape, Index tokens) {
  using Tensor = deept::Tensor<B>;
  std::mt19937 random(1);
  const auto tensor = [&](Index rows, Index columns, double scale) {
    std::uniform_real_distribution<double> entry(-scale, scale);
    return Tensor(Eigen::MatrixXd(Eigen::MatrixXd::NullaryExpr(rows, columns, [&] { return entry(random); })));
  };
  const auto linear = [&](Index outputs, Index inputs) {
    return deept::Linear<B>{tensor(outputs, inputs, 1 / std::sqrt(inputs)), tensor(1, outputs, 0.1)};
  };
  const Index width = shape.width;
  const deept::LayerNorm<B> norm{Tensor::constant({width}, 1), Tensor::constant({width}, 0), shape.norm};
  deept::Bert<B> model{tensor(tokens, width, 1), Tensor::constant({tokens, width}, 0), norm, {}, linear(width, width),
                       linear(2, width)};
  while (std::ssize(model.layers) < shape.layers) {
    const deept::Attention<B> attention{linear(width, width), linear(width, width), linear(width, width),
                                        linear(width, width), shape.heads};
    model.layers.push_back(
        {attention, norm, linear(shape.hidden, width), linear(width, shape.hidden), norm, shape.activation});
  }
  return model;
}

}  // namespace bench
