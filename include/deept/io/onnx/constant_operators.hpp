#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include <deept/io/onnx/call.hpp>

// The operators that make constants, or take nothing else: shape arithmetic.

namespace deept::detail::importing::operators {

inline Value constant(Call& call) {
  if (const auto tensor = call.tensor("value")) return *tensor;
  if (const auto list = call.list("value_ints")) return integers(*list);
  if (call.attribute<Index>("value_int") != nullptr) return reshaped(integers({call.integer("value_int")}), {});
  if (call.attribute<double>("value_float") != nullptr) return scalar(call.real("value_float", 0));
  const auto* list = call.attribute<std::vector<double>>("value_floats");
  require(list != nullptr, "it has no value of a supported kind");
  for (const float number : (*list)) require(!std::isnan(number), "it holds a NaN");
  return {{std::ssize(*list)}, data_type::float32, share(*list)};
}

inline Value constant_of_shape(Call& call) {
  return expanded(call.graph, reshaped(call.tensor("value").value_or(scalar(0)), {}), call.indices(0));
}

inline Value shape(Call& call) {
  const Value& x = call[0];
  const auto clamped = [&](Index axis) { return std::clamp<Index>(axis < 0 ? axis + x.rank() : axis, 0, x.rank()); };
  const Index start = clamped(call.integer("start", 0)), end = clamped(call.integer("end", x.rank()));
  return integers({x.dims.begin() + start, x.dims.begin() + std::max(start, end)});
}

inline Value range(Call& call) {
  const double start = call.number(0), limit = call.number(1), step = call.number(2);
  require(step != 0 && is_finite(start) && is_finite(limit) && is_finite(step), "the range has no end");
  const Index count = size_of({std::max<Index>(to_index(std::ceil((limit - start) / step)), 0)});
  const Value steps{{count}, call[0].type, call.graph.numbers(count, [](Index i) { return static_cast<double>(i); })};
  return sum(call.graph, product(call.graph, steps, call[2]), call[0]);
}

inline Value cumulative_sum(Call& call) {
  call.expect("exclusive", 0);
  call.expect("reverse", 0);
  Value x = call.constant(0);
  const Index axis = axis_of(to_index(call.number(1)), x.rank()), inner = size_of(x.dims, axis + 1, x.rank());
  call.graph.spend(x.size());
  std::vector<double> sums = *x.numbers;
  for (Index e = 0; e < std::ssize(sums); ++e) {
    if (e / inner % x.dims[axis] == 0) continue;
    const Rounded total = rounded_sum({sums[e - inner], x.error}, {sums[e], x.error});
    require(total.error == 0 && !std::isnan(total.number), "the sums must be exact");
    sums[e] = total.number;
  }
  x.numbers = share(std::move(sums));
  return x;
}

/// `f` of each pair of entries of two constants, as values of `type`.
template <class F>
Value decided(Call& call, Index second, int type, F f) {
  const Value& a = call.constant(0);
  const Value& b = call.constant(second);
  const Value result = *folded(
      call.graph, a, b, [&](Rounded x, Rounded y) { return Rounded{static_cast<double>(f(x.number, y.number))}; });
  return {result.dims, type, result.numbers};
}

inline Value modulo(Call& call) {
  const bool follows_divisor = call.integer("fmod", 0) == 0;
  require(!is_real(call[0].type), "only integers are supported");
  return decided(call, 1, call[0].type, [&](double x, double y) {
    const double rest = std::fmod(x, y);
    return follows_divisor && rest * y < 0 ? rest + y : rest;
  });
}

}  // namespace deept::detail::importing::operators
