#include <deept/io/files/encoding.hpp>

#include "io/bytes.hpp"
#include "io/temp_dir.hpp"
#include "support/catch.hpp"

namespace deept::test::encoding_tests {
namespace {

std::string read(const std::string& bytes, const std::string& encoding = "", std::size_t limit = detail::mebibyte) {
  return detail::read_text(TempDir().write("f", bytes), limit, encoding);
}

std::string failure(const std::string& bytes, const std::string& encoding = "", std::size_t limit = detail::mebibyte) {
  return message_of<FileError>([&] { read(bytes, encoding, limit); });
}

}  // namespace

TEST_CASE("byte-order marks and line breaks leave no trace", "[io]") {
  CHECK(read("\xEF\xBB\xBFx\r\ny\rz\n") == "x\ny\nz\n");
  for (const auto order : {std::endian::little, std::endian::big}) {
    CHECK(read(utf16(u"é\r\n中\U0001F600", order)) == "é\n中\U0001F600");
    CHECK(read(pack<char32_t>({0xFEFF, U'é', U'\U0001F600'}, order)) == "é\U0001F600");
  }
  CHECK(read(utf16(u"")).empty());
}

TEST_CASE("a named encoding counts where there is no mark", "[io]") {
  CHECK(read("caf\xE9 \x80", "cp1252") == "café €");
  CHECK(read(gzip("\x93\xFA"), "shift_jis") == "日");
  CHECK(read("\xE0", "cp1255") == "א");  // iconv holds this letter back until the end
  CHECK(read(utf16(u"é").substr(2), "utf-16le") == "é");
  CHECK(read(utf16(u"é"), "cp1252") == "é");
  CHECK(read("\xEF\xBB\xBFé", "cp1252") == "é");
  CHECK(contains(failure("a", "klingon"), "f: the encoding 'klingon' is not one that 'iconv -l' lists"));
}

TEST_CASE("a character or a line break may lie across two pieces", "[io]") {
  const std::size_t before = detail::ByteStream::piece_bytes / 2 - 2;
  CHECK(read(utf16(std::u16string(before, u'a') + u"\U0001F600")) == std::string(before, 'a') + "\U0001F600");
  CHECK(read(utf16(std::u16string(before, u'a') + u"\r\n")) == std::string(before, 'a') + "\n");
}

TEST_CASE("damaged text and binary files are refused with their line", "[io]") {
  CHECK(contains(failure(utf16(u"ab").substr(0, 5)), "f, line 1: the UTF-16LE text is truncated"));
  CHECK(contains(failure(utf16(u"a\n\U0001F600").substr(0, 8) + "ab"), "f, line 2: the UTF-16LE text is damaged"));
  CHECK(contains(failure("a\n\xE9", "ascii//IGNORE"), "line 2"));
  CHECK(contains(failure(utf16(u"ab").substr(2)), "needs its --encoding"));
  CHECK(contains(failure({'a', '\r', '\n', 'b', 0}), "f, line 2: holds a NUL byte"));
  CHECK(contains(failure("\xE9\xE9", "cp1252", 3), "as UTF-8, it is over the limit of 3 bytes"));
}

}  // namespace deept::test::encoding_tests
