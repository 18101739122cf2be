#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <vector>

#include <deept/verify/circuit/forms.hpp>
#include <deept/verify/circuit/tuner.hpp>

namespace deept::detail::circuit {

namespace tuning {
inline constexpr Index columns_a_walk = 32;
inline constexpr Index work_worth_threads = Index{1} << 16;
inline constexpr Index few_jumps = 4;
inline constexpr double least_looseness = 0x1p-36;  ///< as a share of a gate's size
inline constexpr double largest_size = 0x1p200;     ///< up to which an underflow in a weight is harmless
}  // namespace tuning

/// Works out the ranges and the lines of a circuit on a box, a stage at a time. Where a gate is not linear on what its
/// form leaves open, its operands get backward passes. It refers to the circuit.
class Relaxer {
 public:
  explicit Relaxer(const Circuit& circuit)
      : relaxed(circuit), tuners(relaxed), circuit_(circuit), forms_(relaxed), is_stale_(circuit.size(), 1) {
    for (const Stage& stage : circuit.stages) {
      first_operand_.push_back(operands_);
      operands_ += std::ssize(stage.operands);
    }
  }

  Relaxer(const Relaxer&) = delete;
  Relaxer& operator=(const Relaxer&) = delete;

  /// Both ends of each gate's operands, with nothing known.
  Eigen::VectorXd no_ends() const { return Eigen::Vector2d(no_limits.low, no_limits.high).replicate(operands_, 1); }

  /// Narrows `ends`, which must hold throughout `box`. Backward passes stop at the deadline. Returns false, and leaves
  /// the rest undone, if a variable overflows or may be undefined, or if it `is_empty`.
  bool relax(const branching::Box& box, Eigen::VectorXd& ends, const Effort& effort, const Deadline& deadline) {
    relaxed.loose.clear();
    moves_.clear();
    is_finite_ = true;
    is_empty = false;
    relax_inputs(box, std::exchange(is_whole_, false));
    for (std::size_t s = 0; s < circuit_.stages.size() && is_finite_ && !is_empty; ++s) {
      const Stage& stage = circuit_.stages[s];
      for (const Layer& layer : stage.each_layer) relax_layer(layer);
      if (stage.kind != Stage::layers) relax_gates(stage, {ends.data() + 2 * first_operand_[s], box, effort, deadline});
      if (circuit_.work > tuning::work_worth_threads) check_time_limit();
    }
    return is_whole_ = is_finite_ && !is_empty;
  }

  /// The range of an expression, by the forms.
  Interval range_of(const Expression& x) { return within(forms_.set_operand(0, x), by_intervals(x)); }

  /// How far each of the `free_inputs` moves the operands of a loose gate. Empty if they are too many.
  Eigen::Map<const Eigen::ArrayXd> moves_of(Index loose) const {
    return {moves_.data() + loose * symbols(), symbols()};
  }

  /// An operand, by its place among the `ends`, and its ranges on each side of a jump.
  struct Jump {
    Index operand;
    std::array<Interval, 2> sides;
  };

  /// That of the first loose gate with jumps, if there are no more in its stage than can meet at one point.
  std::optional<Jump> lone_jump() const {
    const auto stage_of = [&](const LooseGate& gate) { return circuit_.stage_of[gate.variable]; };
    const auto first = std::ranges::find_if(
        relaxed.loose, [&](const LooseGate& gate) { return circuit_.stages[stage_of(gate)].function.has_jumps; });
    if (first == relaxed.loose.end()) return std::nullopt;
    const Stage& stage = circuit_.stages[stage_of(*first)];
    const auto sides = sides_of_jump(stage.function, first->operand);
    if (!sides || std::ranges::count(relaxed.loose, stage_of(*first), stage_of) >
                      std::min(std::ssize(free_inputs), tuning::few_jumps))
      return std::nullopt;
    return Jump{first_operand_[stage_of(*first)] + first->variable - stage.first, *sides};
  }

  Relaxed relaxed;
  Tuners tuners;
  std::vector<Variable> free_inputs;
  bool is_empty = false;  ///< no input of the box keeps the operands within their ends

 private:
  /// What the gates of one stage are relaxed with.
  struct Job {
    double* ends;
    const branching::Box& box;
    const Effort& effort;
    const Deadline& deadline;
  };

  /// One end of an operand.
  struct End {
    Index operand;
    Index side;  ///< 0 for the lower
  };

  Index symbols() const { return forms_.has_symbols() ? std::ssize(free_inputs) : 0; }

  /// A constant that is the same as in the last box is not worked out again. Many boxes differ in a few inputs alone.
  void relax_inputs(const branching::Box& box, bool has_last_box) {
    free_inputs.clear();
    for (Variable v = 0; v < circuit_.inputs; ++v) {
      if (circuit_.needed[v] != 0 && box.is_free(v)) free_inputs.push_back(v);
    }
    has_last_box = forms_.restart(std::ssize(free_inputs)) && has_last_box;
    redoes_all_ = !has_last_box;
    for (Variable v = 0; v < circuit_.inputs; ++v) {
      const Interval range{box.lower[v], box.upper[v]}, before = relaxed.ranges[v];
      is_stale_[v] =
          static_cast<char>(redoes_all_ || box.is_free(v) || before.low != range.low || before.high != range.high);
      forms_.set_input(v, range, box.is_free(v) && circuit_.needed[v] != 0);
      store(v, range, box.is_free(v) ? Role::linear : Role::constant);
    }
  }

  void store(Variable v, const Interval& range, Role role) {
    is_finite_ = is_finite_ && range.low > -tuning::largest_size && range.high < tuning::largest_size;
    relaxed.ranges[v] = range;
    relaxed.roles[v] = range.low == 0 && range.high == 0 ? Role::zero : role;
  }

  void relax_layer(const Layer& layer) {
    const Index rows = layer.weights->rows();
    if (std::ranges::count(std::span(circuit_.needed).subspan(layer.first, rows), 1) == 0) return;
    bool is_stale = redoes_all_, moves = false;
    double largest = 0;
    for (const Variable v : layer.operands) {
      if (v < 0) continue;
      is_stale = is_stale || is_stale_[v] != 0;
      moves = moves || relaxed.moves(v);
      largest = std::max(largest, relaxed.ranges[v].magnitude());
    }
    std::fill_n(is_stale_.begin() + layer.first, rows, is_stale);
    if (!is_stale) return;
    forms_.set_layer(layer, [&](Variable v, const Interval& range) {
      store(v, range, moves ? Role::linear : Role::constant);
      relaxed.pads[v] = circuit_.share_lost * layer.weights->row_sizes[v - layer.first] * largest + underflow_error;
    });
  }

  Interval by_intervals(const Expression& x) const {
    const double pad = relaxed.pad_of(x);
    Interval sum{x.constant - pad, x.constant + pad};
    for (const Term& term : x.terms) {
      const double a = term.weight * relaxed.ranges[term.variable].low,
                   b = term.weight * relaxed.ranges[term.variable].high;
      sum = {sum.low + std::min(a, b), sum.high + std::max(a, b)};
    }
    return sum;
  }

  bool moves(const Expression& x) const {
    return std::ranges::any_of(x.terms, [&](const Term& term) { return relaxed.moves(term.variable); });
  }

  void relax_gates(const Stage& stage, const Job& job) {
    const bool may_gain = !relaxed.loose.empty() || !forms_.has_symbols();  // or else the forms are exact
    const Index arity = stage.arity();
    open_.clear();
    slopes_.setZero(2 * std::ssize(stage.operands), symbols());
    for (Variable v = stage.first; v < stage.end; ++v) {
      if (circuit_.needed[v] == 0) continue;
      const Index first = (v - stage.first) * arity;
      const auto reads_stale = [&](const Expression& x) {
        return std::ranges::any_of(x.terms, [&](const Term& term) { return is_stale_[term.variable] != 0; });
      };
      const auto operands = std::span(stage.operands).subspan(first, arity);
      // Even a constant at a jump depends on the case that is assumed there.
      is_stale_[v] =
          static_cast<char>(redoes_all_ || stage.function.has_jumps || std::ranges::any_of(operands, reads_stale));
      if (is_stale_[v] == 0) continue;
      for (Index k = first; k < first + arity; ++k) {
        const Interval range =
            within(forms_.set_operand(k - first, stage.operands[k]), by_intervals(stage.operands[k]));
        is_finite_ = is_finite_ && range.is_bounded();
        job.ends[2 * k] = std::max(job.ends[2 * k], range.low);
        job.ends[2 * k + 1] = std::min(job.ends[2 * k + 1], range.high);
      }
      if (may_gain && bends(stage, first, job) &&
          std::ranges::all_of(operands, [&](const Expression& x) { return moves(x); })) {
        open_.push_back(v);
      } else {
        relax_gate(stage, v, job);
      }
    }
    if (!is_finite_ || is_empty) return;
    narrow_operands(stage, job);
    for (const Variable v : open_) {
      for (Index which = 0; which < arity; ++which) forms_.set_operand(which, stage.operand(v, which));
      relax_gate(stage, v, job);
    }
  }

  /// Whether a gate may not be linear on what is known of its operand.
  static bool bends(const Stage& stage, Index operand, const Job& job) {
    const double low = job.ends[2 * operand], high = job.ends[2 * operand + 1];
    if (stage.function.has_jumps) return stage.function.relax(low, high).radius != 0;
    return stage.kind == Stage::relu ? low < 0 && high > 0 : stage.kind != Stage::copy;
  }

  /// The end that is nearer to 0 comes first, since it often shows that the other is not needed.
  void narrow_operands(const Stage& stage, const Job& job) {
    const Index arity = stage.arity();
    const bool in_turn = stage.kind == Stage::relu && 2 * std::ssize(open_) > tuning::columns_a_walk;
    std::vector<End> sooner, later;
    for (const Variable v : open_) {
      for (Index k = (v - stage.first) * arity; k < (v - stage.first + 1) * arity; ++k) {
        const Index nearer = job.ends[2 * k] + job.ends[2 * k + 1] > 0 ? 0 : 1;
        sooner.push_back({k, nearer});
        (in_turn ? later : sooner).push_back({k, 1 - nearer});
      }
    }
    narrow(stage, sooner, job);
    std::erase_if(later, [&](const End& end) { return !bends(stage, end.operand, job); });
    narrow(stage, later, job);
  }

  void narrow(const Stage& stage, std::vector<End>& ends, const Job& job) {
    const Index count = std::ssize(ends), walks = (count + tuning::columns_a_walk - 1) / tuning::columns_a_walk;
    // Those at one place of a convolution then share a walk, which reads that place's windows alone.
    if (walks > 1)
      std::ranges::stable_sort(ends, {},
                               [&](const End& end) { return stage.operands[end.operand].terms.back().variable; });
    tuners.share(walks, circuit_.work > tuning::work_worth_threads, [&](Tuner& tuner, Index k) {
      if (circuit_.work > tuning::work_worth_threads && job.deadline.passed()) return;
      const auto some = std::span(ends).subspan(k * tuning::columns_a_walk,
                                                std::min(tuning::columns_a_walk, count - k * tuning::columns_a_walk));
      tuner.walk.start(std::ssize(some));
      for (Index c = 0; c < std::ssize(some); ++c)
        tuner.walk.seeds.push_back({&stage.operands[some[c].operand], c, some[c].side == 0 ? 1.0 : -1.0});
      tuner.climb(job.box, job.effort, [&] { return relaxed.loose.empty(); });
      for (Index c = 0; c < std::ssize(some); ++c) {
        double& end = job.ends[2 * some[c].operand + some[c].side];
        for (Index i = 0; i < symbols(); ++i)
          slopes_(2 * some[c].operand + some[c].side, i) =
              std::abs(tuner.walk.weight(free_inputs[i], c)) * job.box.radius(free_inputs[i]);
        end = some[c].side == 0 ? std::max(end, tuner.best[c]) : std::min(end, -tuner.best[c]);
      }
    });
  }

  /// The forms must hold the gate's operands.
  void relax_gate(const Stage& stage, Variable v, const Job& job) {
    std::array<Interval, 2> operands{};
    std::array<double, 2> pads{};
    Index moving = 0;
    for (Index which = 0; which < stage.arity(); ++which) {
      const double* end = job.ends + 2 * ((v - stage.first) * stage.arity() + which);
      operands[which] = {end[0], end[1]};
      pads[which] = relaxed.pad_of(stage.operand(v, which));
      is_empty = is_empty || (is_finite_ && end[0] > end[1]);
      moving += moves(stage.operand(v, which)) ? 1 : 0;
    }
    if (!is_finite_ || is_empty || (stage.kind == Stage::relu && operands[0].high <= 0))
      return store(v, {}, Role::zero);
    const Lines lines = lines_of(stage, operands[0], operands[1]);
    relaxed.pads[v] = relaxed.pad_of(lines, operands, pads);
    is_finite_ = std::isfinite(relaxed.pads[v]);
    const bool may_underflow =
        stage.kind == Stage::product || (stage.kind == Stage::curve && !stage.function.has_jumps);
    const double miss = lines.miss + (stage.kind == Stage::curve ? sum_error(0) * lines.image.magnitude() : 0) +
                        (may_underflow ? underflow_error : 0);
    const Interval image = within({lines.image.low - miss, lines.image.high + miss},
                                  stage.kind == Stage::relu ? not_negative : stage.function.range);
    const bool is_loose = moving == stage.arity() && lines.band_radius > tuning::least_looseness * image.magnitude();
    if (is_loose) note_loose(stage, {v, operands[0], pads[0], lines});
    if (!is_loose) relaxed.pads[v] += lines.band_radius * length_padding<double>;
    relaxed.bands[v] = lines.band;
    const Role role = is_loose ? Role::loose : moving > 0 ? Role::linear : Role::constant;
    store(v, within(forms_.set_gate(v, stage.arity(), lines, image, moving > 0), image), role);
  }

  void note_loose(const Stage& stage, const LooseGate& gate) {
    relaxed.loose_index[gate.variable] = static_cast<std::int32_t>(relaxed.loose.size());
    relaxed.loose.push_back(gate);
    moves_.resize(moves_.size() + symbols());
    auto sum = Eigen::ArrayXd::Map(moves_.data() + std::ssize(moves_) - symbols(), symbols());
    for (Index which = 0; which < stage.arity() && symbols() > 0; ++which) {
      const auto planes = slopes_.middleRows(2 * ((gate.variable - stage.first) * stage.arity() + which), 2)
                              .colwise()
                              .sum()
                              .transpose();
      const auto form = forms_.moves_of(forms_.operand(which)).abs();
      sum += (planes + form) / ((planes.sum() + form.sum()) * static_cast<double>(stage.arity()) + underflow_error);
    }
  }

  const Circuit& circuit_;
  Forms forms_;
  std::vector<Index> first_operand_;  // of each stage, among all
  Index operands_ = 0;
  std::vector<char> is_stale_;  // whether a variable may differ from what it was in the last box
  std::vector<Variable> open_;
  std::vector<double> moves_;
  Eigen::ArrayXXd slopes_;  // how far each free input moves the plane at each end of a stage's operands
  bool is_finite_ = true;
  bool is_whole_ = false;  // the last box was relaxed to the end
  bool redoes_all_ = true;
};

}  // namespace deept::detail::circuit
