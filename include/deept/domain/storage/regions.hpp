#pragma once

#include <cmath>
#include <vector>

#include <deept/backend/tensor.hpp>
#include <deept/domain/maps/noise.hpp>

namespace deept::detail {

template <Backend B>
AffineForm<B> point_form(const Tensor<B>& centre) {
  return {centre.shape(), buffer_of(centre)};
}

/// For each entry, its place among the entries of `rows`, or -1.
inline Ids places_in_rows(const char* function, const Shape& shape, const std::vector<Index>& rows) {
  Ids place(shape.size(), -1);
  const Index columns = shape.columns();
  for (Index i = 0; i < std::ssize(rows); ++i) {
    require(0 <= rows[i] && rows[i] < shape.rows(), function, ": row ", rows[i], " is outside shape ", shape);
    require(place[rows[i] * columns] < 0, function, ": row ", rows[i], " is named twice");
    std::iota(place.begin() + rows[i] * columns, place.begin() + (rows[i] + 1) * columns, i * columns);
  }
  return place;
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

/// Balls of `radius` around `rows` of `centre`: one for each row, or one around them all.
template <Backend B>
AffineForm<B> ball_form(const char* function, const Tensor<B>& centre, const std::vector<Index>& rows, double radius,
                        NormKind norm, bool one_for_each_row) {
  const auto r = checked_radius<ScalarOf<B>>(function, radius);
  const Shape& shape = centre.shape();
  const Ids place_of_entry = places_in_rows(function, shape, rows);
  AffineForm<B> x = point_form(centre);
  if (r == 0 || rows.empty()) return x;
  const Buffer<B, std::int32_t> places(place_of_entry);
  const auto* place = places.data();
  if (norm == NormKind::linf) {
    const auto half_widths = tabulate<B>(shape.size(), [=] DEEPT_HD(Index e) { return place[e] < 0 ? 0 : r; });
    return add_box(std::move(x), half_widths, "input", true);
  }
  const Index balls = one_for_each_row ? shape.rows() : 1;
  const Index size = shape.columns() * (one_for_each_row ? 1 : std::ssize(rows));
  const auto perturbed = [&](Index row) { return !one_for_each_row || place_of_entry[row * size] >= 0; };
  x.blocks.push_back(
      {fresh_layout({"input", true, norm, balls, size}, runs_of(shape.size() / balls, shape.size()), perturbed),
       tabulate<B>(shape.size(), size,
                   [=] DEEPT_HD(Index e, Index s) { return place[e] >= 0 && place[e] % size == s ? r : 0; })});
  return x;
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
