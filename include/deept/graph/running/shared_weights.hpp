#pragma once

#include <any>
#include <map>
#include <memory>
#include <mutex>
#include <typeindex>
#include <utility>

#include <deept/backend/tensor.hpp>
#include <deept/transformers/tracing/node.hpp>

namespace deept::detail {

/// Numbers that go to each backend once, however many graphs use them. A text model has a graph for each sentence.
/// Threads may share it.
class SharedWeights {
 public:
  explicit SharedWeights(Numbers numbers) : numbers_(std::move(numbers)) {
    for (const double number : *numbers_) largest_ = std::max(largest_, std::abs(number));
  }

  const Numbers& numbers() const { return numbers_; }
  double largest() const { return largest_; }  ///< in absolute value

  /// The transpose of the matrix that has so many `rows`. With one row, that leaves the numbers in their order.
  template <Backend B>
  Buffer<B> transposed_on(Index rows) const {
    const std::scoped_lock lock(mutex_);
    std::any& placed = placed_[{typeid(B), rows}];
    if (!placed.has_value()) {
      const Index columns = std::ssize(*numbers_) / rows;
      const auto transposed = Eigen::MatrixXd::Map(numbers_->data(), columns, rows);
      placed = buffer_of(Tensor<B>({columns, rows}, transposed.template reshaped<Eigen::RowMajor>()));
    }
    return std::any_cast<Buffer<B>>(placed);
  }

 private:
  Numbers numbers_;
  double largest_ = 0;
  mutable std::mutex mutex_;
  mutable std::map<std::pair<std::type_index, Index>, std::any> placed_;
};

/// The matrix of an imported `Linear`, as its node's `on_backend`.
struct SharedMatrix {
  std::shared_ptr<const SharedWeights> weights;
  Index rows_to_transpose;
};

}  // namespace deept::detail
