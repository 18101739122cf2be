#pragma once

#include <numeric>
#include <type_traits>
#include <utility>
#include <vector>

#include <deept/backend/rigorous.hpp>
#include <deept/backend/standard_arithmetic.hpp>
#include <deept/backend/tensor.hpp>
#include <deept/domain/storage/known_ranges.hpp>
#include <deept/domain/storage/regions.hpp>
#include <deept/domain/storage/traced_value.hpp>

namespace deept {

/// The set of arrays `centre + sum_g B_g xi_g`, where each `xi_g` ranges over a unit ball of its own (DeepT, section
/// 4). `P` is the norm of the input balls; transformers add l-inf symbols and l2 balls for their errors.
///
/// Zonotopes that come from one region share its symbols, which is how they stay correlated. A value never changes,
/// copies are cheap, and threads may share them. Transformers take their operand by value: `std::move` one that you no
/// longer need, and its memory is reused.
///
/// An entry whose bounds overflow or are undefined stays unbounded through every later transformer, and never
/// certifies.
template <Backend Arithmetic, Norm P>
class MultiNormZonotope {
  using B = typename detail::PlainBackend<Arithmetic>::Type;

 public:
  /// The first template argument, which may be `Rigorous`, and the backend under it, which holds the numbers.
  using ArithmeticType = Arithmetic;
  using BackendType = B;
  using NormType = P;
  using Scalar = ScalarOf<B>;
  static constexpr bool rigorous = !std::same_as<Arithmetic, B>;

  /// The set that holds `value` alone. Propagating it is plain inference.
  static MultiNormZonotope point(const Tensor<B>& value) { return started(detail::point_form(value)); }

  /// One ball around the whole of `centre`. Like all balls here, throws unless `radius` is finite and not negative.
  static MultiNormZonotope ball(const Tensor<B>& centre, double radius) {
    std::vector<Index> rows(centre.shape().rows());
    std::iota(rows.begin(), rows.end(), 0);
    return started(detail::ball_form("ball", centre, rows, radius, P::kind, false));
  }

  /// A ball around one row, such as a token's embedding. The other rows are fixed.
  static MultiNormZonotope ball_around_row(const Tensor<B>& centre, Index row, double radius) {
    return started(detail::ball_form("ball_around_row", centre, {row}, radius, P::kind, false));
  }

  /// One ball around several rows, which share its radius between them.
  static MultiNormZonotope ball_around_rows(const Tensor<B>& centre, const std::vector<Index>& rows, double radius) {
    return started(detail::ball_form("ball_around_rows", centre, rows, radius, P::kind, false));
  }

  /// An independent ball around each of several rows.
  static MultiNormZonotope ball_around_each_row(const Tensor<B>& centre, const std::vector<Index>& rows,
                                                double radius) {
    return started(detail::ball_form("ball_around_each_row", centre, rows, radius, P::kind, true));
  }

  /// A ball that is stretched to reach `radii[e]` along each entry, so that an entry with 0 is fixed. With several
  /// `balls`, each of so many equal runs of the entries has its own.
  static MultiNormZonotope stretched_ball(const Tensor<B>& centre, const std::vector<double>& radii, Index balls = 1) {
    return started(detail::stretched_form("stretched_ball", centre, radii, P::kind, balls));
  }

  /// Every array between `lower` and `upper`, whatever `P` is. Throws if there is none.
  static MultiNormZonotope box(const Tensor<B>& lower, const Tensor<B>& upper) {
    return started(detail::box_form(lower, upper));
  }

  /// Covers every matrix whose row `i` lies in the convex hull of the rows of `candidates[i]`, with one small l1 ball a
  /// row.
  static MultiNormZonotope hull_of_rows(const std::vector<Tensor<B>>& candidates)
    requires std::same_as<P, L1>
  {
    return started(detail::hull_form(candidates));
  }

  const Shape& shape() const { return form_.shape; }
  Index size() const { return form_.size(); }
  Tensor<B> centre() const { return {form_.shape, form_of(*this).centre}; }

  // For the library's own transformers.
  explicit MultiNormZonotope(detail::AffineForm<B> form) : form_(std::move(form)) {
    detail::require<Error>(form_.rigorous() == rigorous, "MultiNormZonotope: a transformer lost track of rounding");
    detail::require<Error>(!rigorous || detail::has_standard_arithmetic(),
                           "rigorous arithmetic needs a thread that rounds to nearest and keeps subnormal numbers; "
                           "hold a deept::StandardArithmetic");
  }
  explicit MultiNormZonotope(detail::Ranged<B> value) : MultiNormZonotope(std::move(value.form)) {
    known_ = std::move(value.known);
  }
  MultiNormZonotope(const Shape& shape, detail::TracedValue value) : form_{shape, {}}, traced_(std::move(value)) {}
  friend const detail::AffineForm<B>& form_of(const MultiNormZonotope& z) {
    z.traced_.require_numbers();
    return z.form_;
  }
  friend detail::AffineForm<B> form_of(MultiNormZonotope&& z) {
    z.traced_.require_numbers();
    return std::move(z.form_);
  }
  friend const detail::KnownRanges& known_ranges_of(const MultiNormZonotope& z) { return z.known_; }
  friend detail::Ranged<B> ranged(MultiNormZonotope z) {
    z.traced_.require_numbers();
    return {std::move(z.form_), std::move(z.known_)};
  }
  friend const detail::TracedValue& traced_value_of(const MultiNormZonotope& z) { return z.traced_; }

 private:
  static MultiNormZonotope started(detail::AffineForm<B> form) {
    if constexpr (rigorous) form = detail::made_rigorous(std::move(form));
    return MultiNormZonotope(std::move(form));
  }

  detail::AffineForm<B> form_;
  detail::KnownRanges known_;
  detail::TracedValue traced_;
};

/// Any `MultiNormZonotope`.
template <class Z>
concept Zonotope = std::same_as<Z, MultiNormZonotope<typename Z::ArithmeticType, typename Z::NormType>>;

/// The backend that holds the numbers of `Z`, which is never `Rigorous`.
template <Zonotope Z>
using BackendOf = typename Z::BackendType;

/// The type of the weights that go with `Z`.
template <Zonotope Z>
using TensorOf = Tensor<BackendOf<Z>>;

}  // namespace deept
