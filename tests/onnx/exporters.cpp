// What some exporters write around a network.

#include <deept/io/onnx.hpp>

#include "support/onnx_writer.hpp"
#include "support/zonotopes.hpp"

namespace deept::test {

TEST_CASE("skl2onnx's scaler, labels and map of probabilities are read", "[onnx]") {
  OnnxWriter written({1, 3}, onnx::TensorProto::FLOAT);
  const auto in_ml = [&]() -> onnx::NodeProto& {
    onnx::NodeProto& node = *written.graph().mutable_node()->rbegin();
    node.set_domain("ai.onnx.ml");
    return node;
  };
  written.node("Scaler", {"x"}, "s");
  for (const auto& [name, number] : {std::pair("offset", 1.0F), {"scale", -2.0F}}) {
    auto& attribute = *in_ml().add_attribute();
    attribute.set_name(name);
    attribute.set_type(onnx::AttributeProto::FLOATS);
    attribute.add_floats(number);
  }
  written.node("Softmax", {"s"}, "p").node("ArgMax", {"p"}, "i").set("axis", 1).integers("classes", {7, 3, 5});
  written.node("ArrayFeatureExtractor", {"classes", "i"}, "y");
  in_ml();
  written.node("ZipMap", {"p"}, "output_probability").with("classlabels_int64s", {7, 3, 5});
  in_ml();
  written.graph().add_output()->set_name("output_probability");
  OnnxModel model("m.onnx", written.bytes());
  const Z2 x = Z2::point(Eigen::Vector3d(2, 0, 1));
  const auto run = [&](const GraphSpec& spec) { return propagate(Graph<Float64>(spec), x).centre().values(); };
  CHECK(run(model.graph().without_softmax()) == std::vector<double>{-2, 2, 0});
  model.output = "y";
  CHECK(run(model.graph()) == std::vector<double>{3});
}

TEST_CASE("a classifier's logits are those before a final ArgMax", "[onnx]") {
  const GraphSpec spec =
      OnnxModel("m.onnx", OnnxWriter({3}).node("Softmax", {"x"}, "p").node("ArgMax", {"p"}, "y").bytes()).graph();
  const Z2 x = Z2::point(Eigen::Vector3d(2, 4, 1));
  CHECK(propagate(Graph<Float64>(spec), x).centre().values() == std::vector<double>{1});
  CHECK(propagate(Graph<Float64>(spec.without_softmax()), x).centre().values() == x.centre().values());
}

TEST_CASE("ids may be reshaped before their table", "[onnx]") {
  OnnxWriter written({1, 2}, onnx::TensorProto::INT64);
  written.reals("words", {3, 1}, {3, 4, 5}).integers("column", {-1, 1}).node("Reshape", {"x", "column"}, "ids");
  const OnnxModel model("m.onnx", written.node("Gather", {"words", "ids"}, "y").bytes());
  CHECK(model.only_looks_up_ids());
  const Z2 y = propagate(Graph<Float64>(model.sentence_graph({2, 0})), Z2::point(model.word_vectors({2, 0})));
  CHECK((y.shape() == Shape{2, 1, 1} && y.centre().values() == std::vector<double>{5, 3}));
}

}  // namespace deept::test
