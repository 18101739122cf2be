// Times a transformer of your own, in GFLOP/s and GB/s.

#include "timing.hpp"

using Z = deept::MultiNormZonotope<bench::Counting<deept::EigenBackend<float>>, deept::L2>;

int main(int argc, char** argv) {
  bench::time<Z>("absolute", [](const Z& x) { return 2 * relu(x - 2.0) - (x - 2.0); });
  return bench::run(argc, argv);
}
