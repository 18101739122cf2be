// onnx_tests includes deept's headers and then protobuf's. This source has them the other way round.

#include <onnx/onnx_pb.h>

#include <deept/io/onnx.hpp>
#include <deept/zonotope.hpp>

namespace deept::test {

bool is_onnx_model(const std::string& bytes) { return onnx::ModelProto().ParseFromString(bytes); }

}  // namespace deept::test
