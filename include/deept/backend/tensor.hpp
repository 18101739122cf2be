#pragma once

#include <Eigen/Core>
#include <cmath>
#include <vector>

#include <deept/backend/memory/buffer.hpp>
#include <deept/backend/shape.hpp>

namespace deept {
namespace detail {

/// An xtensor array or expression, known by its members so that the core need not include that library.
template <class Array>
concept ShapedArray = requires(const Array& array, const std::size_t* index) {
  array.shape().begin();
  { array.element(index, index) } -> std::convertible_to<double>;
};

}  // namespace detail

/// An immutable array of plain numbers in a backend's memory: a weight, an input or a bound. Copies are cheap, and
/// threads may share them. An Eigen matrix or an xtensor array converts to one, so build a weight once and keep it.
template <Backend B>
class Tensor {
  static_assert(!requires { typename B::Plain; }, "weights belong to the plain backend: only a zonotope is Rigorous");

 public:
  using Scalar = ScalarOf<B>;
  using Matrix = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

  /// One that has no value yet, to be assigned. Using it throws.
  Tensor() : shape_{1} {}

  /// From numbers in row-major order. Throws unless there are `shape.size()` of them, each finite as a `Scalar`.
  template <class Range = std::initializer_list<double>>
    requires(!detail::ShapedArray<Range>)
  Tensor(Shape shape, const Range& values) : shape_(std::move(shape)) {
    std::vector<Scalar> converted(std::begin(values), std::end(values));
    detail::require(std::ssize(converted) == size(), "Tensor: ", converted.size(), " values do not fill shape ",
                    shape_);
    for (const Scalar value : converted) {
      detail::require(std::isfinite(value), "Tensor: values must be finite, but one is ", value);
    }
    buffer_ = detail::Buffer<B>(converted);
    if (!detail::runs_on_host<B> && size() <= most_kept_on_host)
      on_host_ = std::make_shared<const std::vector<Scalar>>(std::move(converted));
  }

  /// An Eigen vector type gives one axis, and any other matrix two.
  template <class Derived>
  Tensor(const Eigen::DenseBase<Derived>& values)
      : Tensor(Derived::IsVectorAtCompileTime ? Shape{values.size()} : Shape{values.rows(), values.cols()},
               row_major(values.derived().eval())) {}

  /// With the array's own shape. One without axes gets one.
  template <detail::ShapedArray Array>
  Tensor(const Array& array) : Tensor(shape_of(array), entries_of(array)) {}

  /// Throws if that would move an entry to another row: the array must be flat, or have `shape` but for axes of 1.
  template <detail::ShapedArray Array>
  Tensor(const Shape& shape, const Array& array) : Tensor(shape, entries_of(array)) {
    auto stated = shape.extents(), own = shape_of(array).extents();
    const bool is_flat = own.size() == 1;
    std::erase(stated, 1);
    std::erase(own, 1);
    detail::require(is_flat || stated == own, "Tensor: the array has shape ", shape_of(array), ", not ", shape);
  }

  // For the library's own results.
  Tensor(Shape shape, detail::Buffer<B> buffer) : shape_(std::move(shape)), buffer_(std::move(buffer)) {
    detail::require(buffer_.size() == size(), "Tensor: ", buffer_.size(), " values do not fill shape ", shape_);
  }

  /// One whose entries are all `value`.
  static Tensor constant(const Shape& shape, double value) {
    return Tensor(shape, std::vector<double>(shape.size(), value));
  }

  const Shape& shape() const { return shape_; }
  Index size() const { return shape_.size(); }

  /// The same numbers along one axis.
  Tensor flat() const {
    Tensor result = *this;
    result.shape_ = {size()};
    return result;
  }

  /// A copy on the host, in row-major order.
  std::vector<Scalar> values() const { return on_host_ ? *on_host_ : buffer_of(*this).to_host(); }

  /// A copy on the host with one line for each row.
  Matrix matrix() const { return Eigen::Map<const Matrix>(values().data(), shape_.rows(), shape_.columns()); }

  /// One entry, by its row-major index.
  Scalar operator[](Index index) const {
    detail::require(0 <= index && index < size(), "Tensor: index ", index, " is outside shape ", shape_);
    Scalar value;
    B::download(&value, buffer_of(*this).data() + index, sizeof value);
    return value;
  }

  friend const detail::Buffer<B>& buffer_of(const Tensor& tensor) {
    detail::require(tensor.buffer_.size() > 0, "Tensor: it has not been given a value");
    return tensor.buffer_;
  }

 private:
  /// Tracing reads biases and the like in every pass, and should not wait for a GPU to do so.
  static constexpr Index most_kept_on_host = Index{1} << 20;

  template <class Array>
  static Shape shape_of(const Array& array) {
    const std::vector<Index> extents(array.shape().begin(), array.shape().end());
    return extents.empty() ? Shape{1} : Shape(extents);
  }

  /// In row-major order, whatever the array's own layout.
  template <class Array>
  static std::vector<double> entries_of(const Array& array) {
    const Shape shape = shape_of(array);
    std::vector<std::size_t> index(array.shape().size());
    std::vector<double> entries;
    for (Index e = 0; e < shape.size(); ++e) {
      for (Index axis = std::ssize(index) - 1, rest = e; axis >= 0; rest /= shape[axis--])
        index[axis] = rest % shape[axis];
      entries.push_back(static_cast<double>(array.element(index.begin(), index.end())));
    }
    return entries;
  }

  template <class Values>
  static std::vector<Scalar> row_major(const Values& values) {
    std::vector<Scalar> flat;
    for (Index i = 0; i < values.rows(); ++i) {
      for (Index j = 0; j < values.cols(); ++j) flat.push_back(static_cast<Scalar>(values(i, j)));
    }
    return flat;
  }

  Shape shape_;
  detail::Buffer<B> buffer_;
  std::shared_ptr<const std::vector<Scalar>> on_host_;
};

namespace detail {

template <Backend B>
Tensor<B> times(const Tensor<B>& tensor, double factor) {
  return {tensor.shape(), times(buffer_of(tensor), static_cast<ScalarOf<B>>(factor))};
}

}  // namespace detail

}  // namespace deept
