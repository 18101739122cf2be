#pragma once

#include <deept/domain/norm.hpp>
#include <deept/verify/mondeq/shapes.hpp>

namespace deept::detail::sdp {

namespace tuning {
inline constexpr double column_weight = 0.3;  ///< of an input's own size, beside the objective's slope
inline constexpr double least_cover_weight = 1e-14;
inline constexpr double cover_ridge = 1e-8;
inline constexpr double least_cover_ridge = 1e-24;
}  // namespace tuning

/// An ellipsoid `p' K^-1 p <= 1` around `{V delta : |delta| <= 1}`. For an l1 or l2 ball, `K = V V'`. For a box,
/// `K = V diag(1 / d) V'` with any positive weights `d` that sum to 1. Those stand for the multipliers of the pixels,
/// so the programs have the order of the hidden layer and not that of the input. A ridge keeps `K` invertible.
class Cover {
 public:
  /// `slope` is roughly how the objective depends on `delta`, which suggests the first weights. It may be 0.
  Cover(const Matrix& V, NormKind norm, const Vector& slope)
      : V_(V), is_box_(norm == NormKind::linf), d_(Vector::Ones(V.cols())) {
    if (is_box_)
      d_ = weights_from(shares(slope.cwiseAbs2()) +
                        tuning::column_weight * shares(V.colwise().squaredNorm().transpose()));
    build();
  }

  bool is_box() const { return is_box_; }
  const Matrix& K() const { return K_; }

  /// The `delta` of least weighted length that gives `p`, from `K^-1 p`.
  Vector preimage(const Vector& pulled) const { return transposed_image_of(V_, pulled).cwiseQuotient(d_); }

  /// Moves the weights towards those that minimise `tr(moment K)`, by Frank-Wolfe's step for `round`, from 0.
  void reweight(const Matrix& moment, int round) {
    const Matrix moved = product_of(moment, V_);
    const Vector best = weights_from(moved.cwiseProduct(V_).colwise().sum().transpose());
    const double share = 2.0 / (round + 2);
    d_ = weights_from((1 - share) * d_.cwiseAbs2() + share * best.cwiseAbs2());
    build();
  }

 private:
  /// Positive numbers that sum to 1, in proportion to `sizes` if those make sense.
  static Vector shares(const Vector& sizes) {
    const Vector kept = sizes.cwiseMax(0) / sizes.cwiseMax(0).sum();
    const Vector floored =
        kept.allFinite() ? Vector(kept.cwiseMax(tuning::least_cover_weight)) : Vector(Vector::Ones(sizes.size()));
    return floored / floored.sum();
  }

  static Vector weights_from(const Vector& squares) { return shares(shares(squares).cwiseSqrt()); }

  void build() {
    K_ = shape_around(V_, d_);
    K_.diagonal().array() += tuning::cover_ridge * K_.diagonal().mean() + tuning::least_cover_ridge;
  }

  const Matrix& V_;
  bool is_box_;
  Vector d_;
  Matrix K_;
};

}  // namespace deept::detail::sdp
