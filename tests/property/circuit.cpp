// Circuits, against the graphs that they come from.

#include <deept/networks/graph.hpp>

#include "property/networks.hpp"

namespace deept::test::circuit_tests {

namespace branching = detail::branching;
namespace circuit = detail::circuit;
using Careful = MultiNormZonotope<Rigorous<Float64>, L2>;

/// From `2 x 4 x 4` inputs to three outputs, with another kind of step in the middle for each `seed`.
inline Graph<Float64> graph_for(unsigned seed) {
  std::mt19937 random(seed);
  const Convolution<Float64> filter{{{4, 2, 3, 3}, random_matrix(72, 1, random, 0.4).reshaped()},
                                    random_matrix(1, 4, random),
                                    {{3, 3}, {}, {1, 1, 1, 1}}};
  const plain::Linear first(12, 16, random), second(12, 12, random), last(3, 12, random);
  const auto steps = [&](const Careful& x) {
    const Careful a =
        linear(reshape(max_pool(relu(convolution(x, filter)), {{2, 2}, {2, 2}}), {16}), first.on<Float64>());
    const Careful b = linear(leaky_relu(a, 0.1), second.on<Float64>());
    const Careful middles[] = {relu(b) + a,         sigmoid(b),         sin(b) * tanh(a),
                               gelu(b) - square(a), floor(b) + sign(a), exp(b * 0.1) / (square(a) + 1.0)};
    return linear(middles[seed % std::size(middles)], last.on<Float64>());
  };
  return detail::trace<Careful>(steps, {2, 4, 4}, {}).value();
}

inline circuit::Circuit circuit_of(const Graph<Float64>& graph) {
  const circuit::Demand all{branching::InputSet().expressions(graph.input_shape().size()),
                            std::vector(graph.output_shape().size(), true)};
  return circuit::circuit_of(graph, all).value();
}

inline Eigen::VectorXd outputs_of(const Graph<Float64>& graph, const Eigen::VectorXd& x) {
  return to_matrix(propagate(graph, Z2::point(x)).centre()).reshaped();
}

TEST_CASE("a circuit has its graph's values and gradients", "[property]") {
  for (unsigned seed = 0; seed < 6; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const Graph<Float64> graph = graph_for(seed);
    const circuit::Circuit network = circuit_of(graph);
    circuit::Points points(network, 3);
    Eigen::MatrixXd x = random_matrix(32, 3, random);
    for (const Index changed : {0, 31}) {
      x.row(changed) *= -2;
      points.run(x);
      for (Index c = 0; c < 3; ++c) check_close(points.outputs(c), outputs_of(graph, x.col(c)));
    }
    if (network.has_jumps()) continue;
    const Z2 input = recorded(Z2::point(Eigen::VectorXd(x.col(1))));
    check_close(points.gradients(Eigen::MatrixXd::Ones(3, 3), {}).col(1),
                to_matrix(gradient(propagate(graph, input), input)).reshaped().eval());
  }
}

TEST_CASE("a recurrent network makes a circuit, with its first state", "[property]") {
  std::mt19937 random(1);
  const plain::Linear input(8, 3, random), hidden(8, 2, random);
  const auto steps = [&](const Careful& x) {
    return lstm(x, {input.on<Float64>(), hidden.on<Float64>()}) + Careful::point(Matrix{{1, 2}});
  };
  const Graph<Float64> graph = detail::trace<Careful>(steps, {4, 3}, {}).value();
  const circuit::Circuit network = circuit_of(graph);
  circuit::Points points(network, 1);
  const Eigen::VectorXd x = random_matrix(12, 1, random);
  points.run(x);
  check_close(points.outputs(0), to_matrix(propagate(graph, Z2::point(x)).centre()).reshaped<Eigen::RowMajor>().eval());
}

TEST_CASE("a circuit's planes lie below their objectives, and branching proves nothing that a point refutes",
          "[property]") {
  for (unsigned seed = 0; seed < 18; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const Graph<Float64> graph = graph_for(seed);
    const circuit::Circuit network = circuit_of(graph);
    branching::CircuitBounds bounds(network);
    const Eigen::VectorXd centre = random_matrix(32, 1, random);
    Eigen::VectorXd radii = Eigen::VectorXd::Zero(32);
    radii.head(std::array{1, 3, 32}[seed / 6]).setConstant(seed < 12 ? 1 : 0.1);
    branching::Inheritance inherited;
    for (const double scale : {1.0, 0.2, 1e-3, 1e-13}) {
      CAPTURE(scale);
      const branching::Box box{centre - scale * radii, centre + scale * radii};
      inherited = bounds.enter_closely(box, bounds.enter(box, inherited), 1);
      branching::Objective objective{random_matrix(3, 1, random), {random_matrix(32, 1, random, 0.1), 0}};
      Eigen::VectorXd blame = Eigen::VectorXd::Zero(32);
      const std::array planes{bounds.planes_below({objective})[0], bounds.tuned_plane(objective, box, blame)};
      double lowest = HUGE_VAL, least_gap = HUGE_VAL;
      for (int k = 0; k < 40; ++k) {
        const Eigen::VectorXd x =
            k < 2 ? lowest_corner(planes[k], box)
                  : box.nearest(centre + 1.3 * scale * radii.cwiseProduct(random_matrix(32, 1, random)));
        const double value = objective.outputs.dot(outputs_of(graph, x)) + objective.inputs.slope.dot(x);
        lowest = std::min(lowest, value);
        for (const auto& plane : planes) least_gap = std::min(least_gap, value - plane.slope.dot(x) - plane.offset);
      }
      CHECK(least_gap > 0);
      if (scale < 1e-9) CHECK(least_gap < 1e-6);
      objective.inputs.offset = -lowest;
      int rounds = 0;
      CHECK_FALSE(bounds.positive_by_neurons(objective, {}, detail::Deadline::none(),
                                             [&](const auto&) { return ++rounds > 5; }));
    }
  }
}

TEST_CASE("a gate's lines hold its function at every setting of their knob", "[property]") {
  const std::vector<std::pair<circuit::Curve, double (*)(double)>> curves{
      {{SigmoidRelaxation{}}, [](double x) { return 1 / (1 + std::exp(-x)); }},
      {{detail::CurveRelaxation{{detail::op::Curve::sin}}}, [](double x) { return std::sin(x); }},
      {{detail::CurveRelaxation{{detail::op::Curve::floor}}}, [](double x) { return std::floor(x); }}};
  for (const auto& [curve, exact] : curves) {
    for (const detail::Interval z : {detail::Interval{-9, 7}, {-0.5, 2}, {0.25, 0.75}, {1, 1 + 1e-5}, {3, 3}}) {
      const circuit::Lines lines = circuit::curve_lines(curve, z);
      double worst = -HUGE_VAL;
      for (int k = 0; k < 5 * 201; ++k) {
        const double x = std::lerp(z.low, z.high, k % 201 / 200.0), knob = k % 5 / 2.0 - 1;
        worst = std::max({worst, lines.below.at(knob)(x, 0) - exact(x), lines.above.at(knob)(x, 0) + exact(x)});
      }
      CHECK(worst <= lines.miss);
    }
  }
  // The square on [0, 5] is x - 1/4 at least, less what the band on [0, 1] has to spare, and 5 x at most.
  const circuit::Lines square = circuit::curve_lines({SquareRelaxation{}}, {0, 5});
  check_close(square.below.at(-1)(2, 0), 1.75);
  check_close(square.above.at(0)(2, 0), -10);
}

TEST_CASE("McCormick's planes meet a product at the corners", "[property]") {
  const circuit::Lines lines = circuit::product_lines({-1, 2}, {3, 5});
  CHECK((lines.below.at(-1)(-1, 4) == -4 && lines.below.at(1)(2, 4) == 8 && lines.below.at(0)(0.5, 4) == 0.5));
  CHECK((lines.above.at(-1)(-1, 4) == 4 && lines.above.at(1)(2, 4) == -8 && lines.band_radius == 1.5));
}

TEST_CASE("branching on gates closes the gap to a smooth network's least output", "[property]") {
  // sigmoid(s) - sigmoid(s), for the sum s of more inputs than halving could deal with.
  const Graph<Float64> graph = GraphWriter(80)
                                   .dense(Matrix::Constant(2, 80, 0.05), Matrix::Zero(1, 2))
                                   .activate(Activation::sigmoid)
                                   .dense(Matrix{{1, -1}}, Matrix{{0}})
                                   .graph();
  CHECK(verify(graph, on_cube(-1, 1, {{at_most(-0.08)}}, 80), {.seconds = 600}).answer == Answer::unsat);
}

TEST_CASE("a jump is split by cases, and its own value is one of them", "[property]") {
  // Always 0, though both terms jump at 0.
  const auto both = [](const Careful& x) {
    const Careful s = sign(x);
    return sign(s - 0.5) + sign(0.5 - s);
  };
  CHECK(verify(detail::trace<Careful>(both, {1}, {}).value(), on_cube(-1, 0.7, {{at_least(0.5)}})).answer ==
        Answer::unsat);
  const auto spike = [](const Careful& x) { return 1.0 - square(sign(x)); };
  CHECK(verify(detail::trace<Careful>(spike, {1}, {}).value(), on_cube(-1, 0.7, {{at_least(0.5)}}), {.seconds = 0.1})
            .answer != Answer::unsat);
}

TEST_CASE("what a circuit remembers of a constant holds in the next box too", "[property]") {
  // The floor of a fixed 1 straddles its jump. The layers are wide enough for gates to get symbols.
  std::mt19937 random(0);
  const plain::Linear first(1100, 2, random), second(1100, 1100, random), last(1, 1100, random);
  const auto steps = [&](const Careful& x) {
    const Careful rest = relu(linear(relu(linear(x, first.on<Float64>())), second.on<Float64>()));
    return floor(slice(x, 0, 0, 1)) + linear(rest, last.on<Float64>()) * 1e-6;
  };
  const Graph<Float64> graph = detail::trace<Careful>(steps, {2}, {}).value();
  const circuit::Circuit network = circuit_of(graph);
  branching::CircuitBounds bounds(network);
  const branching::Box box = branching::outer_box({Eigen::Vector2d(1, 0), Eigen::Vector2d(1, 1e-3)});
  const auto highest = [&](const branching::Inheritance& inherited) {
    bounds.enter(box, inherited);
    return std::min(bounds.output_sizes()[0],
                    -least(bounds.planes_below({{-Eigen::VectorXd::Ones(1), {Eigen::VectorXd::Zero(2), 0}}})[0], box));
  };
  CHECK(highest(nullptr) > 0.9);
  CHECK(highest(nullptr) > 0.9);
  const auto cases = bounds.cases_of(bounds.enter({Eigen::Vector2d(0.5, 0), box.upper}, nullptr));
  REQUIRE(cases.size() == 2);
  CHECK(highest(cases[0]) < 0.1);
  CHECK(highest(cases[1]) > 0.9);
}

TEST_CASE("a gate that underflows is not taken for 0", "[property]") {
  const auto steps = [](const Careful& x) { return exp(x) * 1e308; };  // 1.9e-18 at -750
  CHECK(
      verify(detail::trace<Careful>(steps, {1}, {}).value(), on_cube(-760, -750, {{at_least(1e-19)}}), {.seconds = 0.1})
          .answer != Answer::unsat);
}

TEST_CASE("an attack gets through a sign, and round an overflow", "[property]") {
  const auto answer = [](Index inputs, const auto& steps, const Property& property) {
    return verify(detail::trace<Careful>(steps, {inputs}, {}).value(), property).answer;
  };
  CHECK(answer(
            100, [](const Careful& x) { return sum(sign(x - 0.5)); }, on_cube(-1, 1, {{at_least(99)}}, 100)) ==
        Answer::sat);
  CHECK(answer(1, [](const Careful& x) { return exp(exp(exp(x))); }, on_cube(0, 50, {{at_least(100)}})) == Answer::sat);
}

TEST_CASE("a step that may be undefined is never unsat, even under a weight of 0", "[property]") {
  const auto steps = [](const Careful& x) { return linear(sqrt(x), Tensor64::constant({1, 1}, 0)); };
  CHECK(verify(detail::trace<Careful>(steps, {1}, {}).value(), on_cube(-2, -1, {{at_least(1)}}), {.seconds = 0.05})
            .answer != Answer::unsat);
}

}  // namespace deept::test::circuit_tests
