#include <deept/io/files/file_format.hpp>

#include "io/bytes.hpp"
#include "io/jpeg_bytes.hpp"
#include "io/temp_dir.hpp"
#include "support/catch.hpp"

namespace deept::test::file_format_tests {
namespace {

using detail::FileFormat;

FileFormat format(const std::string& bytes) { return detail::format_of(TempDir().write("f.csv", bytes)); }

}  // namespace

TEST_CASE("a format is known by content", "[io]") {
  CHECK(format(gzip(npy("|u1", "(1,)", "a"))) == FileFormat::npy);
  CHECK(format(zip_archive({})) == FileFormat::npz);
  CHECK(format(idx({1}, "a")) == FileFormat::idx);
  CHECK(format(png(1, 8, 0, {"a"})) == FileFormat::png);
  CHECK(format(jpeg(1, 1, "a")) == FileFormat::jpeg);
  CHECK(format(pack<char32_t>({0xFEFF, U'a'}, std::endian::big)) == FileFormat::text);
  CHECK(format("BMI,PAR1\n1,2\n") == FileFormat::text);
  CHECK(format("") == FileFormat::text);
  CHECK(detail::format_of(TempDir().path()) == FileFormat::folder);
}

TEST_CASE("a well-known format that is not read is named", "[io]") {
  const auto failure = [](const std::string& start) { return message_of<FileError>([&] { format(start + '\0'); }); };
  CHECK(failure("PAR1").ends_with("f.csv: is a Parquet file, which deept does not read; save it as CSV or JSON Lines"));
  CHECK(contains(failure("GIF89a"), "is a GIF image"));
  CHECK(contains(failure("RIFF....WEBP"), "is a WebP image"));
}

}  // namespace deept::test::file_format_tests
