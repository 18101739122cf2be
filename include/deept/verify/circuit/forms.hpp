#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include <deept/verify/circuit/relaxed.hpp>
#include <deept/verify/circuit/sparse_rows.hpp>

namespace deept::detail::circuit {

namespace tuning {
inline constexpr Index most_input_symbols = 63;
inline constexpr Index most_symbols = 255;
inline constexpr Index most_form_numbers = Index{1} << 23;
inline constexpr Index work_worth_symbols = Index{1} << 20;  ///< below this, backward passes are cheaper
}  // namespace tuning

/// A small zonotope for each variable: a centre, a coefficient for each symbol, and an interval for the rest. It shows
/// at little cost that most gates are linear, so that few need a backward pass. With many free inputs there are no
/// symbols, and it is interval arithmetic.
class Forms {
 public:
  /// The two that follow the circuit's variables are for a gate's operands.
  explicit Forms(const Relaxed& relaxed)
      : relaxed_(relaxed),
        share_(relaxed.circuit.share_lost),
        numbers_(relaxed.circuit.size() + 2),
        rests_(relaxed.circuit.size() + 2),
        sizes_(rests_.size()) {}

  Variable operand(Index which) const { return static_cast<Variable>(relaxed_.circuit.size() + which); }

  /// Starts a box with so many free inputs. Returns whether the forms of constants are still there.
  bool restart(Index free_inputs) {
    const Circuit& circuit = relaxed_.circuit;
    inputs_ = free_inputs <= tuning::most_input_symbols ? free_inputs : 0;
    const bool has_errors = inputs_ > 0 && circuit.work > tuning::work_worth_symbols;
    const Index stride = in_lanes(
        1 +
        std::max(inputs_, has_errors ? std::min(tuning::most_symbols, tuning::most_form_numbers / circuit.size()) : 0));
    used_ = 1;
    may_add_errors_ = has_errors;
    if (stride == stride_) return true;
    numbers_.restart(stride_ = stride);
    return false;
  }

  bool has_symbols() const { return inputs_ > 0; }

  void set_input(Variable v, const Interval& range, bool is_free) {
    set_interval(v, range);
    if (is_free && has_symbols()) numbers_[v][used_++] = std::exchange(rests_[v], 0);
  }

  void set_interval(Variable v, const Interval& range) {
    sizes_[v] = range.magnitude() * length_padding<double>;
    cleared(v)[0] = range.low / 2 + range.high / 2;
    rests_[v] = range.high / 2 - range.low / 2 + sum_error(0) * sizes_[v];
  }

  /// `x` as operand `which`.
  Interval set_operand(Index which, const Expression& x) {
    const Variable v = operand(which);
    double* form = cleared(v, width());
    double rest = x.error, size = std::abs(form[0] = x.constant);
    for (const Term& term : x.terms) {
      if (relaxed_.roles[term.variable] == Role::zero) continue;
      add_multiple(form, term.weight, numbers_.at(term.variable), width());
      rest += std::abs(term.weight) * rests_[term.variable] + term.error * sizes_[term.variable];
      size += std::abs(term.weight) * sizes_[term.variable];
    }
    return finish(v, rest, size);
  }

  /// A gate, from the operands that were set last, and from its `image` if that says more. One that never `moves` gets
  /// no symbol, since its form may outlast this box.
  Interval set_gate(Variable v, Index arity, const Lines& lines, const Interval& image, bool moves) {
    const Variable second = operand(arity - 1);
    const Line sizes = lines.band.sizes();
    const double inherited = sizes.first * rests_[operand(0)] + sizes.second * rests_[second] + lines.miss;
    if (!(inherited + lines.band_radius < image.high / 2 - image.low / 2) || !has_symbols()) {
      set_interval(v, image);
      return image;
    }
    double* form = cleared(v);
    form[0] = lines.band.offset;
    add_multiple(form, lines.band.first, numbers_.at(operand(0)), width());
    if (arity > 1) add_multiple(form, lines.band.second, numbers_.at(second), width());
    const bool gets_symbol = moves && may_add_errors_ && used_ < stride_ && lines.band_radius > lines.miss;
    if (gets_symbol) form[used_++] = lines.band_radius;
    return finish(v, inherited + (gets_symbol ? 0 : lines.band_radius),
                  sizes(sizes_[operand(0)], sizes_[second]) + lines.band_radius);
  }

  /// Calls `store(variable, range)` for each row that is needed.
  template <class Store>
  void set_layer(const Layer& layer, Store store) {
    const Weights& matrix = *layer.weights;
    const auto& needed = relaxed_.circuit.needed;
    spreads_.assign(matrix.columns, 0);
    double largest = 0;
    for (Index k = 0; k < matrix.columns; ++k) {
      const Variable v = layer.operands[k];
      if (v < 0 || relaxed_.roles[v] == Role::zero) continue;
      product_.from.push_back({numbers_.at(v), k});
      spreads_[k] = rests_[v];
      largest = std::max(largest, sizes_[v]);
    }
    for (Index row = 0; row < matrix.rows(); ++row) {
      if (needed[layer.first + row] != 0) product_.to.push_back({cleared(layer.first + row), row * matrix.columns});
    }
    product_.add(matrix.entries.data(), width());
    for (Index row = 0; row < matrix.rows(); ++row) {
      const auto v = static_cast<Variable>(layer.first + row);
      if (needed[v] == 0) continue;
      const double *weight = &matrix.entries[row * matrix.columns], *spread = spreads_.data();
      const double rest =
          fold_in_lanes<double>(matrix.columns, Sum{}, [=](Index k) { return std::abs(weight[k]) * spread[k]; });
      store(v, finish(v, rest, matrix.row_sizes[row] * largest));
    }
  }

  /// How far each free input moves a variable, in their order.
  Eigen::Map<const Eigen::ArrayXd> moves_of(Variable v) const { return {numbers_.at(v) + 1, inputs_}; }

 private:
  Index width() const { return in_lanes(used_); }

  double* cleared(Index v, Index count = 0) {
    double* form = numbers_[v];
    fill_columns(form, count > 0 ? count : stride_, 0);
    return form;
  }

  /// `terms` bounds the sum of the sizes of all that went into the form.
  Interval finish(Variable v, double rest, double terms) {
    const double* form = numbers_.at(v);
    rests_[v] = rest * length_padding<double> + share_ * terms + underflow_error;
    double radius = rests_[v];
    for (Index k = 1; k < used_; ++k) radius += std::abs(form[k]);
    radius = widened(radius, form[0]);
    sizes_[v] = std::abs(form[0]) + radius;
    return {form[0] - radius, form[0] + radius};
  }

  const Relaxed& relaxed_;
  double share_;
  SparseRows numbers_;
  std::vector<double> rests_;
  std::vector<double> sizes_;  // each bounds the sum of the sizes of a form's numbers
  std::vector<double> spreads_;
  ScatteredProduct product_;
  Index stride_ = 0;
  Index inputs_ = 0;  // that have symbols
  Index used_ = 1;    // the centre and the symbols so far
  bool may_add_errors_ = false;
};

}  // namespace deept::detail::circuit
