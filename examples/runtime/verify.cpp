#include "verify.hpp"

#include <deept/backend/eigen.hpp>
#include <deept/io/query.hpp>
#include <deept/verify/verify.hpp>

#include "fail.hpp"
#include "onnx_model.hpp"
#include "stopwatch.hpp"

namespace runtime {
namespace {

/// A caller that names its network speaks the command line of VNN-LIB 2, which has its own word for a timeout.
const char* word_for(deept::Answer answer, const Request& request) {
  if (answer == deept::Answer::unsat) return "unsat";
  if (answer == deept::Answer::sat) return "sat";
  if (answer == deept::Answer::unknown) return "unknown";
  return request.network_name ? "timed-out" : "timeout";
}

VerifyReport answer_query(const Request& request) {
  const deept::VnnlibProperty property = deept::read_vnnlib(request.property);
  if (!property.network.empty() && request.network_name.value_or(property.network) != property.network)
    fail(request.property, ": declares the network '", property.network, "', but --network gives '",
         *request.network_name, "'");
  const deept::Graph<deept::EigenBackend<double>> graph(read_graph(request, property));
  const deept::Verification found = deept::verify(graph, property, {.seconds = deept::TimeLimit::seconds_left()});
  VerifyReport report{word_for(found.answer, request) + std::string("\n"), {}, found.witness};
  if (found.witness) report.answer += deept::format_witness(property, found.witness->input, found.witness->output);
  const auto note = [&](bool applies, const std::string& text) {
    if (applies) report.notes.push_back(text);
  };
  const auto inference = graph.types().inference;
  note(inference.has_value(), std::string("this is about the model as it runs in ") + name_of_numbers(inference));
  note(found.vacuous, request.property + ": the input set is empty, so this says nothing of the network");
  note(found.unbounded_input.has_value(), request.property + ": the input " +
                                              name_of_input(property, found.unbounded_input.value_or(0)) +
                                              " lacks a bound, so its box was only attacked");
  note(!found.unbounded_at.empty(), "the bounds become infinite at " + found.unbounded_at);
  note(found.memory_limited, "a pass does not fit within --max-memory, so some inputs were only attacked");
  return report;
}

}  // namespace

VerifyReport verify_report(const Request& request) {
  const deept::TimeLimit limit(request.timeout.value_or(default_branching_seconds));
  try {
    return answer_query(request);
  } catch (const deept::Interrupted&) {
    return {word_for(deept::Answer::timeout, request) + std::string("\n"), {}};
  }
}

std::map<std::string, bool> onnx_operators() { return deept::supported_operators(); }

}  // namespace runtime
