// A gated block on MNIST digits, with an activation that deept does not have (docs/new-transformer.md).

#include <iostream>

#include <deept/io/images.hpp>
#include <deept/io/safetensors.hpp>
#include <deept/verify/attack.hpp>
#include <deept/verify/certify.hpp>
#include <deept/zonotope.hpp>

#include "softsign.hpp"

namespace {

using Backend = deept::EigenBackend<double>;

/// A network is its weights and one function.
struct Gated {
  using BackendType = Backend;
  deept::Linear<Backend> embed, gate, value, classify;
};

template <deept::Zonotope Z>
Z propagate(const Gated& model, Z x, const deept::Schedule& schedule) {
  const Z h = linear(std::move(x), model.embed);
  const Z gate = softsign(linear(h, model.gate));
  return linear(h + product(gate, linear(h, model.value), schedule.defaults), model.classify);
}

}  // namespace

int main() try {
  const auto file = deept::Safetensors::read(DEEPT_MODELS "/digits-gated/model.safetensors");
  const auto layer = [&](const std::string& name) {
    return deept::Linear<Backend>{file.tensor(name + ".weight"), file.tensor(name + ".bias")};
  };
  const Gated model{layer("embed"), layer("gate"), layer("value"), layer("classify")};

  const deept::Tensor<Backend> image({784}, deept::Images::read(DEEPT_MODELS "/seven.png", {784}).at(0));
  const deept::Index label = deept::predict(model, image).label;

  deept::Schedule schedule;
  schedule.rigorous = true;
  const double radius = certified_radius(model, image, {deept::NormKind::l2}, label, schedule).radius;
  const auto broken = nearest_attack(model, image, {deept::NormKind::l2}, radius, label);
  std::cout << "a " << label << ", certified up to " << radius << " in l2\n";
  if (broken) std::cout << (broken->distance > radius ? "broken at " : "WRONG: broken at ") << broken->distance << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
