#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <utility>

#include <deept/graph/passes/recognise.hpp>
#include <deept/graph/running/run_graph.hpp>

namespace deept {
namespace detail {

/// The graph of what `network` does to a `Z` of `shape`, after all passes. Empty if it cannot be traced. One that was
/// traced in rigorous arithmetic also runs in plain.
template <Zonotope Z>
std::optional<Graph<BackendOf<Z>>> trace(const std::function<Z(Z)>& network, const Shape& shape,
                                         const Schedule& schedule, GraphTypes types = {}) {
  const auto tape = std::make_shared<Tape>(schedule.defaults);
  tape->schedule = &schedule;
  Index output = 0;
  Shape output_shape = shape;
  try {
    const Z y = network(Z(shape, {tape, tape->add({op::Input{}, {}, shape})}));
    if (traced_value_of(y).tape != tape) return std::nullopt;
    output = traced_value_of(y).node;
    output_shape = y.shape();
  } catch (const Untraceable&) {
    return std::nullopt;
  } catch (...) {
    if (!tape->failed) throw;  // the network may have wrapped that exception in one of its own
  }
  if (tape->failed || tape.use_count() > 1) return std::nullopt;  // or the network kept a value, to read later
  if (!std::ranges::all_of(tape->tests, [](const auto& test) { return test(); })) return std::nullopt;
  constexpr Index no_budget = std::numeric_limits<Index>::max();
  const GraphSpec spec(recognised(std::move(tape->nodes), output, no_budget, schedule.skipped_passes), output_shape,
                       types);
  return Graph<BackendOf<Z>>(spec, schedule.skipped_passes);
}

/// Whether a function under `schedule` can be a part of the graph on `tape`, which has one schedule for all its nodes.
inline bool can_join(const Tape& tape, const Schedule& schedule) {
  return tape.schedule == &schedule || (schedule.defaults == tape.defaults && schedule.layers.empty() &&
                                        schedule.skipped_passes.empty() && !schedule.observer && !schedule.interrupted);
}

/// `propagate`, unless `x` is traced and the network has `static constexpr bool traceable = false`.
template <class N, Zonotope Z>
// NOLINTNEXTLINE(performance-unnecessary-value-param): most networks take x by value, and reuse its memory
Z steps_of(const N& network, Z x, const Schedule& schedule) {
  constexpr bool has_propagate = requires {
    { propagate(network, std::move(x), schedule) } -> std::same_as<Z>;
  };
  static_assert(has_propagate,
                "a network needs this function in its own namespace: template <deept::Zonotope Z> Z propagate(const "
                "YourNetwork& network, Z x, const deept::Schedule& schedule)");
  if constexpr (requires { requires !N::traceable; }) traced_value_of(x).require_numbers();
  if constexpr (has_propagate) {
    return propagate(network, std::move(x), schedule);
  } else {
    return x;  // so that the message above is the only one
  }
}

}  // namespace detail

/// `network(x)`, with the best bounds that the library has: it traces `network` into a graph, applies the passes that
/// `schedule` does not skip, and runs that (docs/graphs.md). A norm of the input may give it new symbols, which the
/// result then does not share with `x`. The verifiers do this themselves.
///
/// If `network` reads a zonotope's numbers, as `bounds` does, it is called a second time, and runs eagerly. A plain
/// point has no bounds to tighten, so it always does.
template <Zonotope Z>
Z run_traced(const std::type_identity_t<std::function<Z(Z)>>& network, Z x, const Schedule& schedule = {}) {
  const bool joins = detail::is_traced(x) && detail::can_join(detail::tape_of(x), schedule);
  if (joins || form_of(x).is_point()) return network(std::move(x));  // a trace that it cannot join ends here
  const auto graph = detail::trace<Z>(network, x.shape(), schedule);
  return graph ? Z(detail::run_graph(*graph, form_of(std::move(x)), schedule)) : network(std::move(x));
}

}  // namespace deept
