#pragma once

// What the layers of plain.hpp compute, in 200 bits, on row-major arrays.

#include <algorithm>

#include "support/plain.hpp"
#include "support/real.hpp"

namespace deept::test::exact {

inline Reals each(Reals x, Real (*function)(const Real&)) {
  for (Real& value : x) value = function(value);
  return x;
}

inline Reals relu(const Reals& x) {
  return each(x, [](const Real& value) { return std::max(value, Real(0)); });
}

inline Reals sum(Reals a, const Reals& b) {
  for (std::size_t e = 0; e < a.size(); ++e) a[e] += b[e];
  return a;
}

inline Reals softmax(Reals x, Index columns) {
  for (auto row = x.begin(); row != x.end(); row += columns) {
    const Real largest = *std::max_element(row, row + columns);
    Real total = 0;
    for (Index k = 0; k < columns; ++k) total += row[k] = exp(row[k] - largest);
    for (Index k = 0; k < columns; ++k) row[k] = row[k] / total;
  }
  return x;
}

inline Reals log_softmax(Reals x, Index columns) {
  for (auto row = x.begin(); row != x.end(); row += columns) {
    const Real largest = *std::max_element(row, row + columns);
    Real total = 0;
    for (Index k = 0; k < columns; ++k) total += exp(row[k] -= largest);
    for (Index k = 0; k < columns; ++k) row[k] -= log(total);
  }
  return x;
}

inline Reals run(const plain::Linear& layer, const Reals& x) {
  Reals y;
  for (auto row = x.begin(); row != x.end(); row += layer.weight.cols()) {
    for (Index m = 0; m < layer.weight.rows(); ++m) {
      y.emplace_back(layer.bias[m]);
      for (Index k = 0; k < layer.weight.cols(); ++k) y.back() += layer.weight(m, k) * row[k];
    }
  }
  return y;
}

inline Reals run(const plain::LayerNorm& norm, Reals x) {
  const Index n = norm.weight.size();
  for (auto row = x.begin(); row != x.end(); row += n) {
    Real mean = 0, variance = 0;
    for (Index k = 0; k < n && norm.kind != LayerNormKind::root_mean_square; ++k) mean += row[k] / n;
    for (Index k = 0; k < n; ++k) variance += (row[k] - mean) * (row[k] - mean) / n;
    const Real deviation = norm.kind == LayerNormKind::mean ? 1 : sqrt(variance + norm.epsilon);
    for (Index k = 0; k < n; ++k) row[k] = (row[k] - mean) / deviation * norm.weight[k] + norm.bias[k];
  }
  return x;
}

inline Reals run(const plain::Attention& attention, const Reals& x) {
  const Reals q = run(attention.query, x), k = run(attention.key, x), v = run(attention.value, x);
  const Index width = attention.query.bias.size(), size = width / attention.heads, tokens = std::ssize(q) / width;
  Reals mixed(q.size());
  for (Index first = 0; first < std::ssize(q); first += size) {
    Reals scores(tokens);
    for (Index j = 0; j < tokens; ++j) {
      for (Index c = 0; c < size; ++c) scores[j] += q[first + c] * k[j * width + first % width + c] / sqrt(Real(size));
    }
    scores = softmax(scores, tokens);
    for (Index j = 0; j < tokens; ++j) {
      for (Index c = 0; c < size; ++c) mixed[first + c] += scores[j] * v[j * width + first % width + c];
    }
  }
  return run(attention.output, mixed);
}

inline Reals run(const plain::Bert& model, Reals x) {
  x = run(model.norm, x);
  for (const plain::EncoderLayer& layer : model.layers) {
    x = run(layer.first_norm, sum(x, run(layer.attention, x)));
    x = run(layer.second_norm, sum(x, run(layer.project, relu(run(layer.expand, x)))));
  }
  x.resize(model.pooler.weight.cols());
  return run(model.classifier, each(run(model.pooler, x), [](const Real& value) { return tanh(value); }));
}

}  // namespace deept::test::exact
