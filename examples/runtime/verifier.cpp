#include "verifier.hpp"
#include "synonyms.hpp"

#include <algorithm>
#include <cmath>

#include "fail.hpp"
#include "stopwatch.hpp"

namespace runtime {
namespace {

/// Work that is nearly done may go this far past `--timeout`.
constexpr double grace_seconds = 0.4;
/// The share of the time for bounds where an attack follows.
constexpr double share_before_attack = 0.7;

/// What `--timeout` leaves for the bounds of the result in hand.
double seconds_for_bounds(const Request& request) {
  return (request.attack ? share_before_attack : 1) * std::max(deept::TimeLimit::seconds_left() - grace_seconds, 0.0);
}

Witness witness_of(const deept::Counterexample& found, const Input& input, const Result& result) {
  if (input.ids.empty()) return {found.prediction, found.distance, found.input};
  Witness witness{found.prediction, found.distance};
  for (const Index position : result.moved()) {
    const auto row = found.input.begin() + position * input.values.shape.columns();
    witness.input.insert(witness.input.end(), row, row + input.values.shape.columns());
  }
  return witness;
}

/// Features that all lie in the first row of a sequence may have been meant as columns.
std::string remark_on_features(const Request& request, const deept::Shape& input) {
  const bool is_sequence = input.rank() <= 3 && input.columns() > 1 && input.rows() > 1 && input[-2] == input.rows();
  if (!is_sequence || !request.positions.empty() || request.features.empty() ||
      std::ranges::max(request.features) >= input.columns())
    return "";
  return "these features lie in row 0; with --position 0-" + std::to_string(input.rows() - 1) +
         " they move in each row";
}

/// The class to certify.
Index label_in(const Result& result) { return result.label.value_or(result.prediction->label); }

std::unique_ptr<Engine> load_engine(const Request& request, const Model& model, const Reference& reference) {
  if (request.thrust) return load_thrust(model, request);
  return request.arithmetic == Arithmetic::float32 ? load_eigen_float32(model, request)
                                                   : reference.engine(model, request);
}

}  // namespace

Verifier::Verifier(const Request& request, const Model& model, const Reference& reference)
    : request_(request),
      reference_(reference),
      path_(model.path),
      sentences_(model.sentences),
      inference_(model.inference),
      threshold_(model.threshold),
      keeps_logits_(!model.head || !model.predicts_tokens || request.command == Command::predict ||
                    asks_for_sizes(request)),
      engine_(load_engine(request, model, reference)),
      mondeq_(model.graph ? nullptr : load_mondeq_method(*model.folder, request)) {}

void Verifier::run(const Job& job, const Input& input, const Emit& emit) const {
  Stopwatch watch;
  const auto all = positions(input);
  if (std::all_of(all.begin(), all.end(), [&](const auto& position) { return job.finished.contains(position); }))
    return;
  Result common;
  common.index = job.index;
  common.tokens = input.tokens;
  if (input.tokens.empty()) common.ids = input.ids;
  if (request_.positions.size() > 1) common.positions = request_.positions;
  common.prediction = engine_->predict(input.values);
  classify(*common.prediction);
  common.label = input.label;
  if (input.ids.empty()) common.remark = remark_on_features(request_, input.values.shape);
  common.inference = inference_;
  const auto time_limit = [&] {
    return deept::TimeLimit(std::max(request_.timeout.value_or(HUGE_VAL) - watch.seconds(), 0.0) + grace_seconds);
  };
  if (input.label && input.label != common.prediction->label) {
    const deept::TimeLimit limit = time_limit();
    common.verdict = is_misclassified(input) ? Verdict::misclassified : Verdict::unknown;
  }
  deept::RadiusSearch search = search_for(request_);
  search.stop = job.stop;
  search.observer = job.observer;
  for (const auto& position : all) {
    if (const auto known = job.finished.find(position); known != job.finished.end()) {
      if (known->second > 0) search.start = known->second;
      continue;
    }
    Result result = common;
    result.position = position;
    const deept::TimeLimit limit = time_limit();
    if (result.verdict == Verdict::misclassified || request_.command == Command::predict) {
      result.arithmetic = std::min(request_.arithmetic, Arithmetic::float64);
      if (request_.command == Command::radius) result.radius = 0;
    } else {
      result.arithmetic = mondeq_ ? Arithmetic::rigorous : request_.arithmetic;
      answer(input, search, result);
      if (result.witness) classify(result.witness->prediction);
      if (result.witness && input.ids.empty()) result.witness->original = input.values.numbers;
      if (request_.command == Command::radius && result.radius > 0) search.start = *result.radius;
    }
    result.seconds = watch.seconds();
    if (request_.explain && (result.margin || request_.command == Command::bounds)) explain(input, result);
    emit(result, 1 / static_cast<double>(all.size()));
    watch = {};
  }
}

void Verifier::classify(deept::Prediction& prediction) const {
  if (threshold_) {
    prediction.label = prediction.logits[0] > threshold_->least ? 1 : 0;
  } else if (asks_for_sizes(request_)) {
    prediction.label = no_class;
  }
  if (!keeps_logits_) prediction.logits = std::vector<double>();
}

deept::Claim Verifier::claim_for(const Input& input, Index label) const {
  if (request_.within) return reference_.stays_within(input.values, *request_.within);
  if (!threshold_) return deept::Claim::top(label, request_.top.value_or(1));
  const auto level = deept::OutputSum::between(threshold_->least, threshold_->most);
  return label == 1 ? deept::output(0) > level : deept::output(0) < level;
}

bool Verifier::is_misclassified(const Input& input) const {
  try {
    return reference_.is_misclassified(input.values, claim_for(input, *input.label));
  } catch (const deept::Interrupted&) {
    return false;
  }
}

void Verifier::answer(const Input& input, const deept::RadiusSearch& search, Result& result) const {
  if (!request_.synonyms) result.radius = request_.radius;
  if (request_.command == Command::bounds) return bound_outputs(input, result);
  result.record({});
  bool is_bounded = false;
  try {
    const deept::Claim claim = claim_for(input, label_in(result));
    if (request_.synonyms) return certify_synonyms(input, claim, result);
    if (request_.only_attack) return only_attack(input, claim, search.start, result);
    request_.command == Command::radius ? find_radius(input, claim, search, result)
                                        : certify_ball(input, claim, result);
    is_bounded = true;
    if (mondeq_ && result.margin == -HUGE_VAL && !result.timed_out) result.unbounded_at = "the equilibrium layer";
    if (request_.attack && !(search.stop && *search.stop)) attack(input, claim, search.start, result);
  } catch (const deept::Interrupted&) {
    result.timed_out = true;
  } catch (const deept::MemoryError&) {
    if (!is_bounded) throw;
    result.memory_limited = true;  // the bound stands without an attack
  }
}

std::vector<std::optional<Index>> Verifier::positions(const Input& input) const {
  if (request_.command == Command::predict || request_.synonyms) return {std::nullopt};
  const Index last = input.values.shape.rows() - 1;
  for (const Index position : request_.positions) {
    if (is_hidden(position, input.constants)) fail("--position ", position, " is a token that attention_mask hides");
    if (position <= last) continue;
    if (!input.ids.empty()) fail("--position ", position, " is past the end: the sentence has tokens 0 to ", last);
    fail("--position ", position, " is past the end: an input of shape ", input.values.shape, " has rows 0 to ", last,
         "; --features picks entries");
  }
  if (request_.positions.size() == 1) return {request_.positions[0]};
  if (input.ids.empty() || !request_.positions.empty()) return {std::nullopt};
  if (input.words.empty()) fail("the sentence has no words to perturb");
  return {input.words.begin(), input.words.end()};
}

void Verifier::explain(const Input& input, Result& result) const {
  try {
    result.layers = request_.synonyms
                        ? engine_->explain(substitutions_in(input.rewordings.own_case(), input.rewordings, form()))
                        : engine_->explain(input.values, perturbation(result), *result.radius);
  } catch (const deept::MemoryError&) {
    result.memory_limited = true;  // the verdict stands without it
  } catch (const deept::Interrupted&) {
    result.timed_out = true;
  }
}

void Verifier::bound_outputs(const Input& input, Result& result) const {
  std::optional<deept::TimeLimit> limit(seconds_for_bounds(request_));
  const deept::OutputBounds found = engine_->bounds(input.values, perturbation(result));
  limit.reset();
  result.ranges = found;
  result.ranges.lower.resize(result.prediction->logits.size(), -HUGE_VAL);
  result.ranges.upper.resize(result.prediction->logits.size(), HUGE_VAL);
  result.passes = found.passes;
  result.timed_out = found.timed_out;
  result.memory_limited = found.memory_limited;
  result.unbounded_at = found.unbounded_at;
  if (!request_.attack) return;
  try {
    result.attack_ranges = reference_.attack_outputs(input.values, perturbation(result), request_.radius);
    result.timed_out = result.timed_out || deept::TimeLimit::seconds_left() <= 0;
  } catch (const deept::Interrupted&) {
    result.timed_out = true;
  } catch (const deept::MemoryError&) {
    result.memory_limited = true;  // the bounds stand without an attack
  }
}

void Verifier::certify_ball(const Input& input, const deept::Claim& claim, Result& result) const {
  if (mondeq_) return mondeq_->certify(input.values, label_in(result), result);
  const deept::TimeLimit limit(seconds_for_bounds(request_));
  result.record(engine_->certify(input.values, perturbation(result), claim));
}

void Verifier::certify_synonyms(const Input& input, const deept::Claim& claim, Result& result) const {
  using Extents = std::pair<std::size_t, std::optional<Index>>;
  std::optional<Extents> loaded;
  std::unique_ptr<Reference> reference;
  std::unique_ptr<Engine> engine;
  const auto network_for = [&](const std::vector<Index>& ids, std::optional<Index> second) -> SentenceNetwork {
    const Extents wanted{ids.size(), second};
    if (!sentences_ || wanted == Extents{input.ids.size(), input.second}) return {reference_, *engine_};
    if (std::exchange(loaded, std::nullopt) != wanted) {
      engine = nullptr;
      reference = nullptr;
      const Model model{.path = path_, .graph = sentences_->graph(ids, second, {})};
      reference = load_reference(model);
      engine = load_engine(request_, model, *reference);
    }
    loaded = wanted;
    return {*reference, *engine};
  };
  const deept::TimeLimit limit(std::max(deept::TimeLimit::seconds_left() - grace_seconds, 0.0));
  runtime::certify_synonyms(request_, input, claim, form(), network_for, result);
}

void Verifier::find_radius(const Input& input, const deept::Claim& claim, deept::RadiusSearch search,
                           Result& result) const {
  search.seconds = seconds_for_bounds(request_);
  const deept::CertifiedRadius best = mondeq_ ? mondeq_->radius(input.values, label_in(result), search)
                                              : engine_->radius(input.values, perturbation(result), claim, search);
  result.record({best.margin, best.passes, best.timed_out, best.memory_limited, best.rigorous, best.unbounded_at});
  result.radius = best.radius;
  if (best.radius == 0) result.verdict = Verdict::unknown;
}

void Verifier::only_attack(const Input& input, const deept::Claim& claim, double guess, Result& result) const {
  attack(input, claim, guess, result);
  result.verdict = result.witness ? Verdict::falsified : Verdict::unknown;
  result.margin = std::nullopt;
  if (request_.command == Command::radius) result.radius = std::nullopt;
}

void Verifier::attack(const Input& input, const deept::Claim& claim, double guess, Result& result) const {
  const bool searches = request_.command == Command::radius;
  if (!searches && result.verdict != Verdict::unknown) return;
  const double radius = *result.radius, seconds = deept::TimeLimit::seconds_left();
  // A wide model's certified radius is too far below any counterexample to start from.
  const double start = std::max(radius > 0 ? radius : guess, request_.start ? first_guess(request_.norm) : 0);
  const auto found = searches ? reference_.nearest_attack(input.values, perturbation(result), start, claim)
                              : reference_.attack(input.values, perturbation(result), radius, claim);
  if (deept::TimeLimit::seconds_left() < seconds / 2) result.timed_out = true;  // it keeps the rest for confirming
  if (!found) return;
  result.witness = witness_of(*found, input, result);
  if (!searches) {
    result.verdict = Verdict::falsified;
    return;
  }
  result.attack_radius = found->distance;
  if (found->distance < radius) {
    result.verdict = Verdict::error;
    result.error = "a counterexample lies inside the radius that was found, so rounding has voided that";
    result.radius = result.margin = std::nullopt;
  }
}

}  // namespace runtime
