#pragma once

#include <optional>
#include <string>

#include <deept/graph/schedule.hpp>
#include <deept/verify/property.hpp>

namespace deept {

/// Whether something bad can happen, in the words of VNN-COMP.
enum class Answer {
  unknown,  ///< more time would not help: it comes within rounding of happening, or overflows, or memory is short
  unsat,    ///< it cannot, over the real numbers or in the types whose rounding a graph covers
  sat,      ///< it does at the witness, as a rigorous pass has confirmed
  timeout,  ///< time ran out, or the schedule's `interrupted` said to stop
};

/// What `verify` found.
struct Verification {
  Answer answer = Answer::unknown;
  std::optional<Witness> witness = {};  ///< with `sat` alone
  bool vacuous = false;                 ///< the set of inputs is empty, so that `unsat` says nothing of the network
  bool memory_limited = false;          ///< a pass did not fit within the memory limit
  std::optional<Index> unbounded_input = {};  ///< without an answer: an input, if any, whose range is infinite
  std::string unbounded_at = {};  ///< without an answer: the step, if any, that made a whole box's bounds infinite
};

struct VerifyOptions {
  double seconds = 60;  ///< may be infinite
  /// For passes of zonotopes, which are always rigorous and never narrowed. A small network of dense layers and ReLUs
  /// with few inputs needs none.
  Schedule schedule = {};
  unsigned seed = 0;  ///< of the attack
};

}  // namespace deept
