#pragma once

#include <vector>

#include <deept/backend/eigen.hpp>
#include <deept/networks/mondeq.hpp>
#include <deept/verify/mondeq/barrier.hpp>
#include <deept/verify/perturbation.hpp>

namespace deept {

/// What the semidefinite programs take: they run on the host, in float64.
using HostMonDeq = MonDeq<EigenBackend<double>>;
using HostTensor = Tensor<EigenBackend<double>>;

namespace detail::sdp {

inline void check_sizes(const char* function, const HostMonDeq& model) {
  const Index neurons = model.layer.feedback.size(), inputs = model.pixels.mean.size();
  const Shape &U = model.layer.input.weight.shape(), &C = model.classifier.weight.shape();
  require(U == Shape{neurons, inputs} && model.layer.input.bias.size() == neurons && C.columns() == neurons &&
              model.classifier.bias.size() == C.rows() && C.rows() >= 2 && model.pixels.deviation.size() == inputs,
          function, ": model does not lead from ", inputs, " inputs through ", neurons,
          " neurons to two classes or more: U has shape ", U, " and C has ", C);
}

/// `weights' z + offset`: by how much a rival's logit exceeds the label's. Each number was rounded once.
struct Lead {
  Vector weights;
  double offset;
};

/// A monDEQ on a region, as plain matrices: the deviation of `b` is `V delta` with `|delta| <= 1`, and
/// `logits = C z + c`. `drive.error` covers the rounding of `M`, `V` and the centre, so all three count as exact.
/// The region is the one that `region` gives, so clipping narrows an l-inf ball alone.
struct Problem {
  Problem(const char* function, const HostMonDeq& model, const HostTensor& input, const Perturbation& perturbation,
          double radius)
      : feedback(model.layer.feedback),
        norm(perturbation.norm),
        C(model.classifier.weight.matrix()),
        c(to_vector(model.classifier.bias)),
        moving(input, perturbation),
        pixels(to_vector(input)),
        reach(checked_radius<double>(function, radius) * moving.scales()) {
    check_sizes(function, model);
    require(input.size() == model.pixels.mean.size(), function, ": input has shape ", input.shape(),
            ", but the model takes ", model.pixels.mean.size(), " numbers");
    require(moving.balls().size() == 1 || norm == NormKind::linf, function, ": only one ball may move");
    if (perturbation.clip && norm == NormKind::linf) {
      for (Index j = 0; j < moving.size(); ++j) {
        double& pixel = pixels[moving.entries()[j]];
        const double lower = std::max(pixel - reach[j], 0.0), upper = std::min(pixel + reach[j], 1.0);
        pixel = (lower + upper) / 2;
        reach[j] = (upper - lower) / 2 + sum_error(0) * upper;
      }
    }
    Matrix U = model.layer.input.weight.matrix();
    const Vector deviation = to_vector(model.pixels.deviation), bias = to_vector(model.layer.input.bias);
    for (Index j = 0; j < U.cols(); ++j) U.col(j) /= deviation[j];
    const Vector mean = to_vector(model.pixels.mean), centre = image_of(U, pixels - mean) + bias;
    require<Error>(centre.allFinite(), function, ": the network overflows on this input");
    V = U(Eigen::indexing::all, moving.entries()) * reach.asDiagonal();
    Vector sizes = pixels.cwiseAbs() + mean.cwiseAbs();  // a pixel may have been rounded too, from a byte over 255
    sizes(moving.entries()) += reach;
    const Vector error = sum_error(U.cols()) * (absolute_image(U, sizes) + bias.cwiseAbs());
    drive = drive_of(feedback, centre, radii(V), error, U.cols());
  }

  /// The lead of every other class, in order. Throws unless `label` is a class.
  std::vector<Lead> leads(const char* function, Index label) const {
    require(0 <= label && label < c.size(), function, ": label ", label, " is not one of ", c.size(), " classes");
    std::vector<Lead> all;
    for (Index k = 0; k < c.size(); ++k) {
      if (k != label) all.push_back({(C.row(k) - C.row(label)).transpose(), c[k] - c[label]});
    }
    return all;
  }

  /// How far each entry of `generators delta` can move: its row's dual norm, rounded up.
  Vector radii(const Matrix& generators) const {
    if (!generators.allFinite()) return Vector::Constant(generators.rows(), infinity<double>);
    Vector sums = Vector::Zero(generators.rows());
    for (Index j = 0; j < generators.cols(); ++j) {
      const auto column = generators.col(j);
      if (norm == NormKind::l2) sums += column.cwiseAbs2();
      if (norm == NormKind::l1) sums = sums.cwiseMax(column.cwiseAbs());
      if (norm == NormKind::linf) sums += column.cwiseAbs();
    }
    for (double& sum : sums) sum = above(norm == NormKind::l2 ? std::sqrt(sum) : sum, generators.cols());
    return sums;
  }

  /// The zonotope of `equilibrium`, over the part of the region where `bounds` hold, or over all of it.
  EquilibriumBand band(const NeuronBounds& bounds) const {
    return tightest_band(
        feedback.matrix(), drive, [&](const Matrix& map) { return radii(product_of(map, V)); }, bounds);
  }
  EquilibriumBand band() const { return band(first_bounds(feedback.matrix(), drive)); }

  /// The coefficients of `delta` in `lead`, on that zonotope.
  Vector slope(const EquilibriumBand& band, const Lead& lead) const {
    return transposed_image_of(V, band.slope.cwiseProduct(transposed_image_of(band.inverse, lead.weights)));
  }

  /// An upper bound on `lead` on that zonotope.
  double upper_bound(const EquilibriumBand& band, const Lead& lead) const {
    const Vector pulled = transposed_image_of(band.inverse, lead.weights);
    const double radius =
        absolute_dot(pulled, band.h) + radii(slope(band, lead).transpose())[0] + absolute_dot(lead.weights, band.error);
    const double bound = lead.offset + pulled.dot(band.slope.cwiseProduct(drive.centre) + band.h) + radius +
                         drive.rounding * (radius + std::abs(lead.offset));
    return std::isfinite(bound) ? bound : infinity<double>;
  }

  MonotoneOperator feedback;
  NormKind norm;
  Matrix C;
  Vector c;
  MovingEntries moving;
  Vector pixels;  ///< the input at `delta = 0`
  Vector reach;   ///< how far `delta = 1` moves each moving pixel
  Matrix V;
  Drive drive;
};

}  // namespace detail::sdp
}  // namespace deept
