#pragma once

#include <deept/zonotope.hpp>

#include "bindings.hpp"

namespace python {

using Float64 = deept::EigenBackend<double>;
using Tensor = deept::Tensor<Float64>;
/// Python's one zonotope. No transformer reads the norm tag, so this holds balls of any norm.
using Z = deept::MultiNormZonotope<deept::Rigorous<Float64>, deept::L2>;

/// From whatever NumPy takes, or a PyTorch tensor. A number gets one axis.
inline Tensor tensor_of(nb::handle value) {
  const auto array = nb::cast<Numbers>(nb::module_::import_("deept._arrays").attr("as_floats")(value));
  return {array.ndim() > 0 ? deept::Shape(extents_of(array)) : deept::Shape{1}, values_in(array)};
}

/// Zeros for None.
inline Tensor tensor_or_zeros(nb::handle value, Index size) {
  return value.is_none() ? Tensor::constant({size}, 0) : tensor_of(value);
}

/// `work()`, while other Python threads run.
template <class Work>
auto computed(const Work& work) {
  const nb::gil_scoped_release released;
  const deept::StandardArithmetic arithmetic;
  return work();
}

/// A zonotope as it is, and anything else as a point.
inline Z zonotope_of(nb::handle value) {
  if (nb::isinstance<Z>(value)) return nb::cast<Z>(value);
  const Tensor point = tensor_of(value);
  return computed([&] { return Z::point(point); });
}

/// The call policy of a function whose arguments need no conversion.
using Computing = nb::call_guard<nb::gil_scoped_release, deept::StandardArithmetic>;

}  // namespace python
