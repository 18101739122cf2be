#pragma once

// Times a transformer on operands of several sizes. own_transformer.cpp shows how.

#include <benchmark/benchmark.h>

#include <functional>
#include <iostream>
#include <string>

#include <deept/zonotope.hpp>

#include "counting.hpp"

namespace bench {

inline constexpr Index features = 128;

template <deept::Backend B>
deept::Tensor<B> random_tensor(Index rows, Index columns, double scale) {
  return scale * Eigen::MatrixXd::Random(rows, columns);
}

/// `tokens x features` entries near 2, which depend on one token's ball and on `symbols` dense error symbols.
template <deept::Zonotope Z>
Z operand(Index tokens, Index symbols) {
  using B = deept::BackendOf<Z>;
  using Tensor = deept::Tensor<B>;
  const Z ball = Z::ball_around_row(random_tensor<B>(tokens, features, 1), 1, 0.05);
  const Z errors =
      add_noise(Z::point(Tensor::constant({symbols}, 0)), Tensor::constant({1}, 0.2 / static_cast<double>(symbols)));
  return ball + reshape(linear(errors, random_tensor<B>(tokens * features, symbols, 1)), {tokens, features}) + 2.0;
}

/// The work is counted in a run that is not timed. `B` is a `Counting` backend.
template <class B>
void measure(benchmark::State& state, const std::function<void()>& run) {
  const Work work = B::work_of(run);
  while (state.KeepRunning()) run();
  state.counters["GFLOP"] = {work.operations / 1e9, benchmark::Counter::kIsIterationInvariantRate};
  state.counters["GB"] = {work.bytes / 1e9, benchmark::Counter::kIsIterationInvariantRate};
}

inline auto* add(const std::string& name, const std::function<void(benchmark::State&)>& body) {
  return benchmark::RegisterBenchmark(name.c_str(), body)->Unit(benchmark::kMillisecond)->UseRealTime();
}

template <deept::Zonotope Z>
void time(const std::string& name, const std::function<Z(const Z&)>& transformer, Index most_symbols = 4096) {
  add(name,
      [transformer](benchmark::State& state) {
        const Z x = operand<Z>(state.range(0), state.range(1));
        // Reading an entry waits for a GPU.
        measure<deept::BackendOf<Z>>(state, [&] { benchmark::DoNotOptimize(transformer(x).centre()[0]); });
      })
      ->ArgNames({"tokens", "symbols"})
      ->ArgsProduct({{8, 20}, {most_symbols / 8, most_symbols}});
}

/// Runs what the command line selects, and returns the exit status.
inline int run(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  return benchmark::RunSpecifiedBenchmarks() > 0 ? 0 : 2;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

}  // namespace bench
