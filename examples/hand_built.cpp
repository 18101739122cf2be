// Verifies a hand-built attention network, with <deept/zonotope.hpp> alone.

#include <iostream>

#include <deept/zonotope.hpp>

using Backend = deept::EigenBackend<float>;
using Z = deept::MultiNormZonotope<Backend, deept::L2>;

int main() try {
  const Eigen::Matrix2f identity = Eigen::Matrix2f::Identity();
  const Eigen::Vector2f zero(0, 0), ones(1, 1);
  const deept::Linear<Backend> same{identity, zero};
  const deept::Attention<Backend> attention{same, same, same, same, /*heads=*/1};
  const deept::LayerNorm<Backend> norm{ones, zero, deept::LayerNormKind::mean};
  const Eigen::Matrix2f w1{{1.0F, -0.5F}, {-1.0F, 0.5F}}, w2{{1.0F, -1.0F}, {-0.5F, 1.0F}};

  // Three tokens of two features. The network reads the first, and the last is perturbed.
  const Eigen::Matrix<float, 3, 2> embeddings{{0.4F, 0.2F}, {0.9F, 0.1F}, {0.5F, 0.6F}};

  for (const float radius : {0.0F, 0.5F, 1.0F, 2.0F, 4.0F}) {
    const Z x = Z::ball_around_row(embeddings, 2, radius);
    const Z h = layer_norm(x + self_attention(x, attention), norm);
    const Z y = linear(relu(linear(row(h, 0), w1, zero)), w2, zero);
    const double margin = lower_margin(y, 0);
    std::cout << "radius " << radius << ": margin at least " << margin
              << (margin > 0 ? ", certified\n" : ", unknown\n");
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
