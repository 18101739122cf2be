#pragma once

#include <algorithm>
#include <vector>

#include <deept/backend/shape.hpp>
#include <deept/domain/storage/layout.hpp>

namespace deept {

/// How a convolution or a pooling slides over the axes that follow the channels. A list has a number for each of them.
struct Window {
  std::vector<Index> size;
  std::vector<Index> strides = {};    ///< 1 if empty
  std::vector<Index> pads = {};       ///< before each axis, then after each; 0 if empty
  std::vector<Index> dilations = {};  ///< the distance between neighbouring taps; 1 if empty
  /// PyTorch's `ceil_mode`: a last window may hang over the padding, if it starts before it.
  bool round_up = false;
};

namespace detail {

/// A window along one axis.
struct WindowAxis {
  Index extent;
  Index size;
  Index stride;
  Index before;
  Index after;
  Index dilation;
  Index positions = 0;
};

/// Throws unless `window` fits a value of shape `(channels, ...)`.
inline std::vector<WindowAxis> window_axes(const Window& window, const Shape& shape) {
  const Index rank = shape.rank() - 1;
  require(rank > 0 && std::ssize(window.size) == rank, "window: a size of ", window.size.size(),
          " axes does not suit the axes after the channels of shape ", shape);
  const auto checked = [](const char* name, std::vector<Index> list, Index length, Index least) {
    if (list.empty()) list.assign(length, least);
    require(std::ssize(list) == length, "window: ", name, " must have ", length, " numbers, not ", list.size());
    for (const Index number : list)
      require(least <= number && number <= Index{1} << 30, "window: ", number, " is out of range for ", name);
    return list;
  };
  const auto size = checked("size", window.size, rank, 1), strides = checked("strides", window.strides, rank, 1),
             pads = checked("pads", window.pads, 2 * rank, 0),
             dilations = checked("dilations", window.dilations, rank, 1);
  std::vector<WindowAxis> axes;
  for (Index a = 0; a < rank; ++a) {
    WindowAxis axis{shape[a + 1], size[a], strides[a], pads[a], pads[rank + a], dilations[a]};
    const Index room = axis.before + axis.extent + axis.after - (axis.size - 1) * axis.dilation - 1;
    require(room >= 0, "window: it is larger than axis ", a + 1, " of shape ", shape, " with its padding");
    axis.positions = room / axis.stride + 1;
    if (window.round_up && room % axis.stride > 0 && axis.positions * axis.stride < axis.before + axis.extent)
      ++axis.positions;
    axes.push_back(axis);
  }
  return axes;
}

/// `shape`, with the number of windows along each axis after the first.
inline Shape windowed(const Window& window, const Shape& shape) {
  std::vector<Index> extents{shape[0]};
  for (const WindowAxis& axis : window_axes(window, shape)) extents.push_back(axis.positions);
  return Shape(extents);
}

/// Which entry of a channel each tap of each window reads.
class Taps {
 public:
  static constexpr Index padding = -1, overhang = -2;

  Taps(const Window& window, const Shape& shape)
      : positions_(windowed(window, shape).stride(0)), count_(Shape(window.size).size()), channel_(shape.stride(0)) {
    const Shape every_read{shape[0], positions_, count_};  // throws if they are too many to number
    const auto axes = window_axes(window, shape);
    places_ = make_ids(every_read.stride(0), [&](Index e) {
      Index position = e / count_, tap = e % count_, place = 0, step = 1;
      bool inside = true;
      for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
        const Index at = position % axis->positions * axis->stride + tap % axis->size * axis->dilation - axis->before;
        if (at >= axis->extent + axis->after) return overhang;
        inside = inside && 0 <= at && at < axis->extent;
        if (inside) place += at * step;
        position /= axis->positions, tap /= axis->size, step *= axis->extent;
      }
      return inside ? place : padding;
    });
    largest_places_ = make_ids(positions_, [&](Index position) {
      return *std::max_element(places_.begin() + position * count_, places_.begin() + (position + 1) * count_);
    });
  }

  Index positions() const { return positions_; }
  Index count() const { return count_; }
  Index place(Index position, Index tap) const { return places_[position * count_ + tap]; }

  /// The entry of the whole value, or -1 for a tap outside it.
  Index entry(Index channel, Index position, Index tap) const { return in_channel(channel, place(position, tap)); }

  /// The same, but a tap outside the value repeats another of its window. It is -1 only if all are outside.
  Index entry_or_other(Index channel, Index position, Index tap) const {
    return in_channel(channel, place(position, tap) >= 0 ? place(position, tap) : largest_places_[position]);
  }

 private:
  Index in_channel(Index channel, Index place) const { return place < 0 ? -1 : channel * channel_ + place; }

  Index positions_;
  Index count_;
  Index channel_;
  Ids places_;
  Ids largest_places_;
};

}  // namespace detail
}  // namespace deept
