#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <span>
#include <vector>

#include <deept/backend/shape.hpp>

namespace python {

namespace nb = nanobind;
using namespace nb::literals;
using deept::Index;

using Numbers = nb::ndarray<const double, nb::c_contig, nb::device::cpu>;

inline std::span<const double> values_in(const Numbers& array) { return {array.data(), array.size()}; }
inline std::vector<Index> extents_of(const Numbers& array) {
  return {array.shape_ptr(), array.shape_ptr() + array.ndim()};
}

void bind_operators(nb::module_& module);
void bind_questions(nb::module_& module);
void bind_zonotope(nb::module_& module);
void bind_transformers(nb::module_& module);

}  // namespace python
