// A libFuzzer target for ONNX. Any input must give a graph whose steps fit together, or a `FileError` of one line that
// names the file. `run` builds and starts this program.

#include <cstdlib>
#include <iostream>

#include <deept/backend/eigen.hpp>
#include <deept/io/onnx.hpp>

namespace deept::test {
namespace {

namespace op = detail::op;

void expect(bool condition, std::string_view what) {
  if (condition) return;
  std::cerr << "Expected " << what << '\n';
  std::abort();
}

/// What a `Graph` relies on, and does not check again.
void check_node(const std::vector<detail::SpecNode>& nodes, Index i) {
  const detail::SpecNode& node = nodes[i];
  std::vector<Index> sizes;
  for (const Index operand : node.operands) {
    expect(0 <= operand && operand < i, "earlier operands");
    sizes.push_back(nodes[operand].shape.size());
  }
  const Index size = node.shape.size(), rows = node.shape.rows(), weights = node.weight ? std::ssize(*node.weight) : 0;
  expect(node.is<op::Input>() == (i == 0), "one input");
  if (node.is<op::Constant, op::Shift, op::Scale>()) expect(weights == size, "a weight for each entry");
  if (const auto* gather = node.as<op::Gather>()) {
    expect(std::ssize(gather->source) == size, "a source for each entry");
    for (const Index e : gather->source) expect(-1 <= e && e < sizes[0], "sources within the operand");
  } else if (node.is<op::Linear>()) {
    const auto& matrix = std::any_cast<const detail::SharedMatrix&>(node.on_backend);
    const Index entries = std::ssize(*matrix.weights->numbers());
    expect(sizes[0] % rows == 0 && entries == sizes[0] / rows * node.shape.columns() &&
               entries % matrix.rows_to_transpose == 0,
           "a matrix that fits");
  } else if (node.is<op::Mean>()) {
    expect(sizes[0] % size == 0, "whole runs");
  } else if (const auto* c = node.as<op::Convolve>()) {
    const Index outputs = size / detail::windowed(c->window, c->operand).stride(0);
    expect(
        c->operand.size() == sizes[0] && weights * c->groups == outputs * c->operand[0] * Shape(c->window.size).size(),
        "a filter that fits");
  } else if (const auto* pool = node.as<op::MaxPool>()) {
    expect(pool->operand.size() == sizes[0] && detail::windowed(pool->window, pool->operand).size() == size,
           "a window that fits");
  } else if (const auto* m = node.as<op::MatMul>()) {
    expect(sizes[0] * sizes[1] == size * m->batches * m->depth * m->depth, "factors that fit");
  } else if (const auto* a = node.as<op::Attend>()) {
    expect(sizes[0] * a->tokens == sizes[1] * rows && sizes[2] == a->tokens * node.shape.columns(), "heads that fit");
    detail::check_mask("fuzz", a->mask, rows, a->tokens);
  } else {
    for (const Index each : sizes) expect(each == size, "operands of the result's size");
  }
}

void fuzz_onnx(const std::string& bytes) {
  set_memory_limit(64 * detail::mebibyte);
  try {
    const OnnxModel model("/no/such/folder/m.onnx", bytes, 1 << 14);
    const GraphSpec graph = model.takes_tokens() ? model.sentence_graph({0, 1, 2}) : model.graph({2});
    for (Index i = 0; i < std::ssize(nodes_of(graph)); ++i) check_node(nodes_of(graph), i);
    expect(nodes_of(graph).back().shape.size() == graph.output_shape().size(), "the output last");
  } catch (const FileError& error) {
    const std::string message = error.what();
    expect(message.starts_with("/no/such/folder/m.onnx: ") && message.find('\n') == std::string::npos,
           "one line that names the file: " + message);
  } catch (const MemoryError&) {
    return;
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fuzz_onnx({data, data + size});
  return 0;
}

}  // namespace deept::test
