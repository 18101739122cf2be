#pragma once

#include <atomic>
#include <csignal>

namespace cli {

/// Set by a Ctrl-C that was caught.
inline std::atomic<bool> interrupted = false;

/// From now on the first Ctrl-C only sets that, and a second ends the process. One that is ignored stays so.
inline void catch_interruption() {
  struct sigaction action{};
  if (sigaction(SIGINT, nullptr, &action) != 0 || action.sa_handler == SIG_IGN) return;
  action.sa_handler = [](int) { interrupted = true; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, nullptr);
}

/// Ends the process as that Ctrl-C would have, so that a shell's loop stops too.
inline void pass_on_interruption() {
  if (interrupted) static_cast<void>(std::raise(SIGINT));
}

}  // namespace cli
