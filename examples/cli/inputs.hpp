#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "runtime/input.hpp"
#include "settings.hpp"

namespace cli {

/// The inputs that the command line selects.
struct Inputs {
  Index begin;
  Index end;
  Index count;  ///< of all in the data
  /// Throws if that input is bad. Others may still be good.
  std::function<Input(Index)> at;
  bool holds_data = true;  ///< false if the selected rows were copied, and the file of `--data` let go
  std::vector<std::string> feature_names = {};  ///< from the header of a table
};

/// Throws if the files or the selection are bad as a whole. All arguments must outlive the result.
Inputs open_inputs(const Settings& settings, const Model& model, const InputForm& form,
                   const std::vector<std::string>& class_names);

}  // namespace cli
