#pragma once

#include <Eigen/Core>

#include <deept/backend/host/product.hpp>
#include <deept/domain/history/backward_state.hpp>

namespace deept::detail {

/// The remainder of attention's weights times its values, in a backward pass. For query `i` and head `h` it is the sum
/// over tokens `j` of a factor times a point of that token's ellipsoids. The forward pass wraps the sum in one
/// ellipsoid; knowing the weights, each term can be charged just its own extent along them.
class ValuesRule final : public Rule {
 public:
  /// Factors for each `(head, query, token)`, and for each `(token, head)` a row-major matrix with a row for each
  /// feature of the head.
  struct Terms {
    Eigen::VectorXd factors;
    Eigen::VectorXd matrices;
    Index width = 0;
  };

  /// The matrices of `errors` and `input` are ellipsoids. Those of `corners` are the generators of `origin`, one l1
  /// ball, and take the place of `input` when the pass can charge each corner its own cost. `origin` may be null.
  ValuesRule(Index heads, Terms errors, Terms input, Terms corners, OriginPtr origin)
      : heads_(heads),
        size_(errors.width),
        tokens_(errors.matrices.size() / (heads * size_ * size_)),
        queries_(errors.factors.size() / (heads * tokens_)),
        errors_(std::move(errors)),
        input_(std::move(input)),
        corners_(std::move(corners)),
        origin_(std::move(origin)) {}

  Eigen::VectorXd pull(const Eigen::VectorXd& weights, BackwardState& state) const override {
    state.constant += weights.dot(worst_in_ellipsoids(weights, state));
    if (!at_corners(state)) return weights;
    Eigen::VectorXd costs = Eigen::VectorXd::Zero(corners_.width);
    for_each_term(corners_, weights, [&](const Term& term) {
      DEEPT_OMP(simd)
      for (Index s = 0; s < corners_.width; ++s) costs[s] += term.factor * std::abs(term.image[s]);
    });
    state.input.add_at_corners([&](Index k) { return costs[k % costs.size()]; });
    return weights;
  }

  Eigen::VectorXd push(const Eigen::VectorXd& dx, const Eigen::VectorXd& weights, BackwardState& state) const override {
    Eigen::VectorXd dy = dx + worst_in_ellipsoids(weights, state);
    if (!at_corners(state)) return dy;
    for_each_term(corners_, weights, [&](const Term& term) {
      for (const auto& corner : state.input.worst_corners()) {
        const double share = std::copysign(corner.share * term.factor, term.image[corner.symbol]);
        for (Index k = 0; k < size_; ++k) dy[term.first + k] -= share * term.matrix[k * corners_.width + corner.symbol];
      }
    });
    return dy;
  }

 private:
  /// One token's part in the result for one query and head.
  struct Term {
    Index first;  ///< where that result's entries, and their weights, begin
    double factor;
    const double* matrix;
    const double* image;  ///< the weights times the matrix
  };

  bool at_corners(const BackwardState& state) const { return origin_ && state.input.origin() == origin_.get(); }

  template <class Visit>
  void for_each_term(const Terms& terms, const Eigen::VectorXd& weights, Visit visit) const {
    const Index width = terms.width, area = size_ * width;
    Eigen::VectorXd images(queries_ * width);
    for (Index h = 0; h < heads_; ++h) {
      for (Index j = 0; j < tokens_; ++j) {
        const double* matrix = terms.matrices.data() + (j * heads_ + h) * area;
        multiply_on_host<double>({.rows = queries_,
                                  .columns = width,
                                  .depth = size_,
                                  .a = {weights.data() + h * size_, heads_ * size_},
                                  .b = {matrix, width},
                                  .c = {images.data(), width}});
        for (Index i = 0; i < queries_; ++i)
          visit(Term{(i * heads_ + h) * size_, terms.factors[(h * queries_ + i) * tokens_ + j], matrix,
                     &images[i * width]});
      }
    }
  }

  /// The point of an ellipsoid `Q` that goes farthest against `L` is `-Q L / sqrt(L' Q L)`.
  Eigen::VectorXd worst_in_ellipsoids(const Eigen::VectorXd& weights, const BackwardState& state) const {
    Eigen::VectorXd worst = Eigen::VectorXd::Zero(weights.size());
    const auto add = [&](const Term& term) {
      const auto image = Eigen::VectorXd::Map(term.image, size_);
      const double extent = std::sqrt(image.dot(weights.segment(term.first, size_)));
      if (std::isinf(extent)) worst[term.first] = not_a_number<double>;
      if (extent != 0) worst.segment(term.first, size_) -= term.factor / extent * image;
    };
    for_each_term(errors_, weights, add);
    if (!at_corners(state)) for_each_term(input_, weights, add);
    return worst;
  }

  Index heads_;
  Index size_;
  Index tokens_;
  Index queries_;
  Terms errors_;
  Terms input_;
  Terms corners_;
  OriginPtr origin_;
};

}  // namespace deept::detail
