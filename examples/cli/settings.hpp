#pragma once

#include <optional>
#include <string>
#include <vector>

#include "names.hpp"

namespace cli {

/// Everything that the command line says, checked as far as that is possible without the model.
struct Settings : Request {
  std::optional<std::string> text;
  std::optional<std::string> text_pair;
  std::vector<Index> ids;
  std::optional<std::string> label;
  std::optional<std::string> data;
  std::optional<std::string> labels;
  std::optional<std::string> encoding;
  std::vector<std::string> text_columns;
  std::optional<std::string> label_column;
  std::optional<std::string> labels_are;  ///< "names" or "indices"
  std::optional<std::string> array;       ///< of a .npz file
  bool not_pixels = false;                ///< values go in as they are stored
  std::optional<Index> first;
  std::optional<Index> index;

  std::optional<std::string> dictionary;
  std::optional<std::string> scale_file;

  std::optional<std::size_t> max_memory;
  std::optional<int> threads;
  std::optional<int> jobs;  ///< inputs at a time
  bool json = false;
  std::optional<std::string> output;

  std::vector<std::string> results;   ///< the files to report on
  std::optional<std::string> format;  ///< of the report
};

/// Empty after `--help`, `--version`, `--name` or `supports`, which it answers. Throws `deept::ArgumentError` for bad
/// usage.
std::optional<Settings> parse_arguments(int argc, char** argv);

}  // namespace cli
