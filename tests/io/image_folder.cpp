#include <deept/io/image_folder.hpp>

#include "io/bytes.hpp"
#include "io/temp_dir.hpp"
#include "support/catch.hpp"

namespace deept::test::image_folder_tests {

using Files = std::vector<std::string>;

TEST_CASE("a folder is listed by class and then by name, without litter", "[io]") {
  const TempDir dir;
  for (const char* name :
       {"cat-big/a.png", "cat/b.png", "cat/a/z.png", "cat/.DS_Store", "cat/Thumbs.db", ".git/x", "README.txt"})
    dir.write(name, "");
  CHECK(list_image_folder(dir.path()) == Files{"cat/a/z.png", "cat/b.png", "cat-big/a.png"});
  dir.write("loose.JPG", "");
  CHECK(contains(message_of<FileError>([&] { list_image_folder(dir.path()); }),
                 "both class folders and the image 'loose.JPG'"));
}

TEST_CASE("a folder without classes gives its own images", "[io]") {
  const TempDir dir;
  dir.write("labels.txt", "1");
  CHECK(contains(message_of<FileError>([&] { list_image_folder(dir.path()); }), "holds no images"));
  dir.write("b.png", "");
  dir.write("a", png(1, 8, 0, {"a"}));
  CHECK(list_image_folder(dir.path()) == Files{"a", "b.png"});
}

}  // namespace deept::test::image_folder_tests
