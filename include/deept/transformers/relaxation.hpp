#pragma once

#include <deept/domain/storage/dual_norm.hpp>

namespace deept {

/// A band around a function on an interval: `|f(x) - (slope x + offset)| <= radius`.
/// A member that is not finite says that there is no band, and leaves the result unbounded.
template <class T>
struct Relaxation {
  T slope;
  T offset;
  T radius;
};

template <class T>
Relaxation(T, T, T) -> Relaxation<T>;

/// The narrowest band of a given slope around some points of a function's graph. It holds all of a smooth function
/// if they include both ends of the interval and every point between them where the derivative equals the slope.
template <class T>
class Band {
 public:
  DEEPT_HD explicit Band(T slope) : slope_(slope) {}

  /// Widens the band to hold the point `(x, y)`.
  DEEPT_HD Band& through(T x, T y) {
    const T offset = y - slope_ * x;
    if (!detail::is_finite(offset)) slope_ = detail::not_a_number<T>;
    lowest_ = offset < lowest_ ? offset : lowest_;
    highest_ = offset > highest_ ? offset : highest_;
    return *this;
  }

  DEEPT_HD Relaxation<T> relaxation() const { return {slope_, lowest_ / 2 + highest_ / 2, highest_ / 2 - lowest_ / 2}; }

 private:
  T slope_;
  T lowest_ = detail::infinity<T>;
  T highest_ = -detail::infinity<T>;
};

namespace detail {

template <class T>
DEEPT_HD Relaxation<T> no_relaxation() {
  return {0, 0, infinity<T>};
}

/// Whether a band is usable, in the backend's scalar `S`.
template <class S, class T>
DEEPT_HD bool is_bounded(const Relaxation<T>& band) {
  return is_finite(static_cast<S>(band.slope)) && is_finite(static_cast<S>(band.offset)) &&
         is_finite(static_cast<S>(band.radius)) && band.radius >= 0;
}

}  // namespace detail
}  // namespace deept
