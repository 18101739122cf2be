// A verifier for an architecture that deept does not know: a gated block, with an activation of its own.

#include <iostream>

#include <deept/io/images.hpp>
#include <deept/io/safetensors.hpp>
#include <deept/verify/attack.hpp>
#include <deept/verify/certify.hpp>
#include <deept/zonotope.hpp>

namespace {

using Backend = deept::EigenBackend<double>;

/// An activation is one relaxation. Softsign, `x / (1 + |x|)`, gets its chord's slope.
struct Softsign {
  deept::Relaxation<double> operator()(double lower, double upper) const {
    const auto f = [](double x) { return x / (1 + std::abs(x)); };
    const bool across_zero = lower < 0 && 0 < upper;
    const double slope =
        across_zero ? (f(upper) - f(lower)) / (upper - lower) : 1 / (1 + std::abs(lower)) / (1 + std::abs(upper));
    // The band must hold both ends, and any point between where the derivative, 1 / (1 + |x|)^2, is the slope.
    const double touch = 1 / std::sqrt(slope) - 1;
    deept::Band band(slope);
    for (const double x : {lower, upper, std::clamp(touch, lower, upper), std::clamp(-touch, lower, upper)})
      band.through(x, f(x));
    return band.relaxation();
  }
};

/// A network is its weights and one function.
struct Gated {
  using BackendType = Backend;
  deept::Linear<Backend> embed, gate, value, classify;
};

template <deept::Zonotope Z>
Z propagate(const Gated& model, Z x, const deept::Schedule& schedule) {
  const Z h = linear(std::move(x), model.embed);
  const Z gate = elementwise(linear(h, model.gate), Softsign{}, "softsign");
  return linear(h + product(gate, linear(h, model.value), schedule.defaults), model.classify);
}

}  // namespace

int main() try {
  const auto file = deept::Safetensors::read(DEEPT_MODELS "/digits-gated/model.safetensors");
  const auto layer = [&](const std::string& name, deept::Index outputs, deept::Index inputs) {
    return deept::Linear<Backend>{{{outputs, inputs}, file.tensor(name + ".weight")},
                                  {{outputs}, file.tensor(name + ".bias")}};
  };
  const Gated model{layer("embed", 24, 784), layer("gate", 24, 24), layer("value", 24, 24), layer("classify", 10, 24)};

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
