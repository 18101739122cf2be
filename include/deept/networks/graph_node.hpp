#pragma once

#include <utility>
#include <variant>
#include <vector>

#include <deept/networks/graph_spec.hpp>
#include <deept/transformers/attention.hpp>
#include <deept/transformers/erf.hpp>
#include <deept/transformers/log_softmax.hpp>
#include <deept/transformers/reciprocal.hpp>
#include <deept/transformers/region_norm.hpp>
#include <deept/transformers/sqrt.hpp>
#include <deept/transformers/square.hpp>

// Each operation of a graph as a transformer.

namespace deept::detail {

template <Backend B>
using Node = GraphNode<Buffer<B>>;

/// `f(x)`, with `x` as a zonotope. No transformer reads the norm tag, so one stands for all.
template <Backend B, class F>
auto as_zonotope(AffineForm<B> x, F f) {
  if constexpr (std::same_as<ScalarOf<B>, double>) {
    if (x.rigorous()) return f(MultiNormZonotope<Rigorous<B>, L2>(std::move(x)));
  }
  return f(MultiNormZonotope<B, L2>(std::move(x)));
}

template <Backend B>
struct NodeTransformer {
  using Form = AffineForm<B>;

  const Node<B>& node;
  std::vector<Form>& operands;
  const Options& options;
  bool reads_region;

  /// Hands operand `i` over, so that its memory can be reused.
  Form take(Index i) const { return std::move(operands[i]); }
  Form take(Index i, const Shape& shape) const {
    operands[i].shape = shape;
    return take(i);
  }
  Form take_rows(Index i, Index rows) const { return take(i, {rows, operands[i].size() / rows}); }

  Form operator()(op::Input) const { return take(0); }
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

  Form operator()(const op::Activate& activation) const {
    const Buffer<B> sizes = activation.mismatch > 0 ? sizes_for_rounding(operands[0]) : Buffer<B>();
    Form y = activate(take(0, node.shape), activation.kind, options);
    return sizes.size() > 0 ? add_rounding(std::move(y), sizes, activation.mismatch) : y;
  }

  Form operator()(op::Function function) const {
    switch (function) {
      case op::Function::erf:
        return elementwise(take(0), ErfRelaxation{}, "erf");
      case op::Function::exp:
        return elementwise(take(0), ExpRelaxation{}, "exp");
      case op::Function::inverse_sqrt:
        return elementwise(take(0), InverseSqrtRelaxation{}, "inverse_sqrt");
      case op::Function::reciprocal:
        return elementwise(take(0), ReciprocalRelaxation{}, "reciprocal");
      case op::Function::sqrt:
        return elementwise(take(0), SqrtRelaxation{}, "sqrt");
      case op::Function::square:
        return elementwise(take(0), SquareRelaxation{}, "square");
    }
    raise<Error>("Graph: there is no function number ", static_cast<int>(function));
  }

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
    const Shape features{node.shape.columns()};
    const LayerNorm<B> plain{Tensor<B>::constant(features, 1), Tensor<B>::constant(features, 0), norm.kind,
                             norm.epsilon};
    return as_zonotope(take_rows(0, node.shape.rows()), [&](auto x) {
      return form_of(reads_region ? layer_norm_of_region(std::move(x), plain, options)
                                  : layer_norm(std::move(x), plain, options));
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

  Form operator()(const op::Attend& a) const {
    return as_zonotope(take_rows(0, node.shape.rows()), [&]<class Z>(Z q) {
      return form_of(
          deept::attend(std::move(q), Z(take_rows(1, a.tokens)), Z(take_rows(2, a.tokens)), a.heads, options, a.mask));
    });
  }
};

/// The value of `node`, from those of its operands. A constant comes out plain, even among rigorous values.
/// `reads_region` lets a norm give the input new symbols, which is only worth it if nothing else holds the old ones.
template <Backend B>
AffineForm<B> apply_node(const Node<B>& node, std::vector<AffineForm<B>> operands, const Options& options = {},
                         bool reads_region = false) {
  AffineForm<B> y = std::visit(NodeTransformer<B>{node, operands, options, reads_region}, node.operation);
  require<Error>(y.size() == node.shape.size(), "Graph: a node of shape ", node.shape, " came out as ", y.shape);
  y.shape = node.shape;
  return y;
}

}  // namespace deept::detail
