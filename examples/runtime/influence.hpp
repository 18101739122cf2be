#pragma once

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include <deept/backend/eigen.hpp>
#include <deept/networks/graph.hpp>

#include "request.hpp"

// A file does not say what its axes mean, so this runs it to see which inputs reach which outputs.

namespace runtime {

/// A graph on one arbitrary input. Its input and output are each cut into `parts` equal runs.
class Influence {
  using Backend = deept::EigenBackend<double>;

 public:
  Influence(const deept::GraphSpec& spec, Index parts)
      : graph_(spec), parts_(parts), input_(spec.input_shape().size()) {
    for (double& value : input_) value = draw();
    outputs_ = run(input_);
  }

  bool splits_evenly() const { return input_.size() % parts_ == 0 && outputs_.size() % parts_ == 0; }

  /// How many outputs of each part change with one part of the input.
  std::vector<Index> of_part(Index part) {
    std::vector<double> moved = input_;
    const Index run_length = std::ssize(moved) / parts_;
    for (Index e = part * run_length; e < (part + 1) * run_length; ++e) moved[e] = draw();
    const std::vector<double> after = run(moved);
    std::vector<Index> changed(parts_);
    for (Index e = 0; e < std::ssize(after); ++e)
      changed[e * parts_ / std::ssize(after)] += std::abs(after[e] - outputs_[e]) > noise * std::abs(after[e]) ? 1 : 0;
    return changed;
  }

 private:
  static constexpr double noise = 1e-12;

  /// Within most functions' domains.
  double draw() { return std::uniform_real_distribution(0.1, 1.0)(random_); }

  std::vector<double> run(const std::vector<double>& input) const {
    using Point = deept::MultiNormZonotope<Backend, deept::L2>;
    return propagate(graph_, Point::point({graph_.input_shape(), input})).centre().values();
  }

  deept::Graph<Backend> graph_;
  Index parts_;
  std::mt19937 random_;
  std::vector<double> input_, outputs_;
};

/// Whether it gives a row for each of `steps`, which reads earlier ones and no later one.
inline bool is_causal(const deept::GraphSpec& graph, Index steps) {
  if (steps < 2 || graph.output_shape().rows() != steps || graph.input_shape().rows() != steps) return false;
  Influence influence(graph, steps);
  const std::vector<Index> of_last = influence.of_part(steps - 1);
  return std::count(of_last.begin(), of_last.end() - 1, 0) == steps - 1 && influence.of_part(0)[1] > 0;
}

}  // namespace runtime
