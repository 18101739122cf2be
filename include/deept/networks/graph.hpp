#pragma once

#include <utility>

#include <deept/graph/running/run_graph.hpp>

// A `Graph` as a network, which every verifier takes.

namespace deept {

/// From the graph's input, in any shape of the same size, to its output. For a `Schedule`, each attention starts a
/// layer, before which symbols are reduced. Without attention each non-linear step starts one, and nothing is reduced.
template <Zonotope Z>
Z propagate(const Graph<BackendOf<Z>>& graph, Z x, const Schedule& schedule = {}) {
  return Z(detail::run_graph(graph, form_of(std::move(x)), schedule));
}

}  // namespace deept
