#pragma once

#include <memory>

#include "loaded_model.hpp"
#include "verifier.hpp"

namespace runtime {

/// Answers one request on many inputs. Threads may share it.
class Runner {
 public:
  /// Refers to both. The model has been asked to `suit` the request.
  Runner(const Request& request, const LoadedModel& model);

  /// Goes through the positions in order. Throws if the input is bad.
  void run(const Job& job, const Input& input, const Emit& emit) const;

 private:
  const Request& request_;
  const LoadedModel& model_;
  std::unique_ptr<const Verifier> verifier_;  // null if the network depends on the input
};

}  // namespace runtime
