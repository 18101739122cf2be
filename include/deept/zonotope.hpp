#pragma once

// The domain, every transformer and the CPU backend. Needs Eigen alone.

#include <deept/backend/eigen.hpp>
#include <deept/domain/bounds.hpp>
#include <deept/domain/explain.hpp>
#include <deept/domain/gradient.hpp>
#include <deept/domain/margin.hpp>
#include <deept/domain/multi_norm_zonotope.hpp>
#include <deept/domain/symbols.hpp>
#include <deept/transformers/activation.hpp>
#include <deept/transformers/arithmetic.hpp>
#include <deept/transformers/attention.hpp>
#include <deept/transformers/elementwise.hpp>
#include <deept/transformers/equilibrium.hpp>
#include <deept/transformers/erf.hpp>
#include <deept/transformers/exp.hpp>
#include <deept/transformers/gelu.hpp>
#include <deept/transformers/inverse_sqrt.hpp>
#include <deept/transformers/layer_norm.hpp>
#include <deept/transformers/leaky_relu.hpp>
#include <deept/transformers/linear.hpp>
#include <deept/transformers/mask.hpp>
#include <deept/transformers/mean_pool.hpp>
#include <deept/transformers/product.hpp>
#include <deept/transformers/reciprocal.hpp>
#include <deept/transformers/reduce_symbols.hpp>
#include <deept/transformers/relu.hpp>
#include <deept/transformers/reshape.hpp>
#include <deept/transformers/sigmoid.hpp>
#include <deept/transformers/silu.hpp>
#include <deept/transformers/softmax.hpp>
#include <deept/transformers/sqrt.hpp>
#include <deept/transformers/square.hpp>
#include <deept/transformers/tanh.hpp>
