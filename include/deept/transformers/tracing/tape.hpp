#pragma once

#include <functional>
#include <mutex>
#include <utility>
#include <vector>

#include <deept/domain/multi_norm_zonotope.hpp>
#include <deept/transformers/tracing/node.hpp>

// How a transformer notes itself as a node when an operand is being traced. One that does not still works: reading the
// operand ends the trace, and the network runs eagerly.

namespace deept::detail {

/// The steps of a network so far.
struct Tape : TraceState {
  explicit Tape(const Options& options) : defaults(options) {}

  [[gnu::noinline]] Index add(SpecNode node) {
    if (node.options && !node.is<op::Reduce>())
      node.options->max_symbols = defaults.max_symbols;  // nothing else reads it
    if (node.options == defaults) node.options = std::nullopt;
    const std::scoped_lock lock(mutex);
    nodes.push_back(std::move(node));
    return std::ssize(nodes) - 1;
  }

  void report(Index node) {
    const std::scoped_lock lock(mutex);
    nodes[node].reports = true;
  }

  /// Adds a test that must still pass when the network has returned.
  void depend_on(std::function<bool()> test) {
    const std::scoped_lock lock(mutex);
    tests.push_back(std::move(test));
  }

  const void* schedule = nullptr;  ///< that it is traced under
  std::vector<std::function<bool()>> tests;
  Options defaults;  ///< a step that is given these follows its layer's options instead
  Nodes nodes;
  std::mutex mutex;
};

template <Zonotope... Z>
bool is_traced(const Z&... values) {
  return ((traced_value_of(values).tape != nullptr) || ...);
}

/// That of a traced value.
template <Zonotope Z>
Tape& tape_of(const Z& x) {
  return static_cast<Tape&>(*traced_value_of(x).tape);
}

/// What an `op::Custom` node runs.
template <Backend B>
using CustomStep = std::function<AffineForm<B>(AffineForm<B>)>;

/// `f(x)`, with `x` as a zonotope. No transformer reads the norm tag, so one stands for all.
template <Backend B, class F>
auto as_zonotope(AffineForm<B> x, F f) {
  if constexpr (std::same_as<ScalarOf<B>, double>) {
    if (x.rigorous()) return f(MultiNormZonotope<Rigorous<B>, L2>(std::move(x)));
  }
  return f(MultiNormZonotope<B, L2>(std::move(x)));
}

/// All that a node has beside its operation, operands and shape.
struct StepExtras {
  std::optional<Options> options = {};
  std::any on_backend = {};
  Numbers weight = nullptr;
};

/// The result of `operation` on `operands`, of which at least one is traced.
template <Zonotope Z>
[[gnu::noinline]] Z traced_step(Operation operation, const std::vector<Z>& operands, const Shape& shape,
                                StepExtras extras = {}) {
  const auto first = std::ranges::find_if(operands, [](const Z& x) { return is_traced(x); });
  const std::shared_ptr<TraceState> state = traced_value_of(*first).tape;
  Tape& tape = tape_of(*first);
  SpecNode node{.operation = std::move(operation),
                .operands = {},
                .shape = shape,
                .weight = std::move(extras.weight),
                .on_backend = std::move(extras.on_backend),
                .options = extras.options};
  for (const Z& x : operands) {
    const TracedValue& value = traced_value_of(x);
    node.operands.push_back(
        value.tape == state
            ? value.node
            : tape.add({.operation = op::Given{}, .operands = {}, .shape = x.shape(), .on_backend = form_of(x)}));
  }
  return Z(shape, {state, tape.add(std::move(node))});
}

/// The same for one operand, whose shape the result keeps.
template <Zonotope Z>
Z traced_step(Operation operation, const Z& x, StepExtras extras = {}) {
  return traced_step<Z>(std::move(operation), {x}, x.shape(), std::move(extras));
}

/// A step that no pass looks into. It runs after the network's own function has returned, so it must own all it uses.
template <Zonotope Z>
Z traced_custom_step(const Z& x, const Shape& shape, bool entrywise, CustomStep<BackendOf<Z>> step) {
  return traced_step<Z>(op::Custom{x.shape(), entrywise}, {x}, shape, {.on_backend = std::move(step)});
}

}  // namespace deept::detail
