#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include <deept/verify/circuit/from_graph.hpp>
#include <deept/verify/misclassified.hpp>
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
  for (const auto& [input, values] : property.choices) {
    check_terms({{input, 0}}, inputs, "input");
    for (const double value : values) require(std::isfinite(value), "verify: a choice of the property is ", value);
  }
  for (const PropertyCase& one : property.cases) {
    require(std::ssize(one.lower) == inputs && std::ssize(one.upper) == inputs, "verify: a box of the property has ",
            one.lower.size(), " lower and ", one.upper.size(), " upper ends, for ", inputs, " inputs");
    require(one.inner_lower.size() == one.inner_upper.size() &&
                (one.inner_lower.empty() || std::ssize(one.inner_lower) == inputs),
            "verify: a box of the property must have an inner end for each input, or none");
    const Box box = written_box(one), outer = outer_box(box);
    require(((outer.lower.array().isFinite() || box.lower.array() == -infinity<double>) &&
             (outer.upper.array().isFinite() || box.upper.array() == infinity<double>))
                .all(),
            "verify: each end of the property's boxes must be finite, or infinite away from the other");
    for (const Clause& clause : one.bad) {
      for (const Inequality& inequality : clause) {
        check_terms(inequality.inputs, inputs, "input");
        check_terms(inequality.outputs, outputs, "output");
        require(inequality.error >= 0, "verify: an error of the property is ", inequality.error);
        require(std::isfinite(inequality.bound), "verify: a bound of the property is ", inequality.bound);
      }
    }
  }
}

/// What `property` needs of a circuit.
inline circuit::Demand demand_of(const Property& property, const InputSet& inputs) {
  circuit::Demand demand{inputs.expressions(property.inputs), std::vector<bool>(property.outputs), true};
  for (const PropertyCase& one : property.cases) {
    for (const Clause& clause : one.bad) {
      for (const Inequality& each : clause) {
        const std::vector<LinearTerm>& terms = each.outputs;
        for (const LinearTerm& term : terms) demand.wanted[term.entry] = true;
        const bool compares = terms.size() == 2 && terms[0].coefficient == -terms[1].coefficient &&
                              each.inputs.empty() && each.bound == 0 && each.error == 0;
        demand.only_order = demand.only_order && (terms.empty() || compares);
      }
    }
  }
  return demand;
}

}  // namespace detail::branching

/// Whether any input in one of the property's boxes makes one of that box's clauses hold (docs/vnnlib.md). It attacks,
/// bounds, and then branches on inputs or neurons until time runs out. `unsat` accounts for rounding, and a
/// rigorous pass has confirmed a witness. `network` takes inputs of shape `input`, as any `Zonotope`.
/// Throws if the property does not fit the network or has a number that is not finite, or if it is about a float type
/// and the network is not a graph that covers that type's rounding.
template <Float64Network N>
Verification verify(const N& network, const Shape& input, const Property& property, const VerifyOptions& options = {}) {
  using namespace detail::branching;
  using B = typename N::BackendType;
  const StandardArithmetic arithmetic;
  const detail::Deadline deadline = detail::Deadline(options.seconds).or_sooner(detail::Deadline::of_this_thread());
  if constexpr (!std::same_as<N, Graph<B>>) {
    using Z = typename Subject<B>::Region;
    const auto steps = [&](Z x) { return detail::steps_of(network, std::move(x), options.schedule); };
    try {
      if (const auto graph = detail::trace<Z>(steps, input, options.schedule, {detail::input_type_of(network)}))
        return verify(*graph, input, property, options);
    } catch (const Interrupted&) {
      return {Answer::timeout};
    } catch (const MemoryError&) {
      return {.answer = Answer::unknown, .memory_limited = true};
    }
  }
  Subject<B> subject(network, input);
  subject.takes_only_its_type = property.input_type.has_value();
  detail::require(
      !(property.input_type || property.output_type) || subject.covers_runtime_rounding,
      "verify: the property is about a float type, but the network is over the real numbers; see graph_for");
  detail::require(property.input_type.value_or(subject.input_type) == subject.input_type,
                  "verify: the property's inputs are not of the network's type, ", name_of(subject.input_type));
  ReluChain chain;
  try {
    const auto outputs = subject.on_point(Subject<B>::Point::point(Tensor<B>::constant(input, 0)), {});
    check(property, input.size(), outputs.size());
    subject.inputs = InputSet(property);
    if constexpr (std::same_as<N, Graph<B>>) {
      const TimeLimit limit(deadline);
      const auto demand = demand_of(property, subject.inputs);
      // Those of a plain pass ignore their own rounding.
      if (!known_ranges_of(outputs).empty() && !demand.only_order)
        subject.known_outputs = detail::proved_outputs(network, Tensor<B>::constant(input, 0)).known;
      subject.as_circuit = detail::circuit::circuit_of(network, demand);
      subject.on_intervals = [&network, only_order = demand.only_order](detail::IntervalList x) {
        return graph_intervals(network, std::move(x), only_order);
      };
      const auto is_small = [&](const PropertyCase& one) {
        return free_inputs(subject, one) <= detail::branching::tuning::few_inputs;
      };
      if (subject.inputs.tied_inputs() == 0 && std::ranges::all_of(property.cases, is_small)) chain = chain_of(network);
    }
  } catch (const Interrupted&) {
    return {Answer::timeout};
  } catch (const MemoryError&) {
    return {.answer = Answer::unknown, .memory_limited = true};
  }
  const TimeLimit limit(deadline);
  return inquire(subject, std::move(chain), property, options);
}

/// The same for a graph, which knows the shape of its input.
template <Backend B>
Verification verify(const Graph<B>& graph, const Property& property, const VerifyOptions& options = {}) {
  return verify(graph, graph.input_shape(), property, options);
}

}  // namespace deept
