#pragma once

#include "model.hpp"

namespace deept {
struct VnnlibProperty;
}

// Both throw if they must parse a file, and this build cannot.

namespace runtime {

/// With graphs that end at what `request` asks about.
Model read_onnx_model(const Request& request);

/// The graph that `property` asks about. Throws if they do not match.
deept::GraphSpec read_graph(const Request& request, const deept::VnnlibProperty& property);

}  // namespace runtime
