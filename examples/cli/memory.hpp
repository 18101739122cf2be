#pragma once

#include <cstddef>
#include <exception>
#include <string>

#include "runtime/memory_size.hpp"
#include "settings.hpp"

namespace cli {

/// Shares `--max-memory` between the files that are read, the zonotopes, and the rest of a pass.
class MemoryBudget {
 public:
  /// By default, `processes` on this machine share what is free.
  MemoryBudget(const Settings& settings, int processes);

  /// Sets the library's limit. Throws if the model cannot even be loaded.
  void enforce() const;

  /// Gives the zonotopes the share of the file of `--data`, once that is no longer held.
  void release_data();

  /// The message of `error`. One about memory says how much to ask for.
  std::string describe(const std::exception& error) const;

 private:
  std::string needs(const char* what, double bytes) const;

  double total_;
  double model_;
  double data_;
  double fixed_;
};

}  // namespace cli
