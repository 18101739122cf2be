#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <random>
#include <vector>

#include <deept/domain/multi_norm_zonotope.hpp>

namespace deept {
namespace detail {

template <Backend B>
Index symbol_count(const Block<B>& block) {
  BallNumbers numbers;
  for (Index list = 0; list < block.layout.lists().size(); ++list) {
    for (const Ball& ball : block.layout.lists()[list]) numbers(ball);
  }
  return numbers.size() * block.layout.kind().ball_size;
}

template <Backend B>
Index symbol_count(const AffineForm<B>& x) {
  Index count = 0;
  for (const auto& block : x.blocks) count += symbol_count(block);
  return count;
}

inline double norm_of(NormKind norm, std::span<const double> values) {
  double result = 0;
  for (const double value : values) {
    if (norm == NormKind::l1) result += std::abs(value);
    if (norm == NormKind::l2) result = std::hypot(result, value);
    if (norm == NormKind::linf) result = std::max(std::abs(value), result);
  }
  return result;
}

}  // namespace detail

/// How many noise symbols `z` depends on.
template <Zonotope Z>
Index symbol_count(const Z& z) {
  return detail::symbol_count(form_of(z));
}

/// Where the symbols of `z` come from, in an order that repeats from run to run.
template <Zonotope Z>
std::vector<OriginPtr> origins(const Z& z) {
  std::vector<OriginPtr> all;
  for (const auto& block : form_of(z).blocks) {
    for (const OriginPtr& origin : block.layout.lists().origins()) {
      if (std::find(all.begin(), all.end(), origin) == all.end()) all.push_back(origin);
    }
  }
  return all;
}

/// Values for the symbols of some origins.
class SymbolValues {
 public:
  /// Ball `g` takes `values[g * ball_size]` onwards. Throws if the count is wrong or a ball's norm is above 1.
  void set(const OriginPtr& origin, std::vector<double> values) {
    detail::require(origin != nullptr, "SymbolValues::set: origin is null");
    detail::require(std::ssize(values) == origin->symbols(), "SymbolValues::set: origin \"", origin->label, "\" has ",
                    origin->symbols(), " symbols, but values has ", values.size());
    for (Index g = 0; g < origin->balls; ++g) {
      const double norm =
          detail::norm_of(origin->norm, std::span(values).subspan(g * origin->ball_size, origin->ball_size));
      detail::require(norm <= 1 + 1e-9, "SymbolValues::set: values lie outside the unit ball, at norm ", norm);
    }
    values_[origin.get()] = {origin, std::move(values)};
  }

  /// Null if the origin has no values.
  const std::vector<double>* find(const Origin& origin) const {
    const auto found = values_.find(&origin);
    return found == values_.end() ? nullptr : &found->second.second;
  }

 private:
  std::map<const Origin*, std::pair<OriginPtr, std::vector<double>>> values_;
};

/// Where random symbols are drawn from.
enum class Sample {
  inside,  ///< anywhere in each ball, though not uniformly
  corner,  ///< an extreme point of each ball
};

/// Random values for every symbol of `z`.
template <Zonotope Z, std::uniform_random_bit_generator Random>
SymbolValues sample_symbols(const Z& z, Random& random, Sample where = Sample::inside) {
  SymbolValues sample;
  for (const OriginPtr& origin : origins(z)) {
    std::vector<double> values(origin->symbols());
    for (double& value : values) value = std::normal_distribution<>()(random);
    for (Index g = 0; g < origin->balls; ++g) {
      const auto ball = std::span(values).subspan(g * origin->ball_size, origin->ball_size);
      if (where == Sample::corner && origin->norm == NormKind::l1) {
        const Index kept = std::uniform_int_distribution<Index>(0, origin->ball_size - 1)(random);
        for (Index s = 0; s < origin->ball_size; ++s) ball[s] *= s == kept ? 1 : 0;
      }
      const double length = where == Sample::corner ? 1 : std::uniform_real_distribution<>()(random);
      const double norm = detail::norm_of(origin->norm, ball);
      for (double& value : ball) value = norm > 0 ? value / norm * length : 0;
    }
    sample.set(origin, std::move(values));
  }
  return sample;
}

/// `z` with the symbols in `values` fixed and all others still free. To test a transformer `f`, check that the true
/// function of `evaluate(x, values)` lies within `bounds(substitute(f(x), values))`. Works on the host.
template <Zonotope Z>
Z substitute(const Z& z, const SymbolValues& values) {
  using Buffer = detail::Buffer<BackendOf<Z>>;
  auto centre = form_of(z).centre.to_host();
  detail::Blocks<BackendOf<Z>> blocks;
  for (const auto& block : form_of(z).blocks) {
    auto coefficients = block.coefficients().to_host();
    const Index size = block.layout.kind().ball_size;
    for (Index e = 0; e < z.size(); ++e) {
      auto* coefficient = coefficients.data() + e * block.width();
      double shift = 0;
      for (const detail::Ball& ball : block.layout.lists()[block.layout.list_of(e)]) {
        if (const auto* known = values.find(*ball.origin)) {
          for (Index s = 0; s < size; ++s) shift += std::exchange(coefficient[s], 0) * (*known)[ball.index * size + s];
        }
        coefficient += size;
      }
      centre[e] += static_cast<typename Z::Scalar>(shift);
    }
    blocks.push_back({block.layout, Buffer(coefficients)});
  }
  detail::AffineForm<BackendOf<Z>> rest{z.shape(), Buffer(centre), std::move(blocks), nullptr, form_of(z).rounding};
  if (!Z::rigorous) return Z(std::move(rest));
  return Z(detail::charge_sums(std::move(rest), detail::magnitudes(form_of(z)), symbol_count(z)));
}

/// The point of `z` at the given symbol values. Throws if some of its symbols have none.
template <Zonotope Z>
TensorOf<Z> evaluate(const Z& z, const SymbolValues& values) {
  for (const OriginPtr& origin : origins(z)) {
    detail::require(values.find(*origin) != nullptr, "evaluate: values has nothing for origin \"", origin->label, "\"");
  }
  return substitute(z, values).centre();
}

/// A random point of `z`.
template <Zonotope Z, std::uniform_random_bit_generator Random>
TensorOf<Z> sample_point(const Z& z, Random& random, Sample where = Sample::inside) {
  return evaluate(z, sample_symbols(z, random, where));
}

}  // namespace deept
