// deept.Zonotope, with its regions and operators.

#include "zonotope.hpp"

#include <sstream>

#include <deept/verify/perturbation.hpp>

namespace python {
namespace {

using NumPyArray = nb::ndarray<nb::numpy, double>;

NumPyArray array_of(const Tensor& tensor) {
  auto values = std::make_unique<std::vector<double>>(tensor.values());
  const std::vector<std::size_t> shape(tensor.shape().extents().begin(), tensor.shape().extents().end());
  const nb::capsule owner(values.get(), [](void* held) noexcept { delete static_cast<std::vector<double>*>(held); });
  return {values.release()->data(), shape.size(), shape.data(), owner};
}

Z ball(nb::handle centre, nb::handle radius, nb::handle norm, const std::optional<std::vector<Index>>& rows) {
  const Tensor x = tensor_of(centre), radii = tensor_of(radius);
  const auto kind = nb::cast<deept::NormKind>(nb::module_::import_("deept._options").attr("norm_of")(norm));
  return computed([&] {
    const auto scale =
        deept::broadcast(deept::MultiNormZonotope<Float64, deept::L2>::point(radii), x.shape()).centre().values();
    if (std::ranges::max(scale) == 0 && std::ranges::min(scale) == 0) return Z::point(x);
    const deept::Perturbation moves{.norm = kind, .rows = rows.value_or(std::vector<Index>()), .scale = scale};
    return deept::visit_norm(kind, [&]<deept::Norm P>(P) {
      return Z(form_of(deept::region<deept::MultiNormZonotope<deept::Rigorous<Float64>, P>>(x, moves, 1)));
    });
  });
}

/// NumPy works out which entries `key` picks.
Z item(const Z& z, nb::handle key) {
  const nb::object all = nb::module_::import_("numpy").attr("arange")(z.size()).attr("reshape")(z.shape().extents());
  const Tensor picked = tensor_of(all[key]);
  const std::vector<double> entries = picked.values();
  return computed([&] { return take(z, {entries.begin(), entries.end()}, picked.shape()); });
}

/// Defines `z op other` and `other op z`, where `other` is a zonotope or an array.
template <class Operation>
void bind_operator(nb::class_<Z>& bound, const char* name, const char* reflected, Operation operation) {
  bound.def(name, [=](const Z& z, nb::handle other) {
    if (nb::isinstance<Z>(other)) return computed([&, second = nb::cast<Z>(other)] { return operation(z, second); });
    return computed([&, second = tensor_of(other)] { return operation(z, second); });
  });
  bound.def(reflected, [=](const Z& z, nb::handle other) {
    return computed([&, first = tensor_of(other)] { return operation(first, z); });
  });
}

void bind_arithmetic(nb::class_<Z>& bound) {
  bound.attr("__array_ufunc__") = nb::none();  // so that NumPy leaves `array + z` to the zonotope
  bind_operator(bound, "__add__", "__radd__", [](const auto& a, const auto& b) { return a + b; });
  bind_operator(bound, "__sub__", "__rsub__", [](const auto& a, const auto& b) { return a - b; });
  bind_operator(bound, "__mul__", "__rmul__", [](const auto& a, const auto& b) { return a * b; });
  bind_operator(bound, "__truediv__", "__rtruediv__", [](const auto& a, const auto& b) { return a / b; });
  bind_operator(bound, "__matmul__", "__rmatmul__", [](const auto& a, const auto& b) { return deept::matmul(a, b); });
  bound.def(
           "__neg__", [](const Z& z) { return -z; }, Computing())
      .def(
          "__abs__", [](const Z& z) { return deept::abs(z); }, Computing())
      .def(
          "__pow__", [](const Z& z, double exponent) { return deept::pow(z, exponent); }, Computing())
      .def("__getitem__", item, "key"_a.none())
      .def("__len__", [](const Z& z) { return z.shape()[0]; });
}

}  // namespace

void bind_zonotope(nb::module_& module) {
  nb::class_<Z> bound(
      module, "Zonotope",
      "A set of arrays. Zonotopes that come from one region share its symbols, so z - z is 0.\n\n"
      "All its arithmetic is rigorous. Operators take zonotopes, arrays and numbers, with NumPy's broadcasting.");
  bound.def_static("point", &zonotope_of, "value"_a, "The set that holds value alone.")
      .def_static("ball", ball, "centre"_a, "radius"_a, "norm"_a = 2, "rows"_a = nb::none(),
                  "A ball of norm 1, 2 or 'inf' around centre, or one around each of rows. The radius may be an array.")
      .def_static(
          "box",
          [](nb::handle lower, nb::handle upper) {
            return computed([least = tensor_of(lower), most = tensor_of(upper)] { return Z::box(least, most); });
          },
          "lower"_a, "upper"_a, "Every array between lower and upper.")
      .def_prop_ro("shape", [](const Z& z) { return nb::tuple(nb::cast(z.shape().extents())); })
      .def_prop_ro(
          "centre", [](const Z& z) { return array_of(z.centre()); }, nb::rv_policy::automatic)
      .def_prop_ro(
          "symbols", [](const Z& z) { return symbol_count(z); }, "How many noise symbols it has.")
      .def_prop_ro(
          "T", [](const Z& z) { return computed([&] { return transpose(z); }); }, "With its last two axes swapped.")
      .def(
          "bounds",
          [](const Z& z) {
            const auto [lower, upper] = computed([&] { return bounds(z); });
            return std::pair(array_of(lower), array_of(upper));
          },
          "The least and greatest value of each entry. They are infinite where it overflows or may be undefined.")
      .def(
          "explain", [](const Z& z) { return explain(z).half_widths; }, Computing(),
          "The mean half-width, by its cause.")
      .def(
          "recorded", [](const Z& z) { return recorded(z); }, Computing(),
          "The same set, such that lower_margin can walk back through all that is computed from it.")
      .def(
          "reshape",
          [](const Z& z, const nb::args& shape) {
            const nb::object resolved =
                nb::module_::import_("numpy").attr("empty")(z.size(), "bool").attr("reshape")(*shape);
            return computed([&, wanted = deept::Shape(nb::cast<std::vector<Index>>(resolved.attr("shape")))] {
              return reshape(z, wanted);
            });
          },
          "shape"_a, "As NumPy's.")
      .def(
          "transpose", [](const Z& z, const std::vector<Index>& axes) { return transpose(z, axes); }, "axes"_a,
          Computing(), "Axis a of the result is axis axes[a].")
      .def(
          "sum", [](const Z& z, Index axis) { return sum(z, axis); }, "axis"_a = -1, Computing(),
          "Along an axis, which stays, with one entry.")
      .def(
          "mean", [](const Z& z, Index axis) { return mean(z, axis); }, "axis"_a = -1, Computing(),
          "Along an axis, which stays, with one entry.")
      .def(
          "__repr__",
          [](const Z& z) {
            std::ostringstream text;
            text << "Zonotope" << z;
            return text.str();
          },
          Computing());
  bind_arithmetic(bound);
}

}  // namespace python
