#pragma once

#include "inputs.hpp"

namespace cli {

/// The factors in the file of `--scale`. Those in a table follow the data's `feature_names`, if both have names.
std::vector<double> read_scale(const Settings& settings, const Model& model, const InputForm& form,
                               const std::vector<std::string>& feature_names);

}  // namespace cli
