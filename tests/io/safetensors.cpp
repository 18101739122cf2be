#include <deept/io/safetensors.hpp>

#include <limits>

#include "io/files.hpp"
#include "support/catch.hpp"

namespace deept::test::safetensors_tests {
namespace {

using Sizes = std::vector<std::size_t>;

std::string one_tensor(const std::string& dtype, const std::string& shape, const std::string& data) {
  return raw_safetensors(detail::concat(R"({"__metadata__":{"format":"pt"},"w":{"dtype":")", dtype, R"(","shape":)",
                                        shape, R"(,"data_offsets":[0,)", data.size(), "]}}  "),
                         data);
}

std::vector<double> values(const std::string& bytes) {
  const Array w = Safetensors::read(TempDir().write("m.safetensors", bytes)).tensor("w");
  return {w.data(), w.data() + w.size()};
}

std::string failure(const std::string& bytes) {
  return message_of<FileError>([&] { values(bytes); });
}

}  // namespace

TEST_CASE("safetensors gives names, shapes and row-major values", "[io]") {
  const TempDir dir;
  const auto file = Safetensors::read(
      dir.write("m.safetensors", safetensors({{"w", Array{{1., 2., 3.}, {4., 5., 0.1}}}, {"b", Array{7., 8.}}})));
  CHECK(file.names() == std::vector<std::string>{"b", "w"});
  CHECK(file.contains("b"));
  CHECK_FALSE(file.contains("c"));
  CHECK(file.shape("w") == Sizes{2, 3});
  CHECK(file.tensor("w", {2, 3})(1, 2) == 0.1);
  CHECK(file.tensor("b")(1) == 8);
  CHECK(contains(message_of<FileError>([&] { file.tensor("w", {3, 2}); }),
                 "m.safetensors, tensor 'w': has the shape [2, 3], expected [3, 2]"));
  CHECK(contains(message_of<FileError>([&] { file.tensor("c"); }), "has no tensor 'c'"));
}

TEST_CASE("safetensors converts each float type exactly", "[io]") {
  CHECK(values(one_tensor("F16", "[4]", pack<std::uint16_t>({0x3C00, 0xC100, 0x0001, 0x7BFF}))) ==
        std::vector<double>{1, -2.5, 0x1p-24, 65504});
  CHECK(values(one_tensor("BF16", "[2]", pack<std::uint16_t>({0x3F80, 0xC049}))) == std::vector<double>{1, -3.140625});
  CHECK(values(one_tensor("F32", "[]", pack<float>({0.1F}))) == std::vector<double>{0.1F});
  CHECK(values(one_tensor("F32", "[0,3]", "")).empty());
}

TEST_CASE("safetensors refuses another type only when asked for it", "[io]") {
  const std::string bytes = one_tensor("I64", "[1,2]", pack<std::int64_t>({0, 1}));
  CHECK(Safetensors::read(TempDir().write("m", bytes)).shape("w") == Sizes{1, 2});
  CHECK(contains(failure(bytes), "its type 'I64' is not"));
}

TEST_CASE("safetensors refuses non-finite values", "[io]") {
  CHECK(contains(failure(one_tensor("F16", "[2]", pack<std::uint16_t>({0, 0xFC00}))), "element 1 is -inf"));
  CHECK(contains(failure(one_tensor("F16", "[1]", pack<std::uint16_t>({0x7E00}))), "not finite"));
  CHECK(contains(failure(safetensors({{"w", Array{1., std::numeric_limits<double>::quiet_NaN()}}})), "not finite"));
}

TEST_CASE("safetensors refuses damaged files", "[io]") {
  const std::string good = one_tensor("F32", "[2]", pack<float>({1, 2}));
  for (std::size_t length = 0; length < good.size(); ++length) {
    CHECK(contains(failure(good.substr(0, length)), length > 8 ? "is truncated" : "is not a safetensors file"));
  }
  CHECK(contains(failure(good + "x"), "is too long"));
  CHECK(contains(failure("version https://git-lfs.github.com/spec/v1\n"), "Git LFS pointer"));
  CHECK(contains(failure(one_tensor("F32", "[3]", pack<float>({1, 2}))), "8 bytes do not fit F32 of the shape [3]"));
  CHECK(contains(failure(one_tensor("F32", "[4294967296,4294967296]", "")), "do not fit"));
  CHECK(contains(failure(one_tensor("F32", "[-1]", "")), "'shape' must be"));
  CHECK(contains(failure(raw_safetensors({'{', '}', 0, 'x'}, "")), "NUL byte"));
  CHECK(contains(failure(raw_safetensors(R"({"w":)" + std::string(100'000, '['), "")), "deeper than the limit"));
  CHECK(contains(failure(pack<std::uint64_t>({~std::uint64_t{0}}) + "{}"), "is truncated"));
  CHECK(contains(failure(one_tensor("F32", nlohmann::json(Sizes(33, 0)).dump(), "")), "33 axes, over the limit"));
  CHECK(contains(failure(raw_safetensors(R"({"w":3})", "")), "'dtype' must be"));

  const auto second_at = [](const std::string& offsets) {
    return raw_safetensors(R"({"v":{"dtype":"F32","shape":[1],"data_offsets":[0,4]},)"
                           R"("w":{"dtype":"F32","shape":[1],"data_offsets":)" +
                               offsets + "}}",
                           pack<float>({1, 2}));
  };
  CHECK(values(second_at("[4,8]")) == std::vector<double>{2});
  CHECK(contains(failure(second_at("[2,6]")), "overlap at offset 2"));
  CHECK(contains(failure(second_at("[5,9]")), "leave a gap at offset 4"));
  CHECK(contains(failure(second_at("[8,4]")), "must be [begin, end]"));
}

TEST_CASE("shards are read as one file, and must lie beside their index", "[io]") {
  const TempDir dir;
  dir.write("one", safetensors({{"a", Array{1., 2.}}}));
  dir.write("two", safetensors({{"b", Array{3., 4.}}}));
  dir.write("again", safetensors({{"a", Array{5., 6.}}}));
  const auto read = [&](const std::string& second) {
    return Safetensors::read_shards(dir.write("index", R"({"weight_map": {"a": "one", "b": )" + second + "}}"));
  };
  const auto refusal = [&](const std::string& second) { return message_of<FileError>([&] { read(second); }); };
  CHECK(read(R"("two")").tensor("a")(1) == 2);
  CHECK(read(R"("two")").tensor("b")(1) == 4);
  CHECK(contains(refusal(R"("again")"), "tensor 'a': is in another shard too"));
  CHECK(contains(refusal(R"("three")"), "three"));
  for (const char* name : {R"("../two")", R"("/two")", R"("two\u0000")", R"("two\n")", R"("")", "2"})
    CHECK(contains(refusal(name), "index: the shard of 'b' must be the name of a file in the same folder"));
  CHECK(contains(message_of<FileError>([&] { Safetensors::shards(dir.write("index", "[]")); }), "no 'weight_map'"));
}

}  // namespace deept::test::safetensors_tests
