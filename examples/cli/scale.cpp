#include "scale.hpp"

#include <algorithm>
#include <exception>
#include <iterator>

#include <deept/io/array_shapes.hpp>
#include <deept/io/images.hpp>

#include "array_inputs.hpp"

namespace cli {
namespace {

/// The file holds a whole input, rows of one, or a column of numbers.
deept::Images read_factors(const Settings& settings, const deept::Shape& input) {
  const deept::DataOptions options{.encoding = settings.encoding.value_or(""),
                                   .label_column = deept::DataOptions::no_labels,
                                   .scale = deept::Scale::as_stored};
  std::exception_ptr first_refusal;
  for (const Extents& each : {squeezed(input), squeezed({input.columns()}), Extents{1}}) {
    try {
      return deept::Images::read(*settings.scale_file, each, options);
    } catch (const deept::FileError&) {
      if (!first_refusal) first_refusal = std::current_exception();
    }
  }
  std::rethrow_exception(first_refusal);
}

std::vector<double> in_order_of(const std::vector<std::string>& wanted, const std::vector<std::string>& names,
                                const std::vector<double>& factors, const std::string& file) {
  if (names == wanted || wanted.size() != factors.size() || names.size() != factors.size()) return factors;
  std::vector<double> ordered;
  for (const std::string& name : wanted) {
    if (std::ranges::count(names, name) != 1) fail(file, ": it needs one column named '", name, "', as the data has");
    ordered.push_back(factors[std::ranges::find(names, name) - names.begin()]);
  }
  return ordered;
}

/// Whether it is an array that NumPy would spread along each row, where the factors of one row would go across.
bool is_column_array(const std::string& file) {
  return std::ranges::any_of(deept::array_shapes(file),
                             [](const auto& array) { return array.second.size() > 1 && array.second.back() == 1; });
}

}  // namespace

std::vector<double> read_scale(const Settings& settings, const Model& model, const InputForm& form,
                               const std::vector<std::string>& feature_names) {
  const std::string& path = *settings.scale_file;
  const auto flat = form.image_shape();
  const deept::Shape shape = flat ? own_shape(model, *flat) : deept::Shape{form.width()};
  const deept::Images file = read_factors(settings, shape);
  std::vector<double> factors;
  for (std::size_t i = 0; i < file.size(); ++i) std::ranges::copy(file.at(i), std::back_inserter(factors));
  if (std::ranges::min(factors) < 0) fail(path, ": a factor is negative");
  const bool is_for_a_row = std::ssize(factors) == shape.columns() && (shape.columns() == 1 || !is_column_array(path));
  if (flat && std::ssize(factors) != shape.size() && !is_for_a_row)
    fail(path, " has ", factors.size(), " factors, but needs one for each entry of shape ", shape, ", or a row of ",
         shape.columns());
  return in_order_of(feature_names, file.feature_names(), factors, path);
}

}  // namespace cli
