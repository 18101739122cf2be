#include "property/networks.hpp"

namespace deept::test {

/// The answer on a chain, which must be that on zonotopes and on a circuit too.
inline Answer answer_of(const GraphWriter& writer, const Property& property) {
  const Graph<Float64> graph = writer.graph();
  const Verification found = verify(graph, property);
  detail::branching::Subject<Float64> subject(graph, graph.input_shape());
  subject.on_intervals = [&](detail::IntervalList x) { return graph_intervals(graph, std::move(x), false); };
  const TimeLimit limit(60);
  CHECK(inquire(subject, {}, property, {}).answer == found.answer);
  subject.as_circuit = detail::circuit::circuit_of(graph, demand_of(property, subject.inputs));
  CHECK(inquire(subject, {}, property, {}).answer == found.answer);
  CHECK(found.witness.has_value() == (found.answer == Answer::sat));
  return found.answer;
}

/// The ReLU of the sum of 30 inputs, with a step that only zonotopes take.
inline Graph<Float64> beyond_circuits() {
  using Z = MultiNormZonotope<Rigorous<Float64>, L2>;
  return detail::trace<Z>([](const Z& x) { return elementwise(sum(x), ReluRelaxation{}); }, {30}, {}).value();
}

TEST_CASE("a narrow box or a narrow gap is not taken for none", "[property]") {
  CHECK(answer_of(GraphWriter(1).line(1e6, 0), on_cube(0, 5e-6, {{at_least(4)}})) == Answer::sat);
  CHECK(answer_of(GraphWriter(1).line(1, 0), on_cube(-0.99995, 0.99995, {{at_least(1)}, {at_most(-1)}})) ==
        Answer::unsat);
  const GraphWriter kink = GraphWriter(1).activate().line(1, -0.5);
  CHECK(answer_of(kink, on_cube(-1, 1, {{at_least(0)}})) == Answer::sat);
  CHECK(answer_of(kink, on_cube(-1, 1, {{at_most(-0.6)}})) == Answer::unsat);
  CHECK(answer_of(kink, on_cube(-1, 1, {{at_least(0.25), at_most(0.250001)}})) == Answer::sat);
  CHECK(answer_of(kink, on_cube(-1, 1, {{at_least(0.25), at_most(0.249999)}})) == Answer::unsat);
  CHECK(answer_of(kink, on_cube(0.75, 0.75, {{at_least(0.25)}})) == Answer::sat);
  CHECK(answer_of(kink, on_cube(-1, 1, {{}})) == Answer::sat);
  CHECK(answer_of(kink, on_cube(-1, 1, {})) == Answer::unsat);
}

TEST_CASE("what rounding hides is never unsat", "[property]") {
  Inequality above_one = at_least(1);
  above_one.strict = true;
  CHECK(answer_of(GraphWriter(1).line(1, 0), on_cube(0, 1, {{above_one}})) == Answer::unknown);
  Inequality negative = at_most(0);
  negative.strict = true;
  CHECK(answer_of(GraphWriter(1).line(1, 0), on_cube(0, 1, {{negative}})) == Answer::unknown);
  CHECK(verify(GraphWriter(1).activate().graph(), on_cube(-1, 1, {{negative}})).answer ==
        Answer::unsat);  // by its range
  // In float64 every output is 0.
  const Graph<Float64> absorbs = GraphWriter(1).line(1, 0x1p60).line(1, -0x1p60).graph();
  CHECK(verify(absorbs, on_cube(0.25, 0.75, {{at_least(0.5)}}), {.seconds = 0.05}).answer != Answer::unsat);
  const Graph<Float64> overflows = GraphWriter(1).line(1e200, 0).activate().line(1e200, 0).line(0, 1).graph();
  CHECK(verify(overflows, on_cube(1, 2, {{at_least(0.5)}}), {.seconds = 0.05}).answer != Answer::unsat);
}

TEST_CASE("what only rounding makes a violation is never sat", "[property]") {
  const Graph<Float64> absorbs = GraphWriter(1).line(1, 0x1p60).line(1, -0x1p60).graph();
  CHECK(verify(absorbs, on_cube(0.25, 0.75, {{at_most(0.125)}}), {.seconds = 0.05}).answer != Answer::sat);
}

TEST_CASE("a pass that does not fit in memory leaves the attack", "[property]") {
  const Graph<Float64> graph = beyond_circuits();
  VerifyOptions options;
  options.schedule.observer = [](const Explanation&) { throw MemoryError(2, 1); };
  const Verification safe = verify(graph, on_cube(-1, 1, {{at_most(-20)}}, 30), options);
  CHECK((safe.answer == Answer::unknown && safe.memory_limited));
  CHECK(verify(graph, on_cube(-1, 1, {{at_least(29)}}, 30), options).answer == Answer::sat);
}

TEST_CASE("each box has its own clauses, which may name inputs", "[property]") {
  const GraphWriter ramp = GraphWriter(1).activate().line(2, 0);
  const Inequality below_input{{{0, -1}}, {{0, 1}}, -0.125};
  Property property{1, 1, {{{1}, {2}, {{below_input}}}, {{1.5}, {0.5}, {{}}}, {{-2}, {-1}, {{at_least(1)}}}}};
  CHECK(answer_of(ramp, property) == Answer::unsat);
  property.cases.push_back({{3}, {4}, {{at_least(7.5)}}});
  const Witness witness = verify(ramp.graph(), property).witness.value();
  CHECK((3.75 <= witness.input[0] && witness.input[0] <= 4 && witness.output[0] == 2 * witness.input[0]));
  const Verification empty = verify(ramp.graph(), on_cube(1.5, 0.5, {{}}));
  CHECK((empty.answer == Answer::unsat && empty.vacuous));
}

TEST_CASE("halving boxes finds a network's least output", "[property]") {
  for (unsigned seed = 0; seed < 6; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const RandomChain exact(2, 12, random);
    double least = HUGE_VAL;
    for (int i = -50; i <= 50; ++i) {
      for (int j = -50; j <= 50; ++j) least = std::min(least, exact(Eigen::Vector2d(i, j) / 25)[0]);
    }
    const Graph<Float64> graph = exact.graph();
    const Witness witness = verify(graph, on_cube(-2, 2, {{at_most(least + 1e-6)}}, 2, 2)).witness.value();
    const Eigen::Vector2d x(witness.input.data());
    CHECK((x.cwiseAbs().maxCoeff() <= 2 && exact(x)[0] <= least + 1e-6));
    // No slope reaches 2, and the grid is within 0.02 of every point on both axes.
    CHECK(verify(graph, on_cube(-2, 2, {{at_most(least - 0.08)}}, 2, 2)).answer == Answer::unsat);
  }
}

TEST_CASE("with many inputs, branching on neurons proves what no one bound does", "[property]") {
  for (const Index inputs : {21, 30, 64, 100}) {
    // relu(s) - relu(s), for the sum s of the inputs.
    const Graph<Float64> graph = GraphWriter(inputs)
                                     .dense(Matrix::Ones(2, inputs), Matrix::Zero(1, 2))
                                     .activate()
                                     .dense(Matrix{{1, -1}}, Matrix{{0}})
                                     .graph();
    for (const double gap : {1.0, 0.3, 0.01}) {
      CAPTURE(inputs, gap);
      REQUIRE(verify(graph, on_cube(-1, 1, {{at_most(-gap)}, {at_least(gap)}}, inputs)).answer == Answer::unsat);
    }
    CHECK(verify(graph, on_cube(-1, 1, {{at_most(-1)}}, inputs), {.seconds = 0}).answer == Answer::timeout);
  }
}

TEST_CASE("a failure half-way through a pass is never unsat", "[property]") {
  const Graph<Float64> graph = beyond_circuits();
  VerifyOptions options;
  CHECK(verify(graph, on_cube(-1, 1, {{at_most(-20)}}, 30), options).answer == Answer::unsat);
  options.schedule.observer = [](const Explanation&) { throw std::bad_alloc(); };
  CHECK_THROWS_AS(verify(graph, on_cube(-1, 1, {{at_most(-20)}}, 30), options), std::bad_alloc);
}

TEST_CASE("any network can be verified, against a property that fits it", "[property]") {
  const Mlp<Float64> plane = plain::half_plane();
  const auto answer = [&](const Property& property) { return verify(plane, {2}, property).answer; };
  CHECK(answer(on_cube(-1, 1, {{at_least(7.001)}}, 2, 2)) == Answer::unsat);
  CHECK(answer(on_cube(-1, 1, {{at_least(6.999)}}, 2, 2)) == Answer::sat);
  check_refused([&] { answer(on_cube(-1, 1, {}, 2, 3)); }, "2 inputs and 3 outputs, but the network has 2 and 2");
  check_refused([&] { answer(on_cube(-1, 1, {{at_most(0, 2)}}, 2, 2)); }, "names output 2");
  check_refused([&] { answer(on_cube(NAN, 1, {}, 2, 2)); }, "must be finite");
  check_refused([&] { answer(on_cube(-1, 1, {{at_most(NAN)}}, 2, 2)); }, "a bound");
}

}  // namespace deept::test
