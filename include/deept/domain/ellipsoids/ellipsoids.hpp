#pragma once

#include <deept/domain/ellipsoids/input_part.hpp>
#include <deept/domain/ellipsoids/square_matrices.hpp>
#include <deept/domain/maps/contract.hpp>
#include <deept/domain/maps/linear_maps.hpp>
#include <deept/domain/symbols.hpp>

// Ellipsoids around runs of entries, such as tokens or heads. The ellipsoid of shape Q is the set of L x, for |x| <= 1
// and L L' = Q. They add by the sum rule: for any positive w_k, a sum of points of the ellipsoids Q_k lies in that of
// (sum w_k) (sum Q_k / w_k), and w_k = sqrt(trace Q_k) makes its trace least. Lemmas 1 and 3 of docs/tight.md have the
// proofs.

namespace deept::detail {

namespace tuning {
inline constexpr int axis_squarings = 5;    ///< each halves the exponent of the bound on a longest axis
inline constexpr double root_ridge = 1e-5;  ///< keeps a rough square root regular
inline constexpr int root_rounds = 12;
inline constexpr int corner_rounds = 4;  ///< of reweighting the corners of an l1 ball
inline constexpr Index narrowest_strip = 256;
}  // namespace tuning

/// Whether runs of `order` entries of `x` get ellipsoids. They always do in a Transformer, however wide it is. But
/// where a very long run has few symbols, its square matrix would take far more memory than all else.
template <Backend B>
bool affords_ellipsoids(const AffineForm<B>& x, Index order) {
  constexpr Index always_affordable = 4096, entries_a_symbol = 8;
  return order <= always_affordable || order <= entries_a_symbol * symbol_count(x);
}

/// For each run of `order` rows of the kernel `g`, the squared length of each of `width` columns.
template <Backend B, class Generators>
Buffer<B> squared_column_lengths(Generators g, Index width, Index runs, Index order) {
  return sum_over_rows<B>(runs, order, width, [=] DEEPT_HD(Index r, Index k, Index s) {
    const auto value = g(r * order + k, s);
    return value * value;
  });
}

template <Backend B>
Buffer<B> squared_column_lengths(const Buffer<B>& rows, Index runs, Index order) {
  const Coefficients<ScalarOf<B>> g{rows.data(), rows.size() / (runs * order)};
  return squared_column_lengths<B>(g, g.width, runs, order);
}

/// The Frobenius norm of each ball's generators, from their `squares`.
template <Backend B>
Buffer<B> ball_sizes(const Buffer<B>& squares, Index ball_size) {
  if (ball_size == 1) return square_roots(squares);
  return roots_of_sums<B>(squares.size() / ball_size, ball_size, Coefficients<ScalarOf<B>>{squares.data(), ball_size});
}

/// The same on each of `runs` runs of `order` entries, within which every column keeps its symbol.
template <Backend B>
Buffer<B> ball_sizes(const Buffer<B>& generators, Index ball_size, Index runs, Index order) {
  return ball_sizes(squared_column_lengths(generators, runs, order), ball_size);
}

/// The same for a block that is aligned in runs of `order` entries.
template <Backend B>
Buffer<B> ball_sizes(const Block<B>& block, Index order) {
  return ball_sizes(block.coefficients(), block.layout.kind().ball_size, block.entries() / order, order);
}

/// The sum rule over balls, for each run of `order` entries.
template <Backend B>
class EllipsoidSums {
 public:
  EllipsoidSums(Index runs, Index order) : sums_{order, filled<B>(runs, order * order, 0)}, totals_(zeros<B>(runs)) {}

  /// Calls `add(first, count)` for a few of `width` columns at a time, which then stay in the cache throughout.
  template <class Add>
  void in_strips(Index width, Index ball_size, Add add) const {
    const Index columns = std::max(B::tile_size / (2 * totals_.size() * sums_.order), tuning::narrowest_strip);
    const Index step = (columns + ball_size - 1) / ball_size * ball_size;
    for (Index first = 0; first < width; first += step) add(first, std::min(step, width - first));
  }

  void add(const Buffer<B>& generators, Index ball_size) {
    const Index width = generators.size() / (totals_.size() * sums_.order);
    in_strips(width, ball_size, [&](Index first, Index count) {
      add_strip(Coefficients<ScalarOf<B>>{generators.data() + first, width}, count, ball_size);
    });
  }

  /// Adds the balls whose generators are `width` columns of the kernel `g`.
  template <class Generators>
  void add_strip(Generators g, Index width, Index ball_size) {
    const Index runs = totals_.size(), order = sums_.order;
    const Buffer<B> sizes = ball_sizes(squared_column_lengths<B>(g, width, runs, order), ball_size);
    add_to_totals(sizes);
    const auto* size = sizes.data();
    const Buffer<B> factors = tabulate<B>(sizes.size(), ball_size, [=] DEEPT_HD(Index ball, Index) {
      return size[ball] == 0 ? 0 : 1 / std::sqrt(size[ball]);
    });
    const auto* factor = factors.data();
    add_lower_grams(sums_, tabulate<B>(runs * order, width, [=] DEEPT_HD(Index e, Index s) {
                      return factor[e / order * width + s] * g(e, s);
                    }));
  }

  void add_to_totals(const Buffer<B>& sizes) {
    const Buffer<B> before = std::exchange(totals_, Buffer<B>(totals_.size()));
    const Coefficients<ScalarOf<B>> size{sizes.data(), sizes.size() / before.size()};
    const auto* old = before.data();
    auto* total = totals_.data();
    B::reduce(before.size(), size.width, Sum{}, size,
              [=] DEEPT_HD(Index run, ScalarOf<B> sum) { total[run] = old[run] + sum; });
  }

  /// Adds a symbol of its own for each entry.
  void add_diagonal(const Buffer<B>& coefficients) {
    const Buffer<B> sizes = absolutes(coefficients);
    add_to_totals(sizes);
    const Index order = sums_.order;
    const auto* size = sizes.data();
    auto* cell = sums_.values.data();
    B::for_each(1, sizes.size(), [=] DEEPT_HD(Index, Index e) { cell[e * order + e % order] += size[e]; });
  }

  void add(Blocks<B> blocks) {
    const Index order = sums_.order;
    for (const auto& block : take_long_diagonals(blocks, order)) add_diagonal(block.coefficients());
    for (const auto& block : align(std::move(blocks), runs_of(order, totals_.size() * order)))
      add(block.coefficients(), block.layout.kind().ball_size);
  }

  /// Adds the balls of the runs of `other`, stretched by `matrices`, which have no negative entry.
  void add_mixtures(const EllipsoidSums& other, const Buffer<B>& matrices, const Contraction& c) {
    contract_entries(other.sums_.values, matrices, c, sums_.values, true);
    totals_ = plus(totals_, contract_entries(other.totals_, matrices, c));
  }

  SquareMatrices<B> ellipsoids() const { return scaled(mirrored(sums_), totals_); }

 private:
  SquareMatrices<B> sums_;
  Buffer<B> totals_;
};

/// For each run of `order` entries, an ellipsoid around its deviation under `blocks`.
template <Backend B>
SquareMatrices<B> enclose(Blocks<B> blocks, Index entries, Index order) {
  EllipsoidSums<B> sums(entries / order, order);
  sums.add(std::move(blocks));
  return sums.ellipsoids();
}

/// Each ellipsoid stretched by its factor.
template <Backend B>
SquareMatrices<B> stretched(const SquareMatrices<B>& q, const Buffer<B>& factors) {
  const auto cell = q.cells();
  const auto* factor = factors.data();
  const Index n = q.order;
  return {n, tabulate<B>(q.count() * n, n, [=] DEEPT_HD(Index r, Index k) {
            return factor[r / n] * (factor[r / n] * cell.data[r * n + k]);
          })};
}

/// The sum rule, for two ellipsoids a run.
template <Backend B>
SquareMatrices<B> enclose_sum(const SquareMatrices<B>& a, const SquareMatrices<B>& b) {
  const Buffer<B> wa = root_traces(a), wb = root_traces(b);
  return scaled<B>({a.order, plus(scaled(a, inverses(wa)).values, scaled(b, inverses(wb)).values)}, plus(wa, wb));
}

/// The sum rule over tokens. From ellipsoids for each `(token j, head h)`, gives for each `(query i, head h)` one
/// around the sum over `j` of a point of each times at most `factors[h][i][j]`.
template <Backend B>
SquareMatrices<B> enclose_mixtures(const SquareMatrices<B>& q, const Buffer<B>& factors, Index heads) {
  const Index tokens = q.count() / heads, queries = factors.size() / q.count();
  const Buffer<B> sizes = root_traces(q), inverse_sizes = inverses(sizes);
  const auto *factor = factors.data(), *w = sizes.data(), *inverse = inverse_sizes.data();
  const Buffer<B> totals = fold_each_row<B>(heads * queries, tokens, Sum{}, [=] DEEPT_HD(Index r, Index j) {
    return factor[r * tokens + j] * w[j * heads + r / queries];
  });
  const auto* total = totals.data();
  const Buffer<B> matrices = tabulate<B>(heads * queries, tokens, [=] DEEPT_HD(Index r, Index j) {
    return total[r] * factor[r * tokens + j] * inverse[j * heads + r / queries];
  });
  const View by_token{1, 0, heads};
  return {q.order, contract_entries(q.values, matrices, {heads, 1, tokens, queries, by_token, by_token}, q.area())};
}

/// An upper bound on each ellipsoid's longest half-axis: the 32nd root of the Frobenius norm of `Q^16`.
template <Backend B>
Buffer<B> longest_axes(SquareMatrices<B> q) {
  Buffer<B> bounds = root_traces(q);
  const Buffer<B> inverse_bounds = inverses(bounds);
  q = scaled(scaled(q, inverse_bounds), inverse_bounds, slack<ScalarOf<B>>);
  for (int power = 1; power <= tuning::axis_squarings; ++power) {
    const Buffer<B> norms = frobenius_norms(q);
    const auto *bound = bounds.data(), *norm = norms.data();
    const double exponent = std::ldexp(1.0, -power);
    bounds = tabulate<B>(q.count(), [=] DEEPT_HD(Index g) {
      return static_cast<ScalarOf<B>>(bound[g] * std::pow(norm[g] * double{length_padding<ScalarOf<B>>}, exponent));
    });
    q = scaled(q, inverses(norms));
    if (power < tuning::axis_squarings) q = q.order > wide_row ? grams(q.values, q.count(), q.order) : q * q;
  }
  return bounds;
}

/// How many runs of `order` entries the input moves, if none of its symbols touches two of them. Otherwise 0.
template <Backend B>
Index separate_runs(const InputPart<B>& part, Index order) {
  using T = ScalarOf<B>;
  const Index runs = part.generators.size() / part.width / order;
  const auto g = part.coefficients();
  const auto sizes = sum_over_rows<B>(runs, order, part.width, [=] DEEPT_HD(Index r, Index k, Index s) {
                       return magnitude(g(r * order + k, s));
                     }).to_host();
  const auto touches =
      (Eigen::Array<T, Eigen::Dynamic, Eigen::Dynamic>::Map(sizes.data(), part.width, runs) > 0).eval();
  return (touches.rowwise().count() <= 1).all() ? touches.colwise().any().count() : 0;
}

/// Roughly the square root of each matrix over its Frobenius norm, by Newton and Schulz's iteration.
template <Backend B>
SquareMatrices<B> rough_square_roots(const SquareMatrices<B>& m) {
  const Buffer<B> halves = filled<B>(1, m.count(), -0.5);
  SquareMatrices<B> root = scaled(m, inverses(frobenius_norms(m)), tuning::root_ridge),
                    inverse = scaled(m, zeros<B>(m.count()), 1);
  for (int round = 0; round < tuning::root_rounds; ++round) {
    const SquareMatrices<B> step = scaled(inverse * root, halves, 1.5);
    root = root * step;
    inverse = step * inverse;
  }
  return root;
}

/// For each run, an ellipsoid of small trace around the image of one l1 ball. It holds the image if it holds every
/// generator, which the last step sees to whatever shape the rounds before have reached. The best shape is the square
/// root of a weighted Gram matrix, with the weight on the generators that touch it.
template <Backend B>
SquareMatrices<B> enclose_corners(const Buffer<B>& generators, Index width, Index order) {
  using T = ScalarOf<B>;
  const Index runs = generators.size() / width / order;
  const Buffer<B> sizes = row_lengths(generators, runs), unit = scale_entries(generators, inverses(sizes));
  const Coefficients<T> g{unit.data(), width};
  Buffer<B> weights = filled<B>(runs, width, 1);
  for (int round = 1;; ++round) {
    const T* weight = weights.data();
    const Buffer<B> weighted = tabulate<B>(
        runs * order, width, [=] DEEPT_HD(Index e, Index s) { return weight[e / order * width + s] * g(e, s); });
    const auto factors = cholesky_factors(
        scaled(rough_square_roots(grams(weighted, runs, order)), filled<B>(1, runs, 1), inverse_ridge));
    const Buffer<B> reaches = squared_column_lengths(apply(triangular_inverses(factors), unit), runs, order);
    const Buffer<B> farthest = times(largest_in_each_row(reaches, runs), inverse_padding<T>);
    if (round == tuning::corner_rounds) return stretched(scaled(grams(factors.values, runs, order), farthest), sizes);
    weights = scale_entries(scale_entries(reaches, inverses(farthest)), weights);
  }
}

/// For each run, an ellipsoid around the input's part, which is one l1 ball or has been put `over_one_l2_ball`.
template <Backend B>
SquareMatrices<B> enclose_input(const InputPart<B>& part, Index order) {
  if (part.has_corners()) return enclose_corners(part.generators, part.width, order);
  return grams(part.generators, part.generators.size() / part.width / order, order);
}

/// For each run, an ellipsoid around the input's part, with weights on its balls that suit that run alone.
template <Backend B>
SquareMatrices<B> enclose_input_apart(const InputPart<B>& part, Index order) {
  EllipsoidSums<B> sums(part.generators.size() / part.width / order, order);
  sums.add(part.generators, part.origin->ball_size);
  return sums.ellipsoids();
}

/// How large those ellipsoids are, as a share of the ones over one l2 ball with the best `energies`. It is small where
/// each run has symbols of its own, as the patches of an image do.
template <Backend B>
double share_apart(const InputPart<B>& part, Index order) {
  if (!part.origin || part.origin->balls == 1) return 1;
  const Index runs = part.generators.size() / part.width / order, balls = part.origin->balls;
  const Eigen::VectorXd sizes = to_vector(ball_sizes(part.generators, part.origin->ball_size, runs, order));
  const auto of_run = Eigen::MatrixXd::Map(sizes.data(), balls, runs);
  return of_run.colwise().sum().norm() / of_run.rowwise().norm().sum();
}

}  // namespace deept::detail
