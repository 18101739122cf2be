#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <sstream>
#include <string>

#include <deept/io/onnx/call.hpp>

// How each operator rounds when a runtime carries it out in a float type (docs/float-inference.md).

namespace deept::detail::importing {

enum class Rounds {
  never,     ///< it moves or picks numbers
  to_whole,  ///< it compares numbers, or takes their whole parts
  once,      ///< IEEE 754 fixes the result
  twice,     ///< a product with a factor that was rounded itself
  as_sum,    ///< a sum of products, in any order
  as_curve,  ///< a function whose values are within [-1, 1]
  as_gate,   ///< a function of about the size of its argument
  as_norm,
  as_softmax,
  unknown,
};

inline Rounds rounding_of(const std::string& type) {
  static const std::map<std::string, Rounds> table = [] {
    using enum Rounds;
    std::map<std::string, Rounds> all;
    for (const auto& [rounds, names] : std::initializer_list<std::pair<Rounds, const char*>>{
             {never,
              "Abs Clip Concat Constant ConstantOfShape Dropout Expand Flatten Gather GatherElements GatherND "
              "GlobalMaxPool Identity If Max MaxPool Min Neg Pad ReduceMax ReduceMin Relu Reshape Shape Size Slice "
              "Split Squeeze Tile Transpose Trilu Unsqueeze Where ArgMax ArgMin ai.onnx.ml.ArrayFeatureExtractor "
              "ai.onnx.ml.ZipMap SplitPart"},
             {to_whole, "And Ceil Equal Floor Greater GreaterOrEqual Less LessOrEqual Not Or Round Sign Xor"},
             {once, "Add Cast CastLike Div Mul Reciprocal Sqrt Sub"},
             {twice, "LeakyRelu PRelu"},
             {as_sum, "AveragePool BatchNormalization Conv Gemm GlobalAveragePool MatMul ReduceMean ReduceSum Sum"},
             {as_curve, "Erf Sigmoid Tanh"},
             {as_gate, "Elu Gelu HardSigmoid HardSwish"},
             {as_norm, "LayerNormalization RMSNormalization"},
             {as_softmax, "LogSoftmax Softmax"}}) {
      std::istringstream words(names);
      for (std::string name; words >> name;) all[name] = rounds;
    }
    return all;
  }();
  const auto found = table.find(type);
  return found == table.end() ? Rounds::unknown : found->second;
}

/// `y`, with room for `error`. `sizes` is the sum of the absolute values of its terms, if the error needs that.
inline Value with_error(Builder& graph, const Value& y, const RuntimeError& error,
                        const std::optional<Value>& sizes = std::nullopt) {
  std::vector<Index> operands{node_of(graph, y)};
  if (sizes) operands.push_back(node_of(graph, expanded(graph, *sizes, y.dims)));
  return y.from(graph.add(error, std::move(operands), y.shape()));
}

/// Adds a runtime's rounding to the result of one node.
class NodeRounding {
 public:
  /// Carries out a node over the real numbers, and returns its first result.
  using Evaluate = std::function<Value(const ModelNode&, const Operands&)>;

  NodeRounding(Builder& graph, const ModelNode& node, const Operands& operands, FloatType type, Evaluate evaluate)
      : graph_(graph), node_(node), operands_(operands), type_(type), format_(type), evaluate_(std::move(evaluate)) {}

  /// `y` is the real result. Throws if nothing bounds the operator's rounding.
  Value operator()(const Value& y) const {
    Value result = with_own_error(y);
    const bool scales = is("Mul") || is("Div") || is("BatchNormalization");
    if (!scales && !is("Add") && !is("Sub") && !is("Sum") && !is("Neg") && !is_cast()) return result;
    const Index terms = std::max(result.terms, earlier_terms());
    Index weighted = -1;
    for (const auto& each : operands_) weighted = std::max(weighted, each ? each->weighted : -1);
    if (scales && weighted >= 0) result = with_underflowing_weights(result, weighted);
    std::tie(result.terms, result.weighted) = std::pair(terms, weighted);
    return result;
  }

 private:
  /// A term is a product, and may be scaled by a factor that was rounded itself.
  static constexpr Index term_roundings = 3;

  Value with_own_error(const Value& y) const {
    const double function_share = format_.growth(function_roundings);
    switch (rounding_of(node_.type)) {
      case Rounds::never:  // but an old `Clip` or `Pad` has attributes in float32
        return (is("Clip") || is("Pad")) && largest_attribute() > 0 ? rounded_once(y) : y;
      case Rounds::to_whole:
        return y;
      case Rounds::as_norm:
        return normalised(y);
      case Rounds::once:
        if (is_widening_cast(y)) return y.from(node_of(graph_, y));
        return (is("Add") || is("Sub")) && earlier_terms() > 0 ? summed(y) : rounded_once(y);
      case Rounds::twice:
        return with_error(graph_, y, {type_, format_.growth(2), 2 * format_.underflow(), format_.underflow()},
                          size_of(0));
      case Rounds::as_sum:
        return summed(y);
      case Rounds::as_curve:
        return with_error(graph_, y, {.type = type_, .absolute = function_share});
      case Rounds::as_gate: {
        const double share = function_share * std::max(largest_attribute(), 1.0);
        return with_error(graph_, y, {.type = type_, .of_terms = share, .absolute = share}, size_of(0));
      }
      case Rounds::as_softmax: {  // two exponentials, a sum, and the differences from the largest score
        const double share = format_.growth(2 * function_roundings + 2 * y.size());
        return with_error(graph_, y, {.type = type_, .of_result = is("Softmax") ? 0 : share, .absolute = share});
      }
      default:
        raise<ArgumentError>(
            "its rounding in ", name_of(type_), " cannot be bounded, so this model is supported only ",
            "over the real numbers: in float32, with a query that declares Real, and without --inference");
    }
  }

  /// A norm, by any of the usual formulas (docs/float-inference.md).
  Value normalised(const Value& y) const {
    const Value& given = operand(0);
    const Index* stated = node_.find<Index>("axis");
    const Index axis = axis_of(stated != nullptr ? *stated : -1, given.rank()),
                n = importing::size_of(given.dims, axis, given.rank());
    const Value x = reshaped(given, {given.size() / n, n}), column{{x.dims[0], 1}, x.type},
                epsilon = scalar(attribute("epsilon", 1e-5F));
    const auto mean = [&](const Value& rows) {
      return column.from(graph_.add(op::Mean{}, {node_of(graph_, rows)}, column.shape()));
    };
    const auto size = [&](const Value& each) { return applied(graph_, op::Size{}, each); };
    const auto squared = [&](const Value& each) { return product(graph_, each, each); };
    const double share = format_.growth(4 * n + function_roundings),
                 underflows = 4 * static_cast<double>(n + 1) * format_.underflow();

    const Value sizes = size(x), power = sum(graph_, mean(squared(sizes)), epsilon);
    const Value centred = is("RMSNormalization") ? x : difference(graph_, x, mean(x));
    const Value variance = with_error(
        graph_, sum(graph_, mean(squared(centred)), epsilon),
        {.type = type_, .of_terms = share, .absolute = underflows, .spread = 4 * static_cast<double>(n)}, power);
    const Value factor = size(applied(graph_, op::Function::inverse_sqrt, variance));
    const Value blur =
        sum(graph_, product(graph_, sum(graph_, power, scalar(underflows / share)), squared(factor)), scalar(1));
    const Value reach = sum(graph_, sum(graph_, sizes, mean(sizes)), scalar(underflows / share));
    const Value gain = sum(graph_, size_of(1), scalar(1));
    Value terms = product(graph_, reshaped(product(graph_, reach, product(graph_, factor, blur)), given.dims), gain);
    if (std::ssize(operands_) > 2 && operands_[2]) terms = sum(graph_, terms, size_of(2));
    return with_error(graph_, y, {.type = type_, .of_terms = 2 * share, .absolute = underflows},
                      sum(graph_, terms, product(graph_, gain, scalar(underflows / share))));
  }

  /// A runtime may fold a factor into the weights before it. Each may then underflow, whatever entry it multiplies.
  Value with_underflowing_weights(const Value& y, Index weighted) const {
    const Value entries = Value{{1, graph_.size(weighted)}, y.type}.from(weighted);
    const Value lost = times_rows(graph_, applied(graph_, op::Size{}, entries),
                                  expanded(graph_, scalar(format_.underflow()), entries.dims));
    return with_error(graph_, y, {.type = type_, .of_terms = 2}, reshaped(lost, {}));
  }

  bool is_cast() const { return node_.type.starts_with("Cast"); }
  bool is(std::string_view type) const { return node_.type == type; }
  const Value& operand(Index i) const { return *operands_[i]; }
  Value rounded_once(const Value& y) const {
    RuntimeError error = RuntimeError::of_one_rounding(type_);
    error.may_be_wider = !is_cast();
    return with_error(graph_, y, error);
  }

  bool is_widening_cast(const Value& y) const {
    const int from = operand(0).type;
    return is_cast() && (from == y.type || y.type == data_type::float64 || (is_half(from) && !is_half(y.type)));
  }

  double attribute(std::string_view name, double fallback) const {
    const auto* found = node_.find<double>(name);
    return found != nullptr ? *found : fallback;
  }

  double largest_attribute() const {
    double largest = 0;
    for (const Attribute& each : node_.attributes) largest = std::max(largest, std::abs(attribute(each.name, 0)));
    return largest;
  }

  /// A runtime may fuse this node into the sum that made an operand, and add its other terms anywhere in that.
  Index earlier_terms() const {
    Index most = 0;
    for (const auto& each : operands_) most = std::max(most, each ? each->terms : 0);
    return most;
  }

  /// Bounds the absolute value of operand `i`, and is at least `least` if that is a constant.
  Value size_of(Index i, double least = 0) const {
    Value x = operand(i);
    if (!x.is_constant()) return applied(graph_, op::Size{}, x);
    if (is_real(x.type)) x.numbers = graph_.numbers(x.size(), [&](Index e) { return std::max(std::abs(x[e]), least); });
    return x;
  }

  /// The same node on the sizes of its operands gives the sum of the absolute values of its terms.
  Value summed(const Value& y) const {
    ModelNode positive = node_;
    if (is("Sub")) positive.type = "Add";
    for (Attribute& each : positive.attributes) {
      if (auto* factor = std::get_if<double>(&each.value)) *factor = std::abs(*factor);
    }
    Operands sizes = operands_;
    for (Index i = 0; i < std::ssize(sizes); ++i) {
      if (sizes[i]) sizes[i] = size_of(i);
    }
    Index terms = own_terms(y), roundings = term_roundings;
    double spread = is("AveragePool") || is("GlobalAveragePool") || is("ReduceMean") ? static_cast<double>(terms) : 1;
    if (is("Gemm")) spread = std::max(spread_of_factor("alpha"), spread_of_factor("beta"));
    if (is("BatchNormalization")) std::tie(roundings, spread) = size_batch_norm(sizes);
    if (is("Add") || is("Sub") || is("Sum") || is("BatchNormalization")) terms += earlier_terms();
    Value result =
        with_error(graph_, y, RuntimeError::of_sum(type_, terms, roundings, spread), evaluate_(positive, sizes));
    result.terms = terms;
    if (is("Conv") || is("Gemm") || is("MatMul")) result.weighted = std::max(operand(0).node, operand(1).node);
    return result;
  }

  /// At least the number of terms in an entry of `y`, less one.
  Index own_terms(const Value& y) const {
    if (is("MatMul")) return operand(0).dims.back();
    if (is("Gemm")) return operand(1).size() / y.dims.back();
    if (is("Conv")) return operand(1).size() / operand(1).dims[0];
    if (is("GlobalAveragePool") || is("ReduceMean") || is("ReduceSum")) return operand(0).size() / y.size();
    if (!is("AveragePool")) return std::ssize(operands_);
    return importing::size_of(*node_.find<Dims>("kernel_shape"));
  }

  /// A runtime may apply a factor to a sum or to its terms.
  double spread_of_factor(std::string_view name) const {
    const double factor = std::abs(attribute(name, 1));
    require(factor == 0 || factor * format_.unit() >= format_.underflow(), name, " underflows ", name_of(type_));
    return factor == 0 ? 1 : std::max(factor, 1 / factor);
  }

  /// Makes `sizes` give `(|x| + |mean|) |scale| / deviation + |bias|`, whose terms a runtime may form in any order. A
  /// tiny scale counts as `least_scale`, since it would hide how large `(x - mean) / deviation` gets.
  /// Returns how often a term is rounded, and the spread.
  std::pair<Index, double> size_batch_norm(Operands& sizes) const {
    constexpr double least_scale = 1.0 / 16;
    constexpr Index roundings = 8;
    require(operand(1).is_constant() && operand(4).is_constant(), "its scale and variance must be constants");
    sizes[1] = size_of(1, least_scale);
    sizes[3] = negated(graph_, *sizes[3]);
    sizes[4] = operands_[4];
    double spread = 1, underflow = 0;
    for (Index c = 0; c < operand(4).size(); ++c) {
      const double variance = operand(4)[c] + attribute("epsilon", 1e-5F), scale = (*sizes[1])[c];
      const double gain = scale / std::sqrt(variance);
      require(variance > 16 * format_.underflow() && std::max(gain, variance) < format_.largest / 2,
              "a variance or a scale is beyond the range of ", name_of(type_));
      spread = std::max({spread, scale, 1 / scale, gain, 1 / gain});
      underflow = std::max(underflow, format_.underflow() / variance);
    }
    return {roundings + static_cast<Index>(std::ceil(2 * underflow / format_.unit())), spread};
  }

  Builder& graph_;
  const ModelNode& node_;
  const Operands& operands_;
  FloatType type_;
  FloatFormat format_;
  Evaluate evaluate_;
};

}  // namespace deept::detail::importing
