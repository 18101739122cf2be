#pragma once

#include "../array_inputs.hpp"
#include "../inputs.hpp"
#include "runtime/runner.hpp"

namespace cli {

/// A model and its inputs, loaded and checked. Threads may share it.
class Session {
 public:
  explicit Session(const Settings& given)
      : settings_(with_array_shapes(given)),
        loaded_(settings_),
        inputs_(open_inputs(suited_settings(), model(), form(), class_names())),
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
  /// Sets what the command line leaves to the model.
  const Settings& suited_settings() {
    loaded_.suit(settings_);
    if (loaded_.is_wide() && !settings_.jobs) settings_.jobs = 1;
    if (settings_.scale_file) settings_.scale = read_scale(settings_, model(), form());
    return settings_;
  }

  Settings settings_;
  LoadedModel loaded_;
  Inputs inputs_;
  Runner runner_;
};

}  // namespace cli
