#include "verifier.hpp"

#include <algorithm>
#include <cmath>

#include "fail.hpp"
#include "stopwatch.hpp"

namespace cli {
namespace {

constexpr double most_enumerated = 100'000;

void record(const deept::CertifiedMargin& bound, Result& result) {
  result.margin = bound.margin;
  result.passes = bound.passes;
  result.timed_out = bound.timed_out;
  result.memory_limited = bound.memory_limited;
  result.verdict = bound.margin > 0 ? Verdict::certified : Verdict::unknown;
}

Witness witness_of(const deept::Counterexample& found, const Input& input, const std::optional<Index>& position) {
  if (!position) return {found.prediction, found.distance, found.input};
  const auto row = found.input.begin() + *position * input.values.shape.columns();
  return {found.prediction, found.distance, {row, row + input.values.shape.columns()}};
}

std::unique_ptr<Engine> load_engine(const Settings& settings, const Model& model, const Reference& reference) {
  if (settings.thrust) return load_thrust(model, settings);
  return settings.arithmetic == Arithmetic::float32 ? load_eigen_float32(model, settings) : reference.engine(settings);
}

}  // namespace

Verifier::Verifier(const Settings& settings, const Model& model, const Reference& reference)
    : settings_(settings),
      reference_(reference),
      engine_(load_engine(settings, model, reference)),
      mondeq_(model.graph ? nullptr : load_mondeq_method(*model.folder, settings)) {
  if (settings.command != Command::radius || settings.arithmetic != Arithmetic::rigorous || mondeq_) return;
  Settings quick = settings;
  quick.arithmetic = Arithmetic::float32;
  try {
    scout_ = load_engine(quick, model, reference);
  } catch (const deept::FileError&) {
    scout_ = nullptr;  // float32 cannot hold the weights, so the whole search is rigorous
  }
}

void Verifier::run(const Job& job, const Input& input, const Emit& emit) const {
  Stopwatch watch;
  const auto all = positions(input);
  if (std::all_of(all.begin(), all.end(), [&](const auto& position) { return job.finished.contains(position); }))
    return;
  Result common;
  common.index = job.index;
  for (const auto& choices : input.tokens) common.tokens.push_back(choices[0]);
  common.prediction = engine_->predict(input.values);
  common.label = settings_.command == Command::predict ? input.label : input.label.value_or(common.prediction->label);

  double guess = settings_.start.value_or(first_guess(settings_.norm));
  for (const auto& position : all) {
    if (const auto known = job.finished.find(position); known != job.finished.end()) {
      if (known->second > 0) guess = known->second;
      continue;
    }
    Result result = common;
    result.position = position;
    const bool misclassified = result.label && result.label != result.prediction->label;
    const bool inference = misclassified || settings_.command == Command::predict;
    result.arithmetic = inference ? std::min(settings_.arithmetic, Arithmetic::float64)
                        : mondeq_ ? Arithmetic::rigorous
                                  : settings_.arithmetic;
    if (misclassified) {
      result.verdict = Verdict::misclassified;
      if (settings_.command == Command::radius) result.radius = 0;
    } else if (settings_.command == Command::radius) {
      find_radius(input, guess, result);
      if (result.radius > 0) guess = *result.radius;
    } else if (settings_.synonyms) {
      certify_synonyms(input, result);
    } else if (settings_.command == Command::certify) {
      certify_ball(input, result);
    }
    result.seconds = watch.seconds();
    if (settings_.explain && result.margin) explain(input, result);
    emit(result, 1 / static_cast<double>(all.size()));
    watch = {};
  }
}

std::vector<std::optional<Index>> Verifier::positions(const Input& input) const {
  const Index tokens = std::ssize(input.tokens);
  if (tokens == 0 || settings_.command == Command::predict || settings_.synonyms) return {std::nullopt};
  if (settings_.position >= tokens)
    fail("--position ", *settings_.position, " is past the end: the sentence has tokens 0 to ", tokens - 1);
  if (settings_.position) return {settings_.position};
  std::vector<std::optional<Index>> all;
  for (Index position = 1; position + 1 < tokens; ++position) {
    if (position + 1 != input.second) all.emplace_back(position);
  }
  if (all.empty()) fail("the sentence has no words to perturb");
  return all;
}

void Verifier::explain(const Input& input, Result& result) const {
  try {
    result.layers = settings_.synonyms ? engine_->explain(*input.substitutions)
                                       : engine_->explain(input.values, perturbation(result), *result.radius);
  } catch (const deept::MemoryError&) {
    result.memory_limited = true;  // the verdict stands without it
  }
}

void Verifier::certify_ball(const Input& input, Result& result) const {
  result.radius = settings_.radius;
  if (mondeq_) {
    mondeq_->certify(input.values, result);
  } else {
    record(engine_->certify(input.values, perturbation(result), *result.label), result);
  }
  if (!settings_.attack || result.verdict != Verdict::unknown) return;
  if (const auto found = reference_.attack(input.values, perturbation(result), settings_.radius, *result.label)) {
    result.verdict = Verdict::falsified;
    result.witness = witness_of(*found, input, result.position);
  }
}

void Verifier::certify_synonyms(const Input& input, Result& result) const {
  const deept::Substitutions& set = *input.substitutions;
  result.sentences = set.count();
  result.notes = input.notes;
  std::optional<deept::SubstitutionCounterexample> found;
  if (settings_.enumerate && set.has_at_most(most_enumerated)) {
    const deept::Enumeration all = reference_.enumerate(set, *result.label);
    record({all.margin, 0}, result);
    result.arithmetic = Arithmetic::float64;
    found = all.counterexample;
  } else if (settings_.schedule.defaults.method == deept::Method::tight) {
    const deept::SubstitutionDecision decision =
        reference_.decide(set, *result.label, *engine_, settings_.timeout.value_or(default_branching_seconds));
    record(decision.bound, result);
    found = decision.counterexample;
  } else {
    record(engine_->certify(set, *result.label), result);
    if (settings_.attack && result.verdict != Verdict::certified) found = reference_.attack(set, *result.label);
  }
  if (!found) return;
  result.verdict = Verdict::falsified;
  result.witness = {found->prediction};
  for (std::size_t i = 0; i < input.tokens.size(); ++i)
    result.witness->tokens.push_back(input.tokens[i][found->choice[i]]);
}

deept::CertifiedRadius Verifier::search(const Input& input, double guess, const Result& result) const {
  if (mondeq_) return mondeq_->radius(input.values, *result.label, guess);
  const double seconds = settings_.timeout.value_or(HUGE_VAL);
  if (!scout_)
    return engine_->radius(input.values, perturbation(result), *result.label, search_from(guess, settings_, seconds));
  const Stopwatch watch;
  deept::CertifiedRadius found;
  try {
    found =
        scout_->radius(input.values, perturbation(result), *result.label, search_from(guess, settings_, seconds * 0.6));
  } catch (const deept::ArgumentError&) {
    found = {};  // the model may be beyond float32 alone; if not, the next call says what is wrong
  }
  return engine_->confirm(input.values, perturbation(result), *result.label, found,
                          search_from(guess, settings_, std::max(seconds - watch.seconds(), 0.0)));
}

void Verifier::find_radius(const Input& input, double guess, Result& result) const {
  const deept::CertifiedRadius best = search(input, guess, result);
  record({best.margin, best.passes, best.timed_out, best.memory_limited, best.rigorous}, result);
  result.radius = best.radius;
  if (best.radius == 0) result.verdict = Verdict::unknown;
  if (!settings_.attack) return;
  // A wide model's certified radius is too far below any counterexample to start from.
  const double start =
      std::max(best.radius > 0 ? best.radius : guess, settings_.start ? first_guess(settings_.norm) : 0);
  const auto found = reference_.nearest_attack(input.values, perturbation(result), start, *result.label);
  if (!found) return;
  result.attack_radius = found->distance;
  result.witness = witness_of(*found, input, result.position);
  if (found->distance < best.radius) {
    result.verdict = Verdict::error;
    result.error = "a counterexample lies inside the radius that was found, so rounding has voided one of them";
    result.radius = result.margin = std::nullopt;
  }
}

}  // namespace cli
