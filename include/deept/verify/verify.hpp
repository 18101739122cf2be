#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include <deept/verify/property/graph_chain.hpp>
#include <deept/verify/property/inquiry.hpp>

namespace deept {
namespace detail::branching {

inline void check_terms(const std::vector<LinearTerm>& terms, Index size, const char* side) {
  for (const LinearTerm& term : terms) {
    require(0 <= term.entry && term.entry < size, "verify: the property names ", side, ' ', term.entry, ", but has ",
            size);
    require(std::isfinite(term.coefficient), "verify: a coefficient of the property is ", term.coefficient);
  }
}

inline void check(const Property& property, Index inputs, Index outputs) {
  require(property.inputs == inputs && property.outputs == outputs, "verify: the property has ", property.inputs,
          " inputs and ", property.outputs, " outputs, but the network has ", inputs, " and ", outputs);
  for (const PropertyCase& one : property.cases) {
    require(std::ssize(one.lower) == inputs && std::ssize(one.upper) == inputs, "verify: a box of the property has ",
            one.lower.size(), " lower and ", one.upper.size(), " upper ends, for ", inputs, " inputs");
    const Box box = outer_box(written_box(one));
    require(box.lower.allFinite() && box.upper.allFinite(), "verify: the property's boxes must be finite");
    for (const Clause& clause : one.bad) {
      for (const Inequality& inequality : clause) {
        check_terms(inequality.inputs, inputs, "input");
        check_terms(inequality.outputs, outputs, "output");
        require(std::isfinite(inequality.bound), "verify: a bound of the property is ", inequality.bound);
      }
    }
  }
}

}  // namespace detail::branching

/// Whether any input in one of the property's boxes makes one of that box's clauses hold (docs/vnnlib.md). It attacks,
/// bounds, and then branches on inputs or neurons until time runs out. `unsat` accounts for rounding, and a witness
/// has been replayed through `network`, which takes inputs of shape `input`, as any `Zonotope`.
/// Throws if the property does not fit the network or has a number that is not finite, and `MemoryError` if a pass
/// would go past the memory limit.
template <Float64Network N>
Verification verify(const N& network, const Shape& input, const Property& property, const VerifyOptions& options = {}) {
  using namespace detail::branching;
  using B = typename N::BackendType;
  const detail::Deadline deadline(options.seconds);
  const Subject<B> subject(network, input);
  check(property, input.size(), outputs_of(subject, Eigen::VectorXd::Zero(input.size())).size());
  ReluChain chain;
  if constexpr (std::same_as<N, Graph<B>>) {
    if (std::any_of(property.cases.begin(), property.cases.end(), has_few_inputs)) chain = chain_of(network);
  }
  return inquire(subject, std::move(chain), property, options, deadline);
}

/// The same for a graph, which knows the shape of its input.
template <Backend B>
Verification verify(const Graph<B>& graph, const Property& property, const VerifyOptions& options = {}) {
  return verify(graph, graph.input_shape(), property, options);
}

}  // namespace deept
