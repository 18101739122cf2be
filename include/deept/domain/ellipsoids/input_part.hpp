#pragma once

#include <deept/domain/maps/noise.hpp>
#include <deept/domain/storage/selection.hpp>

namespace deept::detail {

namespace tuning {
inline constexpr double stretch_floor = 1e-4;  ///< as a share of the mean
inline constexpr double least_stretch_weight = 1e-100;
}  // namespace tuning

/// The first input origin that `x` depends on, or null. The tight transformers keep this one apart from all other
/// symbols, because both factors of a product see the same point of it.
template <Backend B>
OriginPtr main_input(const AffineForm<B>& x) {
  for (const auto& block : x.blocks) {
    if (block.layout.kind().is_input) return block.layout.lists().origins().front();
  }
  return nullptr;
}

template <Backend B>
Blocks<B> input_blocks(const AffineForm<B>& x) {
  Blocks<B> blocks = x.blocks;
  return take_if(blocks, [](const Block<B>& block) { return block.layout.kind().is_input; });
}

/// A deviation as `generators * xi + errors`, where `xi` are the symbols of `origin` in their own order.
template <Backend B>
struct InputPart {
  OriginPtr origin;
  Index width;  ///< 1, with zeros for generators, if there is no origin
  Buffer<B> generators;
  Blocks<B> errors;

  /// Whether `xi` is one l1 ball, so that a convex function of it is largest at a generator.
  bool has_corners() const { return origin && origin->norm == NormKind::l1 && origin->balls == 1; }
  Coefficients<ScalarOf<B>> coefficients() const { return {generators.data(), width}; }
};

/// The coefficients that a block has for the symbols of `origin`, in their own order.
template <Backend B>
Buffer<B> generators_of(const Block<B>& block, const Origin& origin) {
  const BallLists& lists = block.layout.lists();
  Placement placement{{}, Ids(lists.size() * lists.longest(), -1)};
  bool in_order = lists.longest() == origin.balls;
  for (Index list = 0; list < lists.size(); ++list) {
    for (Index k = 0; k < std::ssize(lists[list]); ++k) {
      in_order = in_order && lists[list][k] == Ball{&origin, k};
      if (lists[list][k].origin == &origin)
        placement.slots[list * lists.longest() + k] = static_cast<std::int32_t>(lists[list][k].index);
    }
  }
  if (in_order) return block.coefficients();
  placement.map_of_entry = block.layout.list_of_each(block.entries());
  const Buffer<B> generators = filled<B>(block.entries(), origin.symbols(), 0);
  add_placed(generators, block, placement);
  return generators;
}

template <Backend B>
InputPart<B> input_part(const AffineForm<B>& x, const OriginPtr& origin) {
  const Index width = origin ? origin->symbols() : 1;
  InputPart<B> part{origin, width, {}, {}};
  for (const auto& block : all_blocks(x)) {
    const BallLists& lists = block.layout.lists();
    if (std::find(lists.origins().begin(), lists.origins().end(), origin) == lists.origins().end()) {
      part.errors.push_back(block);
      continue;
    }
    const Buffer<B> generators = generators_of(block, *origin);
    part.generators = part.generators.size() == 0 ? generators : plus(part.generators, generators);
    if (lists.origins().size() == 1) continue;
    Block<B> others = select_balls(block, [&](const Ball& ball) { return ball.origin != origin.get(); });
    if (others.width() > 0) part.errors.push_back(std::move(others));
  }
  if (part.generators.size() == 0) part.generators = filled<B>(x.size(), width, 0);
  return part;
}

/// For each input symbol, the sum of its squared coefficients, as a share of that sum over all. It is empty where
/// there are no balls to weigh against each other.
template <Backend B>
Eigen::VectorXd energy_shares(const InputPart<B>& part) {
  if (!part.origin || part.origin->balls == 1) return {};
  const auto g = part.coefficients();
  const Eigen::VectorXd energies =
      to_vector(sum_over_rows<B>(1, part.generators.size() / part.width, part.width,
                                 [=] DEEPT_HD(Index, Index e, Index s) { return g(e, s) * g(e, s); }));
  return energies / (energies.sum() + smallest_normal<double>);
}

/// `stretches_for` weights near the root of each ball's total energy. Any `energies` are sound.
inline Eigen::VectorXd l2_stretches(const Origin& origin, const Eigen::VectorXd& energies) {
  Eigen::VectorXd weights = ball_sums(energies, origin.ball_size).cwiseSqrt();
  weights.array() += tuning::stretch_floor * weights.mean() + tuning::least_stretch_weight;
  return stretches_for(weights, origin.ball_size);
}

/// The same part over one unit l2 ball. Both factors of a product must use the same `energies`.
template <Backend B>
InputPart<B> over_one_l2_ball(InputPart<B> part, const Eigen::VectorXd& energies) {
  if (!part.origin || part.origin->balls == 1) return part;
  const Buffer<B> stretches = to_buffer<B>(l2_stretches(*part.origin, energies));
  const auto* stretch = stretches.data();
  const auto g = part.coefficients();
  part.generators = tabulate<B>(part.generators.size() / part.width, part.width,
                                [=] DEEPT_HD(Index e, Index s) { return stretch[s] * g(e, s); });
  return part;
}

}  // namespace deept::detail
