#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <tuple>
#include <vector>

#include <deept/backend/host/product.hpp>
#include <deept/verify/property/box_bounds.hpp>

namespace deept::detail::branching {

namespace tuning {
inline constexpr int slope_rounds = 4;
inline constexpr double first_slope_step = 0.5;
inline constexpr double slope_step_decay = 0.7;
}  // namespace tuning

using RowMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// `weights x + bias`. Entry `j` of the true layer is within `errors[j] max(1, |x|_inf)` of that, unless
/// `|x|_inf` reaches `overflows_at`.
struct DenseLayer {
  RowMatrix weights;
  Eigen::VectorXd bias;
  Eigen::VectorXd errors;
  double overflows_at = infinity<double>;
};

/// Dense layers with a ReLU after each but the last.
using ReluChain = std::vector<DenseLayer>;

/// Bounds a small chain by substituting backwards from every neuron, as CROWN does (docs/vnnlib.md). A search meets
/// millions of boxes, and in most of them few neurons can take both signs: only those are bounded again, and those that
/// are always 0 are left out of the products.
class ChainBounds final : public BoxBounds {
 public:
  /// Refers to `chain`.
  explicit ChainBounds(const ReluChain& chain) : chain_(chain), layers_(chain.size()) {
    Index widest = chain[0].weights.cols();
    for (std::size_t k = 0; k < chain.size(); ++k) {
      const RowMatrix& weights = chain[k].weights;
      neurons_ += weights.rows();
      widest = std::max(widest, weights.rows());
      layers_[k].row_sizes = weights.cwiseAbs().rowwise().sum();
      layers_[k].transposed.resize(weights.size());
      layers_[k].reach.resize(weights.rows(), chain[0].weights.cols());
    }
    for (auto* matrix : {&weights_, &spare_}) matrix->resize(widest * most_columns);
    for (Index i = 0; i < chain[0].weights.cols(); ++i) inputs_.push_back({.index = i});
  }

  Inheritance enter(const Box& box, const Inheritance& inherited) override {
    box_ = box;
    auto ends = std::make_shared<Eigen::VectorXd>(
        inherited ? *inherited : Eigen::VectorXd::Constant(2 * neurons_, infinity<double>));
    double* end = ends->data();  // of each neuron, upper bounds on minus it and on it
    double largest = std::max(box.lower.cwiseAbs().maxCoeff(), box.upper.cwiseAbs().maxCoeff());
    for (Index k = 0; k < std::ssize(layers_); end += 2 * chain_[k++].bias.size()) {
      measure(k, largest);
      if (k + 1 < std::ssize(layers_)) tighten(k, end);
      largest = relax(k, end);
    }
    return ends;
  }

  const Eigen::VectorXd& output_sizes() const override { return layers_.back().sizes; }
  Eigen::VectorXd output_noise() const override { return layers_.back().pads; }

  std::vector<Plane> planes_below(const std::vector<Objective>& objectives) override {
    std::vector<Plane> planes;
    for (const Objective& objective : objectives) planes.push_back(pull(objective));
    return planes;
  }

  Plane tuned_plane(const Objective& objective, const Box& part, Eigen::VectorXd& blame) override {
    Plane best = pull(objective), plane = best;
    double highest = least(best, part), step = tuning::first_slope_step;
    for (int round = 0; round < tuning::slope_rounds && highest <= 0; ++round, step *= tuning::slope_step_decay) {
      push(lowest_corner(plane, part), step);
      plane = pull(objective);
      if (const double low = least(plane, part); low > highest) std::tie(best, highest) = std::pair(plane, low);
    }
    if (highest <= 0) add_blame(blame);
    return best;
  }

  Eigen::VectorXd outputs_at(const Eigen::VectorXd& x) override {
    return forward(x, [](Neuron&, double z, bool last) { return last ? z : std::max(z, 0.0); });
  }

 private:
  static constexpr Index most_columns = 64;

  /// `below z <= relu(z) <= above z + lift` on the box. `pad` bounds all the rounding that comes with the neuron.
  struct Neuron {
    Index index = 0;
    double bias = 0;
    double pad = 0;
    double below = 1;
    double above = 1;
    double lift = 0;
    double weight = 0;  ///< in the last objective that was pulled
  };

  struct Layer {
    Eigen::VectorXd row_sizes;
    Eigen::VectorXd sizes;  ///< of the terms of each neuron's sum
    Eigen::VectorXd pads;
    std::vector<Neuron> live;    ///< those that are not always 0
    Eigen::VectorXd transposed;  ///< the weights between live neurons, with a row for each of the layer before
    RowMatrix reach;             ///< for a neuron of both signs, how far each input moves it
  };

  const std::vector<Neuron>& before(Index k) const { return k == 0 ? inputs_ : layers_[k - 1].live; }

  /// The sum behind a bound has three terms for each neuron, and a product at most one for each input or neuron.
  double share_lost() const { return sum_error(3 * neurons_ + box_.size()); }

  /// Sizes are kept to where an underflow in the weight on them is harmless.
  void measure(Index k, double largest_input) {
    Layer& layer = layers_[k];
    const double largest =
        largest_input < std::min(0x1p200, chain_[k].overflows_at) ? std::max(largest_input, 1.0) : infinity<double>;
    layer.sizes = largest * (layer.row_sizes + chain_[k].errors) + chain_[k].bias.cwiseAbs();
    layer.pads = (share_lost() * layer.sizes + 2 * largest * chain_[k].errors).array() + underflow_error;
  }

  /// Bounds the neurons of layer `k` that may still take both signs.
  void tighten(Index k, double* end) {
    chosen_.clear();
    for (Index j = 0; j < chain_[k].bias.size(); ++j) {
      if (end[2 * j] > 0 && end[2 * j + 1] > 0) chosen_.push_back(j);
    }
    const auto& from = before(k);
    for (Index first = 0; first < std::ssize(chosen_); first += most_columns / 2) {
      const Index columns = std::min(2 * (std::ssize(chosen_) - first), most_columns);
      for (Index c = 0; c < columns; ++c) {
        const Index j = chosen_[first + c / 2];
        const double sign = c % 2 == 0 ? 1 : -1, *row = &chain_[k].weights(j, 0);
        offsets_[c] = sign * chain_[k].bias[j] - layers_[k].pads[j];
        for (Index i = 0; i < std::ssize(from); ++i) weights_[i * columns + c] = sign * row[from[i].index];
      }
      for (Index layer = k - 1; layer >= 0; --layer) substitute(layer, columns);
      for (Index c = 0; c < columns; ++c) {
        const Index j = chosen_[first + c / 2];
        const auto slope = [&](Index i) { return weights_[i * columns + c]; };
        end[2 * j + c % 2] = std::min(end[2 * j + c % 2], -least(slope, offsets_[c], box_));
        for (Index i = 0; i < box_.size(); ++i)
          layers_[k].reach(j, i) = (c % 2 == 0 ? 0 : layers_[k].reach(j, i)) + std::abs(slope(i)) * box_.radius(i);
      }
    }
  }

  /// Chooses the lines of layer `k` and gathers its weights. Returns a bound on its results.
  double relax(Index k, const double* end) {
    Layer& layer = layers_[k];
    const bool last = k + 1 == std::ssize(layers_);
    double largest = 0;
    layer.live.clear();
    for (Index j = 0; j < chain_[k].bias.size(); ++j) {
      const double down = end[2 * j], up = end[2 * j + 1];
      if (up <= 0) continue;
      largest = std::max(largest, up);
      Neuron& n = layer.live.emplace_back(Neuron{j, chain_[k].bias[j], layer.pads[j]});
      if (last || down <= 0) continue;
      n.above = up / (up + down);
      n.below = up > down ? 1 : 0;
      n.lift = n.above * down + underflow_error;
      n.pad += share_lost() * (up + down);
    }
    double* to = layer.transposed.data();
    for (const Neuron& from : before(k)) {
      for (const Neuron& n : layer.live) *to++ = chain_[k].weights(n.index, from.index);
    }
    return largest;
  }

  /// Turns columns of weights on the results of layer `k` into weights on its inputs, with offsets.
  void substitute(Index k, Index columns) {
    Layer& layer = layers_[k];
    const Index depth = std::ssize(layer.live), rows = std::ssize(before(k));
    for (Index j = 0; j < depth; ++j) {
      const Neuron n = layer.live[j];
      double *row = &weights_[j * columns], *offset = offsets_.data();
      layer.live[j].weight = row[0];
      DEEPT_OMP(simd)
      for (Index c = 0; c < columns; ++c) {
        const double weight = row[c], negative = weight < 0 ? weight : 0;
        row[c] = weight * (weight < 0 ? n.above : n.below);
        offset[c] += row[c] * n.bias + negative * n.lift - std::abs(weight) * n.pad;
      }
    }
    if (columns == 1 || depth == 0) {
      spare_.head(rows * columns).setZero();
      if (depth > 0) spare_.head(rows).noalias() += matrix_of(k) * weights_.head(depth);
    } else if (rows > 0) {
      multiply_on_this_thread<double>({.rows = rows,
                                       .columns = columns,
                                       .depth = depth,
                                       .a = {layer.transposed.data(), depth},
                                       .b = {weights_.data(), columns},
                                       .c = {spare_.data(), columns}});
    }
    weights_.swap(spare_);
  }

  Eigen::Map<const RowMatrix> matrix_of(Index k) const {
    return {layers_[k].transposed.data(), std::ssize(before(k)), std::ssize(layers_[k].live)};
  }

  Plane pull(const Objective& objective) {
    weights_.head(objective.outputs.size()) = objective.outputs;
    offsets_[0] = 0;
    for (Index k = std::ssize(layers_) - 1; k >= 0; --k) substitute(k, 1);
    return sum_of({weights_.head(box_.size()), offsets_[0]}, objective.inputs, box_);
  }

  template <class Activate>
  Eigen::VectorXd forward(const Eigen::VectorXd& x, Activate activate) {
    weights_.head(x.size()) = x;
    for (Index k = 0; k < std::ssize(layers_); ++k) {
      auto& live = layers_[k].live;
      spare_.head(std::ssize(live)).noalias() = matrix_of(k).transpose() * weights_.head(std::ssize(before(k)));
      for (Index j = 0; j < std::ssize(live); ++j)
        weights_[j] = activate(live[j], spare_[j] + live[j].bias, k + 1 == std::ssize(layers_));
    }
    return weights_.head(std::ssize(layers_.back().live));
  }

  /// Follows the lines that the last objective used from `x`, and tilts each lower one up where it is met.
  void push(const Eigen::VectorXd& x, double step) {
    forward(x, [&](Neuron& n, double z, bool) {
      if (n.weight < 0 || n.lift == 0) return n.above * z + n.lift;
      const double value = n.below * z;
      n.below = std::clamp(n.below + (z > 0 ? step : -step), 0.0, 1.0);
      return value;
    });
  }

  /// A neuron's relaxation is blamed on the inputs as far as they move it.
  void add_blame(Eigen::VectorXd& blame) const {
    for (const Layer& layer : layers_) {
      for (const Neuron& n : layer.live) {
        const auto reach = layer.reach.row(n.index);
        if (n.lift > 0) blame += std::abs(n.weight) * n.lift / (reach.sum() + underflow_error) * reach.transpose();
      }
    }
  }

  const ReluChain& chain_;
  Index neurons_ = 0;
  std::vector<Neuron> inputs_;
  std::vector<Layer> layers_;
  Box box_;
  std::vector<Index> chosen_;
  Eigen::VectorXd weights_;  // row-major, with a column for each bound
  Eigen::VectorXd spare_;
  std::array<double, most_columns> offsets_{};
};

}  // namespace deept::detail::branching
