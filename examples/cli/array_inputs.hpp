#pragma once

#include "inputs.hpp"

// Inputs that are numbers already: images, features, sequences and token ids.

namespace cli {

/// `settings`, with the shapes of the arrays in its data, which a model's open axes follow.
Settings with_array_shapes(Settings settings);

/// As `open_inputs`, for a model of real numbers.
Inputs open_numbers(const Settings& settings, const Model& model, const InputForm& form,
                    const std::vector<std::string>& class_names);

/// As `open_inputs`, for a text model that is given ids.
Inputs open_ids(const Settings& settings, const Model& model, const InputForm& form,
                const std::vector<std::string>& class_names);

/// The factors in the file of `--scale`.
std::vector<double> read_scale(const Settings& settings, const Model& model, const InputForm& form);

}  // namespace cli
