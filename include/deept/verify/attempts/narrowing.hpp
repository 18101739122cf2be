#pragma once

#include <optional>

#include <deept/domain/maps/linear_maps.hpp>
#include <deept/domain/maps/noise.hpp>
#include <deept/verify/search/neurons.hpp>

// A pass that fails still shows where a counterexample would have to lie: its margin is at least `g . xi + constant`,
// so only in a cap of the ball. A pass over that cap has smaller errors, and is linearised where it matters
// (docs/tight.md, lemma 20).

namespace deept::detail {

namespace tuning {
inline constexpr double narrowing_gain = 0.85;   ///< the most that narrowing adds, as a share of the margin's fall
inline constexpr double branching_gain = 0.3;    ///< the same for branching, as a share of its room
inline constexpr double telling_room = 0.08;     ///< for branching, as a share of the margin that is lost
inline constexpr double flatter_plane = 0.75;    ///< a second plane's share of the margin's slope
inline constexpr double cap_energy_floor = 0.3;  ///< as a share of the mean
inline constexpr double cap_clearance = 1e-3;    ///< as a share of the plane's slope
inline constexpr double highest_cap = 0.9999;
inline constexpr int cap_mixtures = 8;
// As shares of what is left: a smaller first cut, or later one, is not worth a pass.
inline constexpr double least_first_cut = 0.05, least_cut = 0.12;
}  // namespace tuning

/// Bounds the terms that turning a row of generators adds up, in lengths of that row.
inline constexpr double turning_terms = 16;
/// What is promised outside a cap leaves room for the rounding of its height and direction: the cap reaches farther by
/// a clearance, of which only this share counts, and which must be at least that share of the margin's centre.
inline constexpr double promised_clearance = 0.99, least_clearance = 1e-9;
/// Far more than the rounding of a sum of two caps, in units of the ball.
inline constexpr double mixture_error = 1e-9;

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
        weights_(Eigen::VectorXd::Unit(margins.size(), k)) {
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

  /// Whether a few splits could add much to it. What they do add is hard to foresee.
  bool gains_by_splits() const { return root_ && room_for_splits(*root_) > tuning::telling_room * -root_->bound; }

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
  Eigen::VectorXd weights_;
  std::optional<BackwardPass<B>> pass_;
  std::optional<BackwardBound> root_;
};

/// The points `eta` of the unit ball with `direction . eta >= height`. They lie in the ellipsoid about `height
/// direction` with half-axis `1 - height` along that unit vector and `sqrt(1 - height^2)` across it: the defining sum
/// is convex in `direction . eta`, and 1 at `height` and at 1. With a height of 0, that is the ball itself.
struct BallCap {
  Eigen::VectorXd direction;
  double height = 0;

  double along() const { return 1 - height; }
  double across() const { return std::sqrt((1 - height) * (1 + height)); }

  /// The cap in which `floor + slope . xi` is not positive, for `xi` the symbols of this one's ellipsoid.
  BallCap below(double floor, const Eigen::VectorXd& slope) const {
    const Eigen::VectorXd on_ball = slope / across() + (1 / along() - 1 / across()) * direction.dot(slope) * direction;
    return {-on_ball / on_ball.norm(), (floor - height * direction.dot(on_ball)) / on_ball.norm()};
  }

  /// The highest of a few caps around what this one has in common with `other`.
  BallCap joined_with(const BallCap& other) const {
    BallCap best = other;
    for (int k = 1; k < tuning::cap_mixtures; ++k) {
      const double share = static_cast<double>(k) / tuning::cap_mixtures;
      const Eigen::VectorXd mixed = share * direction + (1 - share) * other.direction;
      const double mixed_height = (std::lerp(other.height, height, share) - mixture_error) / mixed.norm();
      if (mixed_height > best.height) best = {mixed / mixed.norm(), mixed_height};
    }
    return best;
  }
};

/// The ellipsoid of `cap`, where the ball has these `generators` about the centre of `region`.
template <Backend B>
AffineForm<B> ellipsoid_around(const AffineForm<B>& region, const Buffer<B>& generators, const BallCap& cap) {
  using T = ScalarOf<B>;
  const Index n = cap.direction.size();
  const Buffer<B> direction = to_buffer<B>(cap.direction);
  const Coefficients<T> G{generators.data(), n};
  const T* u = direction.data();
  const Buffer<B> image =
      fold_each_row<B>(region.size(), n, Sum{}, [=] DEEPT_HD(Index e, Index s) { return G(e, s) * u[s]; });
  const T* Gu = image.data();
  const auto across = static_cast<T>(cap.across()), along = static_cast<T>(cap.along());
  const Buffer<B> turned = tabulate<B>(
      region.size(), n, [=] DEEPT_HD(Index e, Index s) { return across * G(e, s) + (along - across) * Gu[e] * u[s]; });
  const Layout layout =
      fresh_layout({"input", true, NormKind::l2, 1, n}, Ids(region.size(), 0), [](Index) { return true; });
  AffineForm<B> ellipsoid{region.shape,
                          plus(region.centre, image, static_cast<T>(cap.height)),
                          {{layout, turned}},
                          nullptr,
                          region.rounding};
  if (!ellipsoid.rigorous()) return ellipsoid;
  return charge_sums(std::move(ellipsoid),
                     plus(absolutes(region.centre), row_lengths(generators, region.size()), turning_terms), n);
}

/// What is left of a region after each pass in turn. Every cap is one of the first ball, and not of the last ellipsoid,
/// which reaches beyond that.
template <Backend B>
class Narrowing {
 public:
  explicit Narrowing(AffineForm<B> region) : whole_(region), region_(std::move(region)) {}

  /// Holds every point of the first region whose margin may be below `margin_outside()`.
  const AffineForm<B>& region() const { return region_; }
  double margin_outside() const { return outside_; }
  /// Whether no such point is left.
  bool is_empty() const { return is_empty_; }

  /// Cuts off where `margin`, which is about `region()`, is positive. Returns false if that is too little to be worth
  /// another pass.
  bool cut(const MarginBound<B>& margin) {
    const OriginPtr origin = main_input(region_);
    const auto planes = margin.planes_over(origin);
    if (planes.empty()) return false;
    const bool is_first = generators_.size() == 0;
    Eigen::VectorXd energies = planes[0].slope.cwiseAbs();
    energies.array() += tuning::cap_energy_floor * energies.mean();
    energies = energies.cwiseProduct(energies);
    if (is_first) cap_ = {Eigen::VectorXd::Zero(origin->symbols())};
    BallCap best = cap_;
    double level = 0;
    for (const auto& plane : planes) {
      const Eigen::VectorXd slope = plane.slope.cwiseProduct(l2_stretches(*origin, energies));
      const double clearance = tuning::cap_clearance * slope.norm();
      if (!(clearance > least_clearance * std::abs(margin.centre()) + underflow_error)) continue;
      const BallCap own = cap_.below(margin.centre() + plane.floor - clearance, slope);
      const BallCap cap = is_first ? own : cap_.joined_with(own);
      if (cap.height > best.height) std::tie(best, level) = std::pair(cap, promised_clearance * clearance);
    }
    if (!(best.height - cap_.height > (is_first ? tuning::least_first_cut : tuning::least_cut) * cap_.along()))
      return false;
    outside_ = std::min(outside_, level);
    is_empty_ = best.height > 1 + mixture_error;
    if (is_empty_) return true;
    if (cap_.height == tuning::highest_cap) return false;
    if (is_first) generators_ = over_one_l2_ball(input_part(whole_, origin), energies).generators;
    cap_ = {best.direction, std::min(best.height, tuning::highest_cap)};
    region_ = ellipsoid_around(whole_, generators_, cap_);
    return true;
  }

 private:
  AffineForm<B> whole_;
  AffineForm<B> region_;
  Buffer<B> generators_;  // of `whole_`, over one l2 ball, once the first cut has chosen that
  BallCap cap_;
  double outside_ = infinity<double>;
  bool is_empty_ = false;
};

}  // namespace deept::detail
