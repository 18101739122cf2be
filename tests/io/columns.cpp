#include <deept/io/tables/columns.hpp>

#include "support/catch.hpp"

namespace deept::test::columns_tests {
namespace {

std::optional<std::string> survey(const std::string& name, const std::vector<std::string>& values) {
  detail::LabelSurvey labels({"ham", "spam"});
  for (const std::string& value : values) labels.add(name, value);
  return labels.likeliest();
}

}  // namespace

TEST_CASE("a column is chosen by name or by number", "[io]") {
  CHECK(detail::chosen_column({"a", "Review", "1"}, "review", "f") == 1);
  CHECK(detail::chosen_column({"a", "Review", "1"}, "2", "f") == 1);
  CHECK(detail::chosen_column({"a", "Review", "1"}, "1", "f") == 2);
  CHECK(message_of<FileError>([] { detail::chosen_column({"a", "b"}, "3", "f"); }) ==
        "f: has no column '3' among its 2: 'a, b'");
}

TEST_CASE("a column looks like labels by its name or by its values", "[io]") {
  CHECK(survey("y", {"17"}) == "y");
  CHECK(survey("mood", {"0", "1"}) == "mood");
  CHECK(survey("kind", {"Spam"}) == "kind");
  CHECK(survey("mood", {"up", "down", "up", "up"}) == "mood");
  CHECK_FALSE(survey("idx", {"0", "1"}).has_value());
  CHECK_FALSE(survey("author", {"Ann", "Bo", "Cy", "Di"}).has_value());
}

}  // namespace deept::test::columns_tests
