#pragma once

#include "../array_inputs.hpp"
#include "../inputs.hpp"
#include "../scale.hpp"
#include "../shown_names.hpp"
#include "runtime/runner.hpp"

namespace cli {

/// A model and its inputs, loaded and checked. Threads may share it.
class Session {
 public:
  explicit Session(const Settings& given)
      : settings_(with_array_shapes(given)),
        loaded_(settings_),
        inputs_(open_inputs(settings_, model(), form(), loaded_.class_names())),
        shown_names_(shown_names_of(loaded_)),
        runner_(suited_settings(), loaded_) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  /// With the defaults that suit the model.
  const Settings& settings() const { return settings_; }
  const Model& model() const { return loaded_.model(); }
  const InputForm& form() const { return loaded_.form(); }
  const std::vector<std::string>& shown_names() const { return shown_names_; }
  const Inputs& inputs() const { return inputs_; }

  /// Throws if the input is bad.
  void run(const Job& job, const Emit& emit) const { runner_.run(job, inputs_.at(job.index), emit); }

 private:
  /// Sets what the command line leaves to the model and the data.
  const Settings& suited_settings() {
    const auto& columns = inputs_.feature_names;
    std::erase_if(settings_.feature_names, [&](const std::string& name) {
      const bool is_column = std::ranges::count(columns, name) == 1;
      if (is_column) settings_.features.push_back(std::ranges::find(columns, name) - columns.begin());
      return is_column;
    });
    loaded_.suit(settings_);
    if (loaded_.is_wide() && !settings_.jobs) settings_.jobs = 1;
    if (settings_.scale_file) settings_.scale = read_scale(settings_, model(), form(), columns);
    return settings_;
  }

  Settings settings_;
  LoadedModel loaded_;
  Inputs inputs_;
  std::vector<std::string> shown_names_;
  Runner runner_;
};

}  // namespace cli
