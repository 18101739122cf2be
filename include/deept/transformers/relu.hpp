#pragma once

#include <deept/backward/rules/relu_rule.hpp>
#include <deept/domain/ellipsoids/input_part.hpp>
#include <deept/domain/maps/linear_maps.hpp>
#include <deept/transformers/elementwise.hpp>
#include <deept/transformers/tracing/tape.hpp>

namespace deept {

/// The band of least area (DeepT, 4.3): across zero, the slope is `u / (u - l)`.
struct ReluRelaxation {
  template <class T>
  DEEPT_HD Relaxation<T> operator()(T lower, T upper) const {
    if (upper <= 0) return {0, 0, 0};
    if (lower >= 0) return {1, 0, 0};
    return Band<T>(upper / (upper - lower)).through(lower, 0).through(0, 0).through(upper, upper).relaxation();
  }
};

namespace detail {

/// What a backward pass needs to choose its own lines for the neurons that `bands` had to relax.
template <Backend B>
ReluRule relu_rule(const AffineForm<B>& x, const Buffer<B>& radii, const Bands<B>& bands) {
  const auto read = to_vectors<B>({x.centre, bands.centres, bands.radii, radii, bands.slopes});
  const Eigen::VectorXd &centres = read[0], &new_centres = read[1], &errors = read[2], &whole = read[3],
                        &slopes = read[4];
  Ids relaxed;
  for (Index e = 0; e < x.size(); ++e) {
    if (errors[e] != 0) relaxed.push_back(static_cast<std::int32_t>(e));
  }
  OriginPtr origin = main_input(x);
  if (relaxed.empty() || !InputTerms::follows(origin.get(), std::ssize(relaxed))) origin = nullptr;
  const AffineForm<B> of_input{x.shape, x.centre, input_blocks(x)};
  const Eigen::VectorXd lines =
      origin ? to_vector(input_part(gather(of_input, relaxed, {std::ssize(relaxed)}), origin).generators)
             : Eigen::VectorXd();
  std::vector<ReluRule::Neuron> neurons;
  Eigen::VectorXd unused;
  for (const Index e : relaxed) {
    const Index width = origin ? origin->symbols() : 0;
    Eigen::VectorXd line = lines.segment(std::ssize(neurons) * width, width);
    const double reach = origin ? support(*origin, line, unused) : 0;
    const double rest = std::max(padded(static_cast<ScalarOf<B>>(whole[e])) - reach, 0.0);
    neurons.push_back({e, centres[e], new_centres[e], 2 * errors[e], reach, rest, std::move(line)});
  }
  return {slopes, std::move(neurons), origin};
}

template <Backend B>
AffineForm<B> relu(AffineForm<B> x) {
  const Buffer<B> reach = radii(x);
  const Bands<B> bands = relax_entries(x.centre, reach, SameForEachEntry<ReluRelaxation>{});
  if (!x.history || x.blocks.empty()) return apply_bands(std::move(x), bands, "relu");
  auto rule = relu_rule(x, reach, bands);
  return apply_bands_with_rule(std::move(x), bands, "relu", std::move(rule));
}

}  // namespace detail

/// `max(x, 0)`. Adds one symbol for each entry that can take both signs.
template <Zonotope Z>
Z relu(Z x) {
  const auto step = detail::op::Activate{Activation::relu};
  if (detail::is_traced(x)) return detail::traced_step(step, x);
  return detail::limited(Z(detail::relu(form_of(std::move(x)))), detail::range_of(step));
}

}  // namespace deept
