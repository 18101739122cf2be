#pragma once

#include <optional>

#include <deept/domain/maps/linear_maps.hpp>
#include <deept/domain/maps/noise.hpp>
#include <deept/verify/search/neurons.hpp>

// A pass that fails still shows where a counterexample would have to lie: its margin is at least `g . xi + constant`,
// so only in a cap of the ball. A pass over that cap has smaller errors, and is linearised where it matters
// (docs/tight.md, lemma 16).

namespace deept::detail {

namespace tuning {
inline constexpr double narrowing_gain = 0.87;   ///< the most that narrowing adds, as a share of the margin's fall
inline constexpr double branching_gain = 0.3;    ///< the same for branching, as a share of its room
inline constexpr double flatter_plane = 0.75;    ///< a second plane's share of the margin's slope
inline constexpr double cap_energy_floor = 0.3;  ///< as a share of the mean
inline constexpr double cap_clearance = 1e-3;    ///< as a share of the plane's slope
inline constexpr double highest_cap = 0.99;
inline constexpr double lowest_cap = 0.05;  ///< one that starts nearer the middle is not worth a pass
}  // namespace tuning

/// Bounds the terms that turning a row of generators adds up, in lengths of that row.
inline constexpr double turning_terms = 16;
/// What is promised outside a cap leaves room for the rounding of its height and direction: the cap reaches farther by
/// a clearance, of which only this share counts, and which must be at least that share of the margin's centre.
inline constexpr double promised_clearance = 0.99, least_clearance = 1e-9;

/// Whether `region` is one l2 or l-inf origin, small enough to be turned by a dense matrix.
template <Backend B>
bool can_narrow(const AffineForm<B>& region) {
  return region.blocks.size() == 1 && region.blocks[0].layout.lists().origins().size() == 1 &&
         InputTerms::costs_for(main_input(region).get()) == InputTerms::Costs::squares &&
         main_input(region)->symbols() <= InputTerms::most_symbols;
}

/// One margin of a tight pass, with a tuned backward pass on it.
template <Backend B>
class MarginBound {
 public:
  /// Entry `k` of `margins`, of which `forward` is a lower bound. The tuning ends once the bound is above `enough`.
  MarginBound(const AffineForm<B>& margins, Index k, double forward, double enough = infinity<double>)
      : input_(main_input(margins)),
        centre_(to_vector(margins.centre)[k]),
        forward_(forward),
        weights_(to_buffer<B>(Eigen::VectorXd::Unit(margins.size(), k))) {
    if (margins.history && !margins.blocks.empty() && std::isfinite(forward))
      root_ = pass_.emplace(margins).first_bound(weights_, enough - centre_);
  }

  double tuned() const { return root_ ? std::max(forward_, centre_ + root_->bound) : forward_; }
  /// The same, raised by branching if that may make it positive.
  double branched() const {
    return root_ ? std::max(forward_, centre_ + briefly_branched(*pass_, weights_, *root_, -centre_)) : forward_;
  }

  /// How far below 0 `tuned` could be for branching, and narrowing if it `narrows`, to have a chance. Narrowing rarely
  /// gets anywhere unless its first cap starts some way out from the middle of the ball.
  double allowance(bool narrows) const {
    if (!root_) return 0;
    Eigen::VectorXd unused;
    const double fall = narrows && input_ ? support(*input_, pass_->slope_of(*root_, weights_), unused) : 0;
    return std::max(tuning::narrowing_gain * fall, tuning::branching_gain * room_for_splits(*root_));
  }

  double centre() const { return centre_; }
  /// Planes below the margin less its centre, over the symbols of `origin`. There are none unless that is its input.
  std::vector<typename BackwardPass<B>::Plane> planes_over(const OriginPtr& origin) const {
    if (!root_ || origin != input_) return {};
    return pass_->planes_below(*root_, weights_, {tuning::flatter_plane, 1});
  }

 private:
  OriginPtr input_;
  double centre_;
  double forward_;
  Buffer<B> weights_;
  std::optional<BackwardPass<B>> pass_;
  std::optional<BackwardBound> root_;
};

/// What is left to prove, and the margin that holds everywhere else.
template <Backend B>
struct Narrowed {
  AffineForm<B> region;
  double margin_outside;
};

/// An ellipsoid that holds every point of `region` at which `margin` may fail to be
/// positive. Empty if that is about half of the ball or more, which would not be worth another pass.
///
/// Over one l2 ball, those points have `u . eta >= t` for a unit vector `u`. The cap lies in the ellipsoid about `t u`
/// with half-axis `1 - t` along `u` and `sqrt(1 - t^2)` across it: the defining sum is convex in `u . eta`, and 1 at
/// `t` and at 1.
template <Backend B>
std::optional<Narrowed<B>> narrowed(const AffineForm<B>& region, const MarginBound<B>& margin) {
  const OriginPtr origin = main_input(region);
  const auto planes = margin.planes_over(origin);
  if (planes.empty()) return std::nullopt;
  const Index n = origin->symbols();
  Eigen::VectorXd energies = planes[0].slope.cwiseAbs(), g;
  energies.array() += tuning::cap_energy_floor * energies.mean();
  energies = energies.cwiseProduct(energies);
  const double centre = margin.centre();
  double t = -1, level = 0;
  for (const auto& plane : planes) {
    const Eigen::VectorXd slope = plane.slope.cwiseProduct(l2_stretches(*origin, energies));
    const double clearance = tuning::cap_clearance * slope.norm(),
                 height = (centre + plane.floor - clearance) / slope.norm();
    const bool clear = clearance > least_clearance * std::abs(centre) + underflow_error;
    if (height > t && clear)
      std::tie(g, t, level) = std::tuple(slope, std::min(height, tuning::highest_cap), promised_clearance * clearance);
  }
  if (!(t > tuning::lowest_cap)) return std::nullopt;

  const Buffer<B> generators = over_one_l2_ball(input_part(region, origin), energies).generators;
  const Buffer<B> direction = to_buffer<B>(-1 / g.norm() * g);
  const Coefficients<ScalarOf<B>> G{generators.data(), n};
  const auto* u = direction.data();
  const Buffer<B> image =
      fold_each_row<B>(region.size(), n, Sum{}, [=] DEEPT_HD(Index e, Index s) { return G(e, s) * u[s]; });
  const auto* Gu = image.data();
  const auto across = static_cast<ScalarOf<B>>(std::sqrt(1 - t * t)), along = static_cast<ScalarOf<B>>(1 - t);
  const Buffer<B> turned = tabulate<B>(
      region.size(), n, [=] DEEPT_HD(Index e, Index s) { return across * G(e, s) + (along - across) * Gu[e] * u[s]; });
  const Layout layout =
      fresh_layout({"input", true, NormKind::l2, 1, n}, Ids(region.size(), 0), [](Index) { return true; });
  AffineForm<B> cap{region.shape,
                    plus(region.centre, image, static_cast<ScalarOf<B>>(t)),
                    {{layout, turned}},
                    nullptr,
                    region.rounding};
  if (cap.rigorous())
    cap = charge_sums(std::move(cap),
                      plus(absolutes(region.centre), row_lengths(generators, region.size()), turning_terms), n);
  return Narrowed<B>{std::move(cap), level};
}

}  // namespace deept::detail
