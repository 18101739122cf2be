#include <deept/io/tables/table.hpp>

#include "support/catch.hpp"

namespace deept::test::table_tests {
namespace {

std::optional<detail::Table> header(std::string_view text) { return detail::find_header(text, {"text"}, "f"); }

std::string failure(std::string_view text) {
  return message_of<FileError>([&] { detail::require_only_title(header(text).value(), "f"); });
}

}  // namespace

TEST_CASE("a header is told from a title and from data", "[io]") {
  CHECK(header("Reviews\nid;text\n1;a\n")->head.line == 2);
  CHECK(header("text\tlabel\nplot , text , style\t1\n")->head.line == 1);
  CHECK(header("text\na film\ngood music, text, and acting\n")->head.line == 1);
  CHECK(header("text, label\na, 1\n")->head.width() == 2);
  CHECK_FALSE(header("\"1\",\"text\"\n").has_value());
}

TEST_CASE("what may be data is never dropped for a header below it", "[io]") {
  CHECK(contains(failure("a film,1\ntext,label\nb,0\n"), "f, line 2: 'text,label' looks like a header, but line 1"));
  CHECK(contains(failure("a film\ntext\nb\n"), "but line 1, 'a film', may be data"));
  CHECK(contains(failure("text\na film\nmusic,text,acting\n"),
                 "f, line 3: 'music,text,acting' looks like a header, and so does line 1"));
  CHECK(contains(failure("a film\ngood music, text, and acting\n"),
                 "f, line 2: 'good music, text, and acting' may be a header or a sentence"));
}

}  // namespace deept::test::table_tests
