#include <deept/networks/vit.hpp>

#include "support/plain.hpp"
#include "support/soundness.hpp"

namespace deept::test {

TEMPLATE_LIST_TEST_CASE("a ViT is sound", "[networks]", Zonotopes) {
  using Z = TestType;
  using T = TensorOf<Z>;
  using B = BackendOf<Z>;
  // Two channels of 2 x 4 pixels, as a matrix of 4 x 4, cut into two patches.
  std::mt19937 random(2);
  const LayerNormKind kind = LayerNormKind::mean_and_variance;
  const plain::Linear projection(4, 8, random, 0.25), classifier(3, 4, random);
  const plain::EncoderLayer first(4, LayerNormKind::mean, random), second(4, kind, random);
  const plain::LayerNorm norm(4, kind, random);
  const Matrix token = random_matrix(1, 4, random), positions = random_matrix(3, 4, random),
               mean = random_matrix(4, 4, random);
  const Vit<B> model{{T({2, 2, 4}, mean.reshaped<Eigen::RowMajor>()), T::constant({2, 2, 4}, 0.5)},
                     2,
                     projection.on<B>(),
                     token,
                     positions,
                     {first.on<B>(), second.on<B>()},
                     norm.on<B>(),
                     classifier.on<B>()};
  const auto exact = [&](const Matrix& image) {
    const Matrix pixels = (image - mean) / 0.5;
    Matrix x(3, 4);
    x << token, projection(pixels.leftCols(2).reshaped<Eigen::RowMajor>(1, 8)),
        projection(pixels.rightCols(2).reshaped<Eigen::RowMajor>(1, 8));
    x += positions;
    for (const auto* layer : {&first, &second}) {
      x += layer->attention(layer->first_norm(x), layer->first_norm(x));
      x += layer->feed_forward(layer->second_norm(x));
    }
    return classifier(norm(x.row(0)));
  };
  check_sound_with_options<Z>([&](const Z& x, const Options& o) { return propagate(model, x, o); }, exact,
                              {.rows = 4, .widths = {0, 0.05}});
}

}  // namespace deept::test
