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

Witness witness_of(const deept::Counterexample& found, const Input& input, const std::optional<Index>& position) {
  if (!position) return {found.prediction, found.distance, found.input};
  const auto row = found.input.begin() + *position * input.values.shape.columns();
  return {found.prediction, found.distance, {row, row + input.values.shape.columns()}};
}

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
  common.prediction = engine_->predict(input.values);
  common.label = input.label;
  common.inference = inference_;
  const auto time_limit = [&] {
    return deept::TimeLimit(std::max(request_.timeout.value_or(HUGE_VAL) - watch.seconds(), 0.0) + grace_seconds);
  };
  if (input.label && input.label != common.prediction->label) {
    const deept::TimeLimit limit = time_limit();
    common.verdict = is_misclassified(input) ? Verdict::misclassified : Verdict::unknown;
  }
  double guess = request_.start.value_or(first_guess(request_.norm));
  for (const auto& position : all) {
    if (const auto known = job.finished.find(position); known != job.finished.end()) {
      if (known->second > 0) guess = known->second;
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
      result.label = input.label.value_or(result.prediction->label);
      answer(input, guess, result);
      result.label = input.label;
      if (request_.command == Command::radius && result.radius > 0) guess = *result.radius;
    }
    result.seconds = watch.seconds();
    if (request_.explain && result.margin) explain(input, result);
    emit(result, 1 / static_cast<double>(all.size()));
    watch = {};
  }
}

bool Verifier::is_misclassified(const Input& input) const {
  try {
    return reference_.is_misclassified(input.values, *input.label);
  } catch (const deept::Interrupted&) {
    return false;
  }
}

void Verifier::answer(const Input& input, double guess, Result& result) const {
  if (request_.synonyms) return certify_synonyms(input, result);
  result.record({});
  result.radius = request_.radius;
  bool is_bounded = false;
  try {
    request_.command == Command::radius ? find_radius(input, guess, result) : certify_ball(input, result);
    is_bounded = true;
    if (mondeq_ && result.margin == -HUGE_VAL && !result.timed_out) result.unbounded_at = "the equilibrium layer";
    if (request_.attack) attack(input, guess, result);
  } catch (const deept::Interrupted&) {
    result.timed_out = true;
  } catch (const deept::MemoryError&) {
    if (!is_bounded) throw;
    result.memory_limited = true;  // the bound stands without an attack
  }
}

std::vector<std::optional<Index>> Verifier::positions(const Input& input) const {
  const Index tokens = std::ssize(input.tokens);
  if (tokens == 0 || request_.command == Command::predict || request_.synonyms) return {std::nullopt};
  if (request_.position >= tokens)
    fail("--position ", *request_.position, " is past the end: the sentence has tokens 0 to ", tokens - 1);
  if (request_.position) return {request_.position};
  std::vector<std::optional<Index>> all;
  for (Index position = 1; position + 1 < tokens; ++position) {
    if (position + 1 != input.second) all.emplace_back(position);
  }
  if (all.empty()) fail("the sentence has no words to perturb");
  return all;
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

void Verifier::certify_ball(const Input& input, Result& result) const {
  if (mondeq_) return mondeq_->certify(input.values, result);
  const deept::TimeLimit limit(seconds_for_bounds(request_));
  result.record(engine_->certify(input.values, perturbation(result), *result.label));
}

void Verifier::certify_synonyms(const Input& input, Result& result) const {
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
      const Model model{.path = path_, .graph = sentences_->graph(ids, second)};
      reference = load_reference(model);
      engine = load_engine(request_, model, *reference);
    }
    loaded = wanted;
    return {*reference, *engine};
  };
  const deept::TimeLimit limit(std::max(deept::TimeLimit::seconds_left() - grace_seconds, 0.0));
  runtime::certify_synonyms(request_, input, form(), network_for, result);
}

deept::CertifiedRadius Verifier::search(const Input& input, double guess, const Result& result) const {
  if (mondeq_) return mondeq_->radius(input.values, *result.label, guess);
  return engine_->radius(input.values, perturbation(result), *result.label,
                         search_from(guess, request_, seconds_for_bounds(request_)));
}

void Verifier::find_radius(const Input& input, double guess, Result& result) const {
  const deept::CertifiedRadius best = search(input, guess, result);
  result.record({best.margin, best.passes, best.timed_out, best.memory_limited, best.rigorous, best.unbounded_at});
  result.radius = best.radius;
  if (best.radius == 0) result.verdict = Verdict::unknown;
}

void Verifier::attack(const Input& input, double guess, Result& result) const {
  const bool searches = request_.command == Command::radius;
  if (!searches && result.verdict != Verdict::unknown) return;
  const double radius = *result.radius, seconds = deept::TimeLimit::seconds_left();
  // A wide model's certified radius is too far below any counterexample to start from.
  const double start = std::max(radius > 0 ? radius : guess, request_.start ? first_guess(request_.norm) : 0);
  const auto found = searches ? reference_.nearest_attack(input.values, perturbation(result), start, *result.label)
                              : reference_.attack(input.values, perturbation(result), radius, *result.label);
  if (deept::TimeLimit::seconds_left() < seconds / 2) result.timed_out = true;  // it keeps the rest for confirming
  if (!found) return;
  result.witness = witness_of(*found, input, result.position);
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
