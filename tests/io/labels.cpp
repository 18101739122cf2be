#include <deept/io/labels.hpp>

#include "io/bytes.hpp"
#include "io/temp_dir.hpp"
#include "support/catch.hpp"

namespace deept::test::labels_tests {
namespace {

using Strings = std::vector<std::string>;

Strings read(const std::string& bytes, const DataOptions& options = {}) {
  return read_labels(TempDir().write("y", bytes), options).labels;
}

std::string failure(const std::string& bytes) {
  return message_of<FileError>([&] { read(bytes); });
}

}  // namespace

TEST_CASE("labels come from IDX and .npy", "[io]") {
  CHECK(read(gzip(idx({3}, {7, 2, 0}))) == Strings{"7", "2", "0"});
  CHECK(read(npy("<i8", "(2, 1)", pack<std::int64_t>({-1, 999}))) == Strings{"-1", "999"});
  CHECK(read(npy("<f4", "(2,)", pack<float>({1, 0.5}))) == Strings{"1", "0.5"});
  CHECK(contains(failure(npy("|u1", "(2, 2)", {0, 1, 1, 0})), "its shape [2, 2] is not that of one label an input"));
}

TEST_CASE("labels come from text, with or without a header", "[io]") {
  CHECK(read("7\n\n\"2\" \ncrane, bird") == Strings{"7", "2", "crane, bird"});
  CHECK(read(utf16(u"Label\r\n1.0\r\nPositive\r\n")) == Strings{"1.0", "Positive"});
  CHECK(read("My labels\nlabel\n1\n") == Strings{"1"});
  CHECK(read("id;label\n0;7\n1;2\n") == Strings{"7", "2"});
  CHECK(contains(failure("id,label\n0,7\n1,\n"), "y, line 3: has no label"));
  CHECK(contains(failure("7\n2\t3\n"), "y, line 2: the number of fields is 2, expected 1"));
  CHECK(contains(failure("label\n"), "holds no labels"));
}

TEST_CASE("labels come from a chosen column or array", "[io]") {
  CHECK(read("id,mood\n0,7\n", {.label_column = "mood"}) == Strings{"7"});
  CHECK(read("0,7\n1,2\n", {.label_column = "2"}) == Strings{"7", "2"});
  const std::string seven = npy("|u1", "(1,)", {7}), two = npy("|u1", "(1,)", {2});
  CHECK(read(zip_archive({{"x.npy", two}, {"y.npy", seven}})) == Strings{"7"});
  CHECK(contains(failure(zip_archive({{"a.npy", two}, {"b.npy", seven}})), "name the labels with --label-column"));
}

TEST_CASE("no label is dropped for being above a header", "[io]") {
  CHECK(contains(failure("7\nlabel\n2\n"), "but line 1, '7', may be data"));
  CHECK(contains(failure("cat\nlabel\ndog\n"), "but line 1, 'cat', may be data"));
  CHECK(read("target\ndecoy\n") == Strings{"target", "decoy"});
}

TEST_CASE("a label knows where it stands", "[io]") {
  const TempDir dir;
  CHECK(read_labels(dir.write("y", "label\n7\n\n2\n")).where(1).ends_with("y, line 4"));
  CHECK(read_labels(dir.write("y", idx({2}, {7, 2}))).where(1).ends_with("y, label 1"));
  CHECK(contains(failure(idx({detail::max_rows + 1}, std::string(detail::max_rows + 1, '\0'))), "limit of 10000000"));
}

}  // namespace deept::test::labels_tests
