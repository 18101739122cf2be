// The ONNX standard's own tests of single nodes. Debian's libonnx-testdata has them, and DEEPT_ONNX_NODE_TESTS may name
// a folder of newer ones.

#include <cstdlib>
#include <iostream>
#include <set>

#include <deept/io/onnx.hpp>

#include "support/onnx_writer.hpp"
#include "support/zonotopes.hpp"

namespace deept::test::node_tests {

namespace importing = detail::importing;

template <class Message>
Message parsed(const std::filesystem::path& path) {
  Message message;
  if (!message.ParseFromString(detail::read_bytes(path))) throw FileError(path.string() + " is of another kind");
  return message;
}

importing::Value value_of(const onnx::TensorProto& tensor) {
  detail::Builder budget(importing::free_numbers);
  return importing::TensorReader("m.onnx")(budget, importing::tensor_of(tensor));
}

/// A test whose inputs are all stored, but for the first if that `varies`.
struct NodeTest {
  NodeTest(const std::filesystem::path& folder, bool varies)
      : data(folder / "test_data_set_0"), model(parsed<onnx::ModelProto>(folder / "model.onnx")) {
    // A test names the opset in which its operator last changed, which may be older than any that is read.
    for (auto& opset : *model.mutable_opset_import()) opset.set_version(std::max<std::int64_t>(opset.version(), 7));
    onnx::GraphProto& graph = *model.mutable_graph();
    for (int k = 0; k < graph.input_size(); ++k) {
      auto tensor = parsed<onnx::TensorProto>(data / detail::concat("input_", k, ".pb"));
      tensor.set_name(graph.input(k).name());
      const importing::Value value = value_of(tensor);
      if (!std::ranges::all_of(*value.numbers, detail::is_finite<double>)) throw FileError("an input is infinite");
      if (k > 0 || !varies) {
        *graph.add_initializer() = tensor;
        continue;
      }
      if (!importing::is_real(value.type) || value.size() == 0) throw FileError("it cannot vary");
      input = Tensor64({value.size()}, *value.numbers);
    }
    if (varies && graph.input_size() > 0) return;
    *graph.add_input() = OnnxWriter({1}).graph().input(0);
    graph.mutable_input()->rbegin()->set_name("unused");
  }

  /// Plain inference must give each output, and a rigorous pass must hold it.
  void check() const {
    OnnxModel imported("m.onnx", model.SerializeAsString());
    const bool has_statistics = model.graph().node(0).op_type() == "LayerNormalization";  // which are for training
    for (int k = 0; k < (has_statistics ? 1 : model.graph().output_size()); ++k) {
      imported.output = model.graph().output(k).name();
      const Graph<Float64> graph(imported.graph());
      const importing::Value expected = value_of(parsed<onnx::TensorProto>(data / detail::concat("output_", k, ".pb")));
      const Tensor64 plain = propagate(graph, Z2::point(input)).centre();
      const auto [lower, upper] = bounds(propagate(graph, MultiNormZonotope<Rigorous<Float64>, L2>::point(input)));
      REQUIRE(plain.shape() == expected.shape());
      Index misses = 0;
      for (Index e = 0; e < plain.size(); ++e) {
        const double y = expected[e], room = (graph.types().inference ? 1e-2 : 1e-4) * (1 + std::abs(y));
        const bool is_held = lower[e] - room <= y && y <= upper[e] + room;
        misses += (std::isfinite(y) ? is_held && std::abs(plain[e] - y) <= room : !std::isfinite(upper[e])) ? 0 : 1;
      }
      CHECK(misses == 0);
    }
  }

  std::filesystem::path data;
  onnx::ModelProto model;
  Tensor64 input = Tensor64({1}, {0});
};

TEST_CASE("each of the standard's node tests passes or is refused, and every operator passes some", "[onnx]") {
  const char* newer = std::getenv("DEEPT_ONNX_NODE_TESTS");
  const std::filesystem::path all = newer != nullptr ? newer : "/usr/share/libonnx-testdata/data/node";
  if (!std::filesystem::exists(all)) {
    std::cout << "Skipped: the ONNX standard's node tests, which are not in " << all << '\n';
    return;
  }
  std::map<std::string, int> passes;
  int tried = 0, passed = 0;
  for (const auto& entry : std::filesystem::directory_iterator(all)) {
    CAPTURE(entry.path().filename());
    const auto model = parsed<onnx::ModelProto>(entry.path() / "model.onnx");
    const auto& nodes = model.graph().node();
    const auto is_known = [](const auto& node) { return importing::operators::table().contains(node.op_type()); };
    if (!std::all_of(nodes.begin(), nodes.end(), is_known)) continue;
    // This rounds at an exact tie, which float32 and the real numbers break in different ways.
    if (entry.path().filename() == "test_dynamicquantizelinear_expanded") continue;
    bool has_run = false;
    for (const bool varies : {true, false}) {
      try {
        NodeTest(entry.path(), varies).check();
        has_run = true;
      } catch (const Error& refusal) {
        if (newer != nullptr && !varies && !has_run)
          std::cout << entry.path().filename() << ": " << refusal.what() << '\n';
      }
    }
    for (const auto& node : nodes) passes[node.op_type()] += has_run ? 1 : 0;
    ++tried;
    passed += has_run ? 1 : 0;
  }
  std::cout << passed << " of the standard's " << tried << " node tests passed, and the others were refused\n";
  for (const auto& type_and_count : passes) {
    CAPTURE(type_and_count.first);
    CHECK(type_and_count.second > 0);
  }
}

}  // namespace deept::test::node_tests
