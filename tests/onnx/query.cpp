#include <deept/io/onnx.hpp>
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

TEST_CASE("several inputs and outputs are numbered through, in the order that a query declares them", "[onnx]") {
  OnnxWriter model({1});
  onnx::ValueInfoProto& second = *model.graph().add_input();
  second = model.graph().input(0);
  second.set_name("attention_mask");
  model.node("Sub", {"x", "attention_mask"}, "y").node("Neg", {"x"}, "z").graph().add_output()->set_name("z");
  const auto at_five_and_two = [&](const std::string& text) {
    const GraphSpec spec = graph_for(detail::vnnlib::Reader(text, "f").read(), OnnxModel("m.onnx", model.bytes()));
    return propagate(Graph<Float64>(spec), Z2::point(Eigen::Vector2d(5, 2))).centre().values();
  };
  const auto declaring = [](const std::string& a, const std::string& b, const std::string& c, const std::string& d) {
    return "(vnnlib-version <2.0>) (declare-network f (declare-input " + a + " real [1]) (declare-input " + b +
           " real [1]) (declare-output " + c + " real [1]) (declare-output " + d + " real [1])) (assert (<= 0 " + a +
           "[0] 9)) (assert (<= 0 " + b + "[0] 9))";
  };
  CHECK(at_five_and_two(declaring("attention_mask", "x", "z", "y")) == std::vector<double>{-2, -3});
  CHECK(at_five_and_two(declaring("A", "B", "C", "D")) == std::vector<double>{3, -5});
  CHECK(contains(message_of<FileError>([&] { at_five_and_two(declaring("A", "x", "y", "z")); }), "has no input 'A'"));
  const std::string old =
      "(declare-const X_0 Real) (declare-const X_1 Real) (declare-const Y_0 Real) (assert (<= 0 X_0 9))";
  CHECK(at_five_and_two(old + "(declare-const Y_1 Real) (assert (<= 0 X_1 9))") == std::vector<double>{3, -5});
  CHECK(at_five_and_two(old + "(declare-const Y_1 Real) (assert (<= 1 X_1 1))") == std::vector<double>{4, -5});
  CHECK(
      contains(message_of<FileError>([&] { at_five_and_two(old + "(assert (<= 0 X_1 9))"); }), "2 and 2 in 'y', 'z'"));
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
