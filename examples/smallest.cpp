// The README's example: a network of two layers, on a ball of inputs.

#include <iostream>

#include <deept/zonotope.hpp>

int main() try {
  using Z = deept::MultiNormZonotope<deept::Rigorous<deept::EigenBackend<double>>, deept::L2>;
  const Eigen::Matrix2d w1{{1, -0.5}, {-1, 0.5}}, w2{{1, -1}, {-0.5, 1}};
  const Z x = Z::ball(Eigen::Vector2d(1, 0.5), 0.5);  // every input within 0.5 of this one
  const Z logits = linear(relu(linear(x, w1)), w2);
  std::cout << "class 0 leads by at least " << lower_margin(logits, 0) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
