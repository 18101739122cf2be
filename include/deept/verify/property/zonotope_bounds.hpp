#pragma once

#include <utility>
#include <vector>

#include <deept/verify/property/box_bounds.hpp>
#include <deept/verify/property/subject.hpp>

namespace deept::detail::branching {

/// Bounds any network by a rigorous pass over the box, and backward passes through that.
template <Backend B>
class ZonotopeBounds final : public BoxBounds {
  using Region = typename Subject<B>::Region;

 public:
  /// Refers to `subject`.
  ZonotopeBounds(const Subject<B>& subject, Schedule schedule) : subject_(subject), schedule_(std::move(schedule)) {}

  Inheritance enter(const Box& box, const Inheritance&) override {
    box_ = box;
    // An input that is not free gets no symbol. Its width counts as rounding.
    Box moving = box;
    Eigen::VectorXd thin = Eigen::VectorXd::Zero(box.size());
    for (Index i = 0; i < box.size(); ++i) {
      if (box.is_free(i)) continue;
      moving.upper[i] = moving.lower[i];
      thin[i] = box.upper[i] - box.lower[i];
    }
    input_ = newly_recorded(charge_error(
        form_of(Region::box(flat_tensor<B>(moving.lower), flat_tensor<B>(moving.upper))), to_buffer<B>(thin)));
    radii_ = input_.blocks.empty() ? Eigen::VectorXd::Zero(box.size()) : to_vector(input_.blocks[0].coefficients());
    output_ = pass();
    sizes_ = to_vector(magnitudes(output_));
    noise_.setZero(output_.size());
    if (subject_.covers_runtime_rounding) {
      const Region centre = Region::point(flat_tensor<B>(box.centre()));
      noise_ = to_vector(radii(form_of(subject_.on_region(centre, schedule_))));
    }
    return nullptr;
  }

  const Eigen::VectorXd& output_sizes() const override { return sizes_; }
  Eigen::VectorXd output_noise() const override { return noise_; }

  std::vector<Plane> planes_below(const std::vector<Objective>& objectives) override {
    std::vector<Plane> planes;
    for (const Objective& objective : objectives) {
      if (!is_finite(objective)) {
        planes.push_back(level(-infinity<double>));
        continue;
      }
      const AffineForm<B> value = unrecorded(value_of(objective));
      const InputPart<B> part = input_part(value, main_input(input_));
      const double centre = to_vector(value.centre)[0];
      planes.push_back(plane_of(to_vector(part.generators), centre, -widened(to_vector(radii(part.errors, 1))[0], 0)));
    }
    return planes;
  }

  Plane tuned_plane(const Objective& objective, const Box&, Eigen::VectorXd& blame) override {
    if (positive_by_neurons(objective, {}, Deadline(0), nullptr)) return level(2 * underflow_error);
    Plane plane = planes_below({objective})[0];
    if (std::isfinite(plane.offset)) add_blame(plane, blame);
    return plane;
  }

  /// Positive here means above `2 underflow_error`, so that a level plane can say so.
  bool positive_by_neurons(const Objective& objective, const std::vector<Objective>&, const Deadline& deadline,
                           const Inspect&) override {
    if (!is_finite(objective)) return false;
    const AffineForm<B> value = value_of(objective);
    if (!value.history || value.blocks.empty()) return false;
    const double centre = to_vector(value.centre)[0], needed = above(2 * underflow_error - centre);
    return std::isfinite(needed) &&
           exceeds(BackwardPass<B>(value), Eigen::VectorXd::Ones(1), needed, deadline, schedule_.interrupted);
  }

  Eigen::VectorXd outputs_at(const Eigen::VectorXd& x) override { return outputs_of(subject_, x); }

 private:
  /// If memory is short, tries again with the fewest symbols.
  AffineForm<B> pass() {
    output_ = input_;
    try {
      return form_of(subject_.on_region(Region(input_), schedule_));
    } catch (const MemoryError&) {
      if (std::exchange(schedule_.defaults.max_symbols, 0) == 0) throw;
      return pass();
    }
  }

  static bool is_finite(const Objective& objective) {
    return objective.outputs.allFinite() && objective.inputs.slope.allFinite() &&
           std::isfinite(objective.inputs.offset);
  }

  Plane level(double height) const { return {Eigen::VectorXd::Zero(box_.size()), height}; }

  AffineForm<B> value_of(const Objective& objective) const {
    Region sum = weighted_sum(Region(output_), objective.outputs);
    if (!objective.inputs.slope.isZero(0)) sum = std::move(sum) + weighted_sum(Region(input_), objective.inputs.slope);
    return form_of(std::move(sum) + flat_tensor<B>(Eigen::VectorXd::Constant(1, objective.inputs.offset)));
  }

  /// `generators . xi + centre + floor` in terms of the inputs, whose symbols `xi` are in order.
  Plane plane_of(const Eigen::VectorXd& generators, double centre, double floor) const {
    Plane plane = level(centre + floor);
    const Eigen::VectorXd centres = to_vector(input_.centre);
    double size = std::abs(centre) + std::abs(floor);
    for (Index i = 0, symbol = 0; i < box_.size(); ++i) {
      if (radii_[i] == 0) continue;
      plane.slope[i] = generators[symbol++] / radii_[i];
      plane.offset -= plane.slope[i] * centres[i];
      size += 2 * (std::abs(plane.slope[i]) + underflow_error) * box_.magnitude(i);
    }
    plane.offset -= sum_error(box_.size()) * size;
    return std::isfinite(plane.offset) ? plane : level(-infinity<double>);
  }

  /// Errors do not say where they came from. So blame goes by the plane's slope, and by width where that misleads.
  void add_blame(const Plane& plane, Eigen::VectorXd& blame) const {
    const Eigen::VectorXd moves = plane.slope.cwiseAbs().cwiseProduct(radii_);
    blame += moves / (moves.sum() + underflow_error) + radii_ / (radii_.sum() + underflow_error);
  }

  const Subject<B>& subject_;
  Schedule schedule_;
  Box box_;
  AffineForm<B> input_{{1}, {}};
  AffineForm<B> output_ = input_;
  Eigen::VectorXd radii_;
  Eigen::VectorXd sizes_;
  Eigen::VectorXd noise_;
};

}  // namespace deept::detail::branching
