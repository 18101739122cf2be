// The range of a regressor's output: next year's sunspot number, if the last twelve were each miscounted.

#include <iostream>

#include <deept/io/safetensors.hpp>
#include <deept/verify/output_bounds.hpp>
#include <deept/zonotope.hpp>

namespace {

using Backend = deept::EigenBackend<double>;

struct Forecaster {
  using BackendType = Backend;
  deept::Linear<Backend> first, second, last;
};

template <deept::Zonotope Z>
Z propagate(const Forecaster& model, Z years, const deept::Schedule&) {
  constexpr double unit = 100;  // of the numbers that it was trained on
  const Z h = relu(linear(relu(linear(std::move(years) / unit, model.first)), model.second));
  return relu(linear(h, model.last)) * unit;
}

}  // namespace

int main() try {
  const auto file = deept::Safetensors::read(DEEPT_MODELS "/sunspots/model.safetensors");
  const auto layer = [&](const std::string& name) {
    return deept::Linear<Backend>{file.tensor(name + ".weight"), file.tensor(name + ".bias")};
  };
  const Forecaster model{layer("first"), layer("second"), layer("last")};

  const deept::Tensor<Backend> years(
      {12}, {100.2, 157.6, 142.6, 145.7, 94.3, 54.6, 29.9, 17.5, 8.6, 21.5, 64.3, 93.3});  // 1988 to 1999
  const deept::Perturbation miscounts{deept::NormKind::linf};
  deept::Schedule schedule;
  schedule.rigorous = true;

  const auto proved = output_bounds(model, years, miscounts, 5, schedule);
  const auto reached = attack_outputs(model, years, miscounts, 5);
  const auto steady = certified_radius(model, years, miscounts, stays_within(model, years, 10), schedule);

  std::cout << "the forecast for 2000 is " << predict(model, years).logits[0] << "\nwith errors of 5 it stays from "
            << proved.lower[0] << " to " << proved.upper[0] << ", and an attack reaches " << reached.lower[0] << " to "
            << reached.upper[0] << "\nit moves by less than 10 for errors up to " << steady.radius << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
