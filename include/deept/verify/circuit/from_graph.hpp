#pragma once

#include <optional>
#include <utility>
#include <vector>

#include <deept/graph/graph.hpp>
#include <deept/graph/running/apply_node.hpp>
#include <deept/transformers/common/ranges.hpp>
#include <deept/verify/circuit/assembler.hpp>

namespace deept::detail::circuit {

namespace tuning {
inline constexpr Index most_pairs = Index{1} << 12;  ///< in a product of two matrices, past which a zonotope is better
}  // namespace tuning

inline Curve curve_of(const op::Activate& step) {
  const auto curve = [&](auto relax) { return Curve{relax, range_of(step), step.mismatch}; };
  switch (step.kind) {
    case Activation::relu:
      return curve(ReluRelaxation{});
    case Activation::gelu:
      return curve(GeluRelaxation{});
    case Activation::gelu_tanh:
      return curve(GeluTanhRelaxation{});
    case Activation::sigmoid:
      return curve(SigmoidRelaxation{});
    case Activation::silu:
      return curve(SiluRelaxation{});
    case Activation::tanh:
      return curve(TanhRelaxation{});
  }
  throw NoCircuit();
}

/// The entries of one node, given those of all before it.
template <Backend B>
class NodeAssembler {
 public:
  NodeAssembler(Assembler& circuit, const Node<B>& node, std::vector<Expressions>& values)
      : circuit_(circuit), node_(node), values_(values) {}

  Expressions operator()(op::Constant) const { return shifted_by(Expressions(size()), node_); }
  Expressions operator()(op::Shift) const { return shifted_by(operand(), node_); }
  Expressions operator()(const op::Limited&) const { return operand(); }
  Expressions operator()(op::Reduce) const { return operand(); }
  Expressions operator()(op::Add) const { return sums(operand(), operand(1)); }

  /// A value that the network made for itself, such as a recurrent layer's first state.
  Expressions operator()(op::Given) const {
    const auto& value = std::any_cast<const AffineForm<B>&>(node_.on_backend);
    const Eigen::VectorXd centres = to_vector(value.centre), errors = to_vector(radii(value));
    if (!value.blocks.empty() || !(centres + errors).allFinite()) throw NoCircuit();
    return each([&](Index e) { return Expression{{}, centres[e], errors[e]}; });
  }

  Expressions operator()(const op::Gather& gather) const {
    return each([&](Index e) { return gather.source[e] < 0 ? Expression() : operand()[gather.source[e]]; });
  }

  Expressions operator()(op::Scale) const {
    const auto weight = node_.weight.to_host();
    return each([&](Index e) { return ExpressionSum().add(weight[e], operand()[e], error_of(node_)).result(); });
  }

  Expressions operator()(const op::Join& join) const {
    Expressions all;
    for (Index run = 0; std::ssize(all) < size(); ++run) {
      for (Index which = 0; which < std::ssize(join.operands); ++which) {
        const Index length = join.operands[which][join.axis] * join.operands[which].stride(join.axis);
        all.insert(all.end(), operand(which).begin() + run * length, operand(which).begin() + (run + 1) * length);
      }
    }
    return all;
  }

  Expressions operator()(op::Linear) const { return dense(node_, operand()); }
  Expressions operator()(op::AddLinear) const {
    return sums(operand(), shifted_by(dense(node_.parts[0], operand(1)), node_.parts[0].parts[0]));
  }

  Expressions operator()(op::Mean) const {
    const Index length = std::ssize(operand()) / size();
    return circuit_.products(std::vector(length, 1.0 / static_cast<double>(length)), length,
                             runs_of(1, size() * length), operand());
  }

  Expressions operator()(const op::Convolve& c) const {
    const Taps taps(c.window, c.operand);
    const Eigen::VectorXd weight = to_vector(node_.weight);
    const Index places = taps.positions(), channels = c.operand[0] / c.groups, columns = channels * taps.count();
    const Index area = std::ssize(weight) / c.groups, rows = area / columns, read = channels * c.operand.stride(0);
    Expressions all(size());
    for (Index group = 0; group < c.groups; ++group) {
      const Ids reads = make_ids(places * columns, [&](Index e) {
        return taps.entry(e % columns / taps.count(), e / columns, e % taps.count());
      });
      Expressions by_place =
          circuit_.products(std::span(weight.data() + group * area, area), columns, reads,
                            {operand().begin() + group * read, operand().begin() + (group + 1) * read});
      for (Index e = 0; e < rows * places; ++e)
        all[(group * rows + e % rows) * places + e / rows] = std::move(by_place[e]);
    }
    return all;
  }

  Expressions operator()(const op::Activate& step) const { return activated(step, operand()); }
  Expressions operator()(const op::GeluLinear& fused) const { return dense(node_, activated(fused.gelu, operand())); }
  Expressions operator()(const op::GatedLinear& fused) const {
    return dense(node_, multiplied(activated(fused.gate, operand()), operand(1)));
  }

  Expressions operator()(op::Function function) const {
    return with_relaxation(function, [&](auto relax, const char*) {
      return circuit_.gates(Stage::curve, operand(), {relax, range_of(function)});
    });
  }

  Expressions operator()(const op::Curve& curve) const {
    return circuit_.gates(Stage::curve, operand(), {CurveRelaxation{curve}, range_of(curve), 0, curve.is_staircase()});
  }

  Expressions operator()(op::Product) const { return multiplied(operand(), operand(1)); }

  Expressions operator()(const op::MatMul& m) const {
    const Index rows = std::ssize(operand()) / m.batches / m.depth, columns = size() / m.batches / rows;
    if (size() * m.depth > tuning::most_pairs) throw NoCircuit();
    Expressions left, right;
    for (Index e = 0; e < size() * m.depth; ++e) {
      const Index result = e / m.depth, k = e % m.depth;
      left.push_back(operand()[result / columns * m.depth + k]);
      right.push_back(operand(1)[(result / columns / rows * m.depth + k) * columns + result % columns]);
    }
    return circuit_.products(std::vector(m.depth, 1.0), m.depth, runs_of(1, size() * m.depth), multiplied(left, right));
  }

  /// `max(a, b)` is `a + relu(b - a)`, in rounds of a knock-out.
  Expressions operator()(const op::MaxPool& pool) const {
    const Taps taps(pool.window, pool.operand);
    std::vector<Expressions> players;
    for (Index tap = 0; tap < taps.count(); ++tap)
      players.push_back(each(
          [&](Index e) { return operand()[taps.entry_or_other(e / taps.positions(), e % taps.positions(), tap)]; }));
    for (std::size_t k = 0; k + 1 < players.size(); k += 2) {
      Expressions larger = sums(players[k], circuit_.gates(Stage::relu, sums(players[k + 1], players[k], -1)));
      players[k] = players[k + 1] = {};
      players.push_back(std::move(larger));
    }
    return std::move(players.back());
  }

  template <class Other>
  Expressions operator()(const Other&) const {
    throw NoCircuit();
  }

 private:
  Index size() const { return node_.shape.size(); }
  const Expressions& operand(Index which = 0) const { return values_[node_.operands[which]]; }
  static double error_of(const Node<B>& node) { return node.has_exact_weight ? 0 : weight_error; }

  template <class F>
  Expressions each(F f) const {
    Expressions all;
    for (Index e = 0; e < size(); ++e) all.push_back(f(e));
    return all;
  }

  Expressions sums(const Expressions& a, const Expressions& b, double sign = 1) const {
    return each([&](Index e) { return ExpressionSum().add(1, a[e], 0).add(sign, b[e], 0).result(); });
  }

  /// The weight of `shift` may be one row for all.
  Expressions shifted_by(const Expressions& x, const Node<B>& shift) const {
    const auto weight = shift.weight.to_host();
    return each([&](Index e) {
      return ExpressionSum().add(1, x[e], 0).add(1, {{}, weight[e % weight.size()]}, error_of(shift)).result();
    });
  }

  Expressions dense(const Node<B>& layer, const Expressions& x) const {
    const Eigen::VectorXd weight = to_vector(layer.weight);
    return circuit_.products(std::span(weight.data(), weight.size()), std::ssize(x) / layer.shape.rows(),
                             runs_of(1, std::ssize(x)), x);
  }

  Expressions activated(const op::Activate& step, const Expressions& x) const {
    if (step.kind == Activation::relu && step.mismatch == 0) return circuit_.gates(Stage::relu, x);
    return circuit_.gates(Stage::curve, x, curve_of(step));
  }

  Expressions multiplied(const Expressions& a, const Expressions& b) const {
    Expressions pairs;
    for (std::size_t e = 0; e < a.size(); ++e) pairs.insert(pairs.end(), {a[e], b[e]});
    return circuit_.gates(Stage::product, std::move(pairs));
  }

  Assembler& circuit_;
  const Node<B>& node_;
  std::vector<Expressions>& values_;
};

/// Which outputs a circuit is to give, and from what.
struct Demand {
  Expressions inputs;        ///< each in terms of the circuit's own, which are as many
  std::vector<bool> wanted;  ///< for each output
  bool only_order = false;   ///< only the order of the outputs matters, so a final softmax may be left out
};

/// Empty if `graph` has a step that a circuit cannot express, such as attention, a norm or a runtime's rounding.
template <Backend B>
std::optional<Circuit> circuit_of(const Graph<B>& graph, const Demand& demand) {
  const auto& nodes = nodes_of(graph);
  const bool skips_last = demand.only_order && is_final_softmax(nodes, std::ssize(nodes) - 1);
  const std::vector<Index> last_reader = last_readers(nodes);
  Assembler circuit(std::ssize(demand.inputs));
  std::vector<Expressions> values{demand.inputs};
  try {
    for (Index i = 1; i < std::ssize(nodes) - (skips_last ? 1 : 0); ++i) {
      check_time_limit();
      Expressions value = std::visit(NodeAssembler<B>(circuit, nodes[i], values), nodes[i].operation);
      values.push_back(std::move(value));
      for (const Index operand : nodes[i].operands) {
        if (last_reader[operand] == i) values[operand] = Expressions();
      }
    }
  } catch (const NoCircuit&) {
    return std::nullopt;
  }
  return std::move(circuit).finish(std::move(skips_last ? values[nodes.back().operands[0]] : values.back()),
                                   demand.wanted);
}

}  // namespace deept::detail::circuit
