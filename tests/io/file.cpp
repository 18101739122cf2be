#include <deept/io/files/file.hpp>

#include "io/bytes.hpp"
#include "io/temp_dir.hpp"
#include "support/catch.hpp"

namespace deept::test::file_tests {
namespace {

std::string read(const std::string& bytes, std::size_t limit = detail::max_file_bytes) {
  return detail::read_bytes(TempDir().write("data", bytes), limit);
}

std::string failure(const std::string& bytes, std::size_t limit = detail::max_file_bytes) {
  return message_of<FileError>([&] { read(bytes, limit); });
}

}  // namespace

TEST_CASE("gzip is recognised by content, with any number of members", "[io]") {
  CHECK(detail::read_bytes(TempDir().write("plain.gz", "abc")) == "abc");
  CHECK(read(gzip("abc") + gzip("") + gzip("def")) == "abcdef");
  CHECK(read(gzip(std::string(1 << 17, 'x'))) == std::string(1 << 17, 'x'));
  CHECK(read("").empty());
}

TEST_CASE("damaged gzip is refused", "[io]") {
  std::string packed = gzip("the quick brown fox jumps over the lazy dog");
  for (std::size_t length = 2; length < packed.size(); ++length) {
    CHECK(contains(failure(packed.substr(0, length)), "data: the gzip data is truncated"));
  }
  CHECK(contains(failure(packed + std::string("junk\0\0\0\0", 8)), "damaged"));
  packed[packed.size() - 6] ^= 1;
  CHECK(contains(failure(packed), "damaged (incorrect data check)"));
}

TEST_CASE("the size limit holds before and after expansion", "[io]") {
  const std::string text(100, 'x');
  CHECK(read(text, 100) == text);
  CHECK(read(gzip(text), 100) == text);
  CHECK(contains(failure(text, 99), "has 100 bytes, over the limit of 99"));
  CHECK(contains(failure(gzip(text), 99), "past the limit of 99"));
  CHECK(contains(failure(gzip(text) + gzip(text), 199), "past the limit of 199"));

  std::string boastful = gzip(text);
  boastful.back() = 8;
  CHECK(contains(failure(boastful), "past the limit of 67108864"));
}

TEST_CASE("a gzip bomb is stopped early, whatever size it states", "[io]") {
  const std::string member = gzip(std::string(detail::mebibyte, '\0'), 31, Z_BEST_COMPRESSION);
  std::string bomb;
  for (int i = 0; i < 10'000; ++i) bomb += member;
  CHECK(contains(failure(bomb), "past the limit of 200 times its size"));
}

TEST_CASE("a missing file and a folder are named", "[io]") {
  const TempDir dir;
  CHECK(contains(message_of<FileError>([&] { detail::read_bytes(dir.path() / "absent"); }), "absent: "));
  CHECK(contains(message_of<FileError>([&] { detail::read_bytes(dir.path()); }), "is not a regular file"));
}

TEST_CASE("an excerpt is one short line of whole characters", "[io]") {
  CHECK(detail::excerpt("a\nb") == "'a b'");
  CHECK(detail::excerpt(std::string(99, 'x') + "é") == "'" + std::string(99, 'x') + "...'");
}

}  // namespace deept::test::file_tests
