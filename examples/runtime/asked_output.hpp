#pragma once

#include <algorithm>
#include <cmath>

#include <deept/graph/graph_ends.hpp>

#include "fail.hpp"
#include "model.hpp"

namespace runtime {

/// A graph that ends at what a request asks about.
struct AskedOutput {
  deept::GraphSpec graph;
  std::optional<Threshold> threshold = {};
};

/// Whether an output is one row, or one column.
inline bool is_one_row(const deept::Shape& shape) { return std::ranges::count(shape.extents(), shape.size()) > 0; }

/// Where a sigmoid reaches `probability`.
inline Threshold logit_of(double probability) {
  constexpr double error = 0x1p-46;  // of each logarithm, as a share of it
  if (probability == 0.5) return {0};
  const double yes = std::log(probability), no = std::log1p(-probability), room = -error * (yes + no);
  return {yes - no - room, yes - no + room};
}

/// A proof is about the logit before a final sigmoid, as it is about those before a softmax.
inline AskedOutput thresholded(const deept::GraphSpec& graph, const Request& request) {
  const double level = request.threshold.value_or(0.5);
  const auto logit = deept::before_sigmoid(graph);
  if (!logit || request.command == Command::predict || level <= 0 || level >= 1) return {graph, Threshold{level}};
  return {*logit, logit_of(level)};
}

/// Reads row `usual_row` of the output unless `request` names one. Throws if a class cannot be told from what is left.
inline AskedOutput asked_output(deept::GraphSpec graph, const Request& request, std::optional<Index> usual_row,
                                bool reads_text) {
  if (const auto row = request.read ? request.read : usual_row) {
    if (*row >= graph.output_shape().rows())
      fail("--read ", *row, " is past the end: the output has shape ", graph.output_shape());
    graph = deept::only_row(graph, *row);
  }
  if (asks_for_sizes(request)) return {graph};
  const deept::Shape shape = graph.output_shape();
  if (request.threshold || (shape.size() == 1 && deept::ends_in_sigmoid(graph))) return thresholded(graph, request);
  if (!is_one_row(shape) && reads_text) fail(request.model, ": it has logits for each token; pick one with --read");
  if (!is_one_row(shape) && request.command != Command::predict)
    fail(request.model, ": its output has shape ", shape,
         ", but a class comes from one row of logits; pick one with --read");
  return {graph.without_softmax()};
}

}  // namespace runtime
