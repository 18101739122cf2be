#include <deept/io/label_parser.hpp>

#include "support/catch.hpp"

namespace deept::test::label_parser_tests {
namespace {

using Strings = std::vector<std::string>;

LabelParser infer(const Strings& names, const Strings& labels) {
  return LabelParser::infer(names, labels.size(), [&](std::size_t i) { return labels[i]; }, "f");
}

}  // namespace

TEST_CASE("a label is a name or an index", "[io]") {
  const Strings names{"negative", "positive", ""};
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

TEST_CASE("the labels of a file are all names or all indices", "[io]") {
  CHECK(infer({"1", "7"}, {"1", "7"}).parse("1") == 0);
  CHECK_THROWS_AS(infer({"1", "7"}, {"1", "7", "0"}).parse("0"), ArgumentError);
  CHECK(infer({"3", "8"}, {"0", "1"}).parse("1") == 1);
  CHECK_THROWS_AS(infer({"3", "8"}, {"0", "5"}).parse("0"), ArgumentError);
  CHECK(contains(message_of<FileError>([] { infer({"1", "7"}, {"0", "1"}); }), "f: its labels collide"));
  CHECK(LabelParser({"1", "7"}, LabelParser::Numbers::indices).parse("1") == 1);
  CHECK_THROWS_AS(LabelParser({"1", "7"}, LabelParser::Numbers::indices).parse("7"), ArgumentError);
}

}  // namespace deept::test::label_parser_tests
