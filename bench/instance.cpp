// Times a VNN-COMP instance on the Thrust backend, beside Eigen. It fails if they contradict each other.

#include <array>
#include <chrono>
#include <cstdio>

#include <deept/backend/eigen.hpp>
#include <deept/backend/thrust.hpp>
#include <deept/io/onnx.hpp>
#include <deept/io/query.hpp>
#include <deept/verify/verify.hpp>

namespace bench {

inline constexpr double seconds_for_an_instance = 20;

template <deept::Backend B>
deept::Answer timed_answer(const char* backend, const deept::GraphSpec& model, const deept::Property& property) {
  constexpr std::array names{"unknown", "unsat", "sat", "timeout"};
  const deept::Graph<B> graph(model);
  const auto start = std::chrono::steady_clock::now();
  const deept::Answer answer = verify(graph, property, {.seconds = seconds_for_an_instance}).answer;
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  std::printf("| %s | %s | %.2f |\n", backend, names.at(static_cast<std::size_t>(answer)), seconds);
  return answer;
}

inline bool is_decided(deept::Answer answer) { return answer == deept::Answer::sat || answer == deept::Answer::unsat; }

}  // namespace bench

int main(int argc, char** argv) try {
  if (argc != 3) throw deept::ArgumentError("usage: bench_instance MODEL.onnx PROPERTY.vnnlib");
  const deept::VnnlibProperty property = deept::read_vnnlib(argv[2]);
  const deept::GraphSpec model = graph_for(property, deept::OnnxModel(argv[1]));
  std::printf("\n| Backend | Answer to the instance | Seconds |\n|---|---|---|\n");
  const auto on_host = bench::timed_answer<deept::EigenBackend<double>>("Eigen", model, property);
  const auto on_device = bench::timed_answer<deept::ThrustBackend<double>>("Thrust", model, property);
  return bench::is_decided(on_host) && bench::is_decided(on_device) && on_host != on_device ? 1 : 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
