// Compiled by nvcc in a CUDA build.

#include "../engine.hpp"
#include "../fail.hpp"

#ifdef DEEPT_WITH_THRUST
#include <deept/backend/thrust.hpp>

#include "network_engine.hpp"

std::unique_ptr<runtime::Engine> runtime::load_thrust(const Model& model, const Request& request) {
  using Float32 = deept::ThrustBackend<float>;
  if (request.arithmetic == Arithmetic::float32) return float32_engine(load_model<Float32>(model).network, request);
  return float64_engine<Float32>(load_model<deept::ThrustBackend<double>>(model).network, model, request);
}
#else
std::unique_ptr<runtime::Engine> runtime::load_thrust(const Model&, const Request&) {
  fail("--backend thrust needs a GPU and a build with CUDA (DEEPT_THRUST=CUDA), and this build has none");
}
#endif

void runtime::use_gpu([[maybe_unused]] int number) {
#ifdef __CUDACC__
  int count = 0;  // without a GPU, the first allocation says so
  if (cudaGetDeviceCount(&count) == cudaSuccess && count > 1 && cudaSetDevice(number % count) != cudaSuccess)
    fail("GPU ", number % count, " cannot be used");
#endif
}
