#pragma once

#include <cmath>
#include <utility>

#include <deept/transformers/common/ranges.hpp>
#include <deept/transformers/exp.hpp>
#include <deept/transformers/pooling.hpp>

namespace deept {
namespace detail {

/// The exponential of values known not to be positive.
struct ExpUpToZero {
  DEEPT_HD Relaxation<double> operator()(double lower, double upper) const {
    return ExpRelaxation{}(std::fmin(lower, 0.0), std::fmin(upper, 0.0));
  }
};

/// The logarithm of values known to lie from 1 to `most`. It is concave, so its tangent at the middle and the ends
/// decide the band.
struct LogFromOne {
  double most;

  DEEPT_HD Relaxation<double> operator()(double lower, double upper) const {
    const double low = std::fmin(std::fmax(lower, 1.0), most), high = std::fmin(std::fmax(upper, 1.0), most);
    const double middle = low / 2 + high / 2;
    return Band<double>(1 / middle)
        .through(low, std::log(low))
        .through(middle, std::log(middle))
        .through(high, std::log(high))
        .relaxation();
  }
};

template <Backend B>
AffineForm<B> log_softmax(AffineForm<B> x) {
  const Shape shape = x.shape;
  const Index rows = shape.rows(), columns = shape.columns();
  const auto minus_each_row = [&](AffineForm<B> from, AffineForm<B> one_a_row) {
    return add(std::move(from), gather(scale(std::move(one_a_row), -1.0), runs_of(columns, shape.size()), shape));
  };
  x.shape = {rows, columns};
  x = minus_each_row(x, max_pool(x, {.size = {columns}}));
  AffineForm<B> sums = contract(elementwise(x, ExpUpToZero{}, "softmax"), filled<B>(1, columns, 1),
                                Contraction::row_major(1, rows, columns, 1), {rows, 1});
  x = minus_each_row(std::move(x), elementwise(std::move(sums), LogFromOne{static_cast<double>(columns)}, "softmax"));
  x.shape = shape;
  return x;
}

}  // namespace detail

/// The logarithm of the softmax of each row. The entries of a row share all new symbols with equal coefficients, so
/// their differences, and so a classifier's margins, are exactly those of `x`.
template <Zonotope Z>
Z log_softmax(Z x) {
  const auto step = detail::op::LogSoftmax{};
  if (detail::is_traced(x)) return detail::traced_step(step, x);
  return detail::limited(Z(detail::log_softmax(form_of(std::move(x)))), detail::range_of(step));
}

}  // namespace deept
