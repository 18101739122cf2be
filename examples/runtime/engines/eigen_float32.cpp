#include <deept/backend/eigen.hpp>

#include "network_engine.hpp"

namespace runtime {

template deept::AnyModel<deept::EigenBackend<float>> load_model(const Model&);

std::unique_ptr<Engine> load_eigen_float32(const Model& model, const Request& request) {
  return float32_engine(load_model<deept::EigenBackend<float>>(model).network, request);
}

}  // namespace runtime
