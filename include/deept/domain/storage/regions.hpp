#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include <deept/backend/tensor.hpp>
#include <deept/domain/maps/noise.hpp>

namespace deept::detail {

template <Backend B>
AffineForm<B> point_form(const Tensor<B>& centre) {
  return {centre.shape(), buffer_of(centre)};
}

inline void check_rows(const char* function, const Shape& shape, const std::vector<Index>& rows) {
  std::vector<bool> named(shape.rows());
  for (const Index row : rows) {
    require(0 <= row && row < shape.rows(), function, ": row ", row, " is outside shape ", shape);
    require(!named[row], function, ": row ", row, " is named twice");
    named[row] = true;
  }
}

/// `radius` as a scalar that is not smaller.
template <class T>
T checked_radius(const char* function, double radius) {
  require(radius >= 0 && radius <= std::numeric_limits<T>::max(), function,
          ": radius must be finite and not negative, but is ", radius,
          std::isfinite(radius) && radius > 0 ? ", beyond float32" : "");
  const auto rounded = static_cast<T>(radius);
  return rounded < radius ? std::nextafter(rounded, infinity<T>) : rounded;
}

/// A ball for each of `balls` equal runs of the entries, which reaches `radii[e]` along entry `e`.
template <Backend B>
AffineForm<B> stretched_form(const char* function, const Tensor<B>& centre, const std::vector<double>& radii,
                             NormKind norm, Index balls) {
  const Index size = centre.size();
  require(std::ssize(radii) == size, function, ": radii has ", radii.size(), " numbers for shape ", centre.shape());
  require(balls > 0 && size % balls == 0, function, ": shape ", centre.shape(), " does not split into ", balls,
          " balls");
  std::vector<ScalarOf<B>> rounded(size);
  Ids place_in_ball(size, -1), moving_in_ball(balls, 0);
  for (Index e = 0; e < size; ++e) {
    rounded[e] = checked_radius<ScalarOf<B>>(function, radii[e]);
    if (radii[e] > 0) place_in_ball[e] = moving_in_ball[e / (size / balls)]++;
  }
  AffineForm<B> x = point_form(centre);
  const Index symbols = std::ranges::max(moving_in_ball);
  if (symbols == 0) return x;
  const Buffer<B> reaches(rounded);
  if (norm == NormKind::linf) return add_box(std::move(x), reaches, "input", true);
  const Buffer<B, std::int32_t> places(place_in_ball);
  const auto* place = places.data();
  const auto* reach = reaches.data();
  const auto moves = [&](Index ball) { return moving_in_ball[ball] > 0; };
  x.blocks.push_back(
      {fresh_layout({"input", true, norm, balls, symbols}, runs_of(size / balls, size), moves),
       tabulate<B>(size, symbols, [=] DEEPT_HD(Index e, Index s) { return place[e] == s ? reach[e] : 0; })});
  return x;
}

/// Balls of `radius` around `rows` of `centre`: one for each row, or one around them all.
template <Backend B>
AffineForm<B> ball_form(const char* function, const Tensor<B>& centre, const std::vector<Index>& rows, double radius,
                        NormKind norm, bool one_for_each_row) {
  checked_radius<ScalarOf<B>>(function, radius);
  check_rows(function, centre.shape(), rows);
  const Index columns = centre.shape().columns();
  std::vector<double> radii(centre.size());
  for (const Index row : rows) std::fill_n(radii.begin() + row * columns, columns, radius);
  return stretched_form(function, centre, radii, norm, one_for_each_row ? centre.shape().rows() : 1);
}

template <Backend B>
AffineForm<B> box_form(const Tensor<B>& lower, const Tensor<B>& upper) {
  using T = ScalarOf<B>;
  require(lower.shape() == upper.shape(), "box: lower has shape ", lower.shape(), " but upper has ", upper.shape());
  std::vector<T> centre = lower.values(), radii = upper.values();
  for (Index e = 0; e < lower.size(); ++e) {
    const double l = centre[e], u = radii[e];
    require(l <= u, "box: the set is empty, since lower ", l, " exceeds upper ", u, " at entry ", e);
    centre[e] = static_cast<T>(l / 2 + u / 2);
    radii[e] = checked_radius<T>("box", std::max(u - centre[e], centre[e] - l));
  }
  return add_box<B>({lower.shape(), Buffer<B>(centre)}, Buffer<B>(radii), "input", true);
}

/// A row's ball has one generator for each candidate, from their mean to it, so each candidate is one of its corners.
template <Backend B>
AffineForm<B> hull_form(const std::vector<Tensor<B>>& candidates) {
  require(!candidates.empty(), "hull_of_rows: candidates is empty");
  const Index rows = std::ssize(candidates), columns = candidates[0].shape().columns();
  Index most = 1;
  for (const auto& row : candidates) {
    require(row.shape().columns() == columns, "hull_of_rows: shapes ", candidates[0].shape(), " and ", row.shape(),
            " differ in width");
    most = std::max(most, row.shape().rows());
  }
  typename Tensor<B>::Matrix centre(rows, columns), generators = Tensor<B>::Matrix::Zero(rows * columns, most);
  for (Index i = 0; i < rows; ++i) {
    const auto points = candidates[i].matrix();
    centre.row(i) = points.colwise().mean();
    generators.block(i * columns, 0, columns, points.rows()) = (points.rowwise() - centre.row(i)).transpose();
  }
  AffineForm<B> x = point_form(Tensor<B>(centre));
  if (most == 1) return x;
  const auto has_choice = [&](Index i) { return candidates[i].shape().rows() > 1; };
  x.blocks.push_back({fresh_layout({"input", true, NormKind::l1, rows, most}, runs_of(columns, x.size()), has_choice),
                      buffer_of(Tensor<B>(generators))});
  return x;
}

}  // namespace deept::detail
