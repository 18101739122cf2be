#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <utility>

#include <deept/graph/trace.hpp>

namespace deept {
namespace detail {

/// `x` under another norm tag, which no transformer reads.
template <Zonotope To, Zonotope From>
To retagged(From x) {
  return is_traced(x) ? To(x.shape(), traced_value_of(x)) : To(ranged(std::move(x)));
}

/// The type in which the network's own runtime takes an input: a graph says, and most others take float32.
template <class N>
FloatType input_type_of(const N& network) {
  if constexpr (requires { FloatType{network.types().input}; }) return network.types().input;
  return FloatType::float32;
}

}  // namespace detail

/// A network that is chosen at run time. It is traced like the one that it holds, and a verifier is compiled once for
/// all of them. Copies share that network.
template <Backend B>
class AnyNetwork {
 public:
  using BackendType = B;

  /// `propagate(network, x, schedule)` must take any `Zonotope` of this backend.
  template <class N>
    requires std::same_as<typename N::BackendType, B> && (!std::same_as<N, AnyNetwork>)
  explicit AnyNetwork(N network) : types_{detail::input_type_of(network)} {
    const auto pass = [held = std::make_shared<const N>(std::move(network))]<Zonotope Z>(
                          Z x, const Schedule& schedule) -> Z {
      return detail::steps_of(*held, std::move(x), schedule);
    };
    plain_ = pass;
    rigorous_ = pass;
  }

  /// Only the input's is known.
  const GraphTypes& types() const { return types_; }

  /// `propagate` on the network that it holds.
  template <Zonotope Z>
  Z run(Z x, const Schedule& schedule) const {
    if constexpr (Z::rigorous) {
      return detail::retagged<Z>(rigorous_(detail::retagged<Careful>(std::move(x)), schedule));
    } else {
      return detail::retagged<Z>(plain_(detail::retagged<Plain>(std::move(x)), schedule));
    }
  }

 private:
  static auto careful_arithmetic() {
    if constexpr (std::same_as<ScalarOf<B>, double>) {
      return std::type_identity<Rigorous<B>>();
    } else {
      return std::type_identity<B>();
    }
  }

  using Plain = MultiNormZonotope<B, L2>;
  using Careful = MultiNormZonotope<typename decltype(careful_arithmetic())::type, L2>;  // rigorous, if it can be

  GraphTypes types_;
  std::function<Plain(Plain, const Schedule&)> plain_;
  std::function<Careful(Careful, const Schedule&)> rigorous_;
};

template <Zonotope Z>
Z propagate(const AnyNetwork<BackendOf<Z>>& network, Z x, const Schedule& schedule = {}) {
  return network.run(std::move(x), schedule);
}

}  // namespace deept
