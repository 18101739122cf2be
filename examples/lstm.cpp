// An LSTM that reads a digit in seven strips: how far all of it may move, or one strip, and for a weaker claim.

#include <iostream>

#include <deept/io/images.hpp>
#include <deept/io/safetensors.hpp>
#include <deept/verify/attack.hpp>
#include <deept/verify/certify.hpp>
#include <deept/zonotope.hpp>

namespace {

using Backend = deept::EigenBackend<double>;
constexpr deept::Index strips = 7;

struct Reader {
  using BackendType = Backend;
  deept::Recurrent<Backend> cell;
  deept::Linear<Backend> classify;
};

template <deept::Zonotope Z>
Z propagate(const Reader& model, Z x, const deept::Schedule& schedule) {
  return linear(row(lstm(std::move(x), model.cell, schedule.defaults), strips - 1), model.classify);
}

}  // namespace

int main() try {
  const auto file = deept::Safetensors::read(DEEPT_MODELS "/digits-lstm/model.safetensors");
  const auto layer = [&](const std::string& name) {
    return deept::Linear<Backend>{file.tensor(name + ".weight"), file.tensor(name + ".bias")};
  };
  const Reader model{{layer("input"), layer("hidden")}, layer("classify")};

  const deept::Tensor<Backend> image({strips, 784 / strips},
                                     deept::Images::read(DEEPT_MODELS "/seven.png", {784}).at(0));
  const deept::Index label = predict(model, image).label;
  deept::Schedule schedule;
  schedule.rigorous = true;

  const auto report = [&](const char* question, const deept::Perturbation& perturbation, const deept::Claim& claim) {
    const double radius = certified_radius(model, image, perturbation, claim, schedule).radius;
    const double broken = nearest_attack(model, image, perturbation, radius, claim).value().distance;
    std::cout << question << ": certified up to " << radius
              << (broken > radius ? ", broken at " : ", WRONG: broken at ") << broken << '\n';
  };
  std::cout << "a " << label << ", under l-inf\n";
  report("all strips", {deept::NormKind::linf}, label);
  report("the third strip", {.norm = deept::NormKind::linf, .row = 2}, label);
  report("all strips, among the top 3", {deept::NormKind::linf}, deept::Claim::top(label, 3));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
