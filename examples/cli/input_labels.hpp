#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <deept/io/labels.hpp>

#include "data_options.hpp"
#include "names.hpp"

namespace cli {

/// What the file of `--data` has by way of labels.
struct OwnLabels {
  Index count;  ///< of its inputs
  std::function<std::optional<std::string>(Index)> at;
  std::optional<std::string> possible;  ///< a column, key or array that looks like labels and was not read
};

/// The label of each input: from `--label`, `--labels` or the data itself.
class InputLabels {
 public:
  /// Without classes to name there are none, and a column of a regression's targets is passed over.
  InputLabels(const Settings& settings, const std::vector<std::string>& names, const OwnLabels& own) {
    if (names.empty() && (settings.label || settings.labels))
      fail("the model has one output, so a label needs --threshold");
    if (names.empty()) return;
    file_ = read_file(settings, own);
    parser_.emplace(choose_parser(settings, names, own));
    if (settings.label)
      given_ = settings.labels_are ? parser_->parse(*settings.label) : deept::parse_label(*settings.label, names);
    if (own.possible && !settings.label_column) {
      fail(*settings.data, ": '", *own.possible, "' looks like labels; give --label-column '", *own.possible,
           "' to use it, or --label-column none");
    }
  }

  /// `own` is the label that the data gives this input. Throws a `FileError` that names the place for a bad label in
  /// a label file, and an `ArgumentError` for another.
  std::optional<Index> at(Index index, const std::optional<std::string>& own) const {
    if (given_ || !parser_) return given_;
    if (!file_) return own ? std::optional<Index>(parser_->parse(*own)) : std::nullopt;
    try {
      return parser_->parse(file_->at(index));
    } catch (const deept::ArgumentError& error) {
      throw deept::FileError(file_->where(index) + ": " + error.what());
    }
  }

 private:
  static std::optional<deept::Labels> read_file(const Settings& settings, const OwnLabels& own) {
    if (!settings.labels) return std::nullopt;
    auto file = deept::Labels::read(*settings.labels, label_options(settings));
    if (static_cast<Index>(file.size()) != own.count)
      fail(*settings.labels, " has ", file.size(), " labels, but ", *settings.data, " has ", own.count, " inputs");
    return file;
  }

  deept::LabelParser choose_parser(const Settings& settings, const std::vector<std::string>& names,
                                   const OwnLabels& own) const {
    using deept::LabelParser;
    if (settings.labels_are)
      return {names, settings.labels_are == "names" ? LabelParser::Numbers::names : LabelParser::Numbers::indices};
    if (file_)
      return LabelParser::infer(names, file_->size(), [&](std::size_t i) { return file_->at(i); }, *settings.labels);
    return LabelParser::infer(names, settings.label ? 0 : own.count, own.at, settings.data.value_or(""));
  }

  std::optional<deept::Labels> file_;
  std::optional<deept::LabelParser> parser_;
  std::optional<Index> given_;
};

}  // namespace cli
