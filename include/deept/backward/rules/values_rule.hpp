#pragma once

#include <Eigen/Core>

#include <deept/backend/host/product.hpp>
#include <deept/domain/history/sweep.hpp>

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
        origin_(std::move(origin)) {
    if (origin_) drop_idle_corners();
  }

  template <Backend B>
  Buffer<B> pull(const Buffer<B>& weights, Sweep<B>& sweep) const {
    sweep.read_later({weights}, [this, &sweep](Index walk, auto read) { charge(read[0], sweep.state(walk)); });
    return weights;
  }

  template <Backend B>
  Buffer<B> push(const Buffer<B>& dx, Sweep<B>& sweep) const {
    return plus(dx, sweep.columns([&](Index walk) { return worst_remainder(sweep.state(walk)); }));
  }

 private:
  void charge(const Eigen::VectorXd& weights, BackwardState& state) const {
    const Notes& notes = state.notes[this] = {weights, worst_in_ellipsoids(weights, state)};
    state.constant += weights.dot(notes.worst);
    if (!at_corners(state)) return;
    Eigen::VectorXd costs = Eigen::VectorXd::Zero(origin_->symbols());
    for_each_term(corners_, weights, [&](const Term& term) {
      const std::vector<Index>& symbols = symbols_of_[term.token];
      for (Index k = 0; k < std::ssize(symbols); ++k) costs[symbols[k]] += term.factor * std::abs(term.image[k]);
    });
    state.input.add_at_corners([&](Index k) { return costs[k % costs.size()]; });
  }

  Eigen::VectorXd worst_remainder(BackwardState& state) const {
    Notes notes = std::exchange(state.notes.at(this), {});
    const Eigen::VectorXd& weights = notes.weights;
    Eigen::VectorXd dy = std::move(notes.worst);
    if (!at_corners(state)) return dy;
    for_each_term(corners_, weights, [&](const Term& term) {
      for (const auto& corner : state.input.worst_corners()) {
        const Index column = column_of_(term.token, corner.symbol);
        if (column < 0) continue;
        const double share = std::copysign(corner.share * term.factor, term.image[column]);
        for (Index k = 0; k < size_; ++k) dy[term.first + k] -= share * term.matrix[k * corners_.width + column];
      }
    });
    return dy;
  }

  /// One token's part in the result for one query and head.
  struct Term {
    Index first;  ///< where that result's entries, and their weights, begin
    Index token;
    double factor;
    const double* matrix;
    const double* image;  ///< the weights times the matrix
  };

  /// Keeps for each token only the columns of `corners_` that move it. An image's patch has few of the pixels.
  void drop_idle_corners() {
    const Index rows = heads_ * size_, width = corners_.width;
    const auto all = Eigen::MatrixXd::Map(corners_.matrices.data(), width, tokens_ * rows);
    symbols_of_.resize(tokens_);
    column_of_.setConstant(tokens_, width, -1);
    Index widest = 1;
    for (Index j = 0; j < tokens_; ++j) {
      Eigen::VectorXd sizes = Eigen::VectorXd::Zero(width);
      for (Index row = j * rows; row < (j + 1) * rows; ++row) sizes += all.col(row).cwiseAbs();
      for (Index s = 0; s < width; ++s) {
        if (sizes[s] == 0) continue;
        column_of_(j, s) = std::ssize(symbols_of_[j]);
        symbols_of_[j].push_back(s);
      }
      widest = std::max(widest, std::ssize(symbols_of_[j]));
    }
    Eigen::VectorXd kept = Eigen::VectorXd::Zero(tokens_ * rows * widest);
    for (Index row = 0; row < tokens_ * rows; ++row) {
      Index place = row * widest;
      for (const Index s : symbols_of_[row / rows]) kept[place++] = all(s, row);
    }
    corners_.matrices = std::move(kept);
    corners_.width = widest;
  }

  bool at_corners(const BackwardState& state) const { return origin_ && state.input.origin() == origin_.get(); }

  template <class Visit>
  void for_each_term(const Terms& terms, const Eigen::VectorXd& weights, Visit visit) const {
    const Index width = terms.width, area = size_ * width;
    Eigen::VectorXd images(queries_ * width);
    for (Index h = 0; h < heads_; ++h) {
      for (Index j = 0; j < tokens_; ++j) {
        const double* matrix = terms.matrices.data() + (j * heads_ + h) * area;
        if (queries_ == 1) {
          images.noalias() = Eigen::MatrixXd::Map(matrix, width, size_) * weights.segment(h * size_, size_);
        } else {
          multiply_on_host<double>({.rows = queries_,
                                    .columns = width,
                                    .depth = size_,
                                    .a = {weights.data() + h * size_, heads_ * size_},
                                    .b = {matrix, width},
                                    .c = {images.data(), width}});
        }
        for (Index i = 0; i < queries_; ++i)
          visit(Term{(i * heads_ + h) * size_, j, terms.factors[(h * queries_ + i) * tokens_ + j], matrix,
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
  std::vector<std::vector<Index>> symbols_of_;  // each token's columns of `corners_`
  Eigen::MatrixX<Index> column_of_;             // each token and symbol, or -1
};

}  // namespace deept::detail
