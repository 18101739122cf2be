// Times each monDEQ method on random networks with 784 inputs and 87, 200 and 500 neurons.

#include <benchmark/benchmark.h>

#include <deept/verify/margin.hpp>
#include <deept/verify/mondeq.hpp>

namespace {

using namespace deept;

constexpr Index inputs = 784;
constexpr double radius = 0.5;

/// It has two classes, so each method solves one program.
HostMonDeq random_model(Index neurons) {
  std::srand(1);
  const auto random = [](Index rows, Index columns) -> Eigen::MatrixXd {
    return Eigen::MatrixXd::Random(rows, columns) / std::sqrt(static_cast<double>(columns));
  };
  return {{HostTensor::constant({inputs}, 0), HostTensor::constant({inputs}, 1)},
          {{random(neurons, inputs), random(1, neurons)},
           MonotoneOperator::from_factors(1, random(neurons, neurons), random(neurons, neurons) / 4)},
          {random(2, neurons), random(1, 2)}};
}

template <class Run>
void add(const char* name, Run run) {
  const auto body = [run](benchmark::State& state) {
    const HostMonDeq model = random_model(state.range(0));
    const HostTensor image = Eigen::VectorXd::Random(inputs);
    while (state.KeepRunning()) benchmark::DoNotOptimize(run(model, image));
  };
  benchmark::RegisterBenchmark(name, body)
      ->ArgName("neurons")
      ->Arg(87)
      ->Arg(200)
      ->Arg(500)
      ->Unit(benchmark::kMillisecond)
      ->UseRealTime();
}

}  // namespace

int main(int argc, char** argv) try {
  using Model = const HostMonDeq&;
  using Image = const HostTensor&;
  using Z = MultiNormZonotope<EigenBackend<double>, L2>;
  add("predict", [](Model model, Image image) { return predict(model, image); });
  add("zonotope", [](Model model, Image image) { return lower_margin(propagate(model, Z::ball(image, radius)), 0); });
  add("sdp", [](Model model, Image image) { return sdp_margins(model, image, {}, radius, 0, {.converge = true}); });
  add("sdp_with_neuron_bounds", [](Model model, Image image) {
    return sdp_margins(model, image, {}, radius, 0, {.converge = true, .neuron_bounds = true});
  });
  add("ellipsoid", [](Model model, Image image) { return output_ellipsoids(model, image, {}, radius); });
  add("lipschitz", [](Model model, Image) { return lipschitz_constant(model, NormKind::l2); });
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;
  benchmark::RunSpecifiedBenchmarks();
  return 0;
} catch (...) {
  return 1;
}
