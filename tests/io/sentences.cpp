#include <deept/io/sentences.hpp>

#include "io/bytes.hpp"
#include "io/temp_dir.hpp"
#include "support/catch.hpp"

namespace deept::test::sentences_tests {
namespace {

using Strings = std::vector<std::string>;

std::vector<Sentence> read(const std::string& bytes, const DataOptions& options = {}) {
  return read_sentences(TempDir().write("data", bytes), options);
}

/// "text=label" for a good row, and the error from its line on for a bad one.
Strings rows(const std::string& bytes, const DataOptions& options = {}) {
  Strings result;
  for (const Sentence& row : read(bytes, options)) {
    result.push_back(row.error.empty() ? row.text + "=" + row.label.value_or("none")
                                       : row.error.substr(row.error.rfind("data, line ") + 6));
  }
  return result;
}

std::string failure(const std::string& bytes) {
  return message_of<FileError>([&] { read(bytes); });
}

}  // namespace

TEST_CASE("a table reads the same however it was saved", "[io]") {
  const std::string file =
      GENERATE(std::string("sentence\tlabel\ngood, café\t1\nbad\t0\n"), gzip("sentence\tlabel\ngood, café\t1\nbad\t0"),
               utf16(u"sentence\tlabel\r\ngood, café\t1\r\nbad\t0\r\n"),
               "\xEF\xBB\xBFText,Label\r\n\"good, café\",1\r\nbad,0\r\n",
               "sep=;\nReviews, 2024;;\n\nLABEL; Sentence;\n1; good, café;\n;;\n0;bad;\n",
               ",text,sentiment\n0,\"good, café\",1\n,text,sentiment\n1,bad,0\n", "good, café\t1\nbad\t0\n",
               "sep=,\n1,\"good, café\"\n0,bad\n",
               "{\"text\": \"good, café\", \"label\": 1}\n\n{\"Sentence\": \"bad\", \"Label\": \"0\"}");
  CAPTURE(file);
  CHECK(rows(file) == Strings{"good, café=1", "bad=0"});
}

TEST_CASE("GLUE's quotes are literal, and CSV's are not", "[io]") {
  CHECK(rows("sentence\tlabel\n\" a\t1\nb \"\t0\n") == Strings{"\" a=1", "b \"=0"});
  const auto csv = read("text,label\n\"a\n\"\"b\"\" \\n\",1\nc,0\n");
  CHECK(csv.at(0).text == "a\n\"b\" \\n");
  CHECK(csv.at(1).line == 4);
}

TEST_CASE("labels are optional", "[io]") {
  CHECK(rows("index\tsentence\n0\ta\n") == Strings{"a=none"});
  CHECK(rows("text\na, b\n") == Strings{"a, b=none"});
  CHECK(rows("text,label\na,\n") == Strings{"a=none"});
  CHECK(rows(R"({"text": "a", "label": null})") == Strings{"a=none"});
}

TEST_CASE("columns and keys may be chosen", "[io]") {
  const DataOptions named{.text_columns = {"review"}, .label_column = "mood"};
  CHECK(rows("Review,label,mood\na,0,1\n", named) == Strings{"a=1"});
  CHECK(rows(R"({"review": "a", "label": 0, "mood": 1})", named) == Strings{"a=1"});
  CHECK(rows("review,label\na,1\n", {.text_columns = {"1"}}) == Strings{"a=1"});
  CHECK(rows("7,0,a\n", {.text_columns = {"3"}, .label_column = "2"}) == Strings{"a=0"});
  CHECK(rows("text,label\na,1\n", {.label_column = DataOptions::no_labels}) == Strings{"a=none"});
  CHECK(read("q,r\na,b\n", {.text_columns = {"r", "q"}}).at(0).text_pair == "a");
  CHECK(contains(message_of<FileError>([&] { read("review,stars\na,1\n", named); }), "has no column 'mood'"));
  CHECK(contains(message_of<FileError>([&] { read(R"({"review": "a"})", named); }), "no line has the key 'mood'"));
}

TEST_CASE("what looks like labels and is not read is named", "[io]") {
  const auto possible = [](const std::string& bytes) {
    return Sentences::read(TempDir().write("f", bytes)).possible_labels();
  };
  CHECK(possible("text,y\na,0\n") == "y");
  CHECK(possible(R"({"text": "a", "y": 0})") == "y");
  CHECK_FALSE(possible("text,label,y\na,1,0\n").has_value());
  CHECK_FALSE(possible(",text\n0,a\n1,b\n").has_value());
}

TEST_CASE("Yelp polarity counts from 1, and what may be Yelp is not guessed", "[io]") {
  CHECK(rows("\"1\",\"So \"\"bad\"\".\\nNo.\"\n\"2\",\"Fine\"\n") == Strings{"So \"bad\".\nNo.=#0", "Fine=#1"});
  CHECK(rows("\"2\",\"Fine\"\n") == Strings{"Fine=#1"});
  CHECK(contains(failure("\"1\",\"Bad\"\n"), "data, line 1: with no header and no label 0"));
  CHECK(contains(failure("\"1\",\"Bad\"\n\"5\",\"Fine\"\n"), "add a header"));
  CHECK(rows("0,a\n1,b\n2,c\n") == Strings{"a=0", "b=1", "c=2"});
  CHECK(rows("label,text\n1,a\n2,b\n") == Strings{"a=1", "b=2"});
}

TEST_CASE("a bad row is reported and the rest are read", "[io]") {
  CHECK(rows("text,label\na, b,1\nc\n,1\ncaf\xE9,1\nfine,0\n") ==
        Strings{"line 2: the number of fields is 3, expected 2", "line 3: the number of fields is 1, expected 2",
                "line 4: the text is empty",
                "line 5: is not valid UTF-8; save the file as UTF-8, or give its --encoding", "fine=0"});
  CHECK(rows("a\n0,c\n") == Strings{"line 1: the number of fields is 1, expected 2", "c=0"});
  CHECK(rows("1,a,b\n0,c\n") == Strings{"line 1: the number of fields is 3, expected 2", "c=0"});
  CHECK(rows(R"(# notes
{"text": 3}
[]
{"label": 1}
{"text": "a", "label": [0, 1]}
{"tokens": ["a", 1]}
{"tokens": ["a"], "synonyms": [[], []]}
{"tokens": ["a"], "synonyms": ["b"]}
{"text": "fine", "label": 1.0})") ==
        Strings{"line 1: invalid JSON (invalid literal)", "line 2: 'text' must be a string",
                "line 3: expected one JSON object a line",
                "line 4: has no 'text', 'sentence' or 'tokens'; name another key with --text-column",
                "line 5: 'label' must be a number or a name", "line 6: 'tokens' must be a list of strings",
                "line 7: 'synonyms' must hold one list for each of the 1 'tokens'",
                "line 8: each entry of 'synonyms' must be a list of strings", "fine=1.0"});
}

TEST_CASE("a row that is too long spoils only itself", "[io]") {
  const std::string text(detail::max_row_bytes - 2, 'a'), error = "the row is longer than the limit of 1048576 bytes";
  CHECK(read("text,label\n" + text + ",1\n").at(0).text.size() == text.size());
  CHECK(rows("text,label\n" + text + "a,1\nb,0") == Strings{"line 2: " + error, "b=0"});
  CHECK(rows("text,label\n\"" + text + "aaa\",1\nb,0") == Strings{"line 2: " + error, "b=0"});
  CHECK(rows(R"({"text": ")" + text + "\"}\n" + R"({"text": "b"})") == Strings{"line 1: " + error, "b=none"});
  CHECK(contains(failure(text + text), "line 1: " + error));
}

TEST_CASE("a file that is ambiguous or empty is refused", "[io]") {
  CHECK(contains(failure("text,Sentence\na,b\n"), "data, line 1: has both 'text' and 'Sentence'"));
  CHECK(contains(failure("review,stars\na,b\n"), "no header with a column 'sentence' or 'text'"));
  CHECK(contains(failure("[\n {\"text\": \"a\"}\n]"), "write JSON Lines"));
  CHECK(contains(failure("text,label\n"), "holds no sentences"));
  CHECK(contains(failure("\n"), "holds no sentences"));
}

TEST_CASE("JSON Lines carry tokens and their synonyms", "[io]") {
  const auto sentences = read(
      "\n"
      R"({"tokens": ["a", "Film"], "label": 1, "synonyms": [[], ["movie", "flick"]]})");
  REQUIRE(sentences.size() == 1);
  CHECK(sentences[0].text.empty());
  CHECK(sentences[0].tokens == Strings{"a", "Film"});
  CHECK(sentences[0].synonyms == std::vector<Strings>{{}, {"movie", "flick"}});
  CHECK(sentences[0].line == 2);
}

TEST_CASE("a synonym dictionary maps words to lists", "[io]") {
  const auto dictionary = [](const std::string& text) { return read_synonyms(TempDir().write("d.json", text)); };
  CHECK(dictionary(R"({"good": ["fine", "süß"], "a": []})") ==
        std::map<std::string, Strings>{{"a", {}}, {"good", {"fine", "süß"}}});
  CHECK(contains(message_of<FileError>([&] { dictionary(R"({"good": "fine"})"); }),
                 "d.json: the synonyms of 'good' must be a list of strings"));
  CHECK_THROWS_AS(dictionary("[]"), FileError);
}

TEST_CASE("a pair of sentences is found under its usual names", "[io]") {
  for (const char* file :
       {"label\tsentence2\tsentence1\n1\tb\ta\n", "Premise,Hypothesis,gold_label\na,b,1\n",
        "index\tquestion\tsentence\tlabel\n7\ta\tb\t1\n", "id,question1,question2,is_duplicate\n7,a,b,1\n",
        R"({"text": "a", "text_pair": "b", "label": 1})", R"({"text1": "a", "text2": "b", "label": 1})"}) {
    CAPTURE(file);
    CHECK(rows(file) == Strings{"a=1"});
    CHECK(read(file).at(0).text_pair == "b");
  }
  CHECK(rows("premise,hypothesis\na,\nc,d\n") == Strings{"line 2: the second text is empty", "c=none"});
  CHECK(contains(failure("premise,label\na,1\n"), "none for the second"));
  CHECK(contains(failure("text,text1,text2\na,b,c\n"), "has both 'text' and 'text1'"));
}

}  // namespace deept::test::sentences_tests
