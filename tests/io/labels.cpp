#include <deept/io/labels.hpp>

#include "io/bytes.hpp"
#include "io/temp_dir.hpp"
#include "support/catch.hpp"

namespace deept::test::labels_tests {
namespace {

using Labels = std::vector<std::string>;

Labels read(const std::string& bytes) { return read_labels(TempDir().write("y", bytes)).labels; }

std::string failure(const std::string& bytes) {
  return message_of<FileError>([&] { read(bytes); });
}

}  // namespace

TEST_CASE("a label is a name or an index", "[io]") {
  const Labels names{"negative", "positive", ""};
  for (const char* text : {"positive", "Positive", " POSITIVE ", "1", "1.0", "01", "1.000000000000000000e+00"}) {
    CHECK(parse_label(text, names) == 1);
  }
  CHECK(parse_label("2", names) == 2);
  for (const char* text : {"", "3", "-1", "0.5", "nan", "1e30", "pos", "1 0"}) {
    CHECK_THROWS_AS(parse_label(text, names), ArgumentError);
  }
  CHECK(message_of<ArgumentError>([&] { parse_label("3", names); }) ==
        "the label '3' is not an index from 0 and below 3, nor one of 'negative, positive'");
}

TEST_CASE("a name wins over an index, and an exact name over a similar one", "[io]") {
  CHECK(parse_label("1", {"1", "7"}) == 0);
  CHECK(parse_label("1.0", {"1", "7"}) == 0);
  CHECK(parse_label("#1", {"1", "7"}) == 1);
  CHECK(parse_label("7.0", {"1", "7"}) == 1);
  CHECK(parse_label("Cardigan", {"cardigan", "Cardigan"}) == 1);
  CHECK(contains(message_of<ArgumentError>([] { parse_label("CARDIGAN", {"cardigan", "Cardigan"}); }),
                 "both class 0 and class 1"));
}

TEST_CASE("labels come from IDX and .npy", "[io]") {
  CHECK(read(gzip(idx({3}, {7, 2, 0}))) == Labels{"7", "2", "0"});
  CHECK(read(npy("<i8", "(2, 1)", pack<std::int64_t>({-1, 999}))) == Labels{"-1", "999"});
  CHECK(read(npy("<f4", "(2,)", pack<float>({1, 0.5}))) == Labels{"1", "0.5"});
  CHECK(contains(failure(npy("|u1", "(2, 2)", {0, 1, 1, 0})), "its shape [2, 2] is not that of one label an input"));
}

TEST_CASE("labels come from text, with or without a header", "[io]") {
  CHECK(read("7\n\n\"2\" \ncrane, bird") == Labels{"7", "2", "crane, bird"});
  CHECK(read(utf16(u"My labels\r\nLabel\r\n1.0\r\nPositive\r\n")) == Labels{"1.0", "Positive"});
  CHECK(read("id;label\n0;7\n1;2\n") == Labels{"7", "2"});
  CHECK(contains(failure("id,label\n0,7\n1,\n"), "y, line 3: has no label"));
  CHECK(contains(failure("7\n2\t3\n"), "y, line 2: the number of fields is 2, expected 1"));
  CHECK(contains(failure("label\n"), "holds no labels"));
}

TEST_CASE("a label knows where it stands", "[io]") {
  const TempDir dir;
  CHECK(read_labels(dir.write("y", "label\n7\n\n2\n")).where(1).ends_with("y, line 4"));
  CHECK(read_labels(dir.write("y", idx({2}, {7, 2}))).where(1).ends_with("y, label 1"));
  CHECK(contains(failure(idx({detail::max_rows + 1}, std::string(detail::max_rows + 1, '\0'))), "limit of 10000000"));
}

}  // namespace deept::test::labels_tests
