#include <deept/io/tokenizer.hpp>

#include "io/temp_dir.hpp"
#include "support/catch.hpp"

namespace deept::test::tokenizer_tests {
namespace {

using Words = std::vector<std::string>;

WordPieceTokenizer make(bool lowercase = true,
                        const std::string& vocabulary = "[PAD]\n[UNK]\n[MASK]\nun\nuna\n##ble\n##b\na\n##a\n!\n##ß\n") {
  return WordPieceTokenizer::read(TempDir().write("vocab.txt", vocabulary), {lowercase, lowercase});
}

}  // namespace

TEST_CASE("WordPiece takes the longest match, or gives up on the whole word", "[io]") {
  CHECK(make().tokenize("Unable! unax aß") == Words{"una", "##ble", "!", "[UNK]", "a", "##ß"});
  CHECK(make().tokenize(" \t").empty());
  CHECK(make().tokenize("").empty());
}

TEST_CASE("a word may have 100 characters, however many bytes they take", "[io]") {
  std::string word = "a";
  for (int i = 1; i < 100; ++i) word += "ß";
  CHECK(make().tokenize(word).size() == 100);
  CHECK(make().tokenize(word + "a") == Words{"[UNK]"});
}

TEST_CASE("words are normalised and split as in BERT", "[io]") {
  const auto tokenizer = make();
  CHECK(tokenizer.words("Crème BRÛLÉE İ ΟΔΟΣ") == Words{"creme", "brulee", "i", "οδοσ"});
  CHECK(tokenizer.words("it's $5…€5") == Words{"it", "'", "s", "$", "5", "…", "€5"});
  CHECK(tokenizer.words("a中文かな") == Words{"a", "中", "文", "かな"});
  CHECK(tokenizer.words("a\u00A0b\u2028c\nd\u200Be\x01\uFFFDf") == Words{"a", "b", "c", "def"});
  CHECK(tokenizer.words(std::string_view("a\0b", 3)) == Words{"ab"});
  CHECK(tokenizer.words("\u0915\u093E\u0902") == Words{"\u0915\u093E"});  // Spacing marks stay.
  CHECK(make(false).words("Crème") == Words{"Crème"});
  CHECK_THROWS_AS(tokenizer.tokenize("cr\xE8me"), ArgumentError);
}

TEST_CASE("special tokens in the text stay whole", "[io]") {
  CHECK(make().tokenize("a[MASK]a [PAD]") == Words{"a", "[MASK]", "a", "[PAD]"});
  CHECK(make().words("[[MASK] [mask]") == Words{"[", "[MASK]", "[", "mask", "]"});

  auto tokenizer = make();
  tokenizer.keep_whole({"[PAD]", "[SEP]"});
  CHECK(tokenizer.words("[PAD][MASK]") == Words{"[PAD]", "[", "mask", "]"});
  CHECK(contains(message_of<ArgumentError>([&] { tokenizer.words("a [SEP]"); }), "[SEP], which the vocabulary lacks"));
  CHECK_THROWS_AS(tokenizer.keep_whole({"un"}), ArgumentError);
}

TEST_CASE("ids are line numbers", "[io]") {
  const auto tokenizer = make(true, "\xEF\xBB\xBFx\r\n[UNK]\r\n\r\ny \r\nz\r\nz\r\n\r\n");
  CHECK(tokenizer.size() == 6);
  CHECK(tokenizer.id("x") == 0);
  CHECK(tokenizer.id("y") == 3);
  CHECK(tokenizer.id("z") == 5);
  CHECK(tokenizer.id("X") == 1);
  CHECK_FALSE(tokenizer.find("X").has_value());
  CHECK(make(true, "[UNK]\na\rb\nc\u00A0\n").id("c") == 2);
  CHECK(make(true, "[UNK]\ra\rb\r").id("b") == 2);
  CHECK(contains(message_of<FileError>([] { make(true, "a\n"); }), "vocab.txt: has no line [UNK]"));
  CHECK(contains(message_of<FileError>([] { make(true, "[UNK]\n\xE8\n"); }), "line 2: is not valid UTF-8"));
}

}  // namespace deept::test::tokenizer_tests
