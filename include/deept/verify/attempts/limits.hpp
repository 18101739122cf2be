#pragma once

#include <deept/verify/attempts/attempt.hpp>
#include <deept/verify/attempts/unbounded_step.hpp>

namespace deept::detail {

namespace tuning {
inline constexpr int few_symbols = 1000;  ///< below this, a retry keeps none
inline constexpr Index most_symbols_on_retry = 100'000;
}  // namespace tuning

/// Runs attempts within the limits on time and memory, and remembers which of them bit.
class Limits {
 public:
  /// `work(schedule)`. Each time that memory runs out, this and all later work keeps half as many symbols. Then it goes
  /// without narrowing, and then this throws `MemoryError`.
  template <class Work>
  auto within_memory(Schedule schedule, const Work& work) {
    for (;; memory_limited = true) {
      const Index most = apply_to(schedule);
      try {
        return work(schedule);
      } catch (const MemoryError&) {
        if (most <= 0 && !std::exchange(may_narrow_, false)) throw;
        most_symbols_ = most > tuning::few_symbols ? std::min<Index>(most / 2, tuning::most_symbols_on_retry) : 0;
      }
    }
  }

  /// An attempt on `make_task()` within memory, or one that proves nothing if it is interrupted.
  template <class MakeTask>
  Attempt run(const MakeTask& make_task, const Schedule& schedule) {
    try {
      const Attempt made = within_memory(schedule, [&](const Schedule& each) { return attempt(make_task(), each); });
      timed_out = timed_out || made.interrupted;
      return made;
    } catch (const Interrupted&) {
      timed_out = true;
      return {-infinity<double>, not_a_number<double>, 1, true};
    }
  }

  /// The same, but an attempt that cannot fit just fails: a smaller ball takes fewer symbols.
  template <class MakeTask>
  Attempt run_in_search(const MakeTask& make_task, const Schedule& schedule) {
    try {
      return run(make_task, schedule);
    } catch (const MemoryError&) {
      memory_limited = true;
      return {-infinity<double>, not_a_number<double>, 1};
    }
  }

  /// The step to blame for a `margin` of -infinity, unless a limit is to blame.
  template <class MakeTask>
  std::string unbounded_at(double margin, const MakeTask& make_task, Schedule schedule) const {
    if (margin > -infinity<double> || timed_out) return "";
    apply_to(schedule);
    return unbounded_step(schedule, [&](const Schedule& watched) {
      const auto task = make_task();
      task.pass(task.region, watched);
    });
  }

  bool timed_out = false;
  bool memory_limited = false;

 private:
  /// Cuts `schedule` down to what has been seen to fit, and returns the most symbols that it then keeps.
  Index apply_to(Schedule& schedule) const {
    Index most = schedule.defaults.max_symbols = std::min(schedule.defaults.max_symbols, most_symbols_);
    for (auto& [layer, options] : schedule.layers) {
      options.max_symbols = std::min(options.max_symbols, most_symbols_);
      most = std::max(most, options.max_symbols);
    }
    if (!may_narrow_) schedule.narrowings = 0;
    return most;
  }

  bool may_narrow_ = true;
  Index most_symbols_ = std::numeric_limits<Index>::max();
};

}  // namespace deept::detail
