#pragma once

#include <utility>
#include <vector>

#include <deept/verify/mondeq/problem.hpp>
#include <deept/verify/mondeq/shapes.hpp>

// The dual of Shor's relaxation. Stack the unknowns that can be non-zero as `v = (z, w)`, so that
// `p = V delta = N v - centre` with `N = [M, -I]`. Every equilibrium in the region has
//
//     1 - p' K^-1 p >= 0,    v_j (1 - v_j / bound_j) >= 0,    -z_i w_i = 0.
//
// Add these to the lead, with multipliers `y = (s, alpha, t)` of which `s` and `alpha` are positive. The sum `L(v)` has
// a quadratic part `-v' Q v`. If Cholesky shows `Q > 0`, its maximum `f` bounds the lead, whatever `y` is.
//
// With no lead, every equilibrium has `L(v) >= 0`, so the logits lie in an ellipsoid of shape `f C Q^-1 C'`. Minimising
// `f + log det(C Q^-1 C') / classes`, which is convex, makes its volume least.
//
// The search ignores rounding. Only `best_bound` and `ellipsoid` are proofs, and docs/mondeq.md gives their argument.

namespace deept::detail::sdp {

namespace tuning {
inline constexpr double shape_ridge = 1e-10;  ///< for logits that move together
inline constexpr double least_shape_ridge = 1e-30;
}  // namespace tuning

class ShorDual final : public BarrierProblem {
 public:
  /// Bounds may be infinite. A null `lead` asks for the ellipsoid. Call `set_cover` next.
  ShorDual(const Problem& problem, const NeuronBounds& bounds, const Lead* lead) : c_(problem.c) {
    const Matrix& M = problem.feedback.matrix();
    const Index n = M.rows();
    const Matrix outputs = lead ? Matrix(lead->weights.transpose()) : problem.C;
    const Drive& drive = problem.drive;
    const Vector &z0 = drive.z, w0 = image_of(M, z0) - drive.centre;
    const Vector z_reach = Vector::Constant(n, drive.reach), w_terms = absolute_image(M, z0) + drive.centre.cwiseAbs();
    const Vector w_reach = absolute_image(M, z_reach) + drive.radii + drive.rounding * w_terms;

    std::vector<Term> products;
    const auto keep = [&](Index neuron, bool is_z) {
      const Index place = std::ssize(terms_);
      const double bound = (is_z ? bounds.z : bounds.w)[neuron];
      terms_.push_back({place, place, 1, bound > 0 ? 1 / bound : 0, neuron, is_z});
      return place;
    };
    for (Index i = 0; i < n; ++i) {
      if (bounds.z[i] == 0) {
        keep(i, false);
      } else if (const Index z = keep(i, true); bounds.w[i] != 0) {
        products.push_back({z, keep(i, false), 0, 1, i, false});
      }
    }
    N_.setZero(n, std::ssize(terms_));
    C_.setZero(outputs.rows(), order());
    start_.resize(order());
    extent_.resize(order());
    for (const Term& term : terms_) {
      start_[term.a] = (term.is_z ? z0 : w0)[term.neuron];
      const double start = std::abs(start_[term.a]), reach = (term.is_z ? z_reach : w_reach)[term.neuron];
      extent_[term.a] = start + std::min(start + reach, (term.is_z ? bounds.z : bounds.w)[term.neuron]);
      N_(term.neuron, term.a) = -1;
      if (!term.is_z) continue;
      N_.col(term.a) = M.col(term.neuron);
      C_.col(term.a) = outputs.col(term.neuron);
    }
    terms_.insert(terms_.end(), products.begin(), products.end());
    start_p_ = image_of(N_, start_) - drive.centre;
    centre_size_ = drive.centre.cwiseAbs();
    // A tiny region also needs room for the rounding of `p`, or the search would take it for empty.
    room_ = norm_above(drive.error + drive.rounding * w_terms);
    lead_ = {Vector::Zero(order()), 0};
    if (lead) lead_ = {std::exchange(C_, {}).transpose(), lead->offset};
  }

  Index order() const { return N_.cols(); }

  /// False if `K` cannot be factored.
  bool set_cover(const Matrix& K) {
    K_ = shape_within(K, room_);
    // A thin `K` makes the diagonal of `Q` huge, and with it the shift that proves `Q > 0`. This ridge costs about as
    // much as the shift that it leaves.
    const double ridge =
        std::sqrt(static_cast<double>(K.rows()) * diagonal_share(order(), order())) * K_.diagonal().mean();
    Cholesky cholesky;
    Matrix thinner = K_;
    thinner.diagonal().array() -= ridge;
    if (!cholesky.factor(std::move(thinner))) K_.diagonal().array() += ridge;
    if (!cholesky.factor(K_)) return false;
    whiten_ = cholesky.inverse_root().transpose();
    R_ = product_of(whiten_, N_);
    start_r_ = image_of(whiten_, start_p_);
    P_ = gram_of(R_.transpose());

    // Every `p` is `F xi` for this factor `F` and some `|xi|_2 <= 1`, so `|H p| <= 1 + |H F - I|` for the computed `H`.
    Matrix residual = product_of(whiten_, cholesky.lower());
    residual.diagonal().array() -= 1;
    const Vector ones = Vector::Ones(K.rows());
    const Vector terms = absolute_image(whiten_, absolute_image(cholesky.lower(), ones));
    ball_ = above(1 + norm_above(absolute_image(residual, ones) + sum_error(K.rows()) * terms, K.rows()));
    return true;
  }

  /// Feasible multipliers: `Q > 0` holds for `t < 4 s / lambda_max(sym(M)^-1 K)`, by monotonicity.
  Vector first_multipliers(const Matrix& M, double s, double mu) const {
    const Matrix ratio = product_of(inverted((M + M.transpose()) / 2), K_);
    Vector y = Vector::Constant(1 + std::ssize(terms_), 2 * s / std::sqrt(ratio.cwiseProduct(ratio.transpose()).sum()));
    y[0] = s;
    for (Index j = 0; j < order(); ++j) {
      const Index i = terms_[j].neuron;
      const double spread = std::sqrt(K_(i, i)) / (terms_[j].is_z ? M(i, i) : 1);
      y[1 + j] = mu / (spread + (terms_[j].product == 0 ? std::abs(start_[j]) : 0));
    }
    // Without neuron bounds, `alpha` must cancel the slope of `t z w`, which is huge for a small region.
    for (Index k = order(); k < std::ssize(terms_); ++k) {
      const Index z = terms_[k].a, w = terms_[k].b;
      if (terms_[z].product == 0) y[1 + z] += y[1 + k] * std::abs(start_[w]);
      if (terms_[w].product == 0) y[1 + w] += y[1 + k] * std::abs(start_[z]);
    }
    return y;
  }

  /// The least bound that any feasible multipliers have proved so far.
  double best_bound() const { return best_; }

  // What follows is about the last evaluation, which must have been feasible.

  /// `f`, as the search sees it.
  double estimate() const { return f_; }

  /// The centre and shape of an ellipsoid that holds the logits. With `Q >= F F'`, every step `d` from the maximiser to
  /// an equilibrium has `|F' d - u|^2 <= f`, and `C d = Y F' d` for `Y = C F'^-1`.
  std::pair<Vector, Matrix> ellipsoid() const {
    const Vector size = sizes();
    const Vector terms =
        absolute_image(C_, size) + c_.cwiseAbs() + absolute_image(Y_, absolute_image(Q_.lower().transpose(), size));
    const double radius = above(std::sqrt(proved_bound()) + norm_above(u_));
    const Matrix shape = shape_around(radius * Y_, Vector::Ones(order()));
    return {image_of(C_, v_) + c_, shape_within(shape, sum_error(2 * order()) * norm_above(terms))};
  }

  /// `K^-1 p` at the maximiser of `L`.
  Vector pulled() const { return transposed_image_of(whiten_, r_); }

  /// `K^-1 E[p p'] K^-1` under the primal solution. Needs `centre` to have succeeded.
  Matrix moment() const { return product_of(product_of(whiten_.transpose(), gram_of(r_) + spread_), whiten_); }

  /// The unstable neuron whose `z w = 0` the maximiser of `L` breaks at most cost, or -1 if there is none.
  Index worst_neuron(const Vector& y) const {
    Index worst = -1;
    double most = -infinity<double>;
    for (Index k = order(); k < std::ssize(terms_); ++k) {
      const double cost = std::abs(y[1 + k]) * v_[terms_[k].a] * v_[terms_[k].b];
      if (cost > most) std::tie(most, worst) = std::pair(cost, terms_[k].neuron);
    }
    return worst;
  }

 private:
  /// The constraint `linear v_a - product v_a v_b`.
  struct Term {
    Index a, b;
    double linear, product;
    Index neuron;
    bool is_z;

    double value(const Vector& v) const { return (linear - product * v[b]) * v[a]; }
    double slope_a(const Vector& v) const { return linear - product * v[b]; }
    double slope_b(const Vector& v) const { return -product * v[a]; }
  };

  /// Bounds each entry of any equilibrium, of the maximiser, and of the steps between those and `start`.
  Vector sizes() const { return extent_ + step_.cwiseAbs(); }

  /// An upper bound on `f` that allows for all rounding, or infinity.
  double proved_bound() const {
    const Index n = order();
    const double share = sum_error(2 * n), s = y_[0];
    const Vector size = sizes();
    // The ball in which the computed `r + R (v - maximiser)` lies.
    const Vector r_terms = absolute_image(whiten_, centre_size_ + absolute_image(N_, size));
    const double ball = above(ball_ + share * norm_above(r_terms)), excess = s * (ball * ball - 1);
    // The terms of `L` at the maximiser, of its gradient there times any step, and of the substitution.
    double terms = std::abs(lead_.offset) + absolute_dot(lead_.weights, size) +
                   s * (ball * ball + absolute_dot(r_, r_) + 2 * absolute_dot(r_, absolute_image(R_, size))) +
                   absolute_dot(u_, u_) + 2 * absolute_dot(absolute_image(Q_.lower(), u_), size);
    for (Index k = 1; const Term& term : terms_)
      terms += std::abs(y_[k++]) * (term.linear + term.product * size[term.b]) * size[term.a];
    const double bound = above(f_ + excess + share * terms);
    return std::isfinite(bound) ? bound : infinity<double>;
  }

  Index positive() const override { return 1 + order(); }

  /// Moves to `start + step`, and returns `L` and its gradient there.
  std::pair<double, Vector> move_to(const Vector& y, const Vector& step) {
    v_ = start_ + step;
    r_ = start_r_ + image_of(R_, step);
    double value = lead_.offset + lead_.weights.dot(v_) + y[0] * (1 - r_.squaredNorm());
    Vector gradient = lead_.weights - 2 * y[0] * transposed_image_of(R_, r_);
    for (Index k = 1; const Term& term : terms_) {
      value += y[k] * term.value(v_);
      gradient[term.a] += y[k] * term.slope_a(v_);
      gradient[term.b] += y[k++] * term.slope_b(v_);
    }
    return {value, gradient};
  }

  double evaluate(const Vector& y, double mu) override {
    y_ = y;
    Matrix Q = y[0] * P_;
    for (Index k = 1; const Term& term : terms_) {
      Q(term.a, term.b) += y[k] * term.product / 2;
      Q(term.b, term.a) += y[k++] * term.product / 2;
    }
    Q.diagonal().array() -= y[0] * underflow_error;  // for underflow in `P`
    if (!Q_.factor_strictly(std::move(Q))) return infinity<double>;
    // With `Q >= F F'`, `f <= L + |u|^2` at any point, for `u = F^-1 gradient / 2`. At the computed maximiser nothing
    // large cancels in it.
    step_ = Q_.solve(move_to(y, Vector::Zero(order())).second / 2);
    const auto [value, gradient] = move_to(y, step_);
    u_ = Q_.whitened(gradient / 2);
    f_ = value + u_.squaredNorm();
    if (!std::isfinite(f_)) return infinity<double>;
    if (f_ < best_) best_ = std::min(best_, proved_bound());
    if (C_.size() == 0) return f_ - mu * Q_.log_determinant();

    Y_ = Q_.whitened_rows(C_);
    Matrix shape = gram_of(Y_);
    if (ridge_ == 0) ridge_ = tuning::shape_ridge * shape.diagonal().mean() + tuning::least_shape_ridge;
    shape.diagonal().array() += ridge_;
    if (!shape_.factor(std::move(shape))) return infinity<double>;
    return f_ - mu * Q_.log_determinant() + shape_.log_determinant() / static_cast<double>(C_.rows());
  }

  void differentiate(double mu, Derivatives& result) override {
    const Index count = std::ssize(terms_);
    const Matrix S = Q_.inverse();

    // The gradient of `f` is the constraints' values, and its Hessian `J Q^-1 J' / 2` for their Jacobian `J`.
    Vector slope_a(count), slope_b(count);
    for (Index k = 0; k < count; ++k) {
      slope_a[k] = terms_[k].slope_a(v_);
      slope_b[k] = terms_[k].slope_b(v_);
      result.gradient[1 + k] = terms_[k].value(v_);
    }
    const Vector ball_slope = -2 * transposed_image_of(R_, r_);
    Vector pushed = image_of(S, ball_slope);
    result.gradient[0] = 1 - r_.squaredNorm();
    result.hessian(0, 0) = ball_slope.dot(pushed) / 2;
    for (Index k = -1; k < count; ++k) {
      if (k >= 0) pushed = slope_a[k] * S.col(terms_[k].a) + slope_b[k] * S.col(terms_[k].b);
      for (Index l = std::max<Index>(k, 0); l < count; ++l)
        result.hessian(1 + l, 1 + k) = (slope_a[l] * pushed[terms_[l].a] + slope_b[l] * pushed[terms_[l].b]) / 2;
    }

    spread_.setZero(R_.rows(), R_.rows());
    const double volume = C_.size() == 0 ? 0 : 1 / static_cast<double>(C_.rows());
    const Vector before = result.gradient;
    add_log_determinant(S, mu + volume, result);
    result.drift = (result.gradient - before) / (mu + volume);
    // Up to a constant, `log det(C Q^-1 C' + ridge) = log det(Q + C'C / ridge) - log det Q`.
    if (volume > 0)
      add_log_determinant(S - gram_of(shape_.whitened_rows(product_of(S, C_.transpose()))), -volume, result);
  }

  /// Adds the derivatives of `-weight log det(Q + constant)`, whose inverse is `S`: `-tr(S Q_a)` and `tr(S Q_a S Q_b)`.
  void add_log_determinant(const Matrix& S, double weight, Derivatives& to) {
    const Matrix RS = product_of(R_, S), RSR = symmetric_product_of(RS, R_);
    spread_ += weight * RSR;
    to.gradient[0] -= weight * RSR.trace();
    to.hessian(0, 0) += weight * RSR.squaredNorm();
    for (Index k = 0; k < std::ssize(terms_); ++k) {
      const Term& one = terms_[k];
      if (one.product == 0) continue;
      const double scale = weight * one.product;
      to.gradient[1 + k] -= scale * S(one.a, one.b);
      to.hessian(1 + k, 0) += scale * RS.col(one.a).dot(RS.col(one.b));
      for (Index l = k; l < std::ssize(terms_); ++l) {
        const Term& other = terms_[l];
        to.hessian(1 + l, 1 + k) +=
            scale * other.product / 2 * (S(other.a, one.a) * S(other.b, one.b) + S(other.b, one.a) * S(other.a, one.b));
      }
    }
  }

  std::vector<Term> terms_;  ///< one for each unknown, then one for each unstable neuron
  Lead lead_;
  Matrix N_, C_, K_;
  Vector c_, centre_size_;
  Vector start_, start_p_;  ///< `v` and `p` near the region's centre, about which `L` is expanded
  Vector extent_;           ///< `|start|` plus a bound on `v`
  Matrix whiten_, R_, P_;   ///< `H = K^-1/2`, `H N` and `N' K^-1 N`
  Vector start_r_;
  double room_, ball_ = 1;  ///< bounds on `|p - V delta|` and `|H p|`

  Cholesky Q_, shape_;
  Vector y_, step_, v_, r_, u_;  ///< the multipliers; the maximiser `v = start + step`, and `H p` there
  Matrix spread_, Y_;
  double f_ = infinity<double>, best_ = infinity<double>, ridge_ = 0;
};

}  // namespace deept::detail::sdp
