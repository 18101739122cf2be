#pragma once

#include <functional>
#include <map>
#include <string_view>

#include <deept/io/onnx/deciding_operators.hpp>
#include <deept/io/onnx/layer_operators.hpp>
#include <deept/io/onnx/move_operators.hpp>
#include <deept/io/onnx/recurrent_operators.hpp>
#include <deept/io/onnx/resize_operators.hpp>
#include <deept/io/onnx/sklearn_operators.hpp>
#include <deept/io/onnx/window_operators.hpp>

namespace deept::detail::importing::operators {

template <Value (*f)(Builder&, Value, Value)>
Value of_all(Call& call) {
  Value result = call[0];
  for (Index i = 1; i < call.count(); ++i) result = f(call.graph, result, call[i]);
  return result;
}

inline Value larger(Builder& graph, Value a, Value b) { return extreme(graph, std::move(a), std::move(b), 1); }
inline Value smaller(Builder& graph, Value a, Value b) { return extreme(graph, std::move(a), std::move(b), -1); }

template <Activation kind>
Value activation(Call& call) {
  return applied(call.graph, op::Activate{kind}, call[0]);
}

template <op::Curve::Kind kind>
Value curve(Call& call) {
  return applied(call.graph, op::Curve{kind}, call[0]);
}

using Operator = Value (*)(Call&);

/// Every supported operator but `If` and `IsNaN`, by its ONNX name. docs/onnx.md lists them too.
inline const std::map<std::string_view, Operator>& table() {
  static const std::map<std::string_view, Operator> operators{
      {"Abs", [](Call& c) { return absolute_value(c.graph, c[0]); }},
      {"Add", [](Call& c) { return sum(c.graph, c[0], c[1]); }},
      {"And", logical<std::logical_and<>>},
      {"ArgMax", arg_extreme<1>},
      {"ArgMin", arg_extreme<-1>},
      {"Atan", curve<op::Curve::atan>},
      {"Attention", attention},
      {"AveragePool", average_pool},
      {"BatchNormalization", batch_norm},
      {"Cast", [](Call& c) { return cast_to(c, c.integer("to")); }},
      {"CastLike", [](Call& c) { return cast_to(c, c[1].type); }},
      {"Ceil", ceil},
      {"Clip", clip},
      {"Concat", concatenate},
      {"Constant", constant},
      {"ConstantOfShape", constant_of_shape},
      {"Conv", convolution},
      {"ConvTranspose", transposed_convolution},
      {"Cos", curve<op::Curve::cos>},
      {"CumSum", cumulative_sum},
      {"DequantizeLinear", dequantise},
      {"Div", [](Call& c) { return quotient(c.graph, c[0], c[1]); }},
      {"Dropout", dropout},
      {"Einsum", einsum},
      {"Elu", [](Call& c) { return exponential_unit(c.graph, c[0], c.real("alpha", 1)); }},
      {"Equal", compare<std::equal_to<>>},
      {"Erf", [](Call& c) { return applied(c.graph, op::Function::erf, c[0]); }},
      {"Exp", [](Call& c) { return applied(c.graph, op::Function::exp, c[0]); }},
      {"Expand", expand},
      {"Flatten", flatten},
      {"Floor", staircase<op::Curve::floor>},
      {"GRU", recurrent<Cell::gru>},
      {"Gather", gather},
      {"GatherElements", gather_elements},
      {"GatherND", gather_nd},
      {"Gelu", gelu},
      {"Gemm", gemm},
      {"GlobalAveragePool", global_pool<Reduction::mean>},
      {"GlobalMaxPool", global_pool<Reduction::largest>},
      {"Greater", compare<std::greater<>>},
      {"GreaterOrEqual", compare<std::greater_equal<>>},
      {"GroupNormalization", [](Call& c) { return group_norm(c, c.integer("num_groups"), c.opset >= 21); }},
      {"HardSigmoid", hard_sigmoid},
      {"HardSwish", hard_swish},
      {"Identity", [](Call& c) { return c[0]; }},
      {"InstanceNormalization", [](Call& c) { return group_norm(c, c[1].size()); }},
      {"LSTM", recurrent<Cell::lstm>},
      {"LayerNormalization", layer_norm<LayerNormKind::mean_and_variance>},
      {"LeakyRelu", [](Call& c) { return leaky(c.graph, c[0], scalar(c.real("alpha", 0.01F))); }},
      {"Less", compare<std::less<>>},
      {"LessOrEqual", compare<std::less_equal<>>},
      {"Log", curve<op::Curve::log>},
      {"LogSoftmax", softmax<op::LogSoftmax>},
      {"MatMul", [](Call& c) { return matrix_product(c.graph, c[0], c[1]); }},
      {"Max", of_all<larger>},
      {"MaxPool", max_pool},
      {"Min", of_all<smaller>},
      {"Mish", curve<op::Curve::mish>},
      {"Mod", modulo},
      {"Mul", [](Call& c) { return product(c.graph, c[0], c[1]); }},
      {"Neg", [](Call& c) { return negated(c.graph, c[0]); }},
      {"Not", logical_not},
      {"Or", logical<std::logical_or<>>},
      {"PRelu", [](Call& c) { return leaky(c.graph, c[0], c[1]); }},
      {"Pad", pad},
      {"Pow",
       [](Call& c) { return expanded(c.graph, power(c.graph, c[0], c.number(1)), common_dims(c[0].dims, c[1].dims)); }},
      {"QuantizeLinear", quantise},
      {"RMSNormalization", layer_norm<LayerNormKind::root_mean_square>},
      {"RNN", recurrent<Cell::rnn>},
      {"Range", range},
      {"Reciprocal", [](Call& c) { return reciprocal(c.graph, c[0]); }},
      {"ReduceL2", reduce<Reduction::length>},
      {"ReduceMax", reduce<Reduction::largest>},
      {"ReduceMean", reduce<Reduction::mean>},
      {"ReduceMin", reduce<Reduction::least>},
      {"ReduceProd", reduce<Reduction::product>},
      {"ReduceSum", reduce<Reduction::sum>},
      {"Relu", [](Call& c) { return rectified(c.graph, c[0]); }},
      {"Reshape", reshape},
      {"Resize", resize},
      {"Round", staircase<op::Curve::round>},
      {"Selu", selu},
      {"Shape", shape},
      {"Sigmoid", activation<Activation::sigmoid>},
      {"Sign", staircase<op::Curve::sign>},
      {"Sin", curve<op::Curve::sin>},
      {"Size", [](Call& c) { return reshaped(integers({c[0].size()}), {}); }},
      {"Slice", slice},
      {"Softmax", softmax<op::Softmax>},
      {"Softplus", curve<op::Curve::softplus>},
      {"Split", split},
      {"SplitPart", split_part},
      {"Sqrt", [](Call& c) { return root(c.graph, c[0]); }},
      {"Squeeze", squeeze},
      {"Sub", [](Call& c) { return difference(c.graph, c[0], c[1]); }},
      {"Sum", of_all<sum>},
      {"Tanh", activation<Activation::tanh>},
      {"Tile", tile},
      {"Transpose", transpose},
      {"Trilu", triangle},
      {"Unsqueeze", unsqueeze},
      {"Upsample", resize},
      {"Where", where},
      {"Xor", logical<std::not_equal_to<>>},
      {"ai.onnx.ml.ArrayFeatureExtractor", feature_extractor},
      {"ai.onnx.ml.Scaler", scaler},
      {"ai.onnx.ml.ZipMap", zip_map},
  };
  return operators;
}

}  // namespace deept::detail::importing::operators
