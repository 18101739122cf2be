#include <deept/io/images.hpp>

#include "io/bytes.hpp"
#include "io/temp_dir.hpp"
#include "support/catch.hpp"

namespace deept::test::feature_table_tests {
namespace {

using Strings = std::vector<std::string>;

/// "first second=label" for a good row, and the error from its line on for a bad one.
Strings rows(const std::string& bytes, const DataOptions& options = {}) {
  const Images table = Images::read(TempDir().write("data", bytes), {2}, options);
  Strings result;
  for (std::size_t i = 0; i < table.size(); ++i) {
    try {
      result.push_back(detail::concat(table.at(i)(0), ' ', table.at(i)(1), '=', table.label(i).value_or("none")));
    } catch (const FileError& error) {
      const std::string message = error.what();
      result.push_back(message.substr(message.rfind("line ")));
    }
  }
  return result;
}

std::string failure(const std::string& bytes) {
  return message_of<FileError>([&] { rows(bytes); });
}

}  // namespace

TEST_CASE("a table of features reads the same however it was saved", "[io]") {
  for (const std::string& file : Strings{
           "age,size,label\n65,1.5,1\n30,-2,0\n", "Class;age;size\r\n1;65;1,5\r\n0;30;-2\r\n",
           ",age,size,y\n0,65,1.5,1\n1,30,-2,0\n", "People,,\n\nage, size, target\n\"65\", 1.50, 1\n3e1, \u22122, 0\n",
           "0,1,label\n65,1.5,1\n30,-2,0\n", utf16(u"id\tage\tsize\tlabel\n7\t65\t1.5\t1\n8\t30\t-2\t0")}) {
    CAPTURE(file);
    CHECK(rows(file) == Strings{"65 1.5=1", "30 -2=0"});
  }
  for (const char* file : {"65,1.5\n", "6.5e+01 1.5e+00\n", "# age size\n65  1.5\n", "age|size\n65|1.5",
                           "People of note\n65 1.5", "sep=,\n# Exported today\n65,1.5"}) {
    CAPTURE(file);
    CHECK(rows(file) == Strings{"65 1.5=none"});
  }
}

TEST_CASE("a column more than the model takes is used or named", "[io]") {
  CHECK(rows("1,2,setosa\n") == Strings{"1 2=setosa"});
  CHECK(contains(failure("a,b,sick\n1,2,0\n"), "--label-column, such as 'a' for the first or 'sick' for the last"));
  CHECK(rows("a,b,sick\n1,2,0\n", {.label_column = "sick"}) == Strings{"1 2=0"});
  CHECK(rows("1,2,0\n", {.label_column = "1"}) == Strings{"2 0=1"});
  CHECK(contains(failure("a,class\n1,2\n"), "columns is 1, not counting the labels, but the model takes 2"));
  CHECK(rows("a,class\n1,2\n", {.label_column = DataOptions::no_labels}) == Strings{"1 2=none"});
}

TEST_CASE("a bad row of features is reported, even the first", "[io]") {
  CHECK(rows("a,b\nred,big\n1,2\n").size() == 2);
  CHECK(rows("NaN,1\n6,7\n2,3,4\n\"1,234\",5\n") ==
        Strings{"line 1: column 1 holds 'NaN', which is not a finite number such as 1234.5", "6 7=none",
                "line 3: the number of fields is 3, expected 2",
                "line 4: column 1 holds '1,234', which is not a finite number such as 1234.5"});
}

TEST_CASE("an ambiguous table of features is refused", "[io]") {
  CHECK(contains(failure("1.234;2\n0,5;3\n"), "has both '1.234' on line 1 and '0,5' on line 2"));
  CHECK(contains(failure("0,1\n0.5,0.5\n"), "may be data, or a header that numbers the columns"));
  CHECK(contains(failure("a,b\n"), "no row of numbers"));
}

}  // namespace deept::test::feature_table_tests
