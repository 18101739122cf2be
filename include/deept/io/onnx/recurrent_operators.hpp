#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include <deept/io/onnx/call.hpp>

// RNN, GRU and LSTM, unrolled.

namespace deept::detail::importing::operators {

enum class Cell { rnn, gru, lstm };

/// One direction of a recurrent operator. Its states have the shape `(batch, hidden)`.
class Recurrence {
 public:
  Recurrence(Call& call, Cell cell, Index direction, Index directions, Index batch)
      : call_(call),
        graph_(call.graph),
        cell_(cell),
        direction_(direction),
        directions_(directions),
        gates_(cell == Cell::rnn   ? 1
               : cell == Cell::gru ? 3
                                   : 4),
        size_(call.constant(2).rank() == 3 ? call[2].dims[2] : 0),
        limit_(call.real("clip", infinity<double>)),
        resets_late_(cell == Cell::gru && call.integer("linear_before_reset", 0) != 0) {
    require(size_ > 0 && call.integer("hidden_size", size_) == size_, "hidden_size does not suit the weights");
    require(limit_ > 0, "clip must be positive");
    if (cell == Cell::lstm) call.expect("input_forget", 0);
    read_activations();
    const Value recurrent = own_part(2, {gates_ * size_, size_}), biases = own_part(3, {2 * gates_ * size_});
    input_bias_ = sliced(graph_, biases, 0, 0, gates_ * size_);
    for (Index k = 0; k < gates_; ++k) {
      matrices_.push_back(kept(sliced(graph_, recurrent, 0, k * size_, size_)));
      biases_.push_back(sliced(graph_, biases, 0, (gates_ + k) * size_, size_));
    }
    hidden = initial(5, batch);
    if (cell == Cell::lstm) memory = initial(6, batch);
  }

  /// The hidden states for `x` of shape `(steps, batch, inputs)`, as `(steps, batch, hidden)`.
  Value run(const Value& x, bool backwards) {
    const Index steps = x.dims[0], batch = x.dims[1];
    require(steps <= max_steps, "it has more than ", max_steps, " steps");
    const Value driven = sum(graph_, times_rows(graph_, x, own_part(1, {gates_ * size_, x.dims[2]})), input_bias_);
    std::vector<Value> states(steps);
    for (Index k = 0; k < steps; ++k) {
      const Index t = backwards ? steps - 1 - k : k;
      advance(reshaped(picked(graph_, driven, 0, {t}), {batch, gates_ * size_}));
      states[t] = reshaped(hidden, {1, batch, size_});
    }
    return concatenated(graph_, states, 0);
  }

  Value hidden;
  Value memory;  ///< of an LSTM

 private:
  /// This direction's part of constant input `i`, or zeros.
  Value own_part(Index i, const Dims& dims) const {
    if (!call_.has(i)) return expanded(graph_, scalar(0, call_[0].type), dims);
    Dims all = dims;
    all.insert(all.begin(), directions_);
    require(call_.constant(i).dims == all, "input ", i, " has shape ", format(call_[i].dims), ", not ", format(all));
    return reshaped(picked(graph_, call_[i], 0, {direction_}), dims);
  }

  Value initial(Index i, Index batch) const {
    if (!call_.has(i)) return expanded(graph_, scalar(0, call_[0].type), {batch, size_});
    const Value all = call_.integer("layout", 0) != 0 ? swapped(graph_, call_[i], 0, 1) : call_[i];
    require(all.dims == Dims{directions_, batch, size_}, "input ", i, " has the wrong shape");
    return reshaped(picked(graph_, all, 0, {direction_}), {batch, size_});
  }

  void read_activations() {
    if (cell_ != Cell::rnn) activations_.push_back(Activation::sigmoid);
    activations_.insert(activations_.end(), cell_ == Cell::lstm ? 2 : 1, Activation::tanh);
    const auto* names = call_.attribute<std::vector<std::string>>("activations");
    if (names == nullptr) return;
    const Index count = std::ssize(activations_);
    require(std::ssize(*names) >= count * directions_, "it names too few activations");
    for (Index k = 0; k < count; ++k) {
      const std::string& name = (*names)[direction_ * count + k];
      require(name == "Sigmoid" || name == "Tanh" || name == "Relu", "activation ", excerpt(name), " is not supported");
      activations_[k] = name == "Sigmoid" ? Activation::sigmoid : name == "Tanh" ? Activation::tanh : Activation::relu;
    }
  }

  Value activated(int which, const Value& x) const {
    return applied(graph_, op::Activate{activations_[which]}, clamped(graph_, x, -limit_, limit_));
  }

  Value of_state(Index gate, const Value& state) const {
    return sum(graph_, times_rows(graph_, state, matrices_[gate]), biases_[gate]);
  }

  /// The gates are in ONNX's order: update, reset and new; or input, output, forget and cell.
  void advance(const Value& driven) {
    const auto of_input = [&](Index k) { return sliced(graph_, driven, 1, k * size_, size_); };
    const auto gate = [&](Index k) { return sum(graph_, of_input(k), of_state(k, hidden)); };
    if (cell_ == Cell::rnn) {
      hidden = activated(0, gate(0));
    } else if (cell_ == Cell::gru) {
      const Value update = activated(0, gate(0)), reset = activated(0, gate(1));
      const Value recalled =
          resets_late_ ? product(graph_, reset, of_state(2, hidden)) : of_state(2, product(graph_, reset, hidden));
      const Value fresh = activated(1, sum(graph_, of_input(2), recalled));
      hidden = sum(graph_, fresh, product(graph_, update, difference(graph_, hidden, fresh)));
    } else {
      const auto peeping = [&](Index k) {
        if (!call_.has(7)) return gate(k);
        return sum(graph_, gate(k),
                   product(graph_, memory, sliced(graph_, own_part(7, {3 * size_}), 0, k * size_, size_)));
      };
      const Value written = product(graph_, activated(0, peeping(0)), activated(1, gate(3)));
      memory = sum(graph_, product(graph_, activated(0, peeping(2)), memory), written);
      const Value shown = activated(0, peeping(1));
      hidden = product(graph_, shown, applied(graph_, op::Activate{activations_[2]}, memory));
    }
  }

  Call& call_;
  Builder& graph_;
  Cell cell_;
  Index direction_, directions_, gates_, size_;
  double limit_;
  bool resets_late_;
  std::vector<Activation> activations_;
  Value input_bias_;
  std::vector<Value> matrices_, biases_;  // for each gate
};

template <Cell cell>
Value recurrent(Call& call) {
  Builder& graph = call.graph;
  require(call[0].rank() == 3 && call[0].size() > 0, "the input needs three axes");
  const bool batch_first = call.integer("layout", 0) != 0;
  const Value x = batch_first ? swapped(graph, call[0], 0, 1) : call[0];
  const std::string way = call.text("direction", "forward");
  require(way == "forward" || way == "reverse" || way == "bidirectional", "direction ", excerpt(way),
          " is not supported");
  require(!call.has(4) || all_equal(*call.constant(4).numbers, static_cast<double>(x.dims[0])),
          "every sequence must have the full length");
  const Index directions = way == "bidirectional" ? 2 : 1, steps = x.dims[0], batch = x.dims[1];
  std::vector<Value> sequences, hiddens, memories;
  for (Index direction = 0; direction < directions; ++direction) {
    Recurrence one(call, cell, direction, directions, batch);
    const Value states = one.run(x, way == "reverse" || direction == 1);
    const Index size = states.dims[2];
    sequences.push_back(reshaped(states, {steps, 1, batch, size}));
    hiddens.push_back(reshaped(one.hidden, {1, batch, size}));
    if (cell == Cell::lstm) memories.push_back(reshaped(one.memory, {1, batch, size}));
  }
  for (const auto* finals : {&hiddens, &memories}) {
    if (finals->empty()) continue;
    const Value all = concatenated(graph, *finals, 0);
    call.further_outputs.push_back(batch_first ? swapped(graph, all, 0, 1) : all);
  }
  const Value all = concatenated(graph, sequences, 1);
  return batch_first ? transposed(graph, all, {2, 0, 1, 3}) : all;
}

}  // namespace deept::detail::importing::operators
