#pragma once

#include <deept/transformers/tight/input_products.hpp>

// Softmax ignores a shift of all keys, and weights that sum to 1 pass a shift of all values straight through. So only
// what each token does apart from a common vector enters a remainder, and any common vector is sound.

// Lemma 7 of docs/tight.md lets attention subtract one vector from all its keys or values.

namespace deept::detail {

namespace tuning {
inline constexpr double least_attention = 1e-12;
inline constexpr int median_steps = 8;
inline constexpr double least_median_distance = 1e-10;  ///< squared
}  // namespace tuning

/// Shares `a[h][j]`, summing to 1 for each head, such that `sum_j a_j x_j` is near the median of the tokens' input
/// generators, each weighted by the sum of `attention[h][i][j]` over the queries. A mean would let one token that moves
/// a lot drag all the others. These are Weiszfeld's steps, on the tokens' Gram matrix.
template <Backend B>
Buffer<B> median_shares(const InputPart<B>& part, const Shape& shape, const Buffer<B>& attention, Index heads) {
  using T = ScalarOf<B>;
  const Index tokens = shape[0], d = shape[1] / heads, queries = attention.size() / (heads * tokens);
  const SquareMatrices<B> products =
      grams(pack_generators(part.generators, part.width, {d, heads * d, 1}, heads, tokens, d), heads, tokens);
  const SquareMatrices<B> unit = stretched(products, inverses(root_traces(products)));
  const T* paid = attention.data();
  const Buffer<B> weights = sum_over_rows<B>(heads, queries, tokens, [=] DEEPT_HD(Index h, Index i, Index j) {
    return paid[(h * queries + i) * tokens + j] + T(tuning::least_attention);
  });
  const T* weight = weights.data();
  const auto cell = unit.cells();
  Buffer<B> shares = weights;
  for (int step = 0;; ++step) {
    const Buffer<B> totals = row_sums(shares, heads);
    shares = scale_entries(shares, inverses(totals));
    if (step == tuning::median_steps) return shares;
    const Buffer<B> images = apply(unit, shares);
    const T *a = shares.data(), *image = images.data();
    const Buffer<B> lengths = fold_each_row<B>(
        heads, tokens, Sum{}, [=] DEEPT_HD(Index h, Index j) { return a[h * tokens + j] * image[h * tokens + j]; });
    const T* length = lengths.data();
    shares = tabulate<B>(heads, tokens, [=] DEEPT_HD(Index h, Index j) {
      return weight[h * tokens + j] /
             std::sqrt(std::abs(cell(h, j * (tokens + 1)) - 2 * image[h * tokens + j] + length[h]) +
                       T(tuning::least_median_distance));
    });
  }
}

/// For each head, the matrix `I + factors[h] 1 shares[h]'`.
template <Backend B>
Buffer<B> plus_common(const Buffer<B>& shares, const Buffer<B>& factors) {
  const Index count = shares.size() / factors.size();
  const auto *share = shares.data(), *factor = factors.data();
  return tabulate<B>(shares.size(), count, [=] DEEPT_HD(Index r, Index k) {
    return (k == r % count ? 1 : 0) + factor[r / count] * share[r / count * count + k];
  });
}

/// `x_j - sum_k shares[h][k] x_k`, where `view` sees `x` as `(head, line, j)`.
template <Backend B>
AffineForm<B> subtract_common(AffineForm<B> x, const Buffer<B>& shares, Index heads, View view) {
  const Index count = shares.size() / heads;
  const Shape shape = x.shape;
  return contract(std::move(x), plus_common(shares, filled<B>(1, heads, -1)),
                  {heads, shape.size() / shares.size(), count, count, view, view}, shape);
}

/// `sum_j shares[h][j] x_j` for each feature of each head of `d`, on `width` columns of generators.
template <Backend B>
Buffer<B> common_vector(Coefficients<ScalarOf<B>> x, Index width, const Buffer<B>& shares, Index heads, Index d) {
  const Index tokens = shares.size() / heads, features = heads * d;
  const auto* share = shares.data();
  return sum_over_rows<B>(features, tokens, width, [=] DEEPT_HD(Index k, Index j, Index s) {
    return share[k / d * tokens + j] * x(j * features + k, s);
  });
}

/// Some columns of the generators of `(tokens, features)`, less those of one vector of features.
template <class T>
struct LessCommon {
  Coefficients<T> own;
  Coefficients<T> common;
  Index features;

  DEEPT_HD T operator()(Index entry, Index symbol) const {
    return own(entry, symbol) - common(entry % features, symbol);
  }
};

/// The deviations of `(tokens, features)` less a common vector. An error that keeps to one token has no part in that
/// vector, which would only spread it to the others.
template <Backend B>
class TokensApart {
 public:
  /// `part` is that of `x`.
  TokensApart(const AffineForm<B>& x, InputPart<B> part, Buffer<B> shares, Index heads)
      : input(std::move(part)),
        shares_(std::move(shares)),
        heads_(heads),
        spread_(shares_.size(), x.size() / shares_.size()),
        own_(shares_.size(), x.size() / shares_.size()) {
    const Index tokens = x.shape[0], d = x.shape[1] / heads;
    const View view{d, 1, heads * d};
    const Contraction c{heads, d, tokens, tokens, view, view};
    const Buffer<B> matrices = plus_common(shares_, filled<B>(1, heads, -1));
    input.generators = contract_entries(input.generators, matrices, c, input.width);
    const Ids token_of_entry = runs_of(heads * d, x.size());
    own_.add(
        take_if(input.errors, [&](const Block<B>& block) { return keeps_to_groups(block.layout, token_of_entry); }));
    for (const auto& block : std::exchange(input.errors, {})) {
      if (block.layout.dense()) {
        add_dense(block, d);
      } else {
        spread_.add(contract<B>({x.shape, x.centre, {block}}, matrices, c, x.shape).blocks);
      }
    }
    if (!x.rigorous()) return;
    const Buffer<B> sizes =
        contract_entries(rough_magnitudes(x).values, plus_common(absolutes(shares_), filled<B>(1, heads, 1)), c);
    spread_.add_diagonal(charge_sums<B>({x.shape, x.centre}, sizes, tokens).rounding);
  }

  /// For each token and head, an ellipsoid around its errors, and around `leaks[h]` times those that the common vector
  /// leaves out.
  SquareMatrices<B> errors(const Buffer<B>& leaks) && {
    const Index tokens = shares_.size() / heads_;
    const View by_token{1, 0, heads_};
    spread_.add_mixtures(own_, plus_common(shares_, leaks), {heads_, 1, tokens, tokens, by_token, by_token});
    return spread_.ellipsoids();
  }

  InputPart<B> input;  ///< without its errors

 private:
  void add_dense(const Block<B>& block, Index d) {
    using T = ScalarOf<B>;
    const Index width = block.width(), features = heads_ * d, ball_size = block.layout.kind().ball_size;
    spread_.in_strips(width, ball_size, [&](Index first, Index count) {
      const Coefficients<T> own{block.data() + first, width};
      const Buffer<B> common = common_vector<B>(own, count, shares_, heads_, d);
      spread_.add_strip(LessCommon<T>{own, {common.data(), count}, features}, count, ball_size);
    });
  }

  Buffer<B> shares_;
  Index heads_;
  EllipsoidSums<B> spread_;
  EllipsoidSums<B> own_;
};

}  // namespace deept::detail
