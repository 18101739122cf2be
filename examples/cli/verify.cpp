#include "verify.hpp"

#include <algorithm>

#include <deept/backend/eigen.hpp>
#include <deept/io/vnnlib.hpp>
#include <deept/verify/verify.hpp>

#include "fail.hpp"
#include "model.hpp"
#include "stopwatch.hpp"

namespace cli {
namespace {

const char* name_of(deept::Answer answer) {
  if (answer == deept::Answer::unsat) return "unsat";
  if (answer == deept::Answer::sat) return "sat";
  return answer == deept::Answer::timeout ? "timeout" : "unknown";
}

}  // namespace

VerifyReport verify_report(const Settings& settings) {
  const Stopwatch watch;
  const deept::VnnlibProperty property = deept::read_vnnlib(settings.property);
  const deept::Graph<deept::EigenBackend<double>> graph(read_graph(settings.model));
  if (property.inputs != graph.input_shape().size() || property.outputs != graph.output_shape().size()) {
    fail(settings.property, " declares ", property.inputs, " inputs and ", property.outputs, " outputs, but ",
         settings.model, " has ", graph.input_shape().size(), " and ", graph.output_shape().size());
  }
  const double seconds = std::max(settings.timeout.value_or(default_branching_seconds) - watch.seconds(), 0.0);
  const deept::Verification found = deept::verify(graph, property, {.seconds = seconds});
  VerifyReport report{name_of(found.answer) + std::string("\n"), ""};
  if (found.witness) report.answer += deept::format_witness(property, found.witness->input, found.witness->output);
  if (found.vacuous) report.note = settings.property + ": the input set is empty, so this says nothing of the network";
  return report;
}

}  // namespace cli
