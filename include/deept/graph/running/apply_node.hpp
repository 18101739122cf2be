#pragma once

#include <utility>
#include <variant>
#include <vector>

#include <deept/transformers/activate_then_linear.hpp>
#include <deept/transformers/activation.hpp>
#include <deept/transformers/allow_rounding.hpp>
#include <deept/transformers/arg_max.hpp>
#include <deept/transformers/attention.hpp>
#include <deept/transformers/common/curves.hpp>
#include <deept/transformers/erf.hpp>
#include <deept/transformers/exp.hpp>
#include <deept/transformers/inverse_sqrt.hpp>
#include <deept/transformers/log_softmax.hpp>
#include <deept/transformers/pooling.hpp>
#include <deept/transformers/reciprocal.hpp>
#include <deept/transformers/reduce_symbols.hpp>
#include <deept/transformers/round_to.hpp>
#include <deept/transformers/sqrt.hpp>
#include <deept/transformers/square.hpp>
#include <deept/transformers/tight/gated_series.hpp>
#include <deept/transformers/tight/postponed_norm.hpp>
#include <deept/transformers/tight/region_norm.hpp>
#include <deept/transformers/tight/row_compression.hpp>
#include <deept/transformers/where.hpp>

// Each operation of a graph as a transformer.

namespace deept::detail {

template <Backend B>
using Node = GraphNode<Buffer<B>>;

/// Whether node `i` is the last, and keeps the order of all its operand's entries.
template <Backend B>
bool is_final_softmax(const std::vector<Node<B>>& nodes, Index i) {
  return i + 1 == std::ssize(nodes) && nodes[i].template is<op::Softmax, op::LogSoftmax>() &&
         nodes[i].shape.rows() == 1;
}

/// The weights of a `Norm` node.
template <Backend B>
LayerNorm<B> norm_weights(const Node<B>& node) {
  const Shape features{node.shape.columns()};
  const auto part = [&](std::size_t k, double otherwise) {
    return k < node.parts.size() ? Tensor<B>(features, node.parts[k].weight) : Tensor<B>::constant(features, otherwise);
  };
  const auto& norm = *node.template as<op::Norm>();
  return {part(0, 1), part(1, 0), norm.kind, norm.epsilon};
}

/// The weights of a linear layer that is a node's part.
template <Backend B>
Linear<B> layer_weights(const Node<B>& part) {
  const Index outputs = part.shape.columns();
  return {{{outputs, part.weight.size() / outputs}, part.weight}, {{outputs}, part.parts[0].weight}};
}

/// `use(relaxation, label)`, for those of `function`.
template <class Use>
auto with_relaxation(op::Function function, Use use) {
  switch (function) {
    case op::Function::erf:
      return use(ErfRelaxation{}, "erf");
    case op::Function::exp:
      return use(ExpRelaxation{}, "exp");
    case op::Function::inverse_sqrt:
      return use(InverseSqrtRelaxation{}, "inverse_sqrt");
    case op::Function::reciprocal:
      return use(ReciprocalRelaxation{}, "reciprocal");
    case op::Function::sqrt:
      return use(SqrtRelaxation{}, "sqrt");
    case op::Function::square:
      return use(SquareRelaxation{}, "square");
  }
  raise<Error>("Graph: there is no function number ", static_cast<int>(function));
}

template <Backend B>
struct NodeTransformer {
  using Form = AffineForm<B>;

  const Node<B>& node;
  std::vector<Form>& operands;
  const Options& options;
  Interval known;  ///< of the first operand

  /// Hands operand `i` over, so that its memory can be reused.
  Form take(Index i) const { return std::move(operands[i]); }
  Form take(Index i, const Shape& shape) const {
    operands[i].shape = shape;
    return take(i);
  }
  Form take_rows(Index i, Index rows) const { return take(i, {rows, operands[i].size() / rows}); }

  Form activated(Form x, const op::Activate& activation) const {
    const Buffer<B> sizes = activation.mismatch > 0 ? sizes_for_rounding(x) : Buffer<B>();
    Form y = activate(std::move(x), activation.kind, options);
    return sizes.size() > 0 ? charge_error(std::move(y), sizes, activation.mismatch) : y;
  }

  Form operator()(op::Input) const { return take(0); }
  Form operator()(const op::Limited&) const { return take(0); }
  Form operator()(op::Constant) const { return {node.shape, node.weight}; }
  Form operator()(const op::Gather& gathered) const { return gather(take(0), gathered.source, node.shape); }
  Form operator()(op::Add) const { return add(take(0), take(1)); }
  Form operator()(op::Shift) const { return shifted(take(0), node.weight); }
  Form operator()(op::Scale) const { return scale(take(0), node.weight); }

  Form operator()(op::Linear) const {
    const Index rows = node.shape.rows(), inputs = operands[0].size() / rows;
    return contract(take(0), node.weight, Contraction::row_major(1, rows, inputs, node.shape.columns()), node.shape);
  }

  Form operator()(op::Mean) const {
    const Index rows = node.shape.size(), length = operands[0].size() / rows;
    const Buffer<B> shares = filled<B>(1, length, static_cast<ScalarOf<B>>(1.0 / static_cast<double>(length)));
    return contract(take(0), shares, Contraction::row_major(1, rows, length, 1), node.shape);
  }

  Form operator()(const op::Convolve& c) const { return convolve(take(0, c.operand), node.weight, c.window, c.groups); }

  Form operator()(const op::Activate& activation) const { return activated(take(0, node.shape), activation); }

  Form operator()(op::Function function) const {
    return with_relaxation(function,
                           [&](auto relax, const char* label) { return elementwise(take(0), relax, label, known); });
  }
  Form operator()(const op::Curve& curve) const { return apply_curve(take(0), curve, known); }
  Form operator()(op::Select) const { return selected(operands[0], operands[1], operands[2], node.shape); }
  Form operator()(op::ArgMax arg) const { return index_of_largest(operands[0], node.shape, arg.last_of_ties); }

  Form operator()(const op::MaxPool& pool) const { return max_pool(take(0, pool.operand), pool.window); }

  Form operator()(op::Product) const { return (*this)(op::MatMul{node.shape.size(), 1}); }

  Form operator()(const op::MatMul& m) const {
    const auto extent = [&](Index i) { return operands[i].size() / m.batches / m.depth; };
    const Shape left{m.batches, extent(0), m.depth}, right{m.batches, m.depth, extent(1)};
    return multiply(matrix_product("matmul", left, right, false), take(0, left), take(1, right), options, "product");
  }

  Form operator()(op::Softmax) const { return softmax(take(0, node.shape), options); }
  Form operator()(op::LogSoftmax) const { return log_softmax(take(0, node.shape)); }

  Form operator()(const op::Norm& norm) const {
    const LayerNorm<B> weights = norm_weights(node);
    return as_zonotope(take_rows(0, node.shape.rows()), [&](auto x) {
      return form_of(norm.reads_region ? layer_norm_of_region(std::move(x), weights, options)
                                       : layer_norm(std::move(x), weights, options));
    });
  }

  Form operator()(op::Size) const {
    const Form sizes{node.shape, magnitudes(operands[0])};
    return operands[0].rigorous() ? made_rigorous(sizes) : sizes;
  }

  Form operator()(const op::Round& error) const {
    return with_runtime_error(take(0), operands.size() > 1 ? magnitudes(operands[1]) : zeros<B>(node.shape.size()),
                              error);
  }

  Form operator()(const op::Join& join) const {
    for (std::size_t i = 0; i < operands.size(); ++i) operands[i].shape = join.operands[i];
    return joined(std::move(operands), join.axis);
  }

  Form operator()(op::Reduce reduce) const {
    return (reduce.for_attention ? reduced_for_attention<B> : reduced<B>)(take(0, node.shape), options);
  }
  Form operator()(op::Compress compress) const {
    return with_rows_compressed(take(0, node.shape), compress.takes_input && options.max_symbols > 0, options);
  }
  Form operator()(op::Expand) const {
    if (options.max_symbols == 0) return take(0);  // the next reduction would merge each row again
    return with_rows_expanded(take(0, node.shape), take(1, node.shape), take(2));
  }
  Form operator()(op::Forget) const {
    const Form& x = operands[0];
    if (x.rigorous()) return {x.shape, x.centre, {}, nullptr, radii(x)};
    return add_box<B>({x.shape, x.centre}, radii(x), "rounding");
  }
  Form operator()(op::Given) const { return std::any_cast<const Form&>(node.on_backend); }

  Form operator()(const op::Custom& custom) const {
    return std::any_cast<const CustomStep<B>&>(node.on_backend)(
        take(0, custom.entrywise ? node.shape : custom.operand));
  }

  Form operator()(op::AllowRounding allowed) const {
    return as_zonotope(take(0), [&](auto x) { return form_of(allow_rounding(std::move(x), allowed.size)); });
  }

  Form operator()(const op::GeluLinear& fused) const {
    const auto [kind, mismatch] = fused.gelu;
    const Index rows = node.shape.rows(), outputs = node.shape.columns(), neurons = operands[0].size() / rows;
    const auto each_row = Contraction::row_major(1, rows, neurons, outputs);
    Form x = take_rows(0, rows);
    const Buffer<B> sizes = mismatch > 0 ? sizes_for_rounding(x) : Buffer<B>();
    Form y = suits_series(x, outputs, options)
                 ? gelu_by_series(std::move(x), node.weight, kind == Activation::gelu_tanh)
                 : contract(activate(std::move(x), kind, options), node.weight, each_row, node.shape);
    if (sizes.size() == 0) return y;
    return charge_error(std::move(y), contract_entries(sizes, absolutes(node.weight), each_row), mismatch);
  }

  Form operator()(const op::GatedLinear& fused) const {
    const Index rows = node.shape.rows(), outputs = node.shape.columns();
    Form gates = take_rows(0, rows), ups = take_rows(1, rows);
    if (suits_series(gates, outputs, options) && 2 * gates.size() <= longest_sum)
      return gated_by_series(std::move(gates), std::move(ups), fused.gate.kind, fused.gate.mismatch, node.weight);
    const Index size = gates.size();
    const Bilinear each = matrix_product("product", {size, 1, 1}, {size, 1, 1}, false);
    Form products = multiply(each, activated(std::move(gates), fused.gate), std::move(ups), options, "product");
    return contract(std::move(products), node.weight, Contraction::row_major(1, rows, size / rows, outputs),
                    node.shape);
  }
  Form operator()(op::AddLinear) const {
    return add_linear(take(0, node.shape), take_rows(1, node.shape.rows()), layer_weights(node.parts[0]));
  }

  Form operator()(op::PostponedNorm) const {
    const auto& parts = node.parts;
    return as_zonotope(take_rows(0, node.shape.rows()), [&](auto x) {
      return form_of(feed_forward_between_norms(std::move(x), norm_weights(parts[0]), layer_weights(parts[1]),
                                                layer_weights(parts[2]), norm_weights(parts[3]), options));
    });
  }

  Form operator()(const op::Attend& a) const {
    if (!node.parts.empty()) {
      const auto values = [&](auto tokens) { return form_of(linear(std::move(tokens), layer_weights(node.parts[0]))); };
      const LaterValues<B> v{{a.tokens, node.shape.columns()},
                             [&] { return as_zonotope(take_rows(2, a.tokens), values); }};
      return attend(take_rows(0, node.shape.rows()), take_rows(1, a.tokens), v, a.heads, options);
    }
    return as_zonotope(take_rows(0, node.shape.rows()), [&]<class Z>(Z q) {
      return form_of(
          deept::attend(std::move(q), Z(take_rows(1, a.tokens)), Z(take_rows(2, a.tokens)), a.heads, options, a.mask));
    });
  }
};

/// The value of `node`, from those of its operands, of which the first lies in `known`. A constant comes out plain,
/// even among rigorous values.
template <Backend B>
AffineForm<B> apply_node(const Node<B>& node, std::vector<AffineForm<B>> operands, const Options& of_layer = {},
                         const Interval& known = no_limits) {
  const Options options = node.options.value_or(of_layer);
  AffineForm<B> y = std::visit(NodeTransformer<B>{node, operands, options, known}, node.operation);
  require<Error>(y.size() == node.shape.size(), "Graph: a node of shape ", node.shape, " came out as ", y.shape);
  y.shape = node.shape;
  return y;
}

}  // namespace deept::detail
