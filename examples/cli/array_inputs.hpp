#pragma once

#include "inputs.hpp"

// Inputs that are numbers already: images, features, sequences and token ids.

namespace cli {

using Extents = std::vector<std::size_t>;

/// Without its axes of 1, which change no order.
inline Extents squeezed(const deept::Shape& shape) {
  Extents extents(shape.extents().begin(), shape.extents().end());
  std::erase(extents, 1);
  return extents.empty() ? Extents{1} : extents;
}

/// `settings`, with the shapes of the arrays in its data, which a model's open axes follow.
Settings with_array_shapes(Settings settings);

/// As `open_inputs`, for a model of real numbers.
Inputs open_numbers(const Settings& settings, const Model& model, const InputForm& form,
                    const std::vector<std::string>& class_names);

/// As `open_inputs`, for a text model that is given ids.
Inputs open_ids(const Settings& settings, const Model& model, const InputForm& form,
                const std::vector<std::string>& class_names);

}  // namespace cli
