#pragma once

#include <optional>
#include <vector>

#include <deept/transformers/layer_norm.hpp>

// The norm of an input region that nothing else reads. Normalising maps a ball into a cap of the sphere, which is again
// a ball across u = c / |c|. That ball becomes the input from there on, and leaves no remainder (docs/tight.md, lemma
// 13).

namespace deept::detail {

namespace tuning {
inline constexpr double longest_reach_along = 0.9;  ///< as a share of a row's length
}  // namespace tuning

/// The coefficients of a block on the host, a row of the value at a time.
class RowGenerators {
 public:
  template <Backend B>
  RowGenerators(const Block<B>& block, Index columns)
      : values_(to_vector(block.coefficients())), columns_(columns), width_(block.width()) {}

  using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  Eigen::Map<const Matrix> operator[](Index row) const { return {&values_[row * columns_ * width_], columns_, width_}; }

 private:
  Eigen::VectorXd values_;
  Index columns_;
  Index width_;
};

/// `x`, whose one block is a box, with an l2 ball in place of each row's cube. Empty unless every row that moves is a
/// cube so large that its remainder would cost more than its corners do.
template <Backend B>
std::optional<AffineForm<B>> cubes_as_balls(AffineForm<B> x) {
  using T = ScalarOf<B>;
  constexpr double least_sine = 0.1;
  const Index n = x.shape.columns(), rows = x.size() / n;
  const Eigen::VectorXd sides = to_vector(x.blocks[0].coefficients()).cwiseAbs();
  const Eigen::VectorXd lengths = to_vector(row_lengths(subtract_mean<B>({x.shape, x.centre}).centre, rows));
  if (x.blocks[0].layout.kind().symbols() != (sides.array() != 0).count()) return std::nullopt;
  Eigen::VectorXd reaches(rows);
  for (Index r = 0; r < rows; ++r) {
    reaches[r] = sides[r * n] * std::sqrt(n) * length_padding<T>;
    if (!(sides.segment(r * n, n).array() == sides[r * n]).all()) return std::nullopt;
    if (reaches[r] != 0 && !(reaches[r] > least_sine * lengths[r])) return std::nullopt;
  }
  const Buffer<B> radii = to_buffer<B>(reaches);
  const T* radius = radii.data();
  x.blocks = {{fresh_layout({"input", true, NormKind::l2, rows, n}, runs_of(n, x.size()),
                            [&](Index r) { return reaches[r] != 0; }),
               tabulate<B>(x.size(), n, [=] DEEPT_HD(Index e, Index s) { return e % n == s ? radius[e / n] : 0; })}};
  return x;
}

/// For each row, its ball in `block`, or the number of balls if it does not move. Empty if two rows share a symbol,
/// or none moves.
inline std::optional<Ids> own_balls(const Layout& layout, const RowGenerators& generators, const Shape& shape) {
  const Origin& origin = layout.kind();
  Eigen::ArrayXXi uses = Eigen::ArrayXXi::Zero(origin.balls, origin.ball_size);
  const Ids balls = make_ids(shape.rows(), [&](Index r) {
    const auto list = layout.lists()[layout.list_of(r * shape.columns())];
    if (list.empty() || generators[r].isZero(0)) return origin.balls;
    uses.row(list[0].index) += (generators[r].array() != 0).colwise().any().cast<int>();
    return list[0].index;
  });
  return uses.maxCoeff() == 1 ? std::optional(balls) : std::nullopt;
}

/// Where a row `length u + dx` points.
struct Cap {
  double along;             ///< the row's length is within this of `length`, or its length along `u` is
  double least_cosine;      ///< of its angle with `u`
  Eigen::VectorXd factors;  ///< on the generators, such that their ball holds `dx_perp` over the row's length
};

/// For generators that are `radius` times the identity, the sine is at most `radius / length`.
inline std::optional<Cap> cap_of_l2_ball(const Eigen::Map<const RowGenerators::Matrix>& g, double length, double pad) {
  Index first = 0;
  const double radius = g.row(0).cwiseAbs().maxCoeff(&first), sine = pad * radius / length;
  const bool round = first + g.rows() <= g.cols() && (g.array() != 0).count() == g.rows() &&
                     (g.middleCols(first, g.rows()).diagonal().array() == radius).all();
  if (!round) return std::nullopt;
  return Cap{pad * radius, std::sqrt(1 - sine * sine), Eigen::VectorXd::Constant(g.cols(), pad / length)};
}

/// Dividing by the length along `u` is a projective map, which takes the hull of the corners to that of their images.
inline std::optional<Cap> cap_of_l1_ball(const Eigen::Map<const RowGenerators::Matrix>& g, const Eigen::VectorXd& u,
                                         double length, double pad) {
  const Eigen::VectorXd t = g.transpose() * u, factors = pad / (length - t.array().abs());
  const double tangent = ((g - u * t.transpose()).colwise().norm() * factors.asDiagonal()).maxCoeff();
  if (!(tangent <= 2 && g.allFinite())) return std::nullopt;
  return Cap{pad * t.cwiseAbs().maxCoeff(), 1 / std::hypot(1, tangent), factors};
}

/// The caps of all rows, with epsilon allowed for.
struct Caps {
  Eigen::VectorXd u;        ///< from float64, since the squares of a row may be beyond float32
  Eigen::VectorXd factors;  ///< for each row and symbol
  Eigen::VectorXd cosines;
  Eigen::VectorXd cosine_radii;
  Eigen::VectorXd moved_by_rounding;
};

/// Empty if a row's ball has no formula here, or comes near 0. `x` has the generators `given`, and `centred` is `x`
/// less its means.
template <Backend B>
std::optional<Caps> caps_of(const RowGenerators& given, const AffineForm<B>& centred, double epsilon) {
  const Block<B>& block = centred.blocks[0];
  const Index n = centred.shape.columns(), rows = centred.size() / n, width = block.width();
  const double pad = length_padding<ScalarOf<B>>;
  const RowGenerators generators(block, n);
  const Eigen::VectorXd centres = to_vector(centred.centre);
  const Eigen::VectorXd blurs =
      centred.rigorous() ? to_vector(row_lengths(centred.rounding, rows)) : Eigen::VectorXd::Zero(rows);
  Caps caps{centres, Eigen::VectorXd(rows * width), Eigen::VectorXd(rows), Eigen::VectorXd(rows),
            Eigen::VectorXd(rows)};
  for (Index r = 0; r < rows; ++r) {
    const double length = centres.segment(r * n, n).norm();
    caps.u.segment(r * n, n) = centres.segment(r * n, n) / length;
    const std::optional<Cap> cap = block.layout.kind().norm == NormKind::l1 || given[r].isZero(0)
                                       ? cap_of_l1_ball(generators[r], caps.u.segment(r * n, n), length, pad)
                                       : cap_of_l2_ball(given[r], length, pad);
    if (!cap || !(cap->along + blurs[r] + underflow_error < tuning::longest_reach_along * length &&
                  has_finite_cubes(length, epsilon)))
      return std::nullopt;
    const double near = length - cap->along, far = length + cap->along;
    const double low = cap->least_cosine * near / std::sqrt(near * near + epsilon);
    const double high = far / std::sqrt(far * far + epsilon);
    caps.factors.segment(r * width, width) = high * cap->factors;
    caps.cosines[r] = high / 2 + low / 2;
    caps.cosine_radii[r] = high / 2 - low / 2;
    caps.moved_by_rounding[r] = 4 * blurs[r] / (near - blurs[r]) + norm_error(n);
  }
  return caps;
}

/// What `unit_rows` gives for `x` less its means, but over new input symbols. Empty unless `x` is an input region in
/// which each row has one ball, and no symbol moves two rows.
template <Backend B>
std::optional<AffineForm<B>> unit_caps(const AffineForm<B>& region, double epsilon) {
  const Layout& layout = region.blocks[0].layout;
  if (region.blocks.size() > 1 || !layout.kind().is_input || layout.lists().origins().size() > 1 || layout.balls() > 1)
    return std::nullopt;
  const Index size = region.size(), n = region.shape.columns(), rows = size / n;
  const auto x = layout.kind().norm == NormKind::linf ? cubes_as_balls(unrecorded(region)) : unrecorded(region);
  if (!x || !is_aligned(x->blocks[0].layout, runs_of(n, size))) return std::nullopt;
  const RowGenerators given(x->blocks[0], n);
  const auto balls = own_balls(x->blocks[0].layout, given, x->shape);
  if (!balls) return std::nullopt;
  AffineForm<B> y = subtract_mean(*x);
  const auto caps = caps_of(given, y, epsilon);
  if (!caps) return std::nullopt;

  const Buffer<B> u = to_buffer<B>(caps->u);
  const Buffer<B> factors = to_buffer<B>(caps->factors);
  Origin origin = y.blocks[0].layout.kind();
  const Index none = origin.balls++;
  const auto g = coefficients_of(y.blocks[0]);
  const Coefficients<ScalarOf<B>> factor{factors.data(), g.width};
  const Block<B> block{
      fresh_layout(origin, make_ids(size, [&](Index e) { return (*balls)[e / n]; }),
                   [&](Index ball) { return ball != none; }),
      tabulate<B>(size, g.width, [=] DEEPT_HD(Index e, Index s) { return factor(e / n, s) * g(e, s); })};
  y = {region.shape, zeros<B>(size), {block}};
  if (region.rigorous()) y = made_rigorous(std::move(y));
  y = map_rows(std::move(y), without_part_along(u, filled<B>(1, rows, 1)));
  y.centre = scale_entries(u, to_buffer<B>(caps->cosines));
  if (y.rigorous())
    y = charge_error(std::move(y), scale_entries(filled<B>(1, size, 1), to_buffer<B>(caps->moved_by_rounding)));
  y = add_error(std::move(y),
                ball_block(scale_entries(u, to_buffer<B>(caps->cosine_radii)), runs_of(n, size), "layer norm"));
  return region.history ? newly_recorded(std::move(y)) : y;
}

/// `layer_norm`, for a value that nothing else reads: the result may share no symbol with `x`.
template <Zonotope Z>
Z layer_norm_of_region(Z x, const LayerNorm<BackendOf<Z>>& norm, const Options& options) {
  check_norm(norm, x.shape());
  if (divides_tightly(form_of(x), norm, options)) {
    if (auto caps = unit_caps(form_of(x), row_epsilon(norm))) return from_unit_rows(Z(std::move(*caps)), norm);
  }
  return layer_norm(std::move(x), norm, options);
}

}  // namespace deept::detail
