#include <deept/io/files/json.hpp>

#include "io/bytes.hpp"
#include "io/temp_dir.hpp"
#include "support/catch.hpp"

namespace deept::test::json_tests {
namespace {

nlohmann::json read(const std::string& bytes) { return detail::read_json(TempDir().write("config.json", bytes)); }

std::string failure(const std::string& bytes) {
  return message_of<FileError>([&] { read(bytes); });
}

}  // namespace

TEST_CASE("JSON is read in any supported encoding", "[io]") {
  CHECK(read(R"({"a": {"a": [1, 2.5]}})")["a"]["a"][1].get<double>() == 2.5);
  CHECK(read(gzip(utf16(u"{\r\n\"a\": \"é\"}")))["a"].get<std::string>() == "é");
}

TEST_CASE("bad JSON is refused with its line", "[io]") {
  CHECK(contains(failure("{\n\"a\": 1,\n\"b\": tru\n}"), "config.json, line 3: invalid JSON (invalid literal)"));
  CHECK(contains(failure("{\n\"a\": 1,\n\"a\": 2\n}"), "line 3: the key 'a' appears twice"));
  CHECK(contains(failure("{\n\"a\": 1"), "line 2: invalid JSON (unexpected end of input"));
  CHECK(contains(failure("[1e999]"), "overflow"));
  CHECK(contains(failure("{} {}"), "invalid JSON"));
  CHECK(contains(failure(""), "line 1: invalid JSON"));
}

TEST_CASE("JSON has limits on nesting and size", "[io]") {
  CHECK(read(std::string(64, '[') + std::string(64, ']')).is_array());
  CHECK(contains(failure(std::string(65, '[') + std::string(65, ']')), "deeper than the limit of 64"));
  const TempDir dir;
  const auto path = dir.write("big.json", "{}");
  std::filesystem::resize_file(path, detail::max_json_bytes + 1);
  CHECK(contains(message_of<FileError>([&] { detail::read_json(path); }), "over the limit of 67108864"));
}

}  // namespace deept::test::json_tests
