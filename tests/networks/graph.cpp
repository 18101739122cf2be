#include <deept/networks/graph.hpp>

#include "support/plain.hpp"
#include "support/soundness.hpp"

// tests/onnx has the graphs of whole networks. These run on every backend.

namespace deept::test {

/// `n = norm(x)`, then `softmax(x + attend(n, n, n) * c)`, for a constant `c`.
inline GraphSpec residual_graph() {
  namespace op = detail::op;
  const Shape shape{3, 4};
  std::vector<detail::SpecNode> nodes;
  const auto add = [&](detail::Operation operation, std::vector<Index> operands) {
    nodes.push_back({std::move(operation), std::move(operands), shape, nullptr});
  };
  add(op::Input{}, {});
  add(op::Norm{LayerNormKind::mean_and_variance, 1}, {0});
  add(op::Attend{1, 3, {}}, {1, 1, 1});
  add(op::Constant{}, {});
  nodes.back().weight = std::make_shared<std::vector<double>>(12, 0.5);
  add(op::Product{}, {2, 3});
  add(op::Add{}, {0, 4});
  add(op::Softmax{}, {5});
  return {nodes, shape};
}

TEMPLATE_LIST_TEST_CASE("a graph is sound", "[networks]", Zonotopes) {
  const Graph<BackendOf<TestType>> graph(residual_graph());
  const auto exact = [](const Matrix& x) {
    Matrix n = x.colwise() - x.rowwise().mean();
    for (auto row : n.rowwise()) row /= std::sqrt(row.squaredNorm() / 4 + 1);
    return plain::softmax(x + plain::softmax(n * n.transpose()) * n / 2);
  };
  check_sound<TestType>([&](const auto& x) { return propagate(graph, x); }, exact, {.widths = {0, 0.1}});
}

TEST_CASE("a graph checks its input, can be stopped, and keeps a softmax of several rows", "[networks]") {
  const Graph<Float64> graph(residual_graph());
  check_refused([&] { propagate(graph, Z2::point(Eigen::Vector2d(0, 0))); }, "(3, 4), not (2)");
  Schedule stopped;
  stopped.interrupted = [] { return true; };
  CHECK_THROWS_AS(propagate(graph, Z2::point(Tensor64::constant({12}, 0)), stopped), Interrupted);
  CHECK(nodes_of(residual_graph().without_softmax()).size() == 7);
}

}  // namespace deept::test
