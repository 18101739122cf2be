#pragma once

// Small graphs and properties.

#include <deept/verify/verify.hpp>

#include "support/plain.hpp"

namespace deept::test {

/// Builds a graph on a flat input, a node at a time.
class GraphWriter {
 public:
  explicit GraphWriter(Index inputs) { nodes_.push_back({detail::op::Input{}, {}, {inputs}, nullptr}); }

  GraphWriter& dense(const Matrix& weights, const Matrix& bias) {
    return add(detail::op::Linear{}, weights.rows(), weights).add(detail::op::Shift{}, weights.rows(), bias);
  }
  GraphWriter& dense(const plain::Linear& layer) { return dense(layer.weight, layer.bias); }
  GraphWriter& line(double slope, double offset) { return dense(Matrix{{slope}}, Matrix{{offset}}); }
  GraphWriter& activate(Activation kind = Activation::relu) { return add(detail::op::Activate{kind}, size(), {}); }

  GraphWriter& add_input() {
    add(detail::op::Add{}, size(), {}).nodes_.back().operands.push_back(0);
    return *this;
  }

  Graph<Float64> graph() const { return Graph<Float64>(GraphSpec(nodes_, nodes_.back().shape)); }

 private:
  Index size() const { return nodes_.back().shape.size(); }

  GraphWriter& add(detail::Operation operation, Index entries, const Matrix& weight) {
    detail::Numbers numbers;
    if (weight.size() > 0)
      numbers = std::make_shared<std::vector<double>>(weight.data(), weight.data() + weight.size());
    nodes_.push_back({std::move(operation), {std::ssize(nodes_) - 1}, {entries}, numbers, true});
    return *this;
  }

  std::vector<detail::SpecNode> nodes_;
};

/// Three dense layers, with ReLUs between them.
struct RandomChain {
  RandomChain(Index inputs, Index width, std::mt19937& random)
      : first(width, inputs, random), second(width, width, random), last(2, width, random) {}

  Eigen::VectorXd operator()(const Eigen::VectorXd& x) const {
    return last(second(first(x.transpose()).cwiseMax(0)).cwiseMax(0)).transpose();
  }

  Graph<Float64> graph() const {
    return GraphWriter(first.weight.cols()).dense(first).activate().dense(second).activate().dense(last).graph();
  }

  plain::Linear first, second, last;
};

inline Inequality at_most(double bound, Index output = 0) { return {{}, {{output, 1}}, bound}; }
inline Inequality at_least(double bound, Index output = 0) { return {{}, {{output, -1}}, -bound}; }

/// On the cube `[lower, upper]^inputs`.
inline Property on_cube(double lower, double upper, std::vector<Clause> bad, Index inputs = 1, Index outputs = 1) {
  return {inputs, outputs, {{std::vector(inputs, lower), std::vector(inputs, upper), std::move(bad)}}};
}

}  // namespace deept::test
