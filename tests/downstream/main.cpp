#include <iostream>

#include <deept/zonotope.hpp>
#ifdef WITH_io
#include <deept/io/images.hpp>
#include <deept/io/tokenizer.hpp>
#endif
#ifdef WITH_onnx
#include <onnx/onnx_pb.h>
#endif

using Z = deept::MultiNormZonotope<deept::EigenBackend<float>, deept::L2>;

int main([[maybe_unused]] int argc, [[maybe_unused]] char** argv) {
  const Z y = linear(Z::ball(Eigen::Vector2f(0, 0), 1), Eigen::RowVector2f(3, 4));
  std::cout << "at most " << bounds(y).upper[0] << " on " << deept::thread_count() << " threads\n";
#ifdef WITH_io
  std::cout << deept::WordPieceTokenizer::read(argv[argc - 1]).tokenize("Fún")[0] << '\n';
  std::cout << deept::Images::read(argv[1], {2}, {.encoding = "cp1252"}).at(0)(1) << '\n';  // links every reader
#endif
#ifdef WITH_onnx
  std::cout << onnx::ModelProto().GetTypeName() << '\n';
#endif
}
