#include <deept/io/onnx.hpp>

#include "io/temp_dir.hpp"
#include "support/onnx_writer.hpp"
#include "support/zonotopes.hpp"

namespace deept::test {

bool is_onnx_model(const std::string& bytes);  // in support/protobuf_first.cpp

inline void check_not_imported(const std::string& bytes, const std::string& part,
                               const std::filesystem::path& path = "m.onnx") {
  const std::string message = message_of<FileError>([&] { OnnxModel(path, bytes).graph(); });
  CAPTURE(message, part);
  CHECK((message.starts_with(path.string() + ": ") && contains(message, part)));
}

inline void check_not_imported(const OnnxWriter& model, const std::string& part) {
  check_not_imported(model.bytes(), part);
}

TEST_CASE("what is not supported is named, with its node", "[onnx]") {
  check_not_imported(OnnxWriter({2}).node("Relu", {"x"}, "a").node("Frobnicate", {"a"}, "y"),
                     "node 'makes_y', operator 'Frobnicate': this operator is not supported");
  check_not_imported(OnnxWriter({2}).node("Relu", {"x"}, "y").with("cap", {6}),
                     "'Relu': attribute 'cap' is not supported");
  check_not_imported(OnnxWriter({2}).node("Pow", {"x", "x"}, "y"), "depends on the network's input");
  OnnxWriter foreign = OnnxWriter({2}).node("Relu", {"x"}, "y"), old = foreign, two = foreign;
  foreign.graph().mutable_node(0)->set_domain("com.example");
  check_not_imported(foreign, "operator 'com.example.Relu'");
  old.proto.mutable_opset_import(0)->set_version(6);
  check_not_imported(old, "opset 6");
  two.graph().add_input()->set_name("z");
  check_not_imported(two, "has several inputs");
}

TEST_CASE("damaged models are refused", "[onnx]") {
  const auto times = [](const std::vector<double>& weight) {
    return OnnxWriter({2}).reals("w", {2}, weight).node("Mul", {"x", "w"}, "y");
  };
  check_not_imported(times({1, NAN}), "tensor 'w': it holds a NaN");
  check_not_imported(times({1, HUGE_VAL}), "a weight is infinite");
  check_not_imported(times({1}), "it has 1 numbers, but its shape needs 2");
  check_not_imported(times({1, 2}).node("Neg", {"x"}, "y"), "'y' is defined twice");
  check_not_imported(OnnxWriter({2}).node("Add", {"x", "y"}, "y"), "'y' is not defined");
  check_not_imported(OnnxWriter({3}).reals("w", {2}, {1, 2}).node("Add", {"x", "w"}, "y"), "do not broadcast");
  check_not_imported("version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer");
  check_not_imported("PK\3\4", "torch.onnx.export");
  const std::string whole = times({1, 2}).bytes();
  CHECK(is_onnx_model(whole));
  for (std::size_t length = 0; length < whole.size(); ++length) check_not_imported(whole.substr(0, length), "");
}

TEST_CASE("what onnxruntime and the standard differ on is refused", "[onnx]") {
  for (const char* pool : {"MaxPool", "AveragePool"}) {
    const OnnxWriter model = OnnxWriter({1, 1, 5}).node(pool, {"x"}, "y").with("kernel_shape", {2});
    check_not_imported(OnnxWriter(model).set("auto_pad", "SAME_UPPER").with("dilations", {2}), "with dilations");
    check_not_imported(OnnxWriter(model).set("auto_pad", "VALID").set("ceil_mode", 1), "with ceil_mode");
  }
  OnnxWriter slice({3});
  slice.integers("0", {0}).integers("-1", {-1}).integers("end", {std::numeric_limits<Index>::max()});
  check_not_imported(slice.node("Slice", {"x", "-1", "end", "0", "-1"}, "y"), "a negative step to the largest integer");
}

TEST_CASE("integers that a runtime would wrap round or truncate are refused", "[onnx]") {
  const auto adding_n = [](OnnxWriter model) {
    return model.node("CastLike", {"n", "x"}, "c").node("Add", {"x", "c"}, "y");
  };
  OnnxWriter square({1});
  square.integers("big", {100'000}).node("Cast", {"big"}, "a").set("to", onnx::TensorProto::INT32);
  check_not_imported(adding_n(square.node("Mul", {"a", "a"}, "n")), "does not fit its type");
  check_not_imported(adding_n(OnnxWriter({1}).node("ArgMax", {"x"}, "i").node("Add", {"i", "i"}, "n")),
                     "only for real numbers");
  check_not_imported(adding_n(OnnxWriter({1}).integers("2", {2}).integers("-1", {-1}).node("Pow", {"2", "-1"}, "n")),
                     "does not fit its type");
}

TEST_CASE("an open batch is 1, and other open axes must be given", "[onnx]") {
  const OnnxWriter model = OnnxWriter({-1, 3, -1}).node("Relu", {"x"}, "y");
  check_not_imported(model, "axis 2 of input 'x' has no fixed size");
  CHECK(OnnxModel("m.onnx", model.bytes()).graph({7, 5}).input_shape() == Shape{1, 3, 5});
}

TEST_CASE("ids that do more than pick word vectors are noticed", "[onnx]") {
  OnnxWriter model({1, 2}, onnx::TensorProto::INT64);
  model.reals("words", {2, 1}, {3, 4}).node("Gather", {"words", "x"}, "y").node("Shape", {"x"}, "s");
  CHECK(OnnxModel("m.onnx", model.bytes()).only_looks_up_ids());
  model.node("Identity", {"x"}, "same").node("Neg", {"same"}, "n");
  CHECK(!OnnxModel("m.onnx", model.bytes()).only_looks_up_ids());
}

TEST_CASE("external data is read only from the model's folder", "[onnx]") {
  const TempDir dir;
  const auto folder = dir.path() / "model", path = folder / "m.onnx";
  std::filesystem::create_directories(folder / "parts");
  const std::string two("....\0\0\0\0\0\0\0\x40", 12);
  dir.write("model/parts/w.bin", two);
  const auto outside = dir.write("outside.bin", two);
  std::filesystem::create_symlink(outside, folder / "link.bin");
  const auto reading = [](const std::string& location, const std::string& offset = "4") {
    return OnnxWriter({1}).external("w", location, offset).node("Add", {"x", "w"}, "y").bytes();
  };
  const auto graph = load_onnx<Float64>(dir.write("model/m.onnx", reading("parts/w.bin")));
  CHECK(propagate(graph, Z2::point(Tensor64({1}, {1}))).centre()[0] == 3);
  check_not_imported(reading("../outside.bin"), "outside the model's folder", path);
  check_not_imported(reading(outside.string()), "outside the model's folder", path);
  check_not_imported(reading("link.bin"), "a link out of the model's folder", path);
  check_not_imported(reading("missing.bin"), "'missing.bin' cannot be read", path);
  check_not_imported(reading("parts"), "not a regular file", path);
  check_not_imported(reading("parts/w.bin", "5"), "truncated", path);
  check_not_imported(reading("parts/w.bin", "-1"), "'-1' for a number of bytes", path);
}

TEST_CASE("a small file cannot ask for much time or memory", "[onnx]") {
  const auto spread = [](Index size) { return OnnxWriter({1}).integers("s", {size}).node("Expand", {"x", "s"}, "y"); };
  check_not_imported(spread(Index{1} << 30), "numbers for a model of its size");
  check_not_imported(spread(Index{1} << 40), "too large");
  set_memory_limit(1 << 20);
  CHECK_THROWS_AS(OnnxModel("m.onnx", spread(1 << 20).bytes()).graph(), MemoryError);
  for (int again = 0; again < 10; ++again) CHECK_NOTHROW(OnnxModel("m.onnx", spread(1 << 15).bytes()).graph());
  set_memory_limit(std::numeric_limits<std::size_t>::max());

  std::string empty_nodes = "\x3A\x80\x80\x80\x01";  // a graph of 2^21 bytes
  for (int i = 0; i < 1 << 20; ++i) empty_nodes += {'\x0A', '\0'};
  check_not_imported(empty_nodes, "its messages expand past the limit");

  OnnxWriter chain = OnnxWriter({1}).node("Identity", {"x"}, "0");
  for (int i = 0; i < 4096; ++i) chain.node("Relu", {std::to_string(i)}, i < 4095 ? std::to_string(i + 1) : "y");
  check_not_imported(chain, "4097 steps");
}

}  // namespace deept::test
