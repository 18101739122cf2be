#pragma once

#include <memory>

#include "result.hpp"

namespace runtime {

/// The methods that only a monDEQ has. They run on the CPU in float64, whatever the engine does.
class MonDeqMethod {
 public:
  virtual ~MonDeqMethod() = default;

  /// Fills in the verdict of `result`, which must have its radius.
  virtual void certify(const Values& input, Index label, Result& result) const = 0;
  virtual deept::CertifiedRadius radius(const Values& input, Index label, deept::RadiusSearch search) const = 0;
};

/// Null if the engine's zonotopes are all that `request` asks for. Throws if the method does not suit the model.
std::unique_ptr<MonDeqMethod> load_mondeq_method(const deept::ModelFolder& folder, const Request& request);

struct LipschitzResult {
  double constant;
  double closed_form;
  double seconds;
  bool timed_out;
};

/// Throws unless the folder holds a monDEQ.
LipschitzResult lipschitz_of(const deept::ModelFolder& folder, const Request& request);

}  // namespace runtime
