#pragma once

#include <memory>

#include "../verifier.hpp"

namespace cli {

/// A model and its inputs, loaded and checked. Threads may share it.
class Session {
 public:
  explicit Session(Settings settings);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  /// With the defaults that suit the model.
  const Settings& settings() const { return settings_; }
  const Model& model() const { return model_; }
  const InputForm& form() const { return reference_ ? static_cast<const InputForm&>(*reference_) : *model_.sentences; }
  const std::vector<std::string>& class_names() const { return class_names_; }
  const Inputs& inputs() const { return inputs_; }

  /// Throws if the input is bad.
  void run(const Job& job, const Emit& emit) const;

 private:
  Settings settings_;
  Model model_;
  std::unique_ptr<const Reference> reference_;  // null if the graph depends on the sentence, and so is `verifier_`
  std::vector<std::string> class_names_;
  Inputs inputs_;
  std::unique_ptr<const Verifier> verifier_;
};

}  // namespace cli
