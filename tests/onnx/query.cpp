#include <deept/io/query.hpp>

#include "support/onnx_writer.hpp"
#include "support/zonotopes.hpp"

namespace deept::test {

/// The graph that a query with these declarations asks about, in a model with the outputs `y = -x` and `logits = x`.
inline GraphSpec asked_about(const std::string& input, const std::string& output) {
  OnnxWriter model({1, 1}, onnx::TensorProto::FLOAT);
  model.node("Neg", {"x"}, "y").node("Identity", {"x"}, "logits").graph().add_output()->set_name("logits");
  const std::string entry = input.substr(0, input.find(' ')) + (input.ends_with("[1]") ? "[0]" : "[0,0]");
  const std::string text = "(vnnlib-version <2.0>) (declare-network f (declare-input " + input + ") (declare-output " +
                           output + ")) (assert (<= 0 " + entry + " 1))";
  return graph_for(detail::vnnlib::Reader(text, "f").read(), OnnxModel("m.onnx", model.bytes()));
}

TEST_CASE("a query is about the output that it names, in the type that it declares", "[onnx]") {
  const auto at_one = [](const GraphSpec& spec) {
    return propagate(Graph<Float64>(spec), Z2::point(Tensor64({1, 1}, {1}))).centre()[0];
  };
  CHECK(at_one(asked_about("x float32 [1,1]", "y float32 [1,1]")) == -1);
  CHECK(at_one(asked_about("X float32 [1,1]", "logits float32 [1,1]")) == 1);
  CHECK(asked_about("x float32 [1,1]", "y float32 [1,1]").types().inference == FloatType::float32);
  CHECK(!asked_about("x real [1,1]", "y real [1,1]").types().inference);
}

TEST_CASE("a query whose names, shapes or types are not the model's is refused", "[onnx]") {
  const auto refusal = [](const char* input, const char* output) {
    return message_of<FileError>([&] { asked_about(input, output); });
  };
  CHECK(contains(refusal("x float32 [1,1]", "Y float32 [1,1]"), "has no output 'Y'"));
  CHECK(contains(refusal("logits float32 [1,1]", "y float32 [1,1]"), "has no input 'logits'"));
  CHECK(contains(refusal("x float32 [1]", "y float32 [1,1]"), "float32 [1,1] where the query declares x"));
  CHECK(contains(refusal("x float32 [1,1]", "y float32 [1]"), "where the query declares y"));
  CHECK(
      contains(refusal("x float16 [1,1]", "y float32 [1,1]"), "its input is float32, but the query declares float16"));
  CHECK(contains(refusal("x float32 [1,1]", "y float64 [1,1]"), "its output is float32"));
}

}  // namespace deept::test
