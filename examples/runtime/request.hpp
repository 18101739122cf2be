#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <deept/verify/policy.hpp>

namespace deept {
class OperatorModel;
}

namespace runtime {

using deept::Index;

enum class Command { predict, certify, radius, bounds, lipschitz, verify, report };

inline const char* name_of(Command command) {
  constexpr const char* names[] = {"predict", "certify", "radius", "bounds", "lipschitz", "verify", "report"};
  return names[static_cast<int>(command)];
}

enum class Arithmetic { float32, float64, rigorous };

inline const char* name_of(Arithmetic arithmetic) {
  constexpr const char* names[] = {"float32", "float64", "rigorous"};
  return names[static_cast<int>(arithmetic)];
}

inline const char* name_of(deept::NormKind norm) {
  return norm == deept::NormKind::l1 ? "1" : norm == deept::NormKind::l2 ? "2" : "inf";
}

/// What a user may say about a method. Whatever is empty follows from it and the model.
struct MethodChoices {
  std::optional<Index> max_symbols = {};
  std::optional<int> narrowings = {};
  bool no_sum_refinement = false;
  bool lp_first = false;
};

/// What to ask of which model, and how. Its members are the command's flags.
struct Request {
  Command command = Command::predict;
  std::string model;
  /// If not null, the ONNX model itself, for a caller that has parsed it. `model` then need not be a file.
  std::shared_ptr<const deept::OperatorModel> operators;
  std::string property;
  std::optional<std::string> network_name;  ///< that of `--network NAME=FILE`
  /// The shapes of the data's arrays, by the inputs that they are for. One under the empty name is for the main input.
  std::map<std::string, std::vector<Index>> array_shapes;

  deept::NormKind norm = deept::NormKind::l2;
  double radius = 0;
  std::vector<Index> positions;
  std::vector<Index> features;
  std::vector<std::string> feature_names;  ///< the names that `--features` gives in place of numbers
  std::vector<double> scale;
  bool clip = false;

  std::optional<double> within;
  std::optional<Index> top;
  std::optional<double> threshold;
  std::optional<Index> read;
  std::optional<std::string> output_name;

  bool synonyms = false;
  bool box = false;
  bool enumerate = false;

  std::string method;
  MethodChoices choices;
  deept::Schedule schedule;         ///< `complete` makes it from those two
  std::optional<double> start;      ///< the first radius that a search tries
  std::optional<double> tolerance;  ///< of a search
  bool converge = false;
  bool attack = false;
  bool only_attack = false;  ///< nothing is bounded
  bool explain = false;
  std::optional<double> timeout;

  Arithmetic arithmetic = Arithmetic::rigorous;
  bool float32_inference = false;  ///< answers are about an ONNX model as it runs in float32
  bool thrust = false;
};

/// Sets the schedule. Throws if a member is out of range, or does not go with another.
void complete(Request& request);

/// Whether the question is about the outputs as they stand, and not about a class.
inline bool asks_for_sizes(const Request& request) { return request.command == Command::bounds || request.within; }

/// The shape of the array for a model's main input, which has this name. Null if the data has none.
inline const std::vector<Index>* main_array(const Request& request, const std::string& name) {
  auto found = request.array_shapes.find("");
  if (found == request.array_shapes.end()) found = request.array_shapes.find(name);
  return found == request.array_shapes.end() ? nullptr : &found->second;
}

/// With a ball around each of `rows`, or around the whole input if there are none.
inline deept::Perturbation perturbation_of(const Request& request, std::vector<Index> rows) {
  return {request.norm, std::nullopt, request.clip, std::move(rows), request.features, request.scale};
}

inline bool needs_mondeq(const Request& request) {
  return request.method == "sdp" || request.method == "lipschitz" || request.method == "ellipsoid";
}

/// Where a search starts without a neighbour's radius, unless the model is wide.
inline double first_guess(deept::NormKind norm) { return deept::policy_for(0, norm).search.start; }

/// The search that `request` asks for.
inline deept::RadiusSearch search_for(const Request& request) {
  const deept::RadiusSearch usual = deept::policy_for(0, request.norm).search;
  return {.start = request.start.value_or(usual.start), .tolerance = request.tolerance.value_or(usual.tolerance)};
}

}  // namespace runtime
