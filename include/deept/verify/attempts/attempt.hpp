#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <tuple>

#include <deept/backend/host/order.hpp>
#include <deept/domain/maps/contract.hpp>
#include <deept/verify/attempts/narrowing.hpp>
#include <deept/verify/attempts/second_opinion.hpp>
#include <deept/verify/margin.hpp>
#include <deept/verify/network.hpp>
#include <deept/verify/radius_search.hpp>

// One attempt to certify one region.

namespace deept::detail {

namespace tuning {
/// Over the number of margins: how many get a backward pass. That is all of a thousand, and a few of a vocabulary's.
inline constexpr Index most_rival_work = Index{1} << 20;
inline constexpr std::array<Index, 3> layers_with_all_symbols{0, 1, -1};
}  // namespace tuning

/// A region, and a pass from any part of it. Hiding the network and the norm lets all that follows be compiled once for
/// a backend.
template <Backend B>
struct Task {
  AffineForm<B> region;
  std::function<Ranged<B>(AffineForm<B>, const Schedule&)> pass;
  /// The network, unless it cannot be traced.
  std::function<std::optional<Graph<B>>(const Schedule&)> graph = nullptr;
  /// What the margins mean, once a pass has settled that.
  std::shared_ptr<const std::optional<MarginPlan>> plan = nullptr;
  /// Whether a search steers by its margin, so that one that is positive is still worth raising.
  bool steers = false;
};

/// The task whose pass ends at the outputs of `network`, to which it refers.
template <Network N, Zonotope Z>
Task<BackendOf<Z>> task_of(const N& network, const Z& region) {
  using B = BackendOf<Z>;
  const auto pass = [&network](AffineForm<B> part, const Schedule& schedule) {
    return ranged(propagate_traced(network, Z(std::move(part)), schedule));
  };
  const auto graph = [&network, shape = region.shape()](const Schedule& schedule) -> std::optional<Graph<B>> {
    if constexpr (std::same_as<N, Graph<B>>) {
      return network;
    } else {
      return trace<Z>([&](Z z) { return steps_of(network, std::move(z), schedule); }, shape, schedule);
    }
  };
  return {form_of(region), pass, graph};
}

/// The task that goes on to the margins of `claim`, to which it refers. Its first pass settles what each margin means.
template <Backend B>
Task<B> with_margins(Task<B> task, const Claim& claim) {
  const auto plan = std::make_shared<std::optional<MarginPlan>>();
  const auto to_margins = [&claim, plan, to_outputs = std::move(task.pass)](AffineForm<B> part, Schedule schedule) {
    schedule.tunes_last_steps = reads_sizes(claim);
    const Ranged<B> y = to_outputs(std::move(part), schedule);
    if (!*plan) plan->emplace(formula_of(claim, y.form.shape), to_vector(y.form.centre));
    return (**plan)(y);
  };
  return {std::move(task.region), to_margins, std::move(task.graph), plan};
}

/// Margin `k` on the region, and then on what is left of it after each narrowing in turn.
template <Backend B>
Attempt narrow_down(const Task<B>& task, MarginBound<B> margin, Index k, const Schedule& schedule) {
  Attempt attempt{.margin = -infinity<double>,
                  .opening = margin.tuned(),
                  .passes = 0,
                  .allowance = margin.allowance(schedule.narrowings > 0),
                  .is_smooth = !margin.gains_by_splits()};
  Narrowing<B> left(task.region);
  const auto raise_to = [&](double inside) {
    attempt.margin = std::max(attempt.margin, std::min(left.margin_outside(), inside));
    attempt.gain = attempt.margin - attempt.opening;
  };
  try {
    for (;; ++attempt.passes) {
      raise_to(margin.branched());
      const bool may_go_on = attempt.passes < schedule.narrowings;
      if (attempt.margin > 0 || schedule.narrowings == 0 || !left.cut(margin)) return attempt;
      if (left.is_empty()) raise_to(infinity<double>);
      if (left.is_empty() || !may_go_on) return attempt;
      const Ranged<B> all = task.pass(newly_recorded(left.region()), schedule);
      margin = {all.form, k, lower_ends(all)[k], 0};
    }
  } catch (const Interrupted&) {
    attempt.margin = std::max(attempt.margin, attempt.opening);
    attempt.interrupted = true;
    return attempt;
  }
}

/// Whether these `margins` are still about the symbols of a region that can be narrowed.
template <Backend B>
bool can_narrow(const Task<B>& task, const Ranged<B>& margins) {
  return can_narrow(task.region) && main_input(margins.form) == main_input(task.region);
}

/// From the `margins` of a first pass. Takes the rivals from the most dangerous down, and stops at the first that it
/// cannot rule out. It spends no more on a margin that is above `enough`.
template <Backend B>
Attempt rule_out_rivals(const Task<B>& task, const Ranged<B>& margins, Schedule schedule,
                        double enough = infinity<double>) {
  const Eigen::VectorXd lower = lower_ends(margins);
  if (!can_narrow(task, margins)) schedule.narrowings = 0;
  Attempt all{infinity<double>, infinity<double>, 1};
  Index turns = tuning::most_rival_work / lower.size() + 1;
  for (const Index k : ascending_order(lower.size(), [&](Index rival) { return lower[rival]; })) {
    if (all.margin <= 0 || lower[k] >= all.margin || turns-- == 0) {
      all.margin = std::min(all.margin, lower[k]);
      break;
    }
    const Attempt one = narrow_down(task, {margins.form, k, lower[k], std::min(enough, all.margin)}, k, schedule);
    const double margin = std::min(all.margin, one.margin);
    const int passes = all.passes + one.passes;
    if (one.margin <= 0 || one.opening < all.opening) all = one;
    std::tie(all.margin, all.passes) = std::tuple(margin, passes);
  }
  return all;
}

/// `schedule` with few `symbols`, except where they are few anyway, and in the last layer.
inline Schedule with_few_symbols(Schedule schedule, Index symbols = 0) {
  for (const Index layer : tuning::layers_with_all_symbols) schedule.layers[layer] = schedule.defaults;
  schedule.defaults.max_symbols = symbols;
  schedule.narrowings = 0;
  return schedule;
}

/// Whether that can change anything.
template <Backend B>
bool may_keep_fewer(const Task<B>& task, const Schedule& schedule, Index symbols) {
  if (!schedule.layers.empty() || schedule.defaults.max_symbols <= symbols) return false;
  const auto graph = task.graph ? task.graph(schedule) : std::nullopt;
  return !graph || nodes_of(*graph).back().layer >= std::ssize(tuning::layers_with_all_symbols);
}

template <Backend B>
bool was_reduced(const AffineForm<B>& x) {
  return std::any_of(x.blocks.begin(), x.blocks.end(), [](const Block<B>& block) {
    const auto& origins = block.layout.lists().origins();
    return std::any_of(origins.begin(), origins.end(),
                       [](const OriginPtr& origin) { return !origin->merged_from.empty(); });
  });
}

template <Backend B>
Attempt tight_attempt(const Task<B>& task, const Schedule& schedule) {
  const auto first_pass = [&](const Schedule& each) { return task.pass(newly_recorded(task.region), each); };
  if (!schedule.few_symbols_first || !may_keep_fewer(task, schedule, task.region.size()))
    return rule_out_rivals(task, first_pass(schedule), schedule);
  const Schedule few = with_few_symbols(schedule);
  std::optional<Ranged<B>> margins = first_pass(few);
  if (!was_reduced(margins->form)) return rule_out_rivals(task, *margins, schedule);
  Attempt cheap = rule_out_rivals(task, *std::exchange(margins, std::nullopt), few, 0);
  if (cheap.margin > 0) return cheap;
  try {
    Attempt full = rule_out_rivals(task, first_pass(schedule), schedule);
    full.margin = std::max(full.margin, cheap.margin);
    ++full.passes;
    return full;
  } catch (const Interrupted&) {
    cheap.interrupted = true;
    return cheap;
  }
}

template <Backend B>
bool is_box(const AffineForm<B>& region) {
  return region.blocks.size() == 1 && is_diagonal(region.blocks[0]);
}

/// Whether a circuit may add to what a zonotope shows.
template <Backend B>
bool may_have_circuit(const Task<B>& task) {
  return is_box(task.region) && task.plan && *task.plan && (*task.plan)->has_only_sums();
}

/// `made`, or if that failed on a box, what a circuit makes of the same margins.
template <Backend B>
Attempt tried_again(const Task<B>& task, const Schedule& schedule, Attempt made) {
  if ((made.margin > 0 && !task.steers) || made.interrupted || !may_have_circuit(task)) return made;
  try {
    if (schedule.interrupted && schedule.interrupted()) throw Interrupted();
    const auto graph = task.graph(schedule);
    return graph ? with_second_opinion(made, *graph, task.region, (*task.plan)->sums()) : made;
  } catch (const Interrupted&) {
    made.interrupted = true;
    return made;
  } catch (const MemoryError&) {
    return made;
  }
}

template <Backend B>
Attempt attempt(const Task<B>& task, const Schedule& schedule) {
  if (schedule.defaults.method == Method::tight) return tried_again(task, schedule, tight_attempt(task, schedule));
  const double margin = least_entry(task.pass(task.region, schedule));
  return {margin, margin, 1};
}

}  // namespace deept::detail
