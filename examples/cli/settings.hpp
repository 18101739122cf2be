#pragma once

#include <optional>
#include <string>
#include <vector>

#include <deept/domain/norm.hpp>
#include <deept/verify/policy.hpp>

namespace cli {

using deept::Index;

enum class Command { predict, certify, radius, lipschitz, verify, report };

enum class Arithmetic { float32, float64, rigorous };

inline const char* name_of(Arithmetic arithmetic) {
  constexpr const char* names[] = {"float32", "float64", "rigorous"};
  return names[static_cast<int>(arithmetic)];
}

inline const char* name_of(deept::NormKind norm) {
  return norm == deept::NormKind::l1 ? "1" : norm == deept::NormKind::l2 ? "2" : "inf";
}

/// Everything that the command line says, checked as far as that is possible without the model.
struct Settings {
  Command command = Command::predict;
  std::string model;
  std::string property;

  std::optional<std::string> text;
  std::optional<std::string> text_pair;
  std::optional<std::string> label;
  std::optional<std::string> data;
  std::optional<std::string> labels;
  std::optional<std::string> encoding;
  std::vector<std::string> text_columns;
  std::optional<std::string> label_column;
  std::optional<std::string> labels_are;  ///< "names" or "indices"
  std::optional<std::string> array;       ///< of a .npz file
  bool not_pixels = false;                ///< values go in as they are stored
  std::optional<Index> first;
  std::optional<Index> index;

  deept::NormKind norm = deept::NormKind::l2;
  double radius = 0;
  std::optional<Index> position;
  bool clip = false;

  bool synonyms = false;
  std::optional<std::string> dictionary;
  bool box = false;
  bool enumerate = false;

  std::string method;
  deept::Schedule schedule;
  bool max_symbols_given = false;
  bool narrowings_given = false;
  std::optional<double> start;      ///< the first radius that a search tries
  std::optional<double> tolerance;  ///< of a search
  bool converge = false;
  bool attack = false;
  bool explain = false;
  std::optional<double> timeout;

  Arithmetic arithmetic = Arithmetic::rigorous;
  bool float32_inference = false;  ///< answers are about an ONNX model as it runs in float32
  std::optional<std::size_t> max_memory;
  bool thrust = false;
  std::optional<int> threads;
  std::optional<int> jobs;  ///< inputs at a time
  bool json = false;
  std::optional<std::string> output;

  std::vector<std::string> results;   ///< the files to report on
  std::optional<std::string> format;  ///< of the report
};

inline bool needs_mondeq(const Settings& settings) {
  return settings.method == "sdp" || settings.method == "lipschitz" || settings.method == "ellipsoid";
}

/// Empty after `--help` or `--version`, which it answers. Throws `deept::ArgumentError` for bad usage.
std::optional<Settings> parse_arguments(int argc, char** argv);

/// Where a search starts without a neighbour's radius, unless the model is wide.
inline double first_guess(deept::NormKind norm) { return deept::policy_for(0, norm).search.start; }

/// A search from `start`, to the tolerance that `settings` ask for.
inline deept::RadiusSearch search_from(double start, const Settings& settings, double seconds) {
  return {
      .start = start, .tolerance = settings.tolerance.value_or(deept::RadiusSearch().tolerance), .seconds = seconds};
}

/// Sets what the command line left open to suit a Transformer of this `width`.
void suit_defaults(Settings& settings, Index width);

}  // namespace cli
