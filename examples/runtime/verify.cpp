#include "verify.hpp"

#include <deept/backend/eigen.hpp>
#include <deept/io/vnnlib.hpp>
#include <deept/verify/verify.hpp>

#include "onnx_model.hpp"
#include "stopwatch.hpp"

namespace runtime {
namespace {

const char* word_for(deept::Answer answer) {
  if (answer == deept::Answer::unsat) return "unsat";
  if (answer == deept::Answer::sat) return "sat";
  return answer == deept::Answer::timeout ? "timeout" : "unknown";
}

VerifyReport answer_query(const Request& request) {
  const deept::VnnlibProperty property = deept::read_vnnlib(request.property);
  const deept::Graph<deept::EigenBackend<double>> graph(read_graph(request, property));
  const deept::Verification found = deept::verify(graph, property, {.seconds = deept::TimeLimit::seconds_left()});
  VerifyReport report{word_for(found.answer) + std::string("\n"), {}, found.witness};
  if (found.witness) report.answer += deept::format_witness(property, found.witness->input, found.witness->output);
  const auto note = [&](bool applies, const std::string& text) {
    if (applies) report.notes.push_back(text);
  };
  const auto inference = graph.types().inference;
  note(inference.has_value(), std::string("this is about the model as it runs in ") + name_of_numbers(inference));
  note(found.vacuous, request.property + ": the input set is empty, so this says nothing of the network");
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
    return {"timeout\n", {}};
  }
}

}  // namespace runtime
