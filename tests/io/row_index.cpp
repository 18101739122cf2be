#include <deept/io/tables/row_index.hpp>

#include "io/temp_dir.hpp"
#include "support/catch.hpp"

namespace deept::test::row_index_tests {

TEST_CASE("an index finds rows in any order, past repeats of the header", "[io]") {
  constexpr std::size_t count = 3000;
  std::string text;
  for (std::size_t i = 0; i < count; ++i) text += detail::concat(i % 100 == 0 ? "a,b\n" : "", i, ",\"x\ny\"\n");
  detail::RowIndex index(std::make_shared<const std::string>(text));
  detail::RowReader reader(index.text(), ',', true);
  index.skip_repeats_of(*reader.next());
  index.scan(reader, [](const detail::Row&) {});
  REQUIRE(index.size() == count);
  for (const std::size_t i : {2999, 0, 1, 2, 1500, 1499, 1501, 100}) {
    CHECK(index.at(i).cells[0] == std::to_string(i));
    CHECK(index.at(i).line == 2 * i + i / 100 + 2);
  }
}

TEST_CASE("a file of too many lines is refused before any is parsed", "[io]") {
  const auto read = [] { detail::read_rows(TempDir().write("f", std::string(detail::max_rows + 1, '\n')), ""); };
  CHECK(contains(message_of<FileError>(read), "limit of 10000000"));
}

}  // namespace deept::test::row_index_tests
