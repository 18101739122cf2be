#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <string>

#include <deept/domain/bounds.hpp>
#include <deept/domain/explain.hpp>
#include <deept/graph/pass.hpp>
#include <deept/transformers/tracing/tape.hpp>

namespace deept {
namespace detail {

template <Backend B>
bool has_infinite_bound(const AffineForm<B>& x) {
  return !to_vector(ends(x.centre, radii(x), 1)).allFinite();
}

}  // namespace detail

/// The options for each layer of a network.
struct Schedule {
  /// The same options for every layer.
  Schedule(const Options& options = {}) : defaults(options) {}

  /// DeepT-Combined (A.6): Precise, with fewer symbols, in the last layer, and Fast in the others.
  static Schedule combined(Options options = {}, Index precise_symbols = 10'000) {
    options.method = Method::fast;
    Schedule schedule(options);
    options.method = Method::precise;
    options.max_symbols = std::min(options.max_symbols, precise_symbols);
    schedule.layers[-1] = options;
    return schedule;
  }

  /// For layer `layer` of `count`.
  const Options& at(Index layer, Index count) const {
    for (const Index key : {layer, layer - count}) {
      if (const auto found = layers.find(key); found != layers.end()) return found->second;
    }
    return defaults;
  }

  /// A network calls this with each layer's output. Throws `Interrupted` if it is time to stop.
  template <Zonotope Z>
  void report(const Z& output) const {
    if (detail::is_traced(output)) return detail::tape_of(output).report(traced_value_of(output).node);
    if (interrupted && interrupted()) throw Interrupted();
    if (on_unbounded && detail::has_infinite_bound(form_of(output))) on_unbounded("");
    if (observer) observer(explain(output));
  }

  Options defaults;
  /// Exceptions, by layer: 0 is the first and -1 the last.
  std::map<Index, Options> layers;
  /// How often `certify` may follow a tight pass that failed with one over the part of the ball that it left open.
  int narrowings = 5;
  /// Whether `certify` first tries a tight pass that keeps few symbols. In a deep network that is several times
  /// quicker, and often enough, but its margin is lower. It does not if `layers` has exceptions.
  bool few_symbols_first = true;
  /// Whether `certify` and `certified_radius` account for rounding, which takes a float64 network.
  bool rigorous = false;
  /// Whether a final sigmoid, clamp, softmax or the like gets its range from backward passes over its operand. The
  /// verifiers turn this on where the question is about an output's own size.
  bool tunes_last_steps = false;
  /// The passes that a traced network goes without.
  Passes skipped_passes;
  /// If set, is asked after each layer whether to stop. `certify` then returns what it has, as timed out.
  std::function<bool()> interrupted;
  /// If set, is told where the width of each layer's output comes from, in order.
  std::function<void(const Explanation&)> observer;
  /// If set, is told the name of each step whose result is unbounded. That of a reported layer is empty.
  std::function<void(const std::string&)> on_unbounded;
};

}  // namespace deept
