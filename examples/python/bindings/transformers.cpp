// The transformers, under their C++ names. Weights are arrays in PyTorch's layouts, and images have no batch axis.

#include <deept/verify/margin.hpp>

#include "runtime/fail.hpp"
#include "zonotope.hpp"

namespace python {
namespace {

using deept::Options;
using Sizes = std::vector<Index>;

template <class Value>
Value one_of(const char* argument, const std::string& name,
             std::initializer_list<std::pair<const char*, Value>> choices) {
  std::string names;
  for (const auto& [each, value] : choices) {
    if (name == each) return value;
    names += (names.empty() ? "" : ", ") + std::string(each);
  }
  runtime::fail(argument, " must be one of ", names, ", but is '", name, "'");
}

Options options_for(const std::string& method) {
  using deept::Method;
  return {one_of<Method>("method", method,
                         {{"tight", Method::tight}, {"fast", Method::fast}, {"precise", Method::precise}})};
}

deept::Activation activation_named(const std::string& name) {
  using enum deept::Activation;
  return one_of<deept::Activation>(
      "activation", name,
      {{"relu", relu}, {"gelu", gelu}, {"gelu_tanh", gelu_tanh}, {"sigmoid", sigmoid}, {"silu", silu}, {"tanh", tanh}});
}

deept::Linear<Float64> layer_of(nb::handle weight, nb::handle bias) {
  const Tensor matrix = tensor_of(weight);
  return {matrix, tensor_or_zeros(bias, matrix.shape()[0])};
}

deept::Mask mask_of(nb::handle mask) {
  return mask.is_none() ? deept::Mask() : deept::Mask(tensor_of(mask).matrix().array() != 0);
}

/// One number stands for the same along each of `axes`.
Sizes sizes_of(nb::handle sizes, Index axes) {
  return nb::isinstance<nb::int_>(sizes) ? Sizes(std::max<Index>(axes, 0), nb::cast<Index>(sizes))
                                         : nb::cast<Sizes>(sizes);
}

deept::Window window_of(const Sizes& size, nb::handle stride, nb::handle padding, nb::handle dilation) {
  const Index axes = std::ssize(size);
  const Sizes before = sizes_of(padding, axes);
  Sizes pads = before;
  pads.insert(pads.end(), before.begin(), before.end());
  return {size, stride.is_none() ? size : sizes_of(stride, axes), pads, sizes_of(dilation, axes)};
}

void bind_functions(nb::module_& module) {
  const auto each = [&](const char* name, Z (*function)(Z)) {
    module.def(name, function, "x"_a, Computing(), "Applies the function to each entry of a zonotope.");
  };
  each("relu", deept::relu<Z>);
  each("sigmoid", deept::sigmoid<Z>);
  each("silu", deept::silu<Z>);
  each("gelu", deept::gelu<Z>);
  each("gelu_tanh", deept::gelu_tanh<Z>);
  each("selu", deept::selu<Z>);
  each("softplus", deept::softplus<Z>);
  each("mish", deept::mish<Z>);
  each("erf", deept::erf<Z>);
  each("exp", deept::exp<Z>);
  each("log", deept::log<Z>);
  each("reciprocal", deept::reciprocal<Z>);
  each("square", deept::square<Z>);
  each("sqrt", deept::sqrt<Z>);
  each("inverse_sqrt", deept::inverse_sqrt<Z>);
  each("sin", deept::sin<Z>);
  each("cos", deept::cos<Z>);
  each("atan", deept::atan<Z>);
  each("sign", deept::sign<Z>);
  each("floor", deept::floor<Z>);
  each("ceil", deept::ceil<Z>);
  each("round", deept::round<Z>);
  module.def(
      "tanh", [](const Z& x, const std::string& method) { return tanh(x, options_for(method)); }, "x"_a,
      "method"_a = "tight", Computing(), "Applies the function to each entry of a zonotope.");
  module.def("leaky_relu", deept::leaky_relu<Z>, "x"_a, "slope"_a = 0.01, Computing(),
             "x where it is positive, and slope x elsewhere.");
  module.def("elu", deept::elu<Z>, "x"_a, "alpha"_a = 1.0, Computing(),
             "x where it is positive, and alpha (exp(x) - 1) elsewhere.");
  module.def("clamp", deept::clamp<Z>, "x"_a, "least"_a, "most"_a, Computing(),
             "Holds each entry between two numbers.");
  module.def("quantise", deept::quantise<Z>, "x"_a, "scale"_a, "zero_point"_a = 0, "least"_a = -128, "most"_a = 127,
             Computing(), "Rounds to the grid of a quantised type, and back.");
  module.def(
      "round_to",
      [](const Z& x, const std::string& type) {
        using enum deept::FloatType;
        return round_to(x, one_of<deept::FloatType>(
                               "type", type, {{"float16", float16}, {"bfloat16", bfloat16}, {"float32", float32}}));
      },
      "x"_a, "type"_a, Computing(), "Covers a cast to float16, bfloat16 or float32.");
  module.def("arg_max", deept::arg_max<Z>, "x"_a, Computing(), "The index of each row's largest entry.");
  module.def("log_softmax", deept::log_softmax<Z>, "x"_a, Computing(),
             "The logarithm of the softmax of each row. The differences within a row stay exact.");
  module.def(
      "softmax", [](const Z& x, const std::string& method) { return softmax(x, options_for(method)); }, "x"_a,
      "method"_a = "tight", Computing(),
      "The softmax of each row. The method is 'tight', or the paper's 'fast' or 'precise'.");
}

void bind_pairs(nb::module_& module) {
  const auto pair = [&](const char* name, const char* help, Z (*function)(const Z&, const Z&)) {
    module.def(
        name,
        [=](nb::handle a, nb::handle b) {
          return computed([&, first = zonotope_of(a), second = zonotope_of(b)] { return function(first, second); });
        },
        "a"_a, "b"_a, help);
  };
  constexpr const char* compares =
      "1 where the comparison of a with b holds, and 0 elsewhere. Each is a zonotope, an array or a number.";
  pair("maximum", "The larger of each pair of entries.", [](const Z& a, const Z& b) { return deept::max(a, b); });
  pair("minimum", "The smaller of each pair of entries.", [](const Z& a, const Z& b) { return deept::min(a, b); });
  pair("greater", compares, [](const Z& a, const Z& b) -> Z { return deept::greater(a, b); });
  pair("greater_equal", compares, [](const Z& a, const Z& b) -> Z { return deept::greater_equal(a, b); });
  pair("less", compares, [](const Z& a, const Z& b) -> Z { return deept::less(a, b); });
  pair("less_equal", compares, [](const Z& a, const Z& b) -> Z { return deept::less_equal(a, b); });
  pair("equal", compares, [](const Z& a, const Z& b) -> Z { return deept::equal(a, b); });
  const auto product = [&](const char* name, const char* help, Z (*function)(Z, Z, const Options&)) {
    module.def(
        name, [=](const Z& a, const Z& b, const std::string& method) { return function(a, b, options_for(method)); },
        "a"_a, "b"_a, "method"_a = "tight", Computing(), help);
  };
  product("product", "a * b, entry by entry. The method is 'tight', or the paper's 'fast' or 'precise'.",
          deept::product<Z>);
  product("matmul", "a @ b: (..., n, k) and (..., k, m) give (..., n, m).", deept::matmul<Z>);
  product("dot_product", "Every row of a with every row of b: (..., n, k) and (..., m, k) give (..., n, m).",
          deept::dot_product<Z>);
  module.def(
      "where",
      [](const Z& condition, nb::handle a, nb::handle b) {
        return computed(
            [&, first = zonotope_of(a), second = zonotope_of(b)] { return where(condition, first, second); });
      },
      "condition"_a, "a"_a, "b"_a, "a where the condition is 1, and b where it is 0.");
  module.def(
      "einsum",
      [](const std::string& equation, nb::handle a, nb::handle b) {
        if (b.is_none()) return computed([&, only = zonotope_of(a)] { return einsum(equation, only); });
        return computed(
            [&, first = zonotope_of(a), second = zonotope_of(b)] { return einsum(equation, first, second); });
      },
      "equation"_a, "a"_a, "b"_a = nb::none(), "As NumPy's, of one or two operands.");
  module.def(
      "concatenate",
      [](const nb::iterable& parts, Index axis) {
        std::vector<Z> all;
        for (const nb::handle part : parts) all.push_back(zonotope_of(part));
        return computed([&] { return concatenate(all, axis); });
      },
      "parts"_a, "axis"_a = 0, "Joins zonotopes or arrays along an axis, as NumPy does.");
}

void bind_layers(nb::module_& module) {
  module.def(
      "linear",
      [](const Z& x, nb::handle weight, nb::handle bias) {
        return computed([&, layer = layer_of(weight, bias)] { return linear(x, layer); });
      },
      "x"_a, "weight"_a, "bias"_a = nb::none(), "x @ weight.T + bias.");
  module.def(
      "activate_then_linear",
      [](const Z& x, const std::string& activation, nb::handle weight, nb::handle bias) {
        return computed([&, layer = layer_of(weight, bias)] {
          return activate_then_linear(x, activation_named(activation), layer);
        });
      },
      "x"_a, "activation"_a, "weight"_a, "bias"_a = nb::none(),
      "'relu', 'gelu', 'gelu_tanh', 'sigmoid', 'silu' or 'tanh', then linear. One step is tighter for GELU.");
  module.def(
      "layer_norm",
      [](const Z& x, nb::handle weight, nb::handle bias, double epsilon, const std::string& kind,
         const std::string& method) {
        using enum deept::LayerNormKind;
        const Index features = x.shape().columns();
        const deept::LayerNorm<Float64> norm{
            weight.is_none() ? Tensor::constant({features}, 1) : tensor_of(weight), tensor_or_zeros(bias, features),
            one_of<deept::LayerNormKind>("kind", kind,
                                         {{"standard", mean_and_variance}, {"mean", mean}, {"rms", root_mean_square}}),
            epsilon};
        return computed([&] { return layer_norm(x, norm, options_for(method)); });
      },
      "x"_a, "weight"_a = nb::none(), "bias"_a = nb::none(), "epsilon"_a = 1e-5, "kind"_a = "standard",
      "method"_a = "tight", "Normalises each row. The kind is 'standard', 'rms', or 'mean', which divides by nothing.");
  module.def(
      "attend",
      [](const Z& q, const Z& k, const Z& v, Index heads, nb::handle mask, const std::string& method) {
        if (heads < 1) runtime::fail("attend: heads must be 1 or more, but is ", heads);
        const double scale = std::sqrt(static_cast<double>(heads) / static_cast<double>(q.shape().columns()));
        return computed(
            [&, shown = mask_of(mask)] { return attend(q * scale, k, v, heads, options_for(method), shown); });
      },
      "q"_a, "k"_a, "v"_a, "heads"_a = 1, "mask"_a = nb::none(), "method"_a = "tight",
      "Scaled dot-product attention on (tokens, features). The mask is true for the tokens that each query may see.");
  module.def("split_heads", deept::split_heads<Z>, "x"_a, "heads"_a, Computing(),
             "(tokens, heads * size) to (heads, tokens, size).");
  module.def("merge_heads", deept::merge_heads<Z>, "x"_a, Computing(), "The reverse of split_heads.");
  module.def(
      "mean_pool",
      [](const Z& x, nb::handle mask) { return computed([&, shown = mask_of(mask)] { return mean_pool(x, shown); }); },
      "x"_a, "mask"_a = nb::none(), "The mean of the tokens that the mask shows.");
  const auto recurrent = [&](const char* name, Z (*function)(const Z&, const deept::Recurrent<Float64>&)) {
    module.def(
        name,
        [=](const Z& x, nb::handle weight_ih, nb::handle weight_hh, nb::handle bias_ih, nb::handle bias_hh) {
          const deept::Recurrent<Float64> layer{layer_of(weight_ih, bias_ih), layer_of(weight_hh, bias_hh)};
          return computed([&] { return function(x, layer); });
        },
        "x"_a, "weight_ih"_a, "weight_hh"_a, "bias_ih"_a = nb::none(), "bias_hh"_a = nb::none(),
        "One of PyTorch's layers, from (steps, inputs) to each step's hidden state.");
  };
  recurrent("rnn", [](const Z& x, const deept::Recurrent<Float64>& layer) { return rnn(x, layer); });
  recurrent("gru", [](const Z& x, const deept::Recurrent<Float64>& layer) { return gru(x, layer); });
  recurrent("lstm", [](const Z& x, const deept::Recurrent<Float64>& layer) { return lstm(x, layer); });
  module.def(
      "equilibrium",
      [](const Z& x, nb::handle feedback, nb::handle weight, nb::handle bias) {
        const deept::Equilibrium<Float64> layer{layer_of(weight, bias),
                                                deept::MonotoneOperator::from_weight(tensor_of(feedback).matrix())};
        return computed([&] { return equilibrium(x, layer); });
      },
      "x"_a, "feedback"_a, "weight"_a, "bias"_a = nb::none(), "The z with z = relu(feedback @ z + weight @ x + bias).");
}

void bind_images(nb::module_& module) {
  const auto convolving = [&](const char* name, bool transposed) {
    module.def(
        name,
        [=](const Z& x, nb::handle weight, nb::handle bias, nb::handle stride, nb::handle padding, nb::handle dilation,
            Index groups) {
          const Tensor filters = tensor_of(weight);
          const Sizes& extents = filters.shape().extents();
          if (extents.size() < 3)
            runtime::fail(name, ": weight needs three axes or more, but has shape ", filters.shape());
          const deept::Convolution<Float64> layer{
              filters, tensor_or_zeros(bias, transposed ? extents[1] * groups : extents[0]),
              window_of({extents.begin() + 2, extents.end()}, stride, padding, dilation), groups};
          return computed([&] { return transposed ? transposed_convolution(x, layer) : convolution(x, layer); });
        },
        "x"_a, "weight"_a, "bias"_a = nb::none(), "stride"_a = 1, "padding"_a = 0, "dilation"_a = 1, "groups"_a = 1,
        "As PyTorch's, on (channels, ...). Stride, padding and dilation are a number, or one for each axis.");
  };
  convolving("convolution", /*transposed=*/false);
  convolving("transposed_convolution", /*transposed=*/true);
  const auto pooling = [&](const char* name, Z (*function)(const Z&, const deept::Window&)) {
    module.def(
        name,
        [=](const Z& x, nb::handle size, nb::handle stride, nb::handle padding) {
          const deept::Window window = window_of(sizes_of(size, x.shape().rank() - 1), stride, padding, nb::int_(1));
          return computed([&] { return function(x, window); });
        },
        "x"_a, "size"_a, "stride"_a = nb::none(), "padding"_a = 0,
        "As PyTorch's, on (channels, ...). Without a stride, a window moves by its size.");
  };
  pooling("max_pool", [](const Z& x, const deept::Window& window) { return max_pool(x, window); });
  pooling("average_pool", [](const Z& x, const deept::Window& window) { return average_pool(x, window); });
  module.def(
      "batch_norm",
      [](const Z& x, nb::handle mean, nb::handle variance, nb::handle weight, nb::handle bias, double epsilon) {
        const deept::BatchNorm<Float64> norm{tensor_of(weight), tensor_of(bias), tensor_of(mean), tensor_of(variance),
                                             epsilon};
        return computed([&] { return batch_norm(x, norm); });
      },
      "x"_a, "mean"_a, "variance"_a, "weight"_a, "bias"_a, "epsilon"_a = 1e-5,
      "Batch normalisation with stored statistics, on (channels, ...).");
  module.def(
      "resize",
      [](const Z& x, const Sizes& shape, const std::string& mode) {
        using enum deept::Interpolation;
        return resize(x, deept::Shape(shape),
                      one_of<deept::Interpolation>(
                          "mode", mode,
                          {{"nearest", nearest}, {"linear", linear}, {"linear_align_corners", linear_align_corners}}));
      },
      "x"_a, "shape"_a, "mode"_a = "nearest", Computing(),
      "x stretched to shape, which has all its axes. The mode is 'nearest', 'linear' or 'linear_align_corners'.");
  module.def("patches", deept::patches<Z>, "image"_a, "size"_a, Computing(),
             "Cuts (channels, height, width) into a row for each square of size pixels a side, as a ViT does.");
}

}  // namespace

void bind_transformers(nb::module_& module) {
  bind_functions(module);
  bind_pairs(module);
  bind_layers(module);
  bind_images(module);
  module.def(
      "add_noise",
      [](const Z& x, nb::handle radii, const std::string& label) {
        return computed([&, each = tensor_of(radii)] { return add_noise(x, each, label); });
      },
      "x"_a, "radii"_a, "label"_a = "noise", "Lets each entry move by up to its radius, through a new symbol.");
  module.def(
      "reduce_symbols", [](const Z& x, Index max_symbols) { return reduce_symbols(x, {.max_symbols = max_symbols}); },
      "x"_a, "max_symbols"_a, Computing(), "A larger set with fewer symbols.");
  module.def(
      "lower_margin", [](const Z& logits, Index label) { return lower_margin(logits, label); }, "logits"_a, "label"_a,
      Computing(),
      "A lower bound on the label's lead over every other class. If it is positive, the label is certified.");
}

}  // namespace python
