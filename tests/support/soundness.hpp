#pragma once

// The one soundness test that every transformer takes.

#include <functional>
#include <vector>

#include "support/hunt.hpp"
#include "support/zonotopes.hpp"

namespace deept::test {

/// The operand that a transformer is tested on. Split its rows to get several operands that share symbols.
struct Operand {
  Index rows = 3;
  Index columns = 4;
  double centre = 0;  ///< entries lie within 1 of this
  std::vector<double> widths = {0, 1e-12, 1e-4, 0.1, 0.6, 3};
};

/// Every method, and every option that changes a formula.
inline std::vector<Options> all_options() {
  return {{.method = Method::fast},
          {.method = Method::fast, .sum_refinement = false, .order = DualNormOrder::lp_first},
          {.method = Method::precise},
          {.method = Method::tight}};
}

/// A zonotope whose entries move by about `width`. Style 0 has only an input ball, whose bounds are the easiest to
/// reach. Style 1 has one for each row. Style 2 adds errors of every structure: dense, for one row, and for one entry.
/// A rigorous one also gets a rounding radius that is far too large to be overlooked.
template <Zonotope Z>
Z random_zonotope(const Operand& operand, double width, int style, std::mt19937& random,
                  NormKind norm = Z::NormType::kind) {
  const Index rows = operand.rows, columns = operand.columns;
  const auto zero = [](Index r, Index c) { return TensorOf<Z>::constant({r, c}, 0); };
  const auto spread = [&](const Z& few, double scale) {
    return reshape(linear(few, random_matrix(rows * columns, few.size(), random, scale)), {rows, columns});
  };
  Z x = style == 1
            ? linear(balls_in<Z>(norm, zero(rows, 2), {0, rows - 1}, width), random_matrix(columns, 2, random, 0.5))
            : spread(balls_in<Z>(norm, zero(1, 3), {0}, width), style == 0 ? 0.5 : 0.125);
  if (style == 2) {
    const auto noise = [&](Index r, Index c) {
      return add_noise(Z::point(zero(r, c)), TensorOf<Z>::constant({1}, width));
    };
    x = x + spread(noise(1, 2), 0.125) + linear(noise(rows, 2), random_matrix(columns, 2, random, 0.125)) +
        0.125 * noise(rows, columns);

    const TensorOf<Z> generators = random_matrix(rows * columns, 2, random, width / 8);
    x = Z(
        detail::add_error(form_of(std::move(x)),
                          detail::ball_block(buffer_of(generators), detail::runs_of(columns, rows * columns), "ball")));
    if (Z::rigorous)
      x = Z(detail::charge_error(form_of(std::move(x)), detail::filled<BackendOf<Z>>(rows, columns, width / 8)));
  }
  return x + TensorOf<Z>(random_matrix(rows, columns, random).array() + operand.centre);
}

/// `z` as `centre + G xi` over the symbols of `origins`, with the radius of its other symbols.
template <Zonotope Z>
std::tuple<Eigen::VectorXd, Eigen::MatrixXd, Eigen::VectorXd> affine_map(const Z& z,
                                                                         const std::vector<OriginPtr>& origins) {
  const Z flat = reshape(z, {z.size(), 1}), moving = flat - flat.centre();
  SymbolValues values;
  for (const auto& origin : origins) values.set(origin, std::vector<double>(origin->symbols()));
  Eigen::MatrixXd G(z.size(), 0);
  for (const auto& origin : origins) {
    std::vector<double> unit(origin->symbols());
    for (double& symbol : unit) {
      symbol = 1;
      values.set(origin, unit);
      G.conservativeResize(Eigen::NoChange, G.cols() + 1);
      G.rightCols(1) = to_matrix(substitute(moving, values).centre());
      symbol = 0;
    }
    values.set(origin, unit);
  }
  return {to_matrix(flat.centre()), G, half_widths(substitute(moving, values))};
}

using Exact = std::function<Matrix(const Matrix&)>;

/// A promise with its operand and function filled in.
template <Zonotope Z>
Promise promise_about(const Z& x, const Exact& exact) {
  Promise promise;
  promise.origins = origins(x);
  std::tie(promise.x0, promise.X, std::ignore) = affine_map(x, promise.origins);
  if (Z::rigorous) {  // the operand may be anywhere within its rounding
    promise.origins.push_back(std::make_shared<const Origin>(Origin{"rounding", false, NormKind::linf, x.size(), 1}));
    promise.X.conservativeResize(Eigen::NoChange, promise.X.cols() + x.size());
    promise.X.rightCols(x.size()) = detail::to_vector(form_of(x).rounding).asDiagonal();
  }
  promise.exact = [exact, shape = x.shape()](const Eigen::VectorXd& flat) -> Eigen::VectorXd {
    const Matrix result = exact(Matrix::Map(flat.data(), shape.rows(), shape.columns()));
    return Eigen::VectorXd::Map(result.data(), result.size());
  };
  return promise;
}

/// Checks that `y` holds `exact(x)` for every value of the symbols of `x`, with those symbols fixed in `y` too: entry
/// by entry, and along random directions, which catch an error symbol that is wrongly shared.
template <Zonotope Z>
void check_holds(const Z& x, const Z& y, const Exact& exact, std::mt19937& random) {
  Promise promise = promise_about(x, exact);
  promise.directions.resize(y.size() + 8, y.size());
  promise.directions << Matrix::Identity(y.size(), y.size()), random_matrix(8, y.size(), random);

  std::tie(promise.y0, promise.Y, promise.slack) =
      affine_map(linear(reshape(y, {y.size()}), promise.directions), promise.origins);
  REQUIRE(promise.exact(promise.x0).size() == y.size());
  REQUIRE(promise.slack.allFinite());
  CHECK(worst_violation(promise, random()) <= tolerance<typename Z::Scalar>);
}

/// Runs `check_holds` on seeded operands of every norm, style and width. A point must also stay a point.
template <Zonotope Z>
void check_sound(const std::function<Z(const Z&)>& transformer, const Exact& exact, const Operand& operand = {}) {
  unsigned seed = 0;
  for (const double width : operand.widths) {
    for (int kind = 0; kind < (width > 0 ? 9 : 1); ++kind, ++seed) {
      const int style = kind % 3;
      const NormKind norm = all_norms[kind / 3];
      CAPTURE(seed, width, style, norm);
      std::mt19937 random(seed);
      const Z x = random_zonotope<Z>(operand, width, style, random, norm), y = transformer(x);
      check_holds(x, y, exact, random);
      if (width == 0) CHECK(half_widths(y).maxCoeff() <= (Z::rigorous ? 1e-7 : 1e-12));
    }
  }
}

/// The same under each of `all_options`.
template <Zonotope Z>
void check_sound_with_options(const std::function<Z(const Z&, const Options&)>& transformer, const Exact& exact,
                              const Operand& operand = {}) {
  int variant = 0;
  for (const Options& options : all_options()) {
    CAPTURE(variant++);
    check_sound<Z>([&](const Z& x) { return transformer(x, options); }, exact, operand);
  }
}

/// Checks a relaxation against a table of its function, on every interval between two of `ends`.
template <class Relax>
void check_relaxation(Relax relax, const std::function<double(double)>& function, const std::vector<double>& ends) {
  for (const double lower : ends) {
    for (const double upper : ends) {
      if (upper < lower) continue;
      CAPTURE(lower, upper);
      const auto band = relax(lower, upper);
      double worst = 0;
      for (int i = 0; i <= 400; ++i) {
        const double x = std::lerp(lower, upper, i / 400.0), y = function(x);
        const double excess = std::abs(y - band.slope * x - band.offset) - band.radius;
        const double relative = excess / (1e-300 + std::abs(y) + std::abs(band.offset) + band.radius);
        if (!(relative <= worst)) worst = std::isnan(relative) ? HUGE_VAL : relative;
      }
      CHECK(worst <= 1e-13);
    }
  }
}

}  // namespace deept::test
