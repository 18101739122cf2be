// Brackets the true robustness of an MNIST classifier between a certificate and an attack.

#include <iostream>

#include <deept/backend/eigen.hpp>
#include <deept/io/images.hpp>
#include <deept/io/mlp_model.hpp>
#include <deept/verify/attack.hpp>
#include <deept/verify/certify.hpp>

int main(int argc, char** argv) try {
  using Backend = deept::EigenBackend<double>;
  const auto model = deept::load_mlp<Backend>(deept::ModelFolder::read(DEEPT_MODELS "/digits-mlp"));
  const deept::Tensor<Backend> image({784},
                                     deept::Images::read(argc > 1 ? argv[1] : DEEPT_MODELS "/seven.png", {784}).at(0));
  const deept::Index label = predict(model, image).label;

  const deept::Perturbation every_pixel{.norm = deept::NormKind::linf, .clip = true};
  const double radius = certified_radius(model, image, every_pixel, label).radius;
  std::cout << "a " << label << ", certified up to " << radius << '\n';
  if (const auto found = nearest_attack(model, image, every_pixel, 0.01, label)) {
    std::cout << "a " << found->prediction.label << " at " << found->distance << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
