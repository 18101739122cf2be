// Properties whose inputs are not just a box.

#include "property/networks.hpp"

namespace deept::test::input_set_tests {

inline Clause with_equality(Clause clause, std::vector<LinearTerm> terms, double value) {
  clause.push_back({terms, {}, value});
  for (LinearTerm& term : terms) term.coefficient *= -1;
  clause.push_back({terms, {}, -value});
  return clause;
}

/// The sum of `factors[i] relu(x_i)`.
inline Graph<Float64> ramps(const Matrix& factors) {
  return GraphWriter(factors.cols()).activate().dense(factors, Matrix{{0}}).graph();
}

TEST_CASE("bounds follow from constraints", "[property]") {
  const Inequality simplex{{{0, 1}, {1, 2}}, {}, 1};
  const Graph<Float64> graph = ramps(Matrix{{1, 3}});
  CHECK(verify(graph, on_cube(0, HUGE_VAL, {{simplex, at_least(1.501)}}, 2)).answer == Answer::unsat);
  const Witness witness = verify(graph, on_cube(0, HUGE_VAL, {{simplex, at_least(1.499)}}, 2)).witness.value();
  CHECK(witness.input[0] + 2 * witness.input[1] <= 1);
  // A constraint of one clause says nothing of another.
  CHECK(verify(graph, on_cube(0, HUGE_VAL, {{simplex, at_least(2)}, {at_least(50)}}, 2)).answer == Answer::sat);
}

TEST_CASE("inputs without bounds are settled by the outputs' ranges or by an attack", "[property]") {
  const Graph<Float64> graph = ramps(Matrix{{-1, -2}});
  CHECK(verify(graph, on_cube(-HUGE_VAL, HUGE_VAL, {{at_least(0.1)}}, 2)).answer == Answer::unsat);
  CHECK(verify(graph, on_cube(-HUGE_VAL, HUGE_VAL, {{at_most(-1e6)}}, 2)).answer == Answer::sat);
  const Verification far = verify(graph, on_cube(-HUGE_VAL, HUGE_VAL, {{at_most(-1e30)}}, 2));
  CHECK((far.answer == Answer::unknown && far.unbounded_input == 0));
}

TEST_CASE("a witness keeps an equality exactly", "[property]") {
  const auto answer = [](double level) {
    return verify(ramps(Matrix{{1, 2, 3}}),
                  on_cube(0.1, 0.7, {with_equality({at_least(level)}, {{0, 1}, {1, 1}, {2, 1}}, 1)}, 3));
  };
  const std::vector<double> x = answer(2.59).witness.value().input;  // the most is 0.1 + 0.4 + 2.1
  CHECK(x[0] + x[1] + x[2] == 1);
  CHECK(answer(2.61).answer == Answer::unsat);
}

TEST_CASE("equations that no double meets have a root next to the witness", "[property]") {
  const Graph<Float64> graph = GraphWriter(3).activate().dense(Matrix{{3, 1, 0}, {1, 7, 1}}, Matrix{{0, 0}}).graph();
  const auto equal_to = [](Index output, double value, bool is_one_equation = true) {
    return Clause{{{}, {{output, 1}}, value, false, 1e-16, is_one_equation},
                  {{}, {{output, -1}}, -value, false, 1e-16}};
  };
  const auto answer = [&](Clause clause, const Clause& more) {
    clause.insert(clause.end(), more.begin(), more.end());
    Property property = on_cube(-1, 1, {clause}, 3);
    property.outputs = 2;
    return verify(graph, property, {.seconds = 2});
  };
  const std::vector<double> y = answer(equal_to(0, 1.1), equal_to(1, 2.3)).witness.value().output;
  CHECK(std::abs(y[0] - 1.1) + std::abs(y[1] - 2.3) < 1e-9);
  CHECK(answer(equal_to(0, 1.1), {{{{1, -1}}, {}, -0.9}}).witness.value().input[1] > 0.9);
  CHECK(answer(equal_to(0, 3.9), equal_to(1, 2.3)).answer == Answer::unsat);
  // These may stand for numbers that differ, and then nothing meets them.
  CHECK(answer(equal_to(0, 1.1, false), {}).answer != Answer::sat);
  CHECK(answer(equal_to(0, 1.1), equal_to(0, 1.1)).answer != Answer::sat);
}

TEST_CASE("two copies of a network cancel where their inputs are tied", "[property]") {
  constexpr Index half = 4;
  Matrix factors(1, 2 * half);
  factors << Matrix::Ones(1, half), -Matrix::Ones(1, half);
  Clause clause{at_least(0.01)};
  for (Index i = 1; i < half; ++i) clause = with_equality(clause, {{i, 1}, {half + i, -1}}, 0);
  CHECK(verify(ramps(factors), on_cube(-1, 1, {clause}, 2 * half)).answer == Answer::sat);
  clause = with_equality(clause, {{0, 1}, {half, -1}}, 0);
  CHECK(verify(ramps(factors), on_cube(-1, 1, {clause}, 2 * half)).answer == Answer::unsat);
}

TEST_CASE("the simplex method finds the best multipliers, or shows that no input is left", "[property]") {
  using namespace detail::branching;
  const Box box{Eigen::Vector3d(0, 0, -1), Eigen::Vector3d(1, 2, 1)};
  const Plane base{Eigen::Vector3d(-3, -1, 1), 0};
  const auto bound_under = [&](const std::vector<Plane>& constraints) {
    const Eigen::VectorXd multipliers = DualSimplex(base, constraints, box).multipliers(100);
    Plane sum = base;
    for (Index k = 0; k < multipliers.size(); ++k)
      sum = sum_of(sum, {multipliers[k] * constraints[k].slope, multipliers[k] * constraints[k].offset}, box);
    return least(sum, box);
  };
  // With a + b <= 1.5 and a - c <= 1.25, the least of c - 3 a - b is at (1, 0.5, -0.25).
  const Plane total{Eigen::Vector3d(1, 1, 0), -1.5}, gap{Eigen::Vector3d(1, 0, -1), -1.25};
  check_close(bound_under({total, gap}), -3.75);
  check_close(bound_under({{Eigen::Vector3d(1, 1, 0), -5}}), -6);
  CHECK(bound_under({total, gap, {Eigen::Vector3d(-1, -1, 0), 1.5001}}) > 99);
}

TEST_CASE("an input that is 0 or 1 takes no value between", "[property]") {
  const Graph<Float64> graph = ramps(Matrix{{1, 2, 4}});
  const auto within = [&](double low, double high) {
    Property property = on_cube(0, 1, {{at_least(low), at_most(high)}}, 3);
    for (Index i = 0; i < 3; ++i) property.choices[i] = {1, 0};
    return verify(graph, property);
  };
  CHECK(within(4.1, 4.9).answer == Answer::unsat);
  CHECK(within(4.1, 5.9).witness.value().input == std::vector<double>{1, 0, 1});
}

TEST_CASE("a value that lies just outside its input's range is no witness", "[property]") {
  Property property = on_cube(1, 1, {{at_least(0)}}, 1);
  property.cases[0].inner_lower = {std::nextafter(1.0, 2.0)};
  property.cases[0].inner_upper = {1};
  property.choices[0] = {1, 2};
  CHECK(verify(ramps(Matrix{{1}}), property).answer != Answer::sat);
}

TEST_CASE("one violation is found among many boxes", "[property]") {
  Property property{2, 1, {}};
  for (int k = 0; k < 300; ++k)
    property.cases.push_back({{-1, k * 0.25}, {1, k * 0.25}, {{at_least(k * 0.25 + 1.01)}}});
  CHECK(verify(ramps(Matrix{{1, 1}}), property).answer == Answer::unsat);
  property.cases[211].upper[0] = 1.02;
  CHECK(verify(ramps(Matrix{{1, 1}}), property).witness.value().input[1] == 211 * 0.25);
}

}  // namespace deept::test::input_set_tests
