#pragma once

#include <optional>
#include <string>

#include <deept/verify/policy.hpp>

namespace runtime {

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

/// What to ask of which model, and how. Its members are the command's flags.
struct Request {
  Command command = Command::predict;
  std::string model;
  std::string property;

  deept::NormKind norm = deept::NormKind::l2;
  double radius = 0;
  std::optional<Index> position;
  bool clip = false;

  bool synonyms = false;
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
  bool thrust = false;
};

inline bool needs_mondeq(const Request& request) {
  return request.method == "sdp" || request.method == "lipschitz" || request.method == "ellipsoid";
}

/// Where a search starts without a neighbour's radius, unless the model is wide.
inline double first_guess(deept::NormKind norm) { return deept::policy_for(0, norm).search.start; }

/// A search from `start`, to the tolerance that `request` asks for.
inline deept::RadiusSearch search_from(double start, const Request& request, double seconds) {
  return {.start = start, .tolerance = request.tolerance.value_or(deept::RadiusSearch().tolerance), .seconds = seconds};
}

}  // namespace runtime
