#pragma once

#include <algorithm>
#include <functional>

#include <deept/verify/attempts/attempt.hpp>

// What a search learns from the network at single points, for almost nothing.

namespace deept::detail {

namespace tuning {
inline constexpr int descent_steps = 8;
inline constexpr int steps_before_giving_up = 3;
inline constexpr double distant_failure = 0.06;  ///< as a share of the radius
inline constexpr double deepest_retreat = 0.8;   ///< of the radius, in one step
}  // namespace tuning

/// The task on a region of any radius.
template <Backend B>
using TaskAt = std::function<Task<B>(double)>;

/// The least margin at one point, and its gradient, which is empty if it has none.
template <Backend B>
struct MarginAtPoint {
  double margin;
  Buffer<B> gradient;
};

template <Backend B>
MarginAtPoint<B> margin_at_point(const Task<B>& task, const Buffer<B>& point, const Schedule& schedule) {
  AffineForm<B> x = newly_recorded<B>({task.region.shape, point, {}, nullptr, task.region.rounding});
  const History<B> start = x.history;
  const AffineForm<B> margins = task.pass(std::move(x), schedule).form;
  Index k = 0;
  const double least = to_vector(margins.centre).minCoeff(&k);
  if (!margins.history) return {least, {}};
  return {least, BackwardPass<B>(margins).pulled_to(*start, to_buffer<B>(Eigen::VectorXd::Unit(margins.size(), k)))};
}

/// The step from the centre of `region` to where it is lowest along `gradient`.
template <Backend B>
Buffer<B> step_against(const AffineForm<B>& region, const Buffer<B>& gradient) {
  BackwardState state(nullptr);
  const NoiseStep<B> symbols({}, region.blocks);
  Sweep<B> back({&state}), forth({&state});
  symbols.pull(gradient, back);
  back.finish();
  state.finish();
  return symbols.push(zeros<B>(region.size()), forth);
}

/// How fast the least margin falls as the region grows from its centre, for one of its size.
template <Backend B>
double first_fall(const Task<B>& task, const Schedule& schedule) {
  const Buffer<B> gradient = margin_at_point(task, task.region.centre, schedule).gradient;
  return gradient.size() == 0 ? 0 : -to_vector(gradient).dot(to_vector(step_against(task.region, gradient)));
}

/// Roughly the radius at which the claim first fails, if a few steps of descent find that it does by `most`. Otherwise
/// it is infinite.
template <Backend B>
double failing_radius(const TaskAt<B>& task_at, double most, const Schedule& schedule) {
  Task<B> task = task_at(most);
  MarginAtPoint<B> here = margin_at_point(task, task.region.centre, schedule);
  double radius = most, failing = infinity<double>;
  for (int k = 1; k <= tuning::descent_steps && here.gradient.size() > 0; ++k) {
    const Buffer<B> step = step_against(task.region, here.gradient);
    here = margin_at_point(task, plus(task.region.centre, step), schedule);
    if (here.gradient.size() == 0) break;
    const double room = here.margin / -to_vector(here.gradient).dot(to_vector(step));
    if (!std::isfinite(room) || (k >= tuning::steps_before_giving_up && room > tuning::distant_failure)) break;
    if (here.margin <= 0) failing = std::min(failing, radius);
    if (std::abs(room) < tuning::coarsest_tolerance) failing = std::min(failing, radius * (1 + room));
    radius = std::clamp(radius * (1 + room), tuning::deepest_retreat * radius, most);
    task = task_at(radius);
  }
  return failing;
}

}  // namespace deept::detail
