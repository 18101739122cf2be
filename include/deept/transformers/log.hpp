#pragma once

#include <deept/transformers/common/curves.hpp>

namespace deept {

/// The natural logarithm. Adds one symbol an entry. An entry that can be 0 or less becomes unbounded.
template <Zonotope Z>
Z log(Z x) {
  return detail::curved(std::move(x), {detail::op::Curve::log});
}

}  // namespace deept
