#include <deept/io/onnx/operator_model.hpp>
#include <deept/networks/graph.hpp>

#include "support/zonotopes.hpp"

namespace deept::test {

TEST_CASE("a model can be given as plain structs", "[onnx]") {
  using namespace detail::importing;
  const std::vector<float> weight{3, 4};
  const ModelGraph graph{.inputs = {{"x", data_type::float32, Dims{1, 2}}},
                         .tensors = {{"w", {1, 2}, data_type::float32, std::span(weight)}},
                         .nodes = {{"layer", "Gemm", {"x", "w"}, {"y"}, {{"transB", Index{1}}, {"alpha", 2.0}}}},
                         .outputs = {"y"}};
  const OperatorModel model("in memory", {graph, 17, 0, nullptr});
  check_bounds(propagate(Graph<Float64>(model.graph()), Z2::ball(Eigen::Vector2d(0, 0), 1)), 0, -10, 10);
}

}  // namespace deept::test
