#include <deept/backend/eigen.hpp>

#include "network_engine.hpp"

namespace cli {

template deept::AnyModel<deept::EigenBackend<float>> load_model(const Model&);

std::unique_ptr<Engine> load_eigen_float32(const Model& model, const Settings& settings) {
  return float32_engine(load_model<deept::EigenBackend<float>>(model).network, settings);
}

}  // namespace cli
