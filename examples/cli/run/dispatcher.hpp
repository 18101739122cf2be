#pragma once

#include <optional>

#include "../names.hpp"
#include "runtime/result.hpp"

namespace cli {

/// Where a worker gets its jobs, and leaves their results.
class Dispatcher {
 public:
  virtual ~Dispatcher() = default;

  /// Empty once there are no more.
  virtual std::optional<Job> take() = 0;
  /// As `Emit`. Returns false if the run has failed or been interrupted, so that further work would be lost.
  virtual bool deliver(const Result& result, double share) = 0;
  virtual void finish(Index index) = 0;
};

}  // namespace cli
