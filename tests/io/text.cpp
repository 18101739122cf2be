#include <deept/io/files/unicode.hpp>

#include "support/catch.hpp"

namespace deept::test::text_tests {

TEST_CASE("long text is normalised in pieces of whole characters", "[io]") {
  std::string composed = "a", decomposed = "a";
  for (int i = 0; i < 1000; ++i) {
    composed += "é";
    decomposed += "e\u0301";
  }
  CHECK(detail::map_unicode(composed, UTF8PROC_DECOMPOSE) == decomposed);
}

TEST_CASE("names fold, and numbers must fill their text", "[io]") {
  CHECK(detail::fold("\u00A0 NE\u0301GATIF\t") == "négatif");
  CHECK(detail::parse_number("+1.50e1") == 15.0);
  for (const char* text : {"", "1x", "1,0", "nan", "inf", "1e999", "+-1"})
    CHECK_FALSE(detail::parse_number(text).has_value());
}

}  // namespace deept::test::text_tests
