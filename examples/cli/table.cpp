#include "table.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/request_json.hpp"

namespace cli {
namespace {

constexpr std::size_t most_outputs = 20;  // that a result shows

std::string explained(std::size_t layer, const deept::Explanation& explanation) {
  double total = 0;
  for (const auto& part : explanation.half_widths) total += part.second;
  std::string text = "    layer " + std::to_string(layer) + ": half-width " + number(total, 3) + " from " +
                     std::to_string(explanation.symbols) + " symbols";
  for (const auto& [cause, width] : explanation.half_widths)
    text += ", " + cause + " " + number(std::round(1000 * width / total) / 10) + "%";
  return text + "\n";
}

std::string ranges_in(const Result& result) {
  constexpr int digits = 6;
  const auto& [lower, upper] = result.ranges;
  const auto& [least, most] = result.attack_ranges;
  std::string text;
  for (std::size_t k = 0; k < std::min(lower.size(), most_outputs); ++k) {
    const bool is_bounded = std::isfinite(lower[k]) && std::isfinite(upper[k]);
    text += "    output " + std::to_string(k) + ": " +
            (is_bounded ? bound(lower[k], digits) + " to " + upper_bound(upper[k], digits) : "unbounded");
    if (k < std::min(least.size(), most.size()))
      text += "; an attack reaches " + number(least[k], digits) + " to " + number(most[k], digits);
    text += "\n";
  }
  return text +
         (lower.size() > most_outputs ? "    --json gives all " + std::to_string(lower.size()) + " outputs\n" : "");
}

std::string position_in(const Result& result) {
  if (result.position) return padded(std::to_string(*result.position), 2) + printable(result.moved_token());
  return result.positions.empty() ? "-" : format_indices(result.positions);
}

}  // namespace

Table::Table(const Settings& settings, bool of_sentences, std::vector<std::string> class_names)
    : class_names_(std::move(class_names)) {
  using T = const Table&;
  using R = const Result&;
  const bool predicting = settings.command == Command::predict, searching = settings.command == Command::radius;
  const auto add = [&](bool wanted, Column column) {
    if (wanted) columns_.push_back(std::move(column));
  };
  add(settings.data.has_value(), {"input", 5, [](T, R r) { return std::to_string(r.index); }});
  const bool bounding = settings.command == Command::bounds, has_classes = !class_names_.empty();
  add((of_sentences || !settings.positions.empty()) && !predicting && !settings.synonyms,
      {"position", 18, [](T, R r) { return position_in(r); }});
  add(has_classes && (settings.data || settings.label), {"label", 9, [](T t, R r) { return t.name(r.label); }});
  add(has_classes, {"prediction", 10, [](T t, R r) { return t.name(r.predicted()); }});
  add(predicting, {"logits", 0, [](T t, R r) { return t.logits_in(r); }});
  add(bounding, {"widest range", 12, [](T, R r) { return r.is_failure() ? "-" : upper_bound(r.widest_range()); }});
  add(!predicting && !bounding,
      {"verdict", 13, [](T, R r) { return std::string(r.verdict ? name_of(*r.verdict) : "-"); }});
  add(settings.command == Command::certify, {"margin", 10, [](T, R r) { return bound(r.margin); }});
  add(settings.command == Command::certify && (settings.method == "lipschitz" || settings.method == "ellipsoid"),
      {"closed form", 11, [](T, R r) { return bound(r.closed_form_margin); }});
  add(searching, {"radius", 10, [](T, R r) { return bound(r.radius); }});
  add(searching && settings.attack, {"attack", 10, [](T, R r) { return number(r.attack_radius); }});
  add(settings.synonyms, {"sentences", 14, [](T, R r) { return r.sentences.value_or("-"); }});
  add(!predicting,
      {"inference", 9, [](T, R r) { return std::string(r.is_failure() ? "-" : name_of_numbers(r.inference)); }});
  add(!predicting, {"arithmetic", 10, [](T, R r) { return std::string(r.arithmetic ? name_of(*r.arithmetic) : "-"); }});
  add(!predicting, {"passes", 6, [](T, R r) { return number(r.passes, 9); }});
  add(!predicting, {"seconds", 0, [](T, R r) { return number(r.seconds, r.seconds < 1000 ? 3 : 9); }});
}

std::string Table::lines(const Result& result) {
  std::string heading, line;
  for (const Column& column : columns_) {
    heading += padded(column.title, column.width);
    line += padded(column.cell(*this, result), column.width);
  }
  return (std::exchange(started_, true) ? "" : ended(heading)) + ended(line) + details(result);
}

std::string Table::logits_in(const Result& result) const {
  constexpr std::size_t leaders = 5;
  constexpr int digits = 6;
  if (!result.prediction) return "-";
  const std::vector<double>& logits = result.prediction->logits;
  if (logits.size() <= most_outputs || logits.size() != class_names_.size())
    return joined(logits, [](double logit) { return number(logit, digits); });
  std::vector<Index> order(logits.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](Index k) { return logits[k]; });
  order.resize(leaders);
  return joined(order, [&](Index k) { return name(k) + ": " + number(logits[k], digits) + ","; }) + " and " +
         std::to_string(logits.size() - leaders) + " more in --json";
}

std::string Table::details(const Result& result) const {
  std::string text = ranges_in(result);
  if (const auto& witness = result.witness; witness && result.verdict == Verdict::falsified) {
    text += "    " + (class_names_.empty() ? "an output moves too far" : name(witness->prediction.label)) +
            (witness->distance ? " at distance " + number(witness->distance) + "; --json gives the point\n"
                               : " for: " + joined(witness->tokens, printable) + "\n");
  }
  for (const SynonymNote& note : result.notes) {
    text += (note.covered ? "    covered: " : "    NOT covered: ") +
            printable("'" + note.synonym + "' for '" + note.word + "': " + note.reason) + "\n";
  }
  if (!result.remark.empty()) text += "    " + printable(result.remark) + "\n";
  if (!result.unbounded_at.empty())
    text += "    the bounds become infinite at " + printable(result.unbounded_at) + "\n";
  if (result.timed_out) text += "    stopped by the time limit\n";
  if (result.memory_limited) text += "    cut down to stay within the memory limit\n";
  for (std::size_t i = 0; i < result.layers.size(); ++i) text += explained(i + 1, result.layers[i]);
  return text;
}

Summary::Summary(const Settings& settings, bool of_sentences)
    : command_(settings.command),
      word_by_word_(of_sentences && (command_ == Command::certify || command_ == Command::radius) &&
                    !settings.synonyms && settings.positions.empty()) {}

void Summary::add(const Result& result) {
  verdicts_.push_back(result.verdict);
  if (command_ == Command::radius && result.radius && result.verdict != Verdict::misclassified)
    radii_.push_back(*result.radius);
  if (result.closed_form_margin)
    by_closed_form_ = by_closed_form_.value_or(0) + (result.closed_form_margin > 0 ? 1 : 0);
  labelled_ += result.label ? 1 : 0;
  if (word_by_word_) {
    bool& is_certified = sentences_.try_emplace(result.index, true).first->second;
    is_certified = is_certified && result.verdict == Verdict::certified;
  }
  seconds_ += result.seconds;
}

Index Summary::count(Verdict verdict) const { return std::count(verdicts_.begin(), verdicts_.end(), verdict); }

std::string Summary::text() const {
  if (verdicts_.size() < 2) return "";
  const auto share = [](Index part, Index whole, const char* what) {
    return std::to_string(part) + " of " + std::to_string(whole) + what + " (" + number(100.0 * part / whole, 4) + "%)";
  };
  std::string text = std::to_string(verdicts_.size()) + (command_ == Command::bounds ? " results" : " inputs");
  if (command_ == Command::certify || command_ == Command::radius) {
    text = share(count(Verdict::certified), std::ssize(verdicts_), " certified");
  } else if (labelled_ > 0) {
    text = share(labelled_ - count(Verdict::misclassified) - count(Verdict::unknown), labelled_, " correct");
  }
  for (const Verdict verdict : {Verdict::falsified, Verdict::unknown, Verdict::misclassified, Verdict::error}) {
    if (count(verdict) > 0) text += ", " + std::to_string(count(verdict)) + " " + name_of(verdict);
  }
  if (word_by_word_) {
    const auto whole = std::ranges::count_if(sentences_, [](const auto& sentence) { return sentence.second; });
    text += "; " + share(whole, std::ssize(sentences_), " sentences certified at every word");
  }
  if (by_closed_form_) text += "; the closed form alone certifies " + std::to_string(*by_closed_form_);
  if (!radii_.empty()) {
    text += "; radius: minimum " + bound(*std::min_element(radii_.begin(), radii_.end())) + ", mean " +
            bound(std::accumulate(radii_.begin(), radii_.end(), 0.0) / static_cast<double>(radii_.size()));
  }
  return text + "; " + number(seconds_, seconds_ < 1000 ? 3 : 9) + " s\n";
}

}  // namespace cli
