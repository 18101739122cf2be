#pragma once

#include <algorithm>
#include <vector>

#include <deept/verify/mondeq/lipschitz_dual.hpp>
#include <deept/verify/mondeq/problem.hpp>
#include <deept/verify/network.hpp>

// Global Lipschitz constants of a monDEQ, per *normalised* input, in l2 or l-inf. Each function throws for l1, and for
// a model whose sizes do not agree.

namespace deept {
namespace detail::sdp {

inline void check_lipschitz(const char* function, const HostMonDeq& model, NormKind norm) {
  check_sizes(function, model);
  require(norm != NormKind::l1, function, ": norm must be l2 or l-inf, but is l1");
}

}  // namespace detail::sdp

/// `|C|_2 |U|_2 / m` (Pabbaraju et al., 2021), times `sqrt(inputs)` under l-inf.
inline double closed_form_lipschitz_constant(const HostMonDeq& model, NormKind norm) {
  const StandardArithmetic arithmetic;
  using namespace detail::sdp;
  check_lipschitz("closed_form_lipschitz_constant", model, norm);
  const double constant = detail::spectral_norm(model.classifier.weight.matrix()) *
                          detail::spectral_norm(model.layer.input.weight.matrix()) /
                          model.layer.feedback.monotonicity() *
                          std::sqrt(norm == NormKind::l2 ? 1.0 : static_cast<double>(model.pixels.mean.size()));
  return std::isfinite(constant) ? detail::above(constant) : detail::infinity<double>;
}

/// An `L` with `|logits(x) - logits(x')| <= L |x - x'|`, the same norm on both sides, from the matrix inequality of
/// lipschitz_dual.hpp. It is never above the closed form, even after `seconds` have cut it short.
inline double lipschitz_constant(const HostMonDeq& model, NormKind norm, double seconds = detail::infinity<double>) {
  using namespace detail::sdp;
  check_lipschitz("lipschitz_constant", model, norm);
  const StandardArithmetic arithmetic;
  const detail::Deadline limit = deadline_of("lipschitz_constant", seconds);
  const Matrix U = model.layer.input.weight.matrix(), C = model.classifier.weight.matrix();
  const Index together = norm == NormKind::l2 ? C.rows() : 1;
  double constant = 0;
  for (Index k = 0; k < C.rows(); k += together)
    constant = std::max(constant, lipschitz_bound(model.layer.feedback, U, C.middleRows(k, together), norm, limit));
  return std::min(constant, closed_form_lipschitz_constant(model, norm));
}

/// A Lipschitz constant for each difference of two logits. Once built, it certifies an input at the cost of inference.
class MarginConstants {
 public:
  /// What a constant of all the logits implies: `sqrt(2)` times it under l2, and twice it under l-inf.
  static MarginConstants from_constant(const HostMonDeq& model, NormKind norm, double constant) {
    detail::sdp::check_lipschitz("MarginConstants", model, norm);
    detail::require(constant >= 0, "MarginConstants: constant must not be negative, but is ", constant);
    const Index classes = model.classifier.bias.size();
    const double each = detail::above((norm == NormKind::l2 ? std::sqrt(2.0) : 2) * constant);
    return {model, Eigen::MatrixXd::Constant(classes, classes, each)};
  }

  /// One matrix inequality for each pair of classes. Pairs that `seconds` do not reach keep the closed form.
  static MarginConstants pairwise(const HostMonDeq& model, NormKind norm, double seconds = detail::infinity<double>) {
    using namespace detail::sdp;
    const StandardArithmetic arithmetic;
    const detail::Deadline limit = deadline_of("MarginConstants", seconds);
    MarginConstants result = from_constant(model, norm, closed_form_lipschitz_constant(model, norm));
    const Matrix U = model.layer.input.weight.matrix(), C = model.classifier.weight.matrix();
    for (Index i = 0; i < C.rows(); ++i) {
      for (Index k = 0; k < i; ++k) {
        const double constant = lipschitz_bound(model.layer.feedback, U, C.row(i) - C.row(k), norm, limit);
        result.constants_(i, k) = result.constants_(k, i) = std::min(result.constants_(i, k), constant);
      }
    }
    return result;
  }

  /// Entry `(i, k)` is the constant of `logits[i] - logits[k]`.
  const Eigen::MatrixXd& constants() const { return constants_; }

  /// A lower bound on every margin of `label` within `radius`, in raw pixels, of `input`.
  double lower_margin(const HostTensor& input, Index label, double radius) const {
    constexpr const char* function = "MarginConstants::lower_margin";
    const StandardArithmetic arithmetic;
    const detail::sdp::Problem point(function, model_, input, {}, 0);
    const detail::EquilibriumBand band = point.band();
    std::vector<double> leads;
    for (const auto& lead : point.leads(function, label)) leads.push_back(point.upper_bound(band, lead));
    leads.insert(leads.begin() + label, 0);
    return margin_from(leads, label, radius);
  }

  /// The same, taking the logits of `prediction` as exact. Unlike the above, it does not allow for their rounding.
  double lower_margin(const Prediction& prediction, Index label, double radius) const {
    const Index classes = constants_.rows();
    detail::require(std::ssize(prediction.logits) == classes && 0 <= label && label < classes,
                    "MarginConstants::lower_margin: label ", label, " and ", prediction.logits.size(),
                    " logits do not fit ", classes, " classes");
    std::vector<double> leads = prediction.logits;
    for (double& lead : leads) lead = detail::above(lead - prediction.logits[label]);
    return margin_from(leads, label, radius);
  }

 private:
  MarginConstants(const HostMonDeq& model, Eigen::MatrixXd constants)
      : model_(model),
        constants_(std::move(constants)),
        gain_(detail::above(1 / detail::to_vector(model.pixels.deviation).cwiseAbs().minCoeff())) {
    constants_.diagonal().setZero();
  }

  /// From an upper bound on each class's lead over `label` at the centre.
  double margin_from(const std::vector<double>& leads, Index label, double radius) const {
    using detail::above;
    detail::checked_radius<double>("MarginConstants::lower_margin", radius);
    double least = detail::infinity<double>;
    for (Index k = 0; k < constants_.rows(); ++k) {
      if (k == label) continue;
      const double margin = -above(leads[k] + above(above(constants_(label, k) * radius) * gain_));
      least = std::min(least, std::isfinite(margin) ? margin : -detail::infinity<double>);
    }
    return least;
  }

  HostMonDeq model_;
  Eigen::MatrixXd constants_;
  double gain_;  ///< the most by which normalisation stretches a distance
};

}  // namespace deept
