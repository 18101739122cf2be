#include <deept/io/arrays/npz.hpp>

#include "io/bytes.hpp"
#include "io/temp_dir.hpp"
#include "support/catch.hpp"

namespace deept::test::npz_tests {
namespace {

std::string failure(const std::string& bytes) {
  return message_of<FileError>([&] {
    const TempDir dir;
    const detail::NpzFile npz(dir.write("f", bytes));
    npz.array(npz.named("x"));
  });
}

}  // namespace

TEST_CASE(".npz lists its arrays, and parses only those asked for", "[io]") {
  const TempDir dir;
  const detail::NpzFile npz(dir.write(
      "f", zip_archive({{"x.npy", npy("|u1", "(1, 2)", {3, 4})}, {"names.npy", npy("|O", "(2,)", "pickle")}})));
  CHECK(npz.listing() == "'x' [1, 2], 'names' [2]");
  CHECK(npz.array(npz.named("x"))[1] == 4);
}

TEST_CASE("a damaged .npz and another zip archive are refused", "[io]") {
  const std::string array = npy("|u1", "(3,)", "abc");
  std::string good = zip_archive({{"x.npy", array}});
  CHECK(contains(failure(good.substr(0, good.size() - 1)), "f: the zip archive is truncated"));
  good[good.find("abc")] ^= 1;
  CHECK(contains(failure(good), "f, array 'x': is damaged"));
  CHECK(contains(failure(zip_archive({{"y.npy", array}})), "has no array 'x', but 'y' [3]"));
  CHECK(contains(failure(zip_archive({{"x.npy", "text"}})), "is not in the .npy format"));
  CHECK(contains(failure(zip_archive({{"xl/workbook.xml", ""}})), "save a spreadsheet as CSV"));
  CHECK(contains(failure(zip_archive({})), "holds no arrays"));
}

TEST_CASE(".npz has limits", "[io]") {
  std::vector<std::pair<std::string, std::string>> members;
  for (std::size_t i = 0; i <= detail::max_npz_arrays; ++i)
    members.emplace_back(detail::concat(i, ".npy"), npy("|u1", "()", "a"));
  CHECK(contains(failure(zip_archive(members)), "limit of 1000 arrays"));
  std::string boastful = zip_archive({members[0]});
  constexpr std::size_t top_byte_of_size = 27;
  boastful[boastful.find("PK\1\2") + top_byte_of_size] = 0x70;
  CHECK(contains(failure(boastful), "expands past the limit"));
}

}  // namespace deept::test::npz_tests
