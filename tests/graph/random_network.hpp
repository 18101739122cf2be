#pragma once

// Random networks of public transformers, each step beside what it computes in plain Eigen.

#include <functional>
#include <string>

#include "support/plain.hpp"

namespace deept::test {

/// A relaxation of the user's own, with state: `factor x^2`.
struct Parabola {
  double factor;
  DEEPT_HD Relaxation<double> operator()(double lower, double upper) const {
    const auto band = SquareRelaxation{}(lower, upper);
    return {factor * band.slope, factor * band.offset, factor * band.radius};
  }
};

/// Made of blocks that the passes look for, in which any later step may also read a value from the middle.
template <Zonotope Z>
class RandomNetwork {
 public:
  using BackendType = BackendOf<Z>;
  static constexpr Index tokens = 3, features = 4, kinds_of_block = 16;

  RandomNetwork(unsigned seed, int blocks) : random_(seed) {
    for (int block = 0; block < blocks; ++block) add_block(block == 0 ? seed % kinds_of_block : pick(kinds_of_block));
  }

  /// The values that have the input's shape. The input is the first.
  const std::vector<Index>& streams() const { return streams_; }
  const std::string& recipe() const { return recipe_; }

  /// Hands each operand over at its last use, as a careful user does.
  Z value(Index last, Z x, const Options& options) const {
    std::vector<std::optional<Z>> values{std::move(x)};
    for (Index i = 0; i < last; ++i) {
      std::vector<Z> operands;
      for (const Index from : steps_[i].operands) operands.push_back(*values[from]);
      for (const Index from : steps_[i].operands) {
        const auto reads = [&](const Step& later) { return std::ranges::count(later.operands, from) > 0; };
        if (std::none_of(steps_.begin() + i + 1, steps_.begin() + last, reads)) values[from].reset();
      }
      values.push_back(steps_[i].transformer(operands, options));
    }
    return *values.back();
  }

  Matrix exact(Index last, const Matrix& x) const {
    Matrices values{x};
    for (Index i = 0; i < last; ++i) {
      Matrices operands;
      for (const Index from : steps_[i].operands) operands.push_back(values[from]);
      values.push_back(steps_[i].function(operands));
    }
    return values.back();
  }

 private:
  using Matrices = std::vector<Matrix>;
  using Zs = std::vector<Z>&;
  using Ms = const Matrices&;
  using O = const Options&;

  struct Step {
    std::vector<Index> operands;
    std::function<Z(Zs, O)> transformer;
    std::function<Matrix(Ms)> function;
  };

  Index pick(Index count) { return static_cast<Index>(random_() % count); }
  Index any_stream() { return streams_[pick(std::ssize(streams_))]; }

  Index step(Step made) {
    steps_.push_back(std::move(made));
    const Index index = std::ssize(steps_);
    const Matrix sample = exact(index, Matrix::Zero(tokens, features));
    if (sample.rows() == tokens && sample.cols() == features) streams_.push_back(index);
    return index;
  }

  Index each(Index x, const std::function<Z(Z, O)>& transformer, const std::function<double(double)>& function) {
    return step({{x},
                 [=](Zs z, O o) { return transformer(std::move(z[0]), o); },
                 [=](Ms m) -> Matrix { return m[0].unaryExpr(function); }});
  }
  Index affine(Index x, double factor, double shift) {
    if (factor != 1) x = each(x, [=](Z z, O) { return std::move(z) * factor; }, [=](double e) { return e * factor; });
    return shift == 0 ? x : each(x, [=](Z z, O) { return std::move(z) + shift; }, [=](double e) { return e + shift; });
  }
  Index plus(Index a, Index b) {
    if (pick(2) == 0) std::swap(a, b);
    return step({{a, b},
                 [](Zs z, O) { return std::move(z[0]) + std::move(z[1]); },
                 [](Ms m) -> Matrix { return m[0] + m[1]; }});
  }
  Index times(Index a, Index b) {
    return step({{a, b},
                 [](Zs z, O o) { return product(std::move(z[0]), std::move(z[1]), o); },
                 [](Ms m) -> Matrix { return m[0].cwiseProduct(m[1]); }});
  }
  Index dense(Index x, Index outputs = features, Index inputs = features) {
    const plain::Linear layer(outputs, inputs, random_, inputs > 8 ? 0.125 : 0.5);
    return step({{x},
                 [=](Zs z, O) { return linear(std::move(z[0]), layer.on<BackendType>()); },
                 [=](Ms m) { return layer(m[0]); }});
  }
  Index norm(Index x, LayerNormKind kind) {
    plain::LayerNorm layer(features, kind, random_);
    layer.epsilon = 0.125;
    return step({{x},
                 [=](Zs z, O o) { return layer_norm(std::move(z[0]), layer.on<BackendType>(), o); },
                 [=](Ms m) { return layer(m[0]); }});
  }
  Index activated(Index x, Activation kind) {
    const auto function = [=](double e) {
      if (kind == Activation::relu) return std::max(e, 0.0);
      if (kind == Activation::gelu) return e * std::erfc(-e / std::numbers::sqrt2) / 2;
      return kind == Activation::tanh ? std::tanh(e) : 1 / (1 + std::exp(-e));
    };
    return each(x, [=](Z z, O o) { return activate(std::move(z), kind, o); }, function);
  }
  /// A number for each row, repeated along it.
  Index repeated(Index x) {
    return step({{x},
                 [](Zs z, O) { return broadcast(z[0], {tokens, features}); },
                 [](Ms m) -> Matrix { return m[0].replicate(1, features); }});
  }
  Index row_means(Index x) {
    return step({{x}, [](Zs z, O) { return mean(z[0]); }, [](Ms m) -> Matrix { return m[0].rowwise().mean(); }});
  }

  Index norm_in_pieces(Index x) {
    if (pick(3) > 0) x = plus(x, affine(repeated(row_means(x)), -1, 0));
    const Index variance = affine(row_means(times(x, x)), 1, 2);
    const Index root = each(variance, [](Z z, O) { return sqrt(std::move(z)); }, [](double e) { return std::sqrt(e); });
    return times(x,
                 repeated(each(root, [](Z z, O) { return reciprocal(std::move(z)); }, [](double e) { return 1 / e; })));
  }

  Index attention_in_pieces(Index x) {
    const Index q = dense(x), k = dense(any_stream()), v = dense(x);
    const Index scores = step({{q, k},
                               [](Zs z, O o) { return dot_product(z[0], z[1], o); },
                               [](Ms m) -> Matrix { return m[0] * m[1].transpose(); }});
    const Index weights = step({{affine(scores, 0.5, 0)},
                                [](Zs z, O o) { return softmax(std::move(z[0]), o); },
                                [](Ms m) { return plain::softmax(m[0]); }});
    return step(
        {{weights, v}, [](Zs z, O o) { return matmul(z[0], z[1], o); }, [](Ms m) -> Matrix { return m[0] * m[1]; }});
  }

  Index whole_attention(Index x) {
    const plain::Attention layer(features, 2, 2, random_);
    const Mask mask = std::array{Mask(), Mask(), causal_mask(tokens), padding_mask(tokens, 2)}[pick(4)];
    const auto function = [=](Ms m) {
      Matrix y(tokens, features);
      for (Index i = 0; i < tokens; ++i) {  // each of those masks shows the first few tokens
        const Index shown = mask.size() == 0 ? tokens : mask.row(std::min<Index>(i, mask.rows() - 1)).count();
        y.row(i) = layer(m[0].row(i), m[1].topRows(shown));
      }
      return y;
    };
    return step(
        {{x, pick(2) == 0 ? x : any_stream()},
         [=](Zs z, O o) { return attention(std::move(z[0]), std::move(z[1]), layer.on<BackendType>(), o, mask); },
         function});
  }

  /// The last row of `a`, a constant row, and the first of `b`.
  Index spliced(Index a, Index b) {
    const Matrix middle = random_matrix(1, features, random_);
    return step({{a, b},
                 [=](Zs z, O) { return concatenate({row(z[0], tokens - 1), Z::point(middle) * 0.3, row(z[1], 0)}, 0); },
                 [=](Ms m) -> Matrix {
                   return (Matrix(tokens, features) << m[0].row(tokens - 1), middle * 0.3, m[1].row(0)).finished();
                 }});
  }

  /// A shift that differs from row to row, which no norm or linear layer may take for its bias.
  Index uneven_shift(Index x) {
    const Matrix shift = random_matrix(tokens, features, random_);
    return step({{x},
                 [=](Zs z, O) { return std::move(z[0]) + TensorOf<Z>(shift); },
                 [=](Ms m) -> Matrix { return m[0] + shift; }});
  }

  /// The same entries, in rows of another length.
  Index regrouped(Index x, Index columns) {
    const Index rows = tokens * features / columns;
    return step({{x},
                 [=](Zs z, O) { return reshape(std::move(z[0]), {rows, columns}); },
                 [=](Ms m) -> Matrix { return Matrix::Map(m[0].data(), rows, columns); }});
  }

  Index add_block(Index kind) {
    constexpr auto standard = LayerNormKind::mean_and_variance;
    constexpr Index many_neurons = 40;
    const Index x = pick(4) > 0 ? streams_.back() : any_stream();
    recipe_ += std::to_string(kind) + ' ';
    switch (kind) {
      case 0:
        return norm(x, static_cast<LayerNormKind>(pick(3)));
      case 1:
      case 2: {
        const Index y = norm(kind == 1 ? x : dense(x), standard);
        return norm(plus(y, dense(activated(dense(y), Activation::relu))), standard);
      }
      case 3:
        return plus(x, dense(activated(dense(x, many_neurons), Activation::gelu), features, many_neurons));
      case 4:
        return plus(x, whole_attention(x));
      case 5:
        return plus(x, attention_in_pieces(x));
      case 6:
        return affine(norm_in_pieces(x), 1.5, 0.25);
      case 7:
        return times(x, activated(x, Activation::sigmoid));
      case 8: {
        const Index curve = each(
            affine(x, std::numbers::sqrt2 / 2, 0), [](Z z, O) { return erf(std::move(z)); },
            [](double e) { return std::erf(e); });
        return dense(times(affine(x, 0.5, 0), affine(curve, 1, 1)));
      }
      case 9:
        return spliced(x, any_stream());
      case 10:
        return plus(uneven_shift(pick(2) == 0 ? dense(x) : norm(x, standard)), any_stream());
      case 11:
        return plus(x, regrouped(dense(regrouped(x, 6), 6, 6), features));
      case 12:
        return each(
            x, [](Z z, O) { return elementwise(std::move(z), Parabola{0.25}); }, [](double e) { return e * e / 4; });
      case 13:
        return each(x, [](Z z, O o) { return reduce_symbols(std::move(z), o); }, [](double e) { return e; });
      case 14:
        return times(activated(x, Activation::tanh), any_stream());
      default:
        return plus(
            each(
                x, [](Z z, O) { return leaky_relu(std::move(z), 0.25); }, [](double e) { return std::max(e, e / 4); }),
            dense(any_stream()));
    }
  }

  std::mt19937 random_;
  std::vector<Step> steps_;  ///< step `i` makes value `i + 1`
  std::vector<Index> streams_{0};
  std::string recipe_;
};

}  // namespace deept::test
