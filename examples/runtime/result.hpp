#pragma once

#include <algorithm>
#include <atomic>
#include <cmath>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "input.hpp"

namespace runtime {

enum class Verdict { certified, falsified, unknown, misclassified, error };

inline const char* name_of(Verdict verdict) {
  constexpr const char* names[] = {"certified", "falsified", "unknown", "misclassified", "error"};
  return names[static_cast<int>(verdict)];
}

/// The `label` of a prediction where the question has no classes.
inline constexpr Index no_class = -1;

inline std::optional<Index> class_in(const deept::Prediction& prediction) {
  return prediction.label == no_class ? std::nullopt : std::optional(prediction.label);
}

/// A counterexample: the moved tokens' embeddings or the whole input, or else a sentence.
struct Witness {
  deept::Prediction prediction;
  std::optional<double> distance = {};
  std::vector<double> input = {};
  std::vector<std::string> tokens = {};
  std::vector<double> original = {};  ///< what a whole input was before it moved
};

/// What is known about one input at one position. Whatever does not apply is empty.
struct Result {
  Index index = 0;
  std::optional<Index> position;
  std::vector<Index> positions;  ///< in its place, where several move
  std::vector<std::string> tokens;
  std::vector<Index> ids;      ///< in their place, where the user gave those
  std::optional<Index> label;  ///< as the user gave it
  std::optional<deept::Prediction> prediction;
  std::optional<Verdict> verdict;
  std::optional<double> margin;
  std::vector<double> margins;  ///< for each rival
  std::optional<double> closed_form_margin;
  std::vector<std::pair<std::string, double>> figures;  ///< other numbers of a method, by their JSON keys
  std::optional<double> radius;
  std::optional<double> attack_radius;
  deept::OutputRanges ranges;
  deept::OutputRanges attack_ranges;
  std::optional<std::string> sentences;
  std::vector<SynonymNote> notes;
  std::optional<Witness> witness;
  std::vector<deept::Explanation> layers;
  std::optional<int> passes;
  std::optional<Arithmetic> arithmetic;
  std::optional<deept::FloatType> inference;  ///< empty if this is about the real numbers
  std::string unbounded_at;
  std::string remark;
  bool timed_out = false;
  bool memory_limited = false;
  double seconds = 0;
  std::string error;

  /// Takes over a bound, and the verdict that follows from it.
  void record(const deept::CertifiedMargin& bound) {
    margin = bound.margin;
    passes = bound.passes;
    timed_out = bound.timed_out;
    memory_limited = bound.memory_limited;
    unbounded_at = bound.unbounded_at;
    verdict = bound.margin > 0 ? Verdict::certified : Verdict::unknown;
  }

  std::optional<Index> predicted() const { return prediction ? class_in(*prediction) : std::nullopt; }
  /// The rows that move, or none if the whole input does.
  std::vector<Index> moved() const { return position ? std::vector{*position} : positions; }
  /// The token at `position`, its id, or nothing.
  std::string moved_token() const {
    if (position && !ids.empty()) return std::to_string(ids[*position]);
    return position && !tokens.empty() ? tokens[*position] : "";
  }

  /// Of the output whose bounds lie farthest apart.
  double widest_range() const {
    double widest = 0;
    for (std::size_t k = 0; k < ranges.lower.size(); ++k)
      widest = std::max(widest, std::fmin(ranges.upper[k] - ranges.lower[k], HUGE_VAL));
    return widest;
  }

  /// Whether this stands for all that is left of an input, which could not be run.
  bool is_failure() const { return !prediction; }
  Index uncovered_synonyms() const {
    return std::count_if(notes.begin(), notes.end(), [](const SynonymNote& note) { return !note.covered; });
  }
};

/// One input to work on.
struct Job {
  Index index;
  /// The positions that need no work, with the radius of each, or 0. A search starts from its neighbour's.
  std::map<std::optional<Index>, double> finished = {};
  const std::atomic<bool>* stop = nullptr;         ///< as in a `RadiusSearch`
  std::function<void(double)> observer = nullptr;  ///< likewise
};

/// Takes each result, and the share of its input's work that it stands for.
using Emit = std::function<void(const Result&, double)>;

}  // namespace runtime
