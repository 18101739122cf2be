#include <deept/io/tokenizer_json.hpp>

#include "io/models.hpp"
#include "support/catch.hpp"

namespace deept::test::tokenizer_json_tests {
namespace {

using Words = std::vector<std::string>;

WordPieceTokenizer patched(const std::string& patch) {
  auto json = nlohmann::json::parse(tiny_tokenizer);
  json.merge_patch(nlohmann::json::parse('{' + patch + '}'));
  return read_tokenizer_json(TempDir().write("tokenizer.json", json.dump()));
}

}  // namespace

TEST_CASE("tokenizer.json gives the ids and the casing", "[io]") {
  CHECK(patched("").tokenize("Á b[CLS]") == Words{"a", "[UNK]", "[CLS]"});
  CHECK(patched("").words("[SEP]") == Words{"[", "sep", "]"});  // it is not among the added tokens
  CHECK(patched(R"("model": {"vocab": {"b": 9}})").size() == 10);
  CHECK(patched(R"("normalizer": {"lowercase": false})").words("Áİ") == Words{"Áİ"});
  CHECK(patched(R"("normalizer": {"strip_accents": false})").words("Áİ") == Words{"ái\u0307"});
  CHECK(patched(R"("normalizer": {"lowercase": false, "strip_accents": true})").words("Áİ") == Words{"AI"});
}

TEST_CASE("a tokenizer.json that is not BERT's is refused", "[io]") {
  for (const auto& [patch, cause] :
       {std::pair{R"("model": {"type": "BPE"})", "'type'"},
        {R"("model": [])", "'model'"},
        {R"("model": {"continuing_subword_prefix": "@@"})", "'continuing_subword_prefix'"},
        {R"("model": {"vocab": {"[UNK]": null}})", "'vocab'"},
        {R"("model": {"vocab": {"b": -1}})", "the id of 'b'"},
        {R"("model": {"vocab": {"b": 18446744073709551615}})", "the id of 'b'"},
        {R"("normalizer": {"type": "NFKC"})", "BertNormalizer"},
        {R"("normalizer": {"handle_chinese_chars": false})", "'handle_chinese_chars'"},
        {R"("pre_tokenizer": {"type": "Whitespace"})", "'pre_tokenizer'"},
        {R"("post_processor": null)", "'post_processor'"},
        {R"("post_processor": {"cls": ["[CLS]", 2]})", "'cls'"},
        {R"("post_processor": {"type": "TemplateProcessing", "single": []})", "'single'"},
        {R"("added_tokens": [{"id": 4, "content": "covid"}])", "'added_tokens'"},
        {R"("added_tokens": [{"id": 1, "content": "[CLS]", "normalized": true}])", "'added_tokens'"}}) {
    const std::string text = patch, message = message_of<FileError>([&] { patched(text); });
    CAPTURE(text, message);
    CHECK(contains(message, "tokenizer.json"));
    CHECK(contains(message, cause));
  }
}

}  // namespace deept::test::tokenizer_json_tests
