#pragma once

#include <string>

#include <deept/transformers/common/einsum_plan.hpp>
#include <deept/transformers/product.hpp>

namespace deept {
namespace detail {

template <Zonotope Z>
Z rearranged(const Z& x, EinsumPlan::Arrangement arrangement) {
  if (arrangement.extents.empty()) arrangement = {{1}, {0}};
  const Shape shape(arrangement.extents);
  return gathered(x, strided_ids(shape, arrangement.strides), shape);
}

template <Zonotope Z>
Z summed_product(const EinsumPlan& plan, const Z& a, const Z& b, const Options& options) {
  return rearranged(matmul(reshape(rearranged(a, plan.operands[0]), {plan.batches, plan.rows, plan.depth}),
                           reshape(rearranged(b, plan.operands[1]), {plan.batches, plan.depth, plan.columns}), options),
                    plan.result);
}

}  // namespace detail

/// NumPy's `einsum`, such as `einsum("hqd,hkd->hqk", q, k)`. A result without axes gets one. It adds symbols as
/// `matmul` does, and so none if an operand is a point. Throws if the equation does not suit the shapes.
template <Zonotope Z>
Z einsum(const std::string& equation, const Z& a, const Z& b, const Options& options = {}) {
  return detail::summed_product({equation, {a.shape().extents(), b.shape().extents()}}, a, b, options);
}

/// The same for one operand. Exact.
template <Zonotope Z>
Z einsum(const std::string& equation, const Z& x) {
  return detail::summed_product({equation, {x.shape().extents()}}, x, Z::point(TensorOf<Z>::constant({1}, 1)), {});
}

}  // namespace deept
