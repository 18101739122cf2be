#pragma once

#include <chrono>

namespace runtime {

/// How long `tight` may branch on one input, unless `--timeout` says otherwise.
inline constexpr double default_branching_seconds = 60;

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace runtime
