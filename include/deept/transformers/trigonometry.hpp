#pragma once

#include <deept/transformers/common/curves.hpp>

// Each adds one symbol an entry, with nearly the narrowest band of any slope.

namespace deept {

template <Zonotope Z>
Z sin(Z x) {
  return detail::curved(std::move(x), {detail::op::Curve::sin});
}

template <Zonotope Z>
Z cos(Z x) {
  return detail::curved(std::move(x), {detail::op::Curve::cos});
}

template <Zonotope Z>
Z atan(Z x) {
  return detail::curved(std::move(x), {detail::op::Curve::atan});
}

}  // namespace deept
