#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine.hpp"

namespace runtime {

/// A model, read and checked. Threads may share it.
class LoadedModel {
 public:
  explicit LoadedModel(const Request& request);

  const Model& model() const { return model_; }
  const InputForm& form() const { return reference_ ? static_cast<const InputForm&>(*reference_) : *model_.sentences; }
  /// Empty if the question has no classes.
  const std::vector<std::string>& class_names() const { return class_names_; }
  /// Null if the graph depends on the sentence.
  const Reference* reference() const { return reference_.get(); }

  /// Whether a pass takes up to minutes, and most of a machine's memory.
  bool is_wide() const;
  /// Sets what `request` leaves open to suit this model. Throws if it cannot be answered.
  void suit(Request& request) const;

 private:
  Model model_;
  std::unique_ptr<const Reference> reference_;
  std::vector<std::string> class_names_;
};

}  // namespace runtime
