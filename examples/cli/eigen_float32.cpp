#include <deept/backend/eigen.hpp>

#include "network_engine.hpp"

std::unique_ptr<cli::Engine> cli::load_eigen_float32(const Model& model, const Settings& settings) {
  return load_as<deept::EigenBackend<float>, Engine, NetworkEngine>(model, settings);
}
