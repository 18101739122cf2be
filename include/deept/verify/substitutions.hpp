#pragma once

#include <Eigen/Core>
#include <optional>
#include <string>
#include <vector>

#include <deept/domain/multi_norm_zonotope.hpp>
#include <deept/networks/bert.hpp>

namespace deept {

/// A finite set of inputs: each place may independently hold any of a few candidates, as a word may be any of its
/// synonyms. A place is one row, or several that change together, as the pieces of a word do.
class Substitutions {
 public:
  /// One index for each place.
  using Choice = std::vector<Index>;

  /// `candidates[i]` has one line for each candidate of place `i`, the original first. A line holds the place's rows
  /// of `columns` entries side by side, and without `columns` it is one row.
  /// Throws unless there are places, each with a candidate, and all rows are equally wide.
  explicit Substitutions(std::vector<Eigen::MatrixXd> candidates, std::optional<Index> columns = std::nullopt)
      : candidates_(std::move(candidates)) {
    detail::require(!candidates_.empty(), "Substitutions: candidates is empty");
    columns_ = columns.value_or(candidates_[0].cols());
    for (const auto& place : candidates_) {
      const bool fits = columns ? columns_ > 0 && place.cols() % columns_ == 0 : place.cols() == columns_;
      detail::require(place.size() > 0 && fits, "Substitutions: a place has ", place.rows(), " candidates of width ",
                      place.cols(), ", where a row has width ", columns_);
      rows_ += place.cols() / columns_;
    }
  }

  Index places() const { return std::ssize(candidates_); }
  Index rows() const { return rows_; }
  Index columns() const { return columns_; }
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

  /// Whether `count()` is no more than `inputs`.
  bool has_at_most(double inputs) const {
    for (const auto& row : candidates_) inputs /= static_cast<double>(row.rows());
    return inputs >= 1 - 1e-12;
  }

  /// The input whose place `i` holds its candidate `choice[i]`.
  template <Backend B>
  Tensor<B> input(const Choice& choice) const {
    detail::require(std::ssize(choice) == places(), "Substitutions: choice has ", choice.size(), " entries for ",
                    places(), " places");
    return stacked<B>([&](Index i) {
      detail::require(0 <= choice[i] && choice[i] < candidates_[i].rows(), "Substitutions: place ", i,
                      " has no candidate ", choice[i]);
      return candidates_[i].row(choice[i]);
    });
  }

  /// One l1 ball a row, which covers the convex hull of its candidates.
  template <Backend B>
  MultiNormZonotope<B, L1> hull() const {
    using Z = MultiNormZonotope<B, L1>;
    std::vector<TensorOf<Z>> each_row;
    for (const auto& place : candidates_) {
      for (Index first = 0; first < place.cols(); first += columns_)
        each_row.emplace_back(place.middleCols(first, columns_));
    }
    return Z::hull_of_rows(each_row);
  }

  /// The smallest box around all inputs (DeepT, 6.7). It is far larger than the hull.
  template <Backend B>
  MultiNormZonotope<B, LInf> box() const {
    using Z = MultiNormZonotope<B, LInf>;
    return Z::box(stacked<BackendOf<Z>>([&](Index i) { return candidates_[i].colwise().minCoeff(); }),
                  stacked<BackendOf<Z>>([&](Index i) { return candidates_[i].colwise().maxCoeff(); }));
  }

 private:
  /// `line(i)` for each place, as rows.
  template <Backend B, class Line>
  Tensor<B> stacked(Line line) const {
    Eigen::RowVectorXd all(rows_ * columns_);
    for (Index i = 0, first = 0; i < places(); first += candidates_[i++].cols())
      all.segment(first, candidates_[i].cols()) = line(i);
    return {{rows_, columns_}, all};
  }

  std::vector<Eigen::MatrixXd> candidates_;
  Index rows_ = 0;
  Index columns_ = 0;
};

/// The embeddings of every sentence whose token `i` is one of `ids[i]`. `second` and exceptions are as for `embed`. A
/// decoder reads a pair as one sentence.
template <Backend B, template <class> class Model>
Substitutions substitutions(const Model<B>& model, const std::vector<std::vector<Index>>& ids,
                            std::optional<Index> second = std::nullopt) {
  std::vector<Eigen::MatrixXd> candidates;
  std::size_t longest = 0;
  for (const auto& choices : ids) {
    detail::require(!choices.empty(), "substitutions: a token has no ids");
    candidates.emplace_back(choices.size(), model.word_embeddings.shape().columns());
    longest = std::max(longest, choices.size());
  }
  const auto embeddings_of = [&](const std::vector<Index>& sentence) {
    if constexpr (requires { embed(model, sentence, second); }) {
      return embed(model, sentence, second);
    } else {
      return embed(model, sentence);
    }
  };
  for (std::size_t k = 0; k < longest; ++k) {
    std::vector<Index> sentence;
    for (const auto& choices : ids) sentence.push_back(choices[std::min(k, choices.size() - 1)]);
    const auto embedded = embeddings_of(sentence).matrix();
    for (std::size_t i = 0; i < ids.size(); ++i) {
      if (k < ids[i].size()) candidates[i].row(k) = embedded.row(i).template cast<double>();
    }
  }
  return Substitutions(std::move(candidates));
}

}  // namespace deept
