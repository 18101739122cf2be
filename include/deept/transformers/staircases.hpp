#pragma once

#include <deept/transformers/arithmetic.hpp>
#include <deept/transformers/common/curves.hpp>

// Functions that jump. Each adds one symbol for each entry whose range holds a jump, and has a gradient of 0.

namespace deept {

/// -1, 0 or 1.
template <Zonotope Z>
Z sign(Z x) {
  return detail::curved(std::move(x), {detail::op::Curve::sign});
}

template <Zonotope Z>
Z floor(Z x) {
  return detail::curved(std::move(x), {detail::op::Curve::floor});
}

template <Zonotope Z>
Z ceil(Z x) {
  return -floor(-std::move(x));
}

/// To the nearest whole number, and from a half to the even one.
template <Zonotope Z>
Z round(Z x) {
  return detail::curved(std::move(x), {detail::op::Curve::round});
}

/// 1 where `a > b`, and 0 elsewhere. Either may be a tensor or a number, as for `a - b`.
template <class A, class C>
  requires Zonotope<A> || Zonotope<C>
auto greater(const A& a, const C& b) {
  return detail::curved(a - b, {detail::op::Curve::step});
}

/// 1 where `a < b`, and 0 elsewhere.
template <class A, class C>
  requires Zonotope<A> || Zonotope<C>
auto less(const A& a, const C& b) {
  return greater(b, a);
}

/// 1 where `a >= b`, and 0 elsewhere.
template <class A, class C>
  requires Zonotope<A> || Zonotope<C>
auto greater_equal(const A& a, const C& b) {
  return 1.0 - greater(b, a);
}

/// 1 where `a <= b`, and 0 elsewhere.
template <class A, class C>
  requires Zonotope<A> || Zonotope<C>
auto less_equal(const A& a, const C& b) {
  return 1.0 - greater(a, b);
}

/// 1 where `a == b`, and 0 elsewhere.
template <class A, class C>
  requires Zonotope<A> || Zonotope<C>
auto equal(const A& a, const C& b) {
  return greater_equal(a, b) - greater(a, b);
}

}  // namespace deept
