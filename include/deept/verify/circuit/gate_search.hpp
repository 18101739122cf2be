#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <optional>
#include <vector>

#include <deept/verify/circuit/relaxer.hpp>
#include <deept/verify/property/multipliers.hpp>
#include <deept/verify/search/branch_search.hpp>

// Branching on the gates of a circuit. A cut gives its gate better lines, and a multiplier keeps the worst case to its
// side, as in beta-CROWN. The ranges of all other gates stay those of the whole box.

namespace deept::detail::circuit {

namespace tuning {
inline constexpr Effort root_effort{.rounds = 60, .step = 0.4, .decay = 0.95};
inline constexpr Effort branch_effort{.rounds = 8, .step = 0.3, .decay = 0.9};
inline constexpr Effort leaf_effort{.rounds = 200, .step = 0.3, .decay = 0.98};  ///< a near miss there ends the search
inline constexpr double finer_multiplier = 0.6;              ///< its steps, each time that a gate is cut again
inline constexpr Index most_table_entries = Index{1} << 18;  ///< of a linear program
inline constexpr Index branches_a_round = 64;
inline constexpr int rivals = 3;           ///< for a split, by each of two scores
inline constexpr double knob_grain = 127;  ///< knobs are kept as bytes
inline constexpr Index bytes_in_order = Index{1} << 28;
}  // namespace tuning

/// A part of the box in which some gates' operands keep to parts of their ranges.
struct GateBranch {
  std::vector<Cut> cuts;
  std::shared_ptr<const std::vector<std::int8_t>> knobs;  ///< for each loose gate, from its parent. Null at the root
  std::vector<double> multipliers = {};                   ///< of the constraints
  std::optional<Index> next = {};                         ///< the loose gate to split
  double scale = 0;                                       ///< for that cut's multiplier
};

/// Splits a ReLU at 0, and any other function in the middle of its range.
class GateSplits final : public BranchSplits<GateBranch> {
 public:
  explicit GateSplits(const Relaxed& relaxed) : relaxed_(relaxed) {}

  std::vector<GateBranch> split(GateBranch part) const override {
    if (!part.next) return {};
    return {half_of(part, *part.next, false), half_of(part, *part.next, true)};
  }

  GateBranch half_of(GateBranch part, Index gate, bool upper) const {
    const Stage& stage = stage_of(gate);
    auto cut = std::ranges::find(part.cuts, gate, &Cut::gate);
    if (cut == part.cuts.end()) {
      cut = part.cuts.insert(cut, {gate, relaxed_.loose[gate].operand, nullptr, part.scale});
    } else {
      cut->scale *= tuning::finer_multiplier;
    }
    const double middle = stage.kind == Stage::relu ? 0 : cut->range.low / 2 + cut->range.high / 2;
    (upper ? cut->range.low : cut->range.high) = middle;
    cut->lines = std::make_shared<const Lines>(lines_of(stage, cut->range));
    return part;
  }

  const Stage& stage_of(Index gate) const {
    return relaxed_.circuit.stages[relaxed_.circuit.stage_of[relaxed_.loose[gate].variable]];
  }

 private:
  const Relaxed& relaxed_;
};

/// The sum of `terms`, whatever their columns, must exceed `level` wherever none of the `constraints` is positive.
struct Goal {
  std::vector<Seed> terms;
  double level;
  std::vector<Expression> constraints;
};

/// Bounds one objective on a batch of branches, a column each, and picks how to split those that it does not prove.
class GateBounds final : public BranchBounds<GateBranch> {
 public:
  /// Is shown the input at which a bound that failed is lowest, and says whether to end the search.
  using Inspect = std::function<bool(const Eigen::VectorXd&)>;

  GateBounds(Relaxer& relaxer, const branching::Box& box, Goal goal, Inspect inspect)
      : relaxer_(relaxer),
        loose_(relaxer.relaxed.loose),
        splits_(relaxer.relaxed),
        box_(box),
        terms_(std::move(goal.terms)),
        constraints_(std::move(goal.constraints)),
        goal_(goal.level),
        inspect_(std::move(inspect)) {}

  std::optional<std::monostate> tighten(std::span<Branch<GateBranch>> batch) override {
    const Index size = std::ssize(batch);
    const Index step = std::clamp(in_lanes(size / 2), ScatteredProduct::lanes, tuning::columns_a_walk),
                walks = (size + step - 1) / step;
    std::vector<Eigen::VectorXd> corners(walks);
    relaxer_.tuners.share(walks, true, [&](Tuner& tuner, Index k) {
      const auto some = batch.subspan(k * step, std::min(step, size - k * step));
      bound(tuner, some, some[0].part.knobs ? tuning::branch_effort : tuning::root_effort);
      const auto lowest = std::ranges::min_element(some, {}, &Branch<GateBranch>::margin);
      if (lowest->margin > goal_) return;
      corners[k] = lowest_corner(tuner.walk.plane(lowest - some.begin()), box_);
      choose_splits(tuner, some);
      const auto is_open_leaf = [&](const Branch<GateBranch>& each) { return !each.part.next && each.margin <= goal_; };
      for (Branch<GateBranch>& each : some) {
        if (is_open_leaf(each)) bound_exactly(tuner, each);
      }
      if (std::ranges::any_of(some, is_open_leaf)) bound(tuner, some, tuning::leaf_effort);
    });
    const bool ends = corners[0].size() > 0 && inspect_(corners[0]);
    return ends ? std::optional(std::monostate()) : std::nullopt;
  }

 private:
  /// A gate that a column might split.
  struct Rival {
    double score = 0;
    Index gate = -1;
    double weight = 0;
  };
  using Shortlist = std::array<Rival, 2 * tuning::rivals>;

  void load(Walk& walk, const std::vector<GateBranch*>& parts) const {
    walk.start(std::ssize(parts));
    for (Index c = 0; c < std::ssize(parts); ++c) {
      for (const Seed& term : terms_) walk.seeds.push_back({term.expression, c, term.weight});
      parts[c]->multipliers.resize(constraints_.size());
      for (std::size_t k = 0; k < constraints_.size(); ++k)
        walk.constraints.push_back({&constraints_[k], c, &parts[c]->multipliers[k]});
      for (Cut& cut : parts[c]->cuts) walk.cuts.push_back({&cut, c});
    }
    for (std::size_t g = 0; g < loose_.size() && parts[0]->knobs; ++g) {
      double* knob = walk.knobs(loose_[g].variable);
      for (std::size_t c = 0; c < parts.size(); ++c) knob[c] = (*parts[c]->knobs)[g] / tuning::knob_grain;
    }
  }

  void bound(Tuner& tuner, std::span<Branch<GateBranch>> some, const Effort& effort) const {
    std::vector<GateBranch*> parts;
    for (auto& branch : some) parts.push_back(&branch.part);
    load(tuner.walk, parts);
    tuner.climb(box_, effort, [&] {
      check_time_limit();
      return std::all_of(tuner.best.begin(), tuner.best.begin() + std::ssize(some),
                         [&](double bound) { return bound > goal_; });
    });
    for (Index c = 0; c < std::ssize(some); ++c) {
      some[c].raise_to(tuner.best[c]);
      if (some[c].margin > goal_) continue;
      std::vector<std::int8_t> knobs;
      for (const LooseGate& gate : loose_)
        knobs.push_back(static_cast<std::int8_t>(std::lround(tuner.walk.knobs(gate.variable)[c] * tuning::knob_grain)));
      some[c].part.knobs = std::make_shared<const std::vector<std::int8_t>>(std::move(knobs));
    }
  }

  /// With no ReLU left to split, the bound is linear in the multipliers. Steps seldom find the best on a branch that is
  /// thin or empty, and a linear program does.
  void bound_exactly(Tuner& tuner, Branch<GateBranch>& leaf) const {
    const Index cuts = std::ssize(leaf.part.cuts), count = cuts + std::ssize(constraints_);
    if (count == 0 || count * (count + box_.size()) > tuning::most_table_entries) return;
    const auto plane_at = [&](const Eigen::VectorXd& multipliers) {
      GateBranch part = leaf.part;
      for (Index k = 0; k < cuts; ++k) part.cuts[k].multiplier = (part.cuts[k].range.low < 0 ? -1 : 1) * multipliers[k];
      part.multipliers.assign(multipliers.begin() + cuts, multipliers.end());
      load(tuner.walk, {&part});
      tuner.walk.back(box_);
      leaf.raise_to(tuner.walk.bound(0));
      return tuner.walk.plane(0);
    };
    const branching::Plane base = plane_at(Eigen::VectorXd::Zero(count));
    std::vector<branching::Plane> constraints;
    for (Index k = 0; k < count; ++k) {
      const branching::Plane sum = plane_at(Eigen::VectorXd::Unit(count, k));
      constraints.push_back({sum.slope - base.slope, sum.offset - base.offset});
    }
    plane_at(branching::DualSimplex(base, constraints, box_).multipliers(goal_ + std::abs(goal_ - least(base, box_))));
  }

  static void enter(std::span<Rival> list, const Rival& rival) {
    Rival& weakest = *std::ranges::min_element(list, {}, &Rival::score);
    if (rival.score > weakest.score) weakest = rival;
  }

  /// The gates whose lines cost the most: anywhere in their range, and in the worst case.
  std::vector<Shortlist> shortlists(Walk& walk, Index columns) const {
    std::vector<Shortlist> lists(columns);
    std::vector<const Lines*> own(columns);
    auto cut = walk.cuts.begin();
    walk.forth(box_,
               [&](const LooseGate& gate, const double* weight, const double* z, const double*, const double* value) {
                 const Index index = &gate - loose_.data();
                 const Stage& stage = splits_.stage_of(index);
                 if (stage.kind == Stage::product) return;
                 std::ranges::fill(own, &gate.lines);
                 for (; cut != walk.cuts.end() && cut->cut->gate == index; ++cut)
                   own[cut->column] = cut->cut->lines.get();
                 for (Index c = 0; c < columns; ++c) {
                   const double size = std::abs(weight[c]), width = own[c]->band_radius;
                   if (width <= tuning::least_looseness * gate.lines.image.magnitude()) continue;
                   const double gap = stage.kind == Stage::relu ? std::abs(std::max(z[c], 0.0) - value[c]) : 0;
                   const bool is_chord = weight[c] < 0 || stage.kind != Stage::relu;
                   enter(std::span(lists[c]).first(tuning::rivals),
                         {(is_chord ? size * width : 0) + underflow_error, index, size});
                   enter(std::span(lists[c]).last(tuning::rivals), {size * std::min(gap, 2 * width), index, size});
                 }
               });
    return lists;
  }

  /// Looks ahead: one backward pass on each side of each rival, without tuning.
  void choose_splits(Tuner& tuner, std::span<Branch<GateBranch>> some) const {
    const std::vector<Shortlist> lists = shortlists(tuner.walk, std::ssize(some));
    std::vector<GateBranch> trials;
    std::vector<std::pair<Index, Rival>> owners;
    for (Index c = 0; c < std::ssize(some); ++c) {
      some[c].part.next.reset();
      for (auto rival = lists[c].begin(); rival != lists[c].end() && some[c].margin <= goal_; ++rival) {
        if (rival->gate < 0 || std::ranges::find(lists[c].begin(), rival, rival->gate, &Rival::gate) != rival) continue;
        owners.emplace_back(c, *rival);
        for (const bool upper : {false, true}) trials.push_back(splits_.half_of(some[c].part, rival->gate, upper));
      }
    }
    std::vector<double> best(some.size(), -infinity<double>);
    for (Index first = 0; first < std::ssize(trials); first += tuning::columns_a_walk) {
      std::vector<GateBranch*> parts;
      for (Index k = first; k < std::min(first + tuning::columns_a_walk, std::ssize(trials)); ++k)
        parts.push_back(&trials[k]);
      load(tuner.walk, parts);
      tuner.walk.back(box_);
      for (Index c = 0; c < std::ssize(parts); c += 2) {
        const auto& [owner, rival] = owners[(first + c) / 2];
        const double a = tuner.walk.bound(c), b = tuner.walk.bound(c + 1);
        const double score = a + b;
        GateBranch& part = some[owner].part;
        if (part.next && !(score > best[owner])) continue;
        best[owner] = score;
        part.next = rival.gate;
        part.scale = std::max(rival.weight, std::ranges::max(lists[owner], {}, &Rival::weight).weight / 4);
      }
    }
  }

  Relaxer& relaxer_;
  const std::vector<LooseGate>& loose_;
  GateSplits splits_;
  const branching::Box& box_;
  std::vector<Seed> terms_;
  std::vector<Expression> constraints_;
  double goal_;
  Inspect inspect_;
};

/// Whether branching on gates reaches `goal` throughout the box that was last relaxed.
inline bool exceeds_by_gates(Relaxer& relaxer, const branching::Box& box, Goal goal, const Deadline& deadline,
                             GateBounds::Inspect inspect) {
  const double level = goal.level;
  GateBounds bounds(relaxer, box, std::move(goal), std::move(inspect));
  const GateSplits splits(relaxer.relaxed);
  constexpr Index bytes_of_cuts = 2048;
  BranchSearch<GateBranch> search(
      bounds, splits,
      {.goal = level,
       .batch = tuning::branches_a_round,
       .room = tuning::bytes_in_order / (bytes_of_cuts + std::ssize(relaxer.relaxed.loose))});
  std::vector<Branch<GateBranch>> root(1);
  if (bounds.tighten(root)) return false;
  search.start(std::move(root));
  search.run(deadline, [&] { return !search.may_prove(); });
  return search.may_prove() && search.result().margin > level;
}

}  // namespace deept::detail::circuit
