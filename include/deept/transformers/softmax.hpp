#pragma once

#include <deept/domain/bounds.hpp>
#include <deept/transformers/common/ranges.hpp>
#include <deept/transformers/options.hpp>
#include <deept/transformers/paper/reciprocal_softmax.hpp>
#include <deept/transformers/paper/sum_refinement.hpp>
#include <deept/transformers/tight/log_sum_exp_softmax.hpp>

namespace deept {
namespace detail {

/// Plain inference, in time linear in a row. A history gets the Jacobian. One score that is not finite spoils its row.
template <Backend B>
AffineForm<B> softmax_of_point(AffineForm<B> scores) {
  using T = ScalarOf<B>;
  const Index n = scores.shape.columns();
  const Buffer<B> p(scores.size());
  const T* all = scores.centre.data();
  T* out = p.data();
  for_each_index<B>(scores.shape.rows(), [=] DEEPT_HD(Index row) {
    const T* score = all + row * n;
    double largest = score[0], sum = 0;
    for (Index k = 1; k < n; ++k) largest = std::fmax(largest, double{score[k]});
    for (Index k = 0; k < n; ++k) sum += is_finite(score[k]) ? std::exp(score[k] - largest) : not_a_number<double>;
    for (Index k = 0; k < n; ++k) out[row * n + k] = static_cast<T>(std::exp(score[k] - largest) / sum);
  });
  return with_centre(map_rows(std::move(scores), RowMap<B>{p, times(p, -1), p}), p);
}

/// A score that is always this far behind another has a weight below `e^-1000`, far less than `underflow_error`.
inline constexpr double hopeless_gap = 1000;

/// A score that is hopelessly behind `lead`, even if that is so large as to absorb the gap.
inline double hopeless_level(double lead) { return lead - hopeless_gap - 0x1p-10 * std::abs(lead); }

/// Replaces each score that is hopelessly behind, as under a mask of -3e38, with a constant that is only just so. That
/// changes no weight by as much as underflow does, and keeps the score's size out of its row's rounding.
template <Backend B>
AffineForm<B> without_hopeless_scores(AffineForm<B> scores) {
  const Eigen::VectorXd centres = to_vector(scores.centre);
  if (!(centres.maxCoeff() - centres.minCoeff() > hopeless_gap)) return scores;
  const Buffer<B> reach = radii(scores);
  const Eigen::VectorXd lower = to_vector(ends(scores.centre, reach, -1)),
                        upper = to_vector(ends(scores.centre, reach, 1));
  const Index n = scores.shape.columns();
  Ids kept = runs_of(1, scores.size());
  Eigen::VectorXd constants = Eigen::VectorXd::Zero(scores.size());
  for (Index first = 0; first < scores.size(); first += n) {
    const double level = hopeless_level(lower.segment(first, n).maxCoeff());
    for (Index e = first; e < first + n; ++e) {
      if (upper[e] < level) std::tie(kept[e], constants[e]) = std::pair(-1, level);
    }
  }
  return shifted(gather(scores, kept, scores.shape), to_buffer<B>(constants));
}

/// Scores of shape `(heads, queries, tokens)`, with those that `mask` hides hopelessly behind all others.
template <Backend B>
AffineForm<B> with_hidden_scores(AffineForm<B> scores, const Mask& mask) {
  if (mask.size() == 0) return scores;
  const Eigen::VectorXd lower = lower_ends(scores);
  const Index n = mask.cols();
  Ids kept = runs_of(1, scores.size());
  Eigen::VectorXd constants = Eigen::VectorXd::Zero(scores.size());
  for (Index first = 0; first < scores.size(); first += n) {
    const auto shown = mask.row(first / n % mask.rows()).transpose();
    const double level = hopeless_level(shown.select(lower.segment(first, n).array(), -infinity<double>).maxCoeff());
    for (Index j = 0; j < n; ++j) {
      if (!shown[j]) std::tie(kept[first + j], constants[first + j]) = std::pair(-1, level);
    }
  }
  return shifted(gather(scores, kept, scores.shape), to_buffer<B>(constants));
}

template <Backend B>
AffineForm<B> softmax(AffineForm<B> scores, const Options& options) {
  if (scores.is_point()) return softmax_of_point(std::move(scores));
  scores = without_hopeless_scores(std::move(scores));
  if (options.method == Method::tight && !scores.blocks.empty()) return log_sum_exp_softmax(std::move(scores)).weights;
  if (!options.sum_refinement) return reciprocal_softmax(std::move(scores));
  std::vector<Layout> inherited;
  append_layouts(inherited, scores.blocks);
  return refine_sum(reciprocal_softmax(std::move(scores)), inherited);
}

}  // namespace detail

/// The softmax of each row. The paper's (DeepT, 5.2) adds a symbol an entry, and costs `columns^2` for each row and
/// symbol. `tight` adds one an entry and one a row, and costs `columns`.
/// Finite scores give finite bounds, however wide they are.
template <Zonotope Z>
Z softmax(Z scores, const Options& options = {}) {
  const auto step = detail::op::Softmax{};
  if (detail::is_traced(scores)) return detail::traced_step(step, scores, {options});
  return detail::limited(Z(detail::softmax(form_of(std::move(scores)), options)), detail::range_of(step));
}

}  // namespace deept
