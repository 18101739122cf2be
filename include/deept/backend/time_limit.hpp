#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <limits>

#include <deept/error.hpp>

namespace deept {
namespace detail {

/// A moment after which work should stop.
class Deadline {
 public:
  /// `seconds` from now, which may be infinite.
  explicit Deadline(double seconds) : end_(seconds) {
    require(seconds >= 0, "seconds must not be negative, but is ", seconds);
    if (seconds < never) end_ += now();
  }

  /// As soon as `stop` is set. It refers to that.
  explicit Deadline(const std::atomic<bool>& stop) : stop_(&stop) {}

  static Deadline none() { return {}; }

  /// That of the calling thread's `TimeLimit`s.
  static Deadline& of_this_thread() {
    thread_local Deadline deadline;
    return deadline;
  }

  double seconds_left() const {
    if (stop_ != nullptr && *stop_) return 0;
    return end_ < never ? std::max(end_ - now(), 0.0) : never;
  }
  bool passed() const { return seconds_left() == 0; }
  Deadline or_sooner(Deadline other) const {
    other.end_ = std::min(end_, other.end_);
    if (other.stop_ == nullptr) other.stop_ = stop_;
    return other;
  }

 private:
  static constexpr double never = std::numeric_limits<double>::infinity();

  constexpr Deadline() = default;

  static double now() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
  }

  double end_ = never;
  const std::atomic<bool>* stop_ = nullptr;
};

/// Every allocation and every large matrix product calls this, so no pass goes long without it.
inline void check_time_limit() {
  if (Deadline::of_this_thread().passed()) throw Interrupted();
}

}  // namespace detail

/// While this lives, the calling thread's work stops once `seconds` have passed, even within a transformer. A verifier
/// then returns what it has, as timed out, and anything else throws `Interrupted`. Of several limits the earliest
/// counts.
class TimeLimit {
 public:
  explicit TimeLimit(double seconds) : TimeLimit(detail::Deadline(seconds)) {}
  /// Time is up once another thread sets `stop`, which must outlive this. Of several flags the latest counts.
  explicit TimeLimit(const std::atomic<bool>& stop) : TimeLimit(detail::Deadline(stop)) {}
  explicit TimeLimit(const detail::Deadline& deadline) : before_(detail::Deadline::of_this_thread()) {
    detail::Deadline::of_this_thread() = before_.or_sooner(deadline);
  }
  TimeLimit(const TimeLimit&) = delete;
  TimeLimit& operator=(const TimeLimit&) = delete;
  ~TimeLimit() { detail::Deadline::of_this_thread() = before_; }

  /// Until the calling thread's earliest limit. Infinite if it has none.
  static double seconds_left() { return detail::Deadline::of_this_thread().seconds_left(); }

 private:
  detail::Deadline before_;
};

}  // namespace deept
