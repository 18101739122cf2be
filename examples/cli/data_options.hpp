#pragma once

#include <string>
#include <vector>

#include <deept/io/data_options.hpp>

#include "settings.hpp"

namespace cli {

/// How to read the file of `--labels`.
inline deept::DataOptions label_options(const Settings& settings) {
  return {.encoding = settings.encoding.value_or(""), .label_column = settings.label_column};
}

/// How to read the file of `--data`. Its own labels are not wanted where the command line gives others.
inline deept::DataOptions data_options(const Settings& settings, const std::vector<std::string>& class_names) {
  deept::DataOptions options = label_options(settings);
  if (settings.labels || (settings.label && !settings.label_column))
    options.label_column = deept::DataOptions::no_labels;
  options.text_columns = settings.text_columns;
  options.array = settings.array;
  options.class_names = class_names;
  return options;
}

}  // namespace cli
