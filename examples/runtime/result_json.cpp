#include "result_json.hpp"

#include <cmath>

#include "fail.hpp"

namespace runtime {
namespace {

template <class T>
void put(Json& object, const char* key, const std::optional<T>& value) {
  if (value) object[key] = *value;
}

template <class T>
void put(Json& object, const char* key, const std::vector<T>& values) {
  if (!values.empty()) object[key] = values;
}

void put(Json& object, const deept::Prediction& prediction) {
  put(object, "prediction", class_in(prediction));
  put(object, "logits", prediction.logits);
}

/// Reads `key`, if it is there, into `value`. A number that was not finite is stored as null.
template <class T>
void get(const Json& object, const char* key, T& value) {
  if (object.contains(key)) object[key].get_to(value);
}

template <class T>
void get(const Json& object, const char* key, std::optional<T>& value) {
  if (!object.contains(key) || object[key].is_null()) return;
  if (std::integral<T> && !object[key].is_number_unsigned()) fail("'", key, "' is not a whole number");
  value = object[key].get<T>();
}

double number_of(const Json& number) { return number.is_null() ? NAN : number.get<double>(); }

void get(const Json& object, const char* key, std::vector<double>& values) {
  for (const Json& number : object.value(key, Json::array())) values.push_back(number_of(number));
}

deept::Prediction prediction_in(const Json& object) {
  std::optional<Index> label;
  get(object, "prediction", label);
  deept::Prediction prediction{label.value_or(no_class), {}};
  get(object, "logits", prediction.logits);
  return prediction;
}

/// The value from 0 to `last` whose name is under `key`.
template <class Enum>
std::optional<Enum> named(const Json& object, const char* key, Enum last) {
  if (!object.contains(key)) return std::nullopt;
  for (int k = 0; k <= static_cast<int>(last); ++k) {
    if (object[key] == name_of(static_cast<Enum>(k))) return static_cast<Enum>(k);
  }
  fail("'", key, "' has an unknown value");
}

}  // namespace

std::string one_line(const Json& object) { return object.dump(-1, ' ', false, Json::error_handler_t::replace); }

std::string to_json(const Result& result) {
  Json object{{"index", result.index}};
  put(object, "position", result.position);
  put(object, "positions", result.positions);
  put(object, "tokens", result.tokens);
  put(object, "ids", result.ids);
  put(object, "label", result.label);
  if (result.prediction) put(object, *result.prediction);
  if (result.verdict) {
    object["verdict"] = name_of(*result.verdict);
    object["margin"] = nullptr;
  }
  put(object, "margin", result.margin);  // null if it is not finite
  put(object, "margins", result.margins);
  put(object, "closed_form_margin", result.closed_form_margin);
  for (const auto& [key, value] : result.figures) object[key] = value;
  put(object, "radius", result.radius);
  put(object, "attack_radius", result.attack_radius);
  put(object, "lower", result.ranges.lower);
  put(object, "upper", result.ranges.upper);
  put(object, "attack_lower", result.attack_ranges.lower);
  put(object, "attack_upper", result.attack_ranges.upper);
  put(object, "sentences", result.sentences);
  for (const SynonymNote& note : result.notes) {
    object[note.covered ? "unknown_synonyms" : "uncovered_synonyms"].push_back(
        Json{{"word", note.word}, {"synonym", note.synonym}, {"reason", note.reason}});
  }
  if (result.witness) {
    Json& witness = object["witness"];
    put(witness, result.witness->prediction);
    put(witness, "distance", result.witness->distance);
    put(witness, "input", result.witness->input);
    put(witness, "original", result.witness->original);
    put(witness, "tokens", result.witness->tokens);
  }
  for (const deept::Explanation& layer : result.layers) {
    object["layers"].push_back(Json{{"symbols", layer.symbols}, {"half_widths", layer.half_widths}});
  }
  put(object, "passes", result.passes);
  if (result.arithmetic) object["arithmetic"] = name_of(*result.arithmetic);
  if (!result.is_failure()) object["inference"] = name_of_numbers(result.inference);
  if (!result.unbounded_at.empty()) object["unbounded_at"] = result.unbounded_at;
  if (!result.remark.empty()) object["note"] = result.remark;
  if (result.timed_out) object["timed_out"] = true;
  if (result.memory_limited) object["memory_limited"] = true;
  object["seconds"] = result.seconds;
  if (!result.error.empty()) object["error"] = result.error;
  return one_line(object);
}

std::string to_json(const LipschitzResult& found) {
  Json object{{"lipschitz", found.constant}, {"closed_form_lipschitz", found.closed_form}};
  if (found.timed_out) object["timed_out"] = true;
  object["seconds"] = found.seconds;
  return one_line(object);
}

Result result_from(const Json& object) {
  Result result;
  std::optional<Index> index;
  get(object, "index", index);
  if (!index) fail("it has no 'index'");
  result.index = *index;
  get(object, "position", result.position);
  get(object, "positions", result.positions);
  get(object, "tokens", result.tokens);
  get(object, "ids", result.ids);
  get(object, "label", result.label);
  if (object.contains("prediction") || object.contains("logits")) result.prediction = prediction_in(object);
  result.verdict = named(object, "verdict", Verdict::error);
  get(object, "margin", result.margin);
  get(object, "margins", result.margins);
  if (object.contains("closed_form_margin")) result.closed_form_margin = number_of(object["closed_form_margin"]);
  for (const char* key : {"lipschitz", "closed_form_lipschitz", "log_volume", "closed_form_log_volume"}) {
    if (object.contains(key)) result.figures.emplace_back(key, number_of(object[key]));
  }
  get(object, "radius", result.radius);
  get(object, "attack_radius", result.attack_radius);
  get(object, "lower", result.ranges.lower);
  get(object, "upper", result.ranges.upper);
  get(object, "attack_lower", result.attack_ranges.lower);
  get(object, "attack_upper", result.attack_ranges.upper);
  get(object, "sentences", result.sentences);
  for (const auto& [key, notes] : object.items()) {
    if (key != "unknown_synonyms" && key != "uncovered_synonyms") continue;
    for (const Json& note : notes)
      result.notes.push_back({note.at("word"), note.at("synonym"), key == "unknown_synonyms", note.at("reason")});
  }
  if (object.contains("witness")) {
    const Json& from = object["witness"];
    Witness& witness = result.witness.emplace(Witness{prediction_in(from)});
    get(from, "distance", witness.distance);
    get(from, "input", witness.input);
    get(from, "original", witness.original);
    get(from, "tokens", witness.tokens);
  }
  for (const Json& layer : object.value("layers", Json::array())) {
    deept::Explanation& explanation = result.layers.emplace_back(deept::Explanation{layer.at("symbols"), {}});
    for (const auto& [cause, width] : layer.at("half_widths").items())
      explanation.half_widths[cause] = number_of(width);
  }
  get(object, "passes", result.passes);
  result.arithmetic = named(object, "arithmetic", Arithmetic::rigorous);
  if (object.value("inference", "real") != "real")
    result.inference = named(object, "inference", deept::FloatType::float64);
  get(object, "unbounded_at", result.unbounded_at);
  get(object, "note", result.remark);
  get(object, "timed_out", result.timed_out);
  get(object, "memory_limited", result.memory_limited);
  object.at("seconds").get_to(result.seconds);
  get(object, "error", result.error);
  return result;
}

}  // namespace runtime
