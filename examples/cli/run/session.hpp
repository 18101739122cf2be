#pragma once

#include "../inputs.hpp"
#include "runtime/runner.hpp"

namespace cli {

/// A model and its inputs, loaded and checked. Threads may share it.
class Session {
 public:
  explicit Session(const Settings& given)
      : loaded_(given),
        settings_(suited(given, loaded_)),
        inputs_(open_inputs(settings_, model(), form(), class_names())),
        runner_(settings_, loaded_) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  /// With the defaults that suit the model.
  const Settings& settings() const { return settings_; }
  const Model& model() const { return loaded_.model(); }
  const InputForm& form() const { return loaded_.form(); }
  const std::vector<std::string>& class_names() const { return loaded_.class_names(); }
  const Inputs& inputs() const { return inputs_; }

  /// Throws if the input is bad.
  void run(const Job& job, const Emit& emit) const { runner_.run(job, inputs_.at(job.index), emit); }

 private:
  static Settings suited(Settings settings, const LoadedModel& model) {
    model.suit(settings);
    if (model.is_wide() && !settings.jobs) settings.jobs = 1;
    return settings;
  }

  LoadedModel loaded_;
  Settings settings_;
  Inputs inputs_;
  Runner runner_;
};

}  // namespace cli
