#pragma once

#include <unistd.h>

#include <cmath>
#include <iostream>
#include <string>

#include "../format.hpp"
#include "../names.hpp"
#include "runtime/stopwatch.hpp"

namespace cli {

/// How far a run is, on stderr: a bar on a terminal, and elsewhere a line a minute if the run `is_kept`.
class Progress {
 public:
  Progress(double inputs, bool is_kept) : total_(inputs), logs_(is_kept) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  void add_work(double inputs) {
    worked_ += inputs;
    radius_ = 0;
  }

  /// What an earlier run did says nothing of the pace.
  void add_skipped(double inputs) { skipped_ += inputs; }

  /// The best that a search has found so far.
  void show_radius(double radius) {
    radius_ = radius;
    if (on_terminal_) show();
  }

  void show() {
    const double share = std::fmin((worked_ + skipped_) / total_, 1);
    std::string text = std::to_string(static_cast<int>(share * 100)) + '%';
    if (worked_ > 0) text += ", about " + duration(watch_.seconds() * (1 - share) * total_ / worked_) + " left";
    if (on_terminal_) {
      if (radius_ > 0) text += ", radius " + bound(radius_) + " so far";
      const auto done = static_cast<std::size_t>(share * 30);
      std::cerr << "\r[" + std::string(done, '#') + std::string(30 - done, ' ') + "] " + text + "\033[K";
    } else if (logs_ && since_line_.seconds() > 60) {
      std::cerr << "deept: " + text + '\n';
      since_line_ = {};
    }
  }

  void clear() const {
    if (on_terminal_) std::cerr << "\r\033[K";
  }

 private:
  static std::string duration(double seconds) {
    const auto whole = [](double count) { return std::to_string(std::llround(count)); };
    if (seconds < 100) return whole(seconds) + " s";
    return seconds < 6000 ? whole(seconds / 60) + " min" : whole(seconds / 3600) + " h";
  }

  double total_;
  double worked_ = 0;
  double skipped_ = 0;
  double radius_ = 0;
  bool logs_;
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  Stopwatch watch_;
  Stopwatch since_line_;
};

}  // namespace cli
