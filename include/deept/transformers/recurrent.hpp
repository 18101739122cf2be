#pragma once

#include <vector>

#include <deept/transformers/activation.hpp>
#include <deept/transformers/linear.hpp>
#include <deept/transformers/product.hpp>

// PyTorch's recurrent layers, for one layer and direction. Each takes `(steps, inputs)`, starts from zeros, and returns
// every step's hidden state, `(steps, hidden)`. They throw if the shapes do not match.

namespace deept {

/// `weight_ih` with `bias_ih`, and `weight_hh` with `bias_hh`. The gates lie one after another, in PyTorch's order.
template <Backend B>
struct Recurrent {
  Linear<B> input;
  Linear<B> hidden;
};

namespace detail {

/// `step(of_input, of_hidden, h)` gives the next `h`, where the first two pick a gate's part of each linear layer.
template <Zonotope Z, class Step>
Z unrolled(const char* function, Z x, const Recurrent<BackendOf<Z>>& layer, Index gates, Step step) {
  const Index size = layer.hidden.weight.shape().columns();
  require(x.shape().rank() == 2, function, ": x needs the axes (steps, inputs), but has shape ", x.shape());
  require(layer.input.bias.size() == gates * size && layer.hidden.bias.size() == gates * size, function,
          ": layer must have ", gates, " gates of ", size, " outputs");
  const Z driven = linear(std::move(x), layer.input);
  Z h = Z::point(TensorOf<Z>::constant({1, size}, 0));
  std::vector<Z> states;
  for (Index t = 0; t < driven.shape()[0]; ++t) {
    const auto gates_of = [size](Z all) {
      return [all = std::move(all), size](Index k) { return slice(all, 1, k * size, (k + 1) * size); };
    };
    h = step(gates_of(row(driven, t)), gates_of(linear(h, layer.hidden)), h);
    states.push_back(h);
  }
  return concatenate(states, 0);
}

}  // namespace detail

/// `torch.nn.RNN`.
template <Zonotope Z>
Z rnn(Z x, const Recurrent<BackendOf<Z>>& layer, Activation activation = Activation::tanh,
      const Options& options = {}) {
  return detail::unrolled("rnn", std::move(x), layer, 1, [&](const auto& input, const auto& hidden, const Z&) {
    return activate(input(0) + hidden(0), activation, options);
  });
}

/// `torch.nn.GRU`, whose gates are reset, update and new.
template <Zonotope Z>
Z gru(Z x, const Recurrent<BackendOf<Z>>& layer, const Options& options = {}) {
  return detail::unrolled("gru", std::move(x), layer, 3, [&](const auto& input, const auto& hidden, const Z& h) {
    const Z reset = sigmoid(input(0) + hidden(0)), update = sigmoid(input(1) + hidden(1));
    const Z fresh = tanh(input(2) + product(reset, hidden(2), options), options);
    return fresh + product(update, h - fresh, options);
  });
}

/// `torch.nn.LSTM`, whose gates are input, forget, cell and output.
template <Zonotope Z>
Z lstm(Z x, const Recurrent<BackendOf<Z>>& layer, const Options& options = {}) {
  Z cell = Z::point(TensorOf<Z>::constant({1}, 0));
  return detail::unrolled("lstm", std::move(x), layer, 4, [&](const auto& input, const auto& hidden, const Z&) {
    const auto gate = [&](Index k) { return input(k) + hidden(k); };
    cell = product(sigmoid(gate(1)), cell, options) + product(sigmoid(gate(0)), tanh(gate(2), options), options);
    return product(sigmoid(gate(3)), tanh(cell, options), options);
  });
}

}  // namespace deept
