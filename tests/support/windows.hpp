#pragma once

// Sliding windows over images, written as loops in any scalar: the definitions that the transformers are tested
// against.

#include <algorithm>
#include <vector>

#include "support/zonotopes.hpp"

namespace deept::test::plain {

/// A window of two axes over an image of shape `(channels, height, width)`. Every list of the window must be given.
struct Sliding {
  Shape image;
  Window window;

  Index positions(Index axis) const {
    const Index padded = window.pads[axis] + image[axis + 1] + window.pads[axis + 2];
    return (padded - (window.size[axis] - 1) * window.dilations[axis] - 1) / window.strides[axis] + 1;
  }

  /// Calls `visit(output channel, output entry, tap, place in a channel)` for each tap that is inside the image.
  template <class Visit>
  void each_tap(Index outputs, Visit visit) const {
    for (Index m = 0; m < outputs; ++m) {
      for (Index position = 0; position < positions(0) * positions(1); ++position) {
        for (Index tap = 0; tap < taps(); ++tap) {
          const Index i = at(0, position / positions(1), tap / window.size[1]);
          const Index j = at(1, position % positions(1), tap % window.size[1]);
          if (0 <= i && i < image[1] && 0 <= j && j < image[2])
            visit(m, m * positions(0) * positions(1) + position, tap, i * image[2] + j);
        }
      }
    }
  }

  /// `weight` has a row for each output channel.
  template <class T>
  std::vector<T> convolution(const std::vector<T>& x, const Matrix& weight) const {
    const Index inputs = weight.cols() / taps(), per_group = weight.rows() * inputs / image[0];
    std::vector<T> y(weight.rows() * positions(0) * positions(1));
    each_tap(weight.rows(), [&](Index m, Index e, Index tap, Index place) {
      for (Index c = 0; c < inputs; ++c)
        y[e] += weight(m, c * taps() + tap) * x[(m / per_group * inputs + c) * image.stride(0) + place];
    });
    return y;
  }

  template <class T>
  std::vector<T> average(const std::vector<T>& x, Padding padding) const {
    const Matrix ones = Matrix::Ones(image[0], taps());
    std::vector<T> y = convolution(x, ones);
    const std::vector<double> inside = convolution(std::vector<double>(x.size(), 1), ones);
    for (std::size_t e = 0; e < y.size(); ++e) y[e] = y[e] / (padding == Padding::counted ? taps() : inside[e]);
    return y;
  }

  template <class T>
  std::vector<T> largest(const std::vector<T>& x) const {
    std::vector<T> y(image[0] * positions(0) * positions(1), -HUGE_VAL);
    each_tap(image[0],
             [&](Index m, Index e, Index, Index place) { y[e] = std::max(y[e], x[m * image.stride(0) + place]); });
    return y;
  }

  Index taps() const { return window.size[0] * window.size[1]; }
  Index at(Index axis, Index position, Index tap) const {
    return position * window.strides[axis] + tap * window.dilations[axis] - window.pads[axis];
  }
};

/// Two channels of 2 by 3, under overlapping windows that hang over three edges.
inline Sliding small_sliding() { return {{2, 2, 3}, {{2, 2}, {1, 2}, {1, 0, 1, 1}, {1, 1}}}; }

inline std::vector<double> flat(const Matrix& x) { return {x.data(), x.data() + x.size()}; }
inline Matrix one_row(const std::vector<double>& x) { return Matrix::Map(x.data(), 1, std::ssize(x)); }

}  // namespace deept::test::plain
