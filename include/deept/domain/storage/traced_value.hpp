#pragma once

#include <atomic>
#include <memory>

#include <deept/backend/backend.hpp>
#include <deept/error.hpp>

// While a network is traced (graph/trace.hpp), its zonotopes have a shape and no numbers.

namespace deept::detail {

/// Thrown at a step that a graph cannot hold. The network then runs eagerly.
class Untraceable : public Error {
 public:
  Untraceable() : Error("this zonotope stands for a node of a graph that is being traced, and has no numbers") {}
};

/// The part of a `Tape` that a zonotope needs.
struct TraceState {
  std::atomic<bool> failed = false;  ///< remembered, since the network might catch the exception
};

/// The node that a zonotope stands for, if it has a `tape`.
struct TracedValue {
  std::shared_ptr<TraceState> tape = nullptr;
  Index node = 0;

  /// Whatever reads a zonotope's numbers calls this first, so no step can be left out of a graph unnoticed.
  void require_numbers() const {
    if (tape) give_up();
  }

 private:
  [[noreturn]] [[gnu::noinline]] void give_up() const {
    tape->failed = true;
    throw Untraceable();
  }
};

}  // namespace deept::detail
