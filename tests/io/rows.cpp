#include <deept/io/tables/rows.hpp>

#include "support/catch.hpp"

namespace deept::test::rows_tests {

using Cells = std::vector<std::string>;

TEST_CASE("rows know their cells and first lines", "[io]") {
  detail::RowReader rows("a , \"b,\"\"c\"\"\nd\" ,\n\n,,\n5\" nail,e", ',', true);
  CHECK(rows.next()->cells == Cells{"a", "b,\"c\"\nd", ""});
  const auto last = rows.next();
  CHECK(last->cells == Cells{"5\" nail", "e"});
  CHECK(last->line == 5);
  CHECK_FALSE(rows.next().has_value());
}

TEST_CASE("a broken quote spoils one line", "[io]") {
  detail::RowReader rows("\"open,1\nb,2\n\"c\",3\n\"open again", ',', true);
  CHECK(contains(rows.next()->problem, "quote"));
  CHECK(rows.next()->cells == Cells{"b", "2"});
  CHECK(rows.next()->cells == Cells{"c", "3"});
  CHECK(contains(rows.next()->problem, "quote"));
}

TEST_CASE("the lines that a broken row ran over are read one by one", "[io]") {
  detail::RowReader rows("\"open\na\",\"b\nc\",\"d\ne,1\n\"f\ng\",2", ',', true);
  CHECK(contains(rows.next()->problem, "quote"));
  for (std::size_t line = 2; line <= 3; ++line) {
    const auto row = rows.next();
    CHECK(row->line == line);
    CHECK(row->cells.size() == 1);
    CHECK(contains(row->problem, "quote"));
  }
  CHECK(rows.next()->cells == Cells{"e", "1"});
  CHECK(rows.next()->cells == Cells{"f\ng", "2"});
}

TEST_CASE("quotes in TSV are literal unless a CSV writer put them there", "[io]") {
  CHECK(detail::has_quoted_tsv("\"a \"\"b\"\"\"\t1\n"));
  CHECK(detail::has_quoted_tsv("\"a\nb\"\t1\n"));
  CHECK(detail::has_quoted_tsv("\"a\"\t\"1\"\n"));
  CHECK_FALSE(detail::has_quoted_tsv("\"a\"\t1\n"));
  CHECK_FALSE(detail::has_quoted_tsv("\"a\" b\t1\n"));
  CHECK_FALSE(detail::has_quoted_tsv("a \"\"b\"\"\t1\n"));
  CHECK_FALSE(detail::has_quoted_tsv("\" a\t1\nb \"\t0\n"));
}

TEST_CASE("a run of spaces is one delimiter", "[io]") {
  CHECK(detail::RowReader("  1   2 3 ", ' ', true).next()->cells == Cells{"1", "2", "3"});
}

TEST_CASE("a row has a limit of fields", "[io]") {
  const std::string commas(detail::max_table_columns, ',');
  CHECK(contains(detail::RowReader(commas, ',', true).next()->problem, "limit of 65536 fields"));
}

}  // namespace deept::test::rows_tests
