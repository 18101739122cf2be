#pragma once

#include <Eigen/Core>
#include <optional>
#include <string>
#include <vector>

#include <deept/domain/multi_norm_zonotope.hpp>
#include <deept/networks/bert.hpp>

namespace deept {

/// A finite set of inputs: each row may independently be any of a few vectors, as a word may be any of its synonyms.
class Substitutions {
 public:
  /// One index for each row.
  using Choice = std::vector<Index>;

  /// `candidates[i]` has one line for each vector that row `i` may be, the original first.
  /// Throws unless there are rows, each with a candidate, and all are equally wide.
  explicit Substitutions(std::vector<Eigen::MatrixXd> candidates) : candidates_(std::move(candidates)) {
    detail::require(!candidates_.empty(), "Substitutions: candidates is empty");
    for (const auto& row : candidates_) {
      detail::require(row.size() > 0 && row.cols() == columns(), "Substitutions: a row has ", row.rows(),
                      " candidates of width ", row.cols(), ", where the first has width ", columns());
    }
  }

  Index rows() const { return std::ssize(candidates_); }
  Index columns() const { return candidates_[0].cols(); }
  const std::vector<Eigen::MatrixXd>& candidates() const { return candidates_; }

  /// How many inputs there are, in decimal digits, since no integer type holds every count.
  std::string count() const {
    std::string digits = "1";  // least significant first
    for (const auto& row : candidates_) {
      Index carry = 0;
      for (std::size_t i = 0; i < digits.size() || carry > 0; ++i, carry /= 10) {
        if (i == digits.size()) digits += '0';
        carry += (digits[i] - '0') * row.rows();
        digits[i] = static_cast<char>('0' + carry % 10);
      }
    }
    return {digits.rbegin(), digits.rend()};
  }

  bool has_at_most(double inputs) const {
    for (const auto& row : candidates_) inputs /= static_cast<double>(row.rows());
    return inputs >= 1 - 1e-12;
  }

  template <Backend B>
  Tensor<B> input(const Choice& choice) const {
    detail::require(std::ssize(choice) == rows(), "Substitutions: choice has ", choice.size(), " entries for ", rows(),
                    " rows");
    return stacked<B>([&](Index i) {
      detail::require(0 <= choice[i] && choice[i] < candidates_[i].rows(), "Substitutions: row ", i,
                      " has no candidate ", choice[i]);
      return candidates_[i].row(choice[i]);
    });
  }

  /// One l1 ball a row, which covers the convex hull of its candidates.
  template <Backend B>
  MultiNormZonotope<B, L1> hull() const {
    return MultiNormZonotope<B, L1>::hull_of_rows({candidates_.begin(), candidates_.end()});
  }

  /// The smallest box around all inputs (DeepT, 6.7). It is far larger than the hull.
  template <Backend B>
  MultiNormZonotope<B, LInf> box() const {
    using Z = MultiNormZonotope<B, LInf>;
    return Z::box(stacked<BackendOf<Z>>([&](Index i) { return candidates_[i].colwise().minCoeff(); }),
                  stacked<BackendOf<Z>>([&](Index i) { return candidates_[i].colwise().maxCoeff(); }));
  }

 private:
  template <Backend B, class Row>
  Tensor<B> stacked(Row row) const {
    Eigen::MatrixXd all(rows(), columns());
    for (Index i = 0; i < rows(); ++i) all.row(i) = row(i);
    return all;
  }

  std::vector<Eigen::MatrixXd> candidates_;
};

/// The embeddings of every sentence whose token `i` is one of `ids[i]`. `second` and exceptions are as for `embed`.
template <Backend B>
Substitutions substitutions(const Bert<B>& model, const std::vector<std::vector<Index>>& ids,
                            std::optional<Index> second = std::nullopt) {
  std::vector<Eigen::MatrixXd> candidates;
  std::size_t longest = 0;
  for (const auto& choices : ids) {
    detail::require(!choices.empty(), "substitutions: a token has no ids");
    candidates.emplace_back(choices.size(), model.word_embeddings.shape().columns());
    longest = std::max(longest, choices.size());
  }
  for (std::size_t k = 0; k < longest; ++k) {
    std::vector<Index> sentence;
    for (const auto& choices : ids) sentence.push_back(choices[std::min(k, choices.size() - 1)]);
    const auto embedded = embed(model, sentence, second).matrix();
    for (std::size_t i = 0; i < ids.size(); ++i) {
      if (k < ids[i].size()) candidates[i].row(k) = embedded.row(i).template cast<double>();
    }
  }
  return Substitutions(std::move(candidates));
}

}  // namespace deept
