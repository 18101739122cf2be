// Times a transformer of your own, in GFLOP/s and GB/s.

#include "../examples/softsign.hpp"
#include "timing.hpp"

using Z = deept::MultiNormZonotope<bench::Counting<deept::EigenBackend<float>>, deept::L2>;

int main(int argc, char** argv) {
  bench::time<Z>("softsign", [](const Z& x) { return softsign(x); });
  return bench::run(argc, argv);
}
