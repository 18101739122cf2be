#include <deept/io/data_size.hpp>

#include "io/bytes.hpp"
#include "io/temp_dir.hpp"
#include "support/catch.hpp"

namespace deept::test::data_size_tests {

TEST_CASE("the memory to read a file counts it expanded and decoded", "[io]") {
  const TempDir dir;
  constexpr std::size_t size = 100'000;
  const std::size_t text = memory_to_read(dir.write("t", gzip(std::string(size, '\xE9'))), {.encoding = "cp1252"});
  CHECK((text >= 2 * size && text < 2.1 * size));
  const std::string array = npy("|u1", "(2, 50000)", std::string(size, 'a'));
  CHECK(memory_to_read(dir.write("a", gzip(array))) == array.size());
  CHECK(memory_to_read(dir.write("z", zip_archive({{"x.npy", array}, {"w.npy", array}}))) == array.size());
}

}  // namespace deept::test::data_size_tests
