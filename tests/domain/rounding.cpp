#include <deept/domain/rounding/charges.hpp>
#include <deept/verify/confirm.hpp>
#include <deept/zonotope.hpp>

#include "support/exact.hpp"
#include "support/soundness.hpp"
#include "support/windows.hpp"

namespace deept::test {

/// An entry's exact value under the symbols that have values, and how far all else can move it.
struct ExactRange {
  Real value;
  Real radius;
};

inline std::vector<ExactRange> exact_ranges(const detail::AffineForm<Float64>& x, const SymbolValues& values) {
  std::vector<ExactRange> ranges;
  const auto centres = x.centre.to_host(), roundings = x.rounding.to_host();
  for (Index e = 0; e < x.size(); ++e) ranges.push_back({centres[e], x.rigorous() ? roundings[e] : 0});
  for (const auto& block : x.blocks) {
    const auto coefficients = block.coefficients().to_host();
    for (Index e = 0; e < x.size(); ++e) {
      const double* coefficient = &coefficients[e * block.width()];
      for (const detail::Ball& ball : block.layout.lists()[block.layout.list_of(e)]) {
        const auto* known = values.find(*ball.origin);
        Real squares = 0, largest = 0;
        for (Index s = 0; s < ball.origin->ball_size; ++s, ++coefficient) {
          if (known) ranges[e].value += Real(*coefficient) * (*known)[ball.index * ball.origin->ball_size + s];
          squares += Real(*coefficient) * *coefficient;
          largest = std::max(largest, abs(Real(*coefficient)));
        }
        if (!known) ranges[e].radius += ball.origin->norm == NormKind::l2 ? sqrt(squares) : largest;
      }
    }
  }
  return ranges;
}

/// A transformer, and its function in 200 bits.
template <Zonotope Z>
struct RoundingCase {
  const char* name;
  std::function<Z(const Z&, const Options&)> transformer;
  std::function<Reals(const Reals&)> function;
};

/// How many true values lie outside their bounds, with no tolerance at all. The operands are too narrow for any
/// relaxation to hide rounding behind, and their entries have a large part in common, which cancels.
/// The last few are wide, and so large or small that their squares or cubes leave the range of float64.
template <Zonotope Z>
int escapes(const RoundingCase<Z>& test, NormKind norm) {
  int count = 0;
  std::mt19937 random(1);
  for (const double narrow : {0.0, 1e-170, 1e-16, 1e-10, 1e-3}) {
    for (const double offset : {2.0, 300.0, 1e7, 1e-160, 1e110, 1e155}) {
      const bool scaled = offset < 1 || offset > 1e7;
      const double width = scaled ? std::pow(narrow, 0.05) : narrow;
      const Z x =
          random_zonotope<Z>({.centre = scaled ? 2 : offset}, width, static_cast<int>(random() % 3), random, norm) *
          ((scaled ? offset : 1) / 0.7);
      for (const Options& options : all_options()) {
        const SymbolValues values = sample_symbols(x, random, Sample::corner);
        Reals point;
        for (const auto& [value, radius] : exact_ranges(form_of(x), values))
          point.push_back(random() % 2 ? value + radius : value - radius);
        const Reals truth = test.function(point);
        const auto ranges = exact_ranges(form_of(test.transformer(x, options)), values);
        REQUIRE(ranges.size() == truth.size());
        for (std::size_t e = 0; e < truth.size(); ++e) {
          count += ranges[e].radius < abs(truth[e] - ranges[e].value) ? 1 : 0;
          if (offset == 2) REQUIRE(static_cast<double>(ranges[e].radius) < 1e-6 + 100 * width);
        }
      }
    }
  }
  return count;
}

template <Zonotope Z>
std::vector<RoundingCase<Z>> rounding_cases() {
  using O = const Options&;
  using R = const Real&;
  std::mt19937 random(1);
  const plain::Linear layer(4, 4, random);
  const plain::LayerNorm centring(4, LayerNormKind::mean, random), norm(4, LayerNormKind::mean_and_variance, random);
  const plain::LayerNorm rms(4, LayerNormKind::root_mean_square, random);
  const plain::Attention mixer(4, 2, 3, random);
  const plain::Bert bert(2, LayerNormKind::mean_and_variance, random);
  const plain::Sliding sliding = plain::small_sliding();
  const Matrix taps = random_matrix(3, 8, random) / 3;
  const auto three = [](double value) { return Tensor64::constant({3}, value); };
  const Convolution<Float64> filter{{{3, 2, 2, 2}, plain::flat(taps)}, three(0), sliding.window};
  const plain::Linear expand(64, 4, random), project(2, 64, random, 0.125);
  const auto each = [](Real (*function)(R)) { return [=](const Reals& x) { return exact::each(x, function); }; };
  const auto run = [](const auto& part) { return [=](const Reals& x) { return exact::run(part, x); }; };
  return {
      {"sums", [](const Z& x, O) { return x * 0.1 + 0.3 - x; }, each([](R x) { return x * 0.1 + 0.3 - x; })},
      {"linear", [=](const Z& x, O) { return linear(x, layer.on<Float64>()); }, run(layer)},
      {"relu", [](const Z& x, O) { return relu(x - 2.9); }, each([](R x) { return std::max(x - 2.9, Real(0)); })},
      {"exp", [](const Z& x, O) { return exp(-x); }, each([](R x) { return exp(-x); })},
      {"tanh", [](const Z& x, O o) { return tanh(x, o); }, each([](R x) { return tanh(x); })},
      {"leaky_relu", [](const Z& x, O) { return leaky_relu(x - 2.9, 0.1); },
       each([](R x) { return std::max(x - 2.9, (x - 2.9) * 0.1); })},
      {"erf", [](const Z& x, O) { return erf(x); }, each([](R x) { return erf(x); })},
      {"sigmoid", [](const Z& x, O) { return sigmoid(-x); }, each([](R x) { return 1 / (1 + exp(x)); })},
      {"silu", [](const Z& x, O) { return silu(x); }, each([](R x) { return x / (1 + exp(-x)); })},
      {"gelu", [](const Z& x, O) { return gelu(-x); }, each([](R x) { return x * (erf(x / sqrt(Real(2))) - 1) / 2; })},
      {"gelu_tanh", [](const Z& x, O) { return gelu_tanh(x); },
       each([](R x) { return x * (1 + tanh(sqrt(2 / Real::pi()) * (x + x * x * x * 44715 / 1e6))) / 2; })},
      {"sin", [](const Z& x, O) { return sin(x); }, each([](R x) { return sin(x); })},
      {"cos", [](const Z& x, O) { return cos(x); }, each([](R x) { return cos(x); })},
      {"atan", [](const Z& x, O) { return atan(x); }, each([](R x) { return atan(x); })},
      {"log", [](const Z& x, O) { return log(x); }, each([](R x) { return log(x); })},
      {"pow", [](const Z& x, O) { return pow(x, 0.75); }, each([](R x) { return sqrt(x) * sqrt(sqrt(x)); })},
      {"softplus", [](const Z& x, O) { return softplus(x); }, each([](R x) { return x + log(1 + exp(-x)); })},
      {"mish", [](const Z& x, O) { return mish(x); }, each([](R x) { return x * tanh(x + log(1 + exp(-x))); })},
      {"elu", [](const Z& x, O) { return elu(-x - 1.0, 1.5); },
       each([](R x) { return x < -1 ? -x - 1 : 1.5 * (exp(-x - 1) - 1); })},
      {"quotient", [](const Z& x, O) { return x / 0.7; }, each([](R x) { return x / 0.7; })},
      {"sqrt", [](const Z& x, O) { return sqrt(x); }, each([](R x) { return sqrt(x); })},
      {"inverse_sqrt", [](const Z& x, O) { return inverse_sqrt(x); }, each([](R x) { return 1 / sqrt(x); })},
      {"reciprocal", [](const Z& x, O) { return reciprocal(x); }, each([](R x) { return 1 / x; })},
      {"square", [](const Z& x, O) { return square(x); }, each([](R x) { return x * x; })},
      {"product", [](const Z& x, O o) { return product(x, x, o); }, each([](R x) { return x * x; })},
      {"softmax", [](const Z& x, O o) { return softmax(x, o); }, [](const Reals& x) { return exact::softmax(x, 4); }},
      {"centring", [=](const Z& x, O o) { return layer_norm(x, centring.on<Float64>(), o); }, run(centring)},
      {"layer_norm", [=](const Z& x, O o) { return layer_norm(x, norm.on<Float64>(), o); }, run(norm)},
      {"RMS norm", [=](const Z& x, O o) { return layer_norm(x, rms.on<Float64>(), o); }, run(rms)},
      {"mean_pool", [](const Z& x, O) { return mean_pool(x); },
       [](const Reals& x) {
         Reals y(4);
         for (std::size_t e = 0; e < x.size(); ++e) y[e % 4] += x[e] / 3;
         return y;
       }},
      {"causal attention", [=](const Z& x, O o) { return self_attention(x, mixer.on<Float64>(), o, causal_mask(3)); },
       [=](const Reals& x) {
         Reals y;
         for (auto end = x.begin(); end != x.end();) {
           const Reals prefix = exact::run(mixer, Reals(x.begin(), end += 4));
           y.insert(y.end(), prefix.end() - 4, prefix.end());
         }
         return y;
       }},
      {"attention", [=](const Z& x, O o) { return self_attention(x, mixer.on<Float64>(), o); }, run(mixer)},
      {"reduction", [](const Z& x, O o) { return reduce_symbols(x * 0.1, {o.method, 0}); },
       each([](R x) { return x * 0.1; })},
      {"convolution", [=](const Z& x, O) { return convolution(reshape(x, sliding.image), filter); },
       [=](const Reals& x) { return sliding.convolution(x, taps); }},
      {"average_pool", [=](const Z& x, O) { return average_pool(reshape(x, sliding.image), sliding.window); },
       [=](const Reals& x) { return sliding.average(x, Padding::counted); }},
      {"max_pool", [=](const Z& x, O) { return max_pool(reshape(x, sliding.image), sliding.window); },
       [=](const Reals& x) { return sliding.largest(x); }},
      {"batch_norm",
       [=](const Z& x, O) { return batch_norm(x, {three(0.3), three(0.1), three(2.9), three(0.7), 0.1}); },
       each([](R x) { return (x - 2.9) * 0.3 / sqrt(Real(0.7) + 0.1) + 0.1; })},
      {"log_softmax", [](const Z& x, O) { return log_softmax(x); },
       [](const Reals& x) { return exact::log_softmax(x, 4); }},
      {"gelu series",
       [=](const Z& x, O o) {
         return activate_then_linear(linear(x, expand.on<Float64>()), Activation::gelu_tanh, project.on<Float64>(), o);
       },
       [=](const Reals& x) {
         return exact::run(project, exact::each(exact::run(expand, x), [](R h) {
                             const Real pi = Real(std::numbers::pi) + 1.2246467991473532e-16;
                             return h * (1 + tanh(sqrt(2 / pi) * (h + Real(44'715) / 1e6 * h * h * h))) / 2;
                           }));
       }},
      {"gated series",
       [=](const Z& x, O o) {
         const auto block = [&](const Z& h) { return linear(product(silu(h), h * 0.5, o), project.on<Float64>()); };
         return run_traced(block, linear(x, expand.on<Float64>()), o);
       },
       [=](const Reals& x) {
         return exact::run(project,
                           exact::each(exact::run(expand, x), [](R h) { return h / (1 + exp(-h)) * h * 0.5; }));
       }},
      {"BERT", [=](const Z& x, O o) { return propagate(bert.on<Float64>(), recorded(x), o); }, run(bert)},
  };
}

TEST_CASE("rigorous bounds hold in 200 bits", "[domain][rounding]") {
#ifdef DEEPT_SANITIZED
  const NormKind norm = NormKind::l2;  // the Thrust backend's program runs this test too, for every norm
#else
  const NormKind norm = GENERATE(from_range(all_norms));
#endif
  for (const auto& test : rounding_cases<MultiNormZonotope<Rigorous<Float64>, L2>>()) {
    CAPTURE(test.name, norm);
    CHECK(escapes(test, norm) == 0);
  }
}

TEST_CASE("plain float64 bounds do not hold in 200 bits", "[domain][rounding]") {
  for (const auto& test : rounding_cases<Z2>()) {
    CAPTURE(test.name);
    if (test.name != std::string("max_pool")) CHECK(escapes(test, NormKind::l2) > 0);  // that only picks entries
  }
}

TEST_CASE("a rigorous margin lies just below the exact one, backward passes and all", "[domain][rounding]") {
  for (unsigned seed = 0; seed < 12; ++seed) {
    std::mt19937 random(seed);
    const plain::Bert bert(3, seed % 2 ? LayerNormKind::mean : LayerNormKind::mean_and_variance, random);
    const Matrix input = random_matrix(3, 4, random).array() / 3 + 1000.0 * (seed % 3);
    const Reals logits = exact::run(bert, Reals(input.data(), input.data() + input.size()));
    const Real truth = logits[0] - std::max(logits[1], logits[2]);
    for (const Options& options : all_options()) {
      CAPTURE(seed, options.method);
      Schedule schedule = options;
      schedule.rigorous = true;
      const CertifiedMargin bound =
          certify(bert.on<Float64>(), input, {static_cast<NormKind>(seed / 4), 1}, 1e-18, 0, schedule);
      CHECK((bound.rigorous && bound.margin <= truth && truth < bound.margin + 1e-5));
    }
  }
}

/// Logits `relu(x + huge) - huge` and `level`.
template <Backend B>
Mlp<B> cancelling_network(double huge, double level) {
  using T = Tensor<B>;
  return {{T({1}, {0}), T({1}, {1})}, {{T({1, 1}, {1}), T({1}, {huge})}, {T({2, 1}, {1, 0}), T({2}, {-huge, level})}}};
}

TEST_CASE("adding a huge number and taking it away fools plain arithmetic alone", "[domain][rounding]") {
  using Exact = MultiNormZonotope<Rigorous<Float64>, LInf>;
  using Single = MultiNormZonotope<Float32, LInf>;
  // The first logit is x, in [0.25, 0.75], so the second, 0.375, does not always win.
  CHECK(certify(cancelling_network<Float32>(0x1p24, 0.375), intervals<Single>({{0.25, 0.75}}), 1).margin > 0);
  CHECK(certify(cancelling_network<Float64>(0x1p53, 0.375), intervals({{0.25, 0.75}}), 1).margin > 0);
  for (const double huge : {0x1p24, 0x1p53}) {
    const auto network = cancelling_network<Float64>(huge, 0.375);
    CHECK(certify(network, intervals<Exact>({{0.25, 0.75}}), 1).margin <= -0.375);
    const auto [lower, upper] = bounds(propagate(network, intervals<Exact>({{0.25, 0.75}})));
    CHECK((lower[0] <= 0.25 && 0.75 <= upper[0]));
  }
  check_bounds(propagate(cancelling_network<Float64>(0x1p24, 0), intervals<Exact>({{0.25, 0.75}})), 0, 0.25, 0.75,
               1e-4);
}

TEST_CASE("a norm whose squares overflow is unbounded, not a point", "[domain][rounding]") {
  const LayerNorm<Float64> norm{Tensor64::constant({2}, 1), Tensor64::constant({2}, 0)};
  const auto x = MultiNormZonotope<Rigorous<Float64>, LInf>::ball(Tensor64({1}, {1}), 1e155);
  CHECK(bounds(layer_norm(concatenate({x, -x}, 0), norm)).lower[0] <= -1);
}

TEST_CASE("confirming a radius steps down as far as it must", "[domain][rounding]") {
  const Eigen::Vector2d origin(0, 0);
  for (const double found : {0.0, 0.19999, 0.2005, 50.0}) {
    CAPTURE(found);
    const double radius = confirm_radius(plain::half_plane(), origin, {}, 1, {found}).radius;
    CHECK((0.199 < radius && radius < 0.2));
  }
  CHECK(confirm_radius(plain::half_plane(), origin, {}, 1, {0.1}, {}, {.seconds = 0}).passes == 1);
  const CertifiedRadius late = confirm_radius(plain::half_plane(), origin, {}, 1, {50}, {}, {.seconds = 0});
  CHECK((late.radius == 0 && late.timed_out));
}

TEST_CASE("rounding stays small through a deep network", "[domain][rounding]") {
  // Each layer doubles an interval and leaves a zonotope as it is.
  const Tensor64 turn({4, 4}, {.5, .5, .5, .5, .5, -.5, .5, -.5, .5, .5, -.5, -.5, .5, -.5, -.5, .5});
  auto x = MultiNormZonotope<Rigorous<Float64>, L2>::ball(Tensor64::constant({4}, 0), 0.1);
  for (int layer = 0; layer < 200; ++layer) x = relu(linear(x, turn) + 1.0) - 1.0;
  check_bounds(x, 0, -0.1, 0.1, 1e-4);
}

TEST_CASE("a rigorous schedule refuses float32 and a plain region", "[domain][rounding]") {
  Schedule schedule;
  schedule.rigorous = true;
  check_refused([&] { certify(plain::half_plane<Float32>(), Eigen::Vector2d(0, 0), {}, 0.1, 1, schedule); }, "float64");
  check_refused([&] { certify(plain::half_plane(), Z2::ball(Eigen::Vector2d(0, 0), 0.1), 1, schedule); }, "region");
}

}  // namespace deept::test
