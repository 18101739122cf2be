#pragma once

// Random layers, and what they compute, in plain Eigen: the definitions that the transformers are tested against.

#include <complex>

#include <deept/networks/bert.hpp>
#include <deept/networks/mlp.hpp>

#include "support/zonotopes.hpp"

namespace deept::test::plain {

inline Matrix softmax(const Matrix& scores) {
  const Matrix powers = (scores.colwise() - scores.rowwise().maxCoeff()).array().exp();
  return powers.array().colwise() / powers.rowwise().sum().array();
}

inline Matrix rotary(Matrix x, const std::vector<double>& frequencies) {
  const Index half = std::ssize(frequencies);
  for (Index p = 0; p < x.rows(); ++p) {
    for (Index e = 0; e < x.cols(); ++e) {
      if (e / half % 2 == 1) continue;
      const auto turned =
          std::complex(x(p, e), x(p, e + half)) * std::polar(1.0, static_cast<double>(p) * frequencies[e % half]);
      x(p, e) = turned.real();
      x(p, e + half) = turned.imag();
    }
  }
  return x;
}

struct Linear {
  Linear(Index outputs, Index inputs, std::mt19937& random, double scale = 0.5)
      : weight(random_matrix(outputs, inputs, random, scale)), bias(random_matrix(1, outputs, random, 0.25)) {}

  Matrix operator()(const Matrix& x) const { return (x * weight.transpose()).rowwise() + bias; }

  template <Backend B>
  deept::Linear<B> on() const {
    return {weight, bias};
  }

  Matrix weight;
  Eigen::RowVectorXd bias;
};

struct LayerNorm {
  LayerNorm(Index features, LayerNormKind kind, std::mt19937& random)
      : weight(random_matrix(1, features, random, 0.5).array() + 1),
        bias(random_matrix(1, features, random, 0.25)),
        kind(kind) {}

  Matrix operator()(const Matrix& x) const {
    Matrix y = x;
    if (kind != LayerNormKind::root_mean_square) y.colwise() -= x.rowwise().mean();
    for (auto row : y.rowwise())
      row /= kind == LayerNormKind::mean ? 1 : std::sqrt(row.array().square().mean() + epsilon);
    return (y.array().rowwise() * weight.array()).rowwise() + bias.array();
  }

  template <Backend B>
  deept::LayerNorm<B> on() const {
    return {weight, bias, kind, epsilon};
  }

  Eigen::RowVectorXd weight;
  Eigen::RowVectorXd bias;
  LayerNormKind kind;
  double epsilon = 1e-3;
};

struct Attention {
  Attention(Index features, Index heads, Index head_size, std::mt19937& random)
      : query(heads * head_size, features, random, 1),
        key(heads * head_size, features, random, 1),
        value(heads * head_size, features, random),
        output(features, heads * head_size, random),
        heads(heads) {}

  Matrix operator()(const Matrix& queries, const Matrix& tokens) const {
    const Matrix q = query(queries), k = key(tokens), v = value(tokens);
    const Index size = q.cols() / heads;
    Matrix mixed(q.rows(), v.cols());
    for (Index first = 0; first < q.cols(); first += size) {
      const Matrix scores = q.middleCols(first, size) * k.middleCols(first, size).transpose() / std::sqrt(size);
      mixed.middleCols(first, size) = softmax(scores) * v.middleCols(first, size);
    }
    return output(mixed);
  }

  template <Backend B>
  deept::Attention<B> on() const {
    return {query.on<B>(), key.on<B>(), value.on<B>(), output.on<B>(), heads};
  }

  Linear query, key, value, output;
  Index heads;
};

struct EncoderLayer {
  EncoderLayer(Index features, LayerNormKind kind, std::mt19937& random)
      : attention(features, 2, 3, random),
        first_norm(features, kind, random),
        second_norm(features, kind, random),
        expand(5, features, random),
        project(features, 5, random) {}

  Matrix feed_forward(const Matrix& x) const { return project(expand(x).cwiseMax(0)); }

  template <Backend B>
  deept::EncoderLayer<B> on() const {
    return {attention.on<B>(), first_norm.on<B>(), expand.on<B>(), project.on<B>(), second_norm.on<B>()};
  }

  Attention attention;
  LayerNorm first_norm, second_norm;
  Linear expand, project;
};

/// Four features, eight words, five positions and three classes.
struct Bert {
  Bert(Index depth, LayerNormKind kind, std::mt19937& random)
      : words(random_matrix(8, 4, random)),
        positions(random_matrix(5, 4, random, 0.25)),
        norm(4, kind, random),
        pooler(4, 4, random),
        classifier(3, 4, random, 1) {
    while (std::ssize(layers) < depth) layers.emplace_back(4, kind, random);
  }

  Matrix operator()(const Matrix& embeddings) const {
    Matrix x = norm(embeddings);
    for (const EncoderLayer& layer : layers) {
      x = layer.first_norm(x + layer.attention(x, x));
      x = layer.second_norm(x + layer.feed_forward(x));
    }
    return classifier(pooler(x.row(0)).array().tanh());
  }

  template <Backend B>
  deept::Bert<B> on() const {
    deept::Bert<B> model{words, positions, norm.on<B>(), {}, pooler.on<B>(), classifier.on<B>()};
    for (const EncoderLayer& layer : layers) model.layers.push_back(layer.on<B>());
    return model;
  }

  Matrix words, positions;
  LayerNorm norm;
  Linear pooler, classifier;
  std::vector<EncoderLayer> layers;
};

/// Logits `3 a + 4 b` and `level`. From the origin, class 1 holds up to radius `level / 4` (l1), `level / 5` (l2)
/// or `level / 7` (l-inf).
template <Backend B = Float64>
Mlp<B> half_plane(double level = 1) {
  return {{Tensor<B>::constant({2}, 0), Tensor<B>::constant({2}, 1)},
          {{Tensor<B>({2, 2}, {3, 4, 0, 0}), Tensor<B>({2}, {0, level})}}};
}

}  // namespace deept::test::plain
