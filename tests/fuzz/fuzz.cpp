// A libFuzzer target for each file format, chosen by DEEPT_PARSER. Any input must give a sane result, or a
// `FileError` of one line that names the file. `run` builds and starts this program.

#include <cstdlib>
#include <iostream>

#include <deept/backend/eigen.hpp>
#include <deept/io/bert_model.hpp>
#include <deept/io/byte_pair_tokenizer.hpp>
#include <deept/io/data_size.hpp>
#include <deept/io/images.hpp>
#include <deept/io/labels.hpp>
#include <deept/io/mlp_model.hpp>
#include <deept/io/sentences.hpp>
#include <deept/io/vit_model.hpp>
#include <deept/io/vnnlib.hpp>

#include "io/files.hpp"
#include "io/jpeg_bytes.hpp"
#include "io/models.hpp"

namespace deept::test {
namespace {

using Strings = std::vector<std::string>;

void expect(bool condition, std::string_view what) {
  if (condition) return;
  std::cerr << "Expected " << what << '\n';
  std::abort();
}

const TempDir& scratch() {
  static const TempDir dir;
  return dir;
}

void check_message(const std::string& message) {
  expect(message.starts_with(scratch().path().string()), "a message that names the file: " + message);
  expect(message.size() < 1500 && message.find('\n') == std::string::npos, "one short line: " + message);
}

template <class Read>
void read_or_refuse(Read read) {
  try {
    read();
  } catch (const FileError& error) {
    check_message(error.what());
  }
}

void check_finite(const Array& values) {
  expect(std::all_of(values.data(), values.data() + values.size(), [](double x) { return std::isfinite(x); }),
         "finite values");
}

void check_label(const std::string& label) {
  try {
    expect(parse_label(label, {"negative", "Positive", "7", ""}) < 4, "one of the classes");
  } catch (const ArgumentError& error) {
    expect(std::string_view(error.what()).starts_with("the label"), "a message about the label");
  }
}

void read_images(const std::filesystem::path& path) {
  for (const detail::Extents& shape : {detail::Extents{4}, {3, 2, 2}, {2, 2, 3}}) {
    read_or_refuse([&] {
      const Images images = Images::read(path, shape, {.scale = shape[0] == 3 ? Scale::pixels : Scale::by_format});
      if (const auto label = images.label(0)) check_label(*label);
      check_finite(images.at(0));
      check_finite(images.at(images.size() - 1));
      images.require_pixels();
    });
  }
}

void fuzz_array(const std::string& bytes) {
  const auto path = scratch().write("data", bytes);
  read_images(path);
  read_or_refuse([&] { memory_to_read(path); });
  read_or_refuse([&] { check_label(read_labels(path).labels.back()); });
}

Strings array_seeds() {
  return {idx({2, 2, 2}, "abcdefgh"),
          idx({4}, pack<float>({1, 2, 3, 4}, std::endian::big), 0x0D),
          gzip(idx({4}, "ab")) + gzip("cd"),
          npy("|u1", "(2, 2, 3)", "abcdefghijkl", true),
          npy("<f2", "(1, 4)", "abcdefgh"),
          npy(">i8", "()", "abcdefgh"),
          gzip(npy("|b1", "(4,)", {0, 1, 1, 0}))};
}

Strings npz_seeds() {
  const std::string inputs = npy("|u1", "(2, 4)", "abcdefgh"), labels = npy("|u1", "(2,)", {0, 1});
  return {zip_archive({{"x_test.npy", inputs}, {"y_test.npy", labels}}), zip_archive({{"arr_0.npy", inputs}})};
}

Strings jpeg_seeds() { return {jpeg(2, 2, "a"), jpeg(2, 2, "a0z", true), oriented(jpeg(2, 2, "a0z"), 1)}; }

Strings features_seeds() {
  return {"a,b,c,d,label\n1,2.5,-3,4e1,0\n", "Title\n;0;1;2;3;y\n0;1,5;2;true;\"4\";7\n", "# a b c d\n1  2 3 4\n",
          utf16(u"1\t2\t3\t4\tPositive\r\n")};
}

/// Repairs the checksums, and compresses the contents of a chunk "RAWS" as image data, so that mutations get past both.
void fuzz_png(const std::string& bytes) {
  std::string repaired = bytes.substr(0, 8);
  std::string_view rest = std::string_view(bytes).substr(repaired.size());
  while (rest.size() >= 12) {
    const std::size_t length = detail::load_unsigned(rest.substr(0, 4), true);
    if (length > rest.size() - 12) break;
    const std::string type(rest.substr(4, 4)), data(rest.substr(8, length));
    repaired += type == "RAWS" ? png_chunk("IDAT", gzip(data, 15)) : png_chunk(type, data);
    rest.remove_prefix(length + 12);
  }
  read_images(scratch().write("data", repaired.append(rest)));
}

Strings png_seeds() {
  const std::string palette = png_chunk("PLTE", "abcdef") + png_chunk("tRNS", "\xFF");
  Strings seeds{png(2, 8, 0, {"ab", "cd"}), png(2, 16, 4, {"ab\xFF\xFFzz\xFF\xFF", "ab\xFF\xFFzz\xFF\xFF"}),
                png(2, 8, 2, {"abcdef", "aaabbb"}), png(2, 1, 3, {"\x40", "\x80"}, palette)};
  for (const std::string& seed : Strings(seeds)) {
    seeds.push_back(seed.substr(0, seed.find("IDAT") - 4) + png_chunk("RAWS", {0, 1, 0, 0, 0, 1}) +
                    png_chunk("IEND", ""));
  }
  return seeds;
}

/// An input that starts with '{' is a header, a line break and the data. It is given the header's true length.
void fuzz_safetensors(const std::string& bytes) {
  std::string_view data = bytes;
  const std::string header(detail::pop_line(data));
  const auto path =
      scratch().write("data", bytes.starts_with('{') ? raw_safetensors(header, std::string(data)) : bytes);
  read_or_refuse([&] {
    const auto file = Safetensors::read(path);
    for (const std::string& name : file.names()) {
      read_or_refuse([&] { check_finite(file.tensor(name, file.shape(name))); });
    }
  });
}

Strings safetensors_seeds() {
  return {safetensors({{"w", Array{{1., 2.}, {3., 4.}}}, {"b", Array{5., 6.}}}),
          R"({"__metadata__":{"format":"pt"},"a":{"dtype":"F16","shape":[2,1],"data_offsets":[0,4]},)"
          R"("b":{"dtype":"BF16","shape":[],"data_offsets":[4,6]},"c":{"dtype":"I8","shape":[2],"data_offsets":[6,8]},)"
          R"("d":{"dtype":"F32","shape":[0,3],"data_offsets":[8,8]}})"
          "\nabcdefgh"};
}

/// Everything that the readers of text make of a file, messages included.
Strings read_text_file(const std::string& bytes) {
  const auto path = scratch().write("data", bytes);
  Strings results;
  read_or_refuse([&] {
    for (const Sentence& row : read_sentences(path)) {
      if (!row.error.empty()) check_message(row.error);
      expect(row.error.empty() == (!row.text.empty() || !row.tokens.empty()), "a sentence or an error");
      expect(detail::is_utf8(row.text), "UTF-8");
      expect(row.synonyms.empty() || row.synonyms.size() == row.tokens.size(), "synonyms for each token");
      if (row.label) check_label(*row.label);
      results.insert(results.end(), {row.text, row.label.value_or("none"), row.error, std::to_string(row.line)});
    }
  });
  read_or_refuse([&] {
    for (const std::string& label : read_labels(path).labels) results.push_back(label);
  });
  read_or_refuse([&] { results.push_back(std::to_string(read_synonyms(path).size())); });
  read_or_refuse([&] { read_sentences(path, {.encoding = "shift_jis", .text_columns = {"2"}, .label_column = "1"}); });
  read_or_refuse([&] { read_labels(path, {.label_column = "2"}); });
  return results;
}

/// Plain text must also read the same as Windows saves it.
void fuzz_text(const std::string& bytes) {
  const Strings results = read_text_file(bytes);
  if (detail::is_zip(bytes)) return;
  if (!detail::is_utf8(bytes) || bytes.find_first_of(std::string_view("\0\r\xEF", 3)) != std::string::npos) return;
  std::string saved = "\xEF\xBB\xBF";
  for (const char c : bytes) saved += c == '\n' ? "\r\n" : std::string(1, c);
  expect(read_text_file(saved) == results, "the same results with a byte-order mark and CRLF");
}

Strings text_seeds() {
  return {"sentence\tlabel\n\" a café\t1\nb \"\t0\n",
          "\"text\"\t\"label\"\n\"a\nb\"\t\"1.0\"\n",
          "sep=;\nReviews;;\n\nLABEL; Text;\nPositive; \"a \"\"b\"\"\";\n;;\n",
          "\"1\",\"Bad\\nNo\"\n\"2\",\"Fine\"\n",
          "id|sentiment|text\n0|#1|a\n",
          "premise,hypothesis,label\na,b,1\n",
          "7\n\n2\n",
          utf16(u"text,label\r\n\U0001F600,1\r\n"),
          "{\"text\": \"a\\u00e9\", \"label\": 1}\n{\"tokens\": [\"a\"], \"synonyms\": [[\"b\"]], \"class\": null}",
          R"({"good": ["fine", "nice"], "a": []})"};
}

/// The input is both the vocabulary and the text.
void fuzz_vocabulary(const std::string& bytes) {
  read_or_refuse([&] {
    const auto tokenizer =
        WordPieceTokenizer::read(scratch().write("data", bytes), {bytes.size() % 2 == 0, bytes.size() % 4 < 2});
    if (!detail::is_utf8(bytes)) return;
    for (const std::string& piece : tokenizer.tokenize(bytes)) {
      expect(tokenizer.find(piece).value_or(tokenizer.size()) < tokenizer.size(), "pieces from the vocabulary");
    }
  });
}

Strings vocabulary_seeds() {
  return {"[UNK]\n[CLS]\n[MASK]\nun\n##able\nunable!\n\nCafé\u00A0İ\n中文\u200B한\n", utf16(u"[UNK]\r\na \r\n##a\r\n")};
}

void fuzz_tokenizer(const std::string& bytes) {
  read_or_refuse([&] {
    const auto tokenizer = read_tokenizer_json(scratch().write("data", bytes));
    for (const std::string& piece : tokenizer.tokenize("[CLS] A b\u00e9!"))
      expect(tokenizer.find(piece).value_or(tokenizer.size()) < tokenizer.size(), "pieces from the vocabulary");
  });
  read_or_refuse([&] {
    const auto tokenizer = BytePairTokenizer::read(scratch().write("data", bytes));
    try {
      const Encoding pair = tokenizer.encode("<s> ab a", "b");
      for (const Index word : pair.words) expect(pair.ids[word] < tokenizer.size(), "ids from the vocabulary");
    } catch (const ArgumentError&) {
      return;  // its vocabulary lacks a byte of that text
    }
  });
}

Strings tokenizer_seeds() {
  auto templated = nlohmann::json::parse(tiny_tokenizer);
  templated["post_processor"] = nlohmann::json::parse(
      R"({"type": "TemplateProcessing", "special_tokens": {"[CLS]": {"ids": [1]}, "[SEP]": {"ids": [2]}}})");
  return {tiny_tokenizer, templated.dump(),
          R"({"added_tokens": [{"id": 4, "content": "<s>", "rstrip": true}], "normalizer": {"type": "NFC"},
              "pre_tokenizer": {"type": "Sequence", "pretokenizers": [{"type": "Digits"}, {"type": "ByteLevel"}]},
              "post_processor": {"type": "RobertaProcessing", "cls": ["<s>", 4], "sep": ["<s>", 4]},
              "model": {"vocab": {"a": 0, "b": 1, "\u0120": 2, "ab": 3}, "merges": ["a b"]}})"};
}

/// The input is the index of two shards.
void fuzz_shards(const std::string& bytes) {
  scratch().write("a", safetensors({{"w", Array{1., 2.}}}));
  scratch().write("b", safetensors({{"v", Array{3., 4.}}}));
  read_or_refuse([&] {
    const auto file = Safetensors::read_shards(scratch().write("data", bytes));
    for (const std::string& name : file.names()) check_finite(file.tensor(name, {2}));
  });
}

Strings shards_seeds() { return {R"({"metadata": {"total_size": 32}, "weight_map": {"w": "a", "v": "b"}})"}; }

/// The input is config.json, a form feed, and the settings of the preprocessor and the tokenizer.
void fuzz_config(const std::string& bytes) {
  using B = EigenBackend<float>;
  static const auto models = tiny_models();
  const std::size_t end = std::min(bytes.find('\f'), bytes.size());
  const std::string settings = end < bytes.size() ? bytes.substr(end + 1) : "{}";
  const auto mentions = [&](const char* type) { return bytes.find(type) < end; };
  const std::string type = mentions("\"bert\"")         ? "bert"
                           : mentions("\"distilbert\"") ? "distilbert"
                           : mentions("\"vit\"")        ? "vit"
                                                        : "mlp";
  scratch().write("config.json", bytes.substr(0, end));
  scratch().write("model.safetensors", models.at(type).weights);
  scratch().write(type.ends_with("bert") ? "tokenizer_config.json" : "preprocessor_config.json", settings);
  if (type.ends_with("bert")) scratch().write("vocab.txt", tiny_vocabulary);
  read_or_refuse([&] {
    const auto folder = ModelFolder::read(scratch().path());
    if (type.ends_with("bert")) load_bert<B>(folder);
    if (type.ends_with("bert")) folder.tokenizer();
    if (type == "vit") load_vit<B>(folder);
    if (type == "mlp") load_mlp<B>(folder);
    expect(folder.class_names(2).size() == 2, "a name for each class");
  });
}

Strings config_seeds() {
  Strings seeds;
  for (const auto& [type, model] : tiny_models()) {
    seeds.push_back(model.config.dump() + '\f' +
                    (type.ends_with("bert")
                         ? R"({"do_lower_case":false,"strip_accents":null,"unk_token":"[UNK]"})"
                         : R"({"do_normalize":true,"image_mean":[0.5],"image_std":2e-10,"do_resize":true,)"
                           R"("size":{"height":2,"width":2},"rescale_factor":0.00392156862745098})"));
  }
  return seeds;
}

void check_terms(const std::vector<LinearTerm>& terms, Index entries) {
  for (const auto& [entry, coefficient] : terms)
    expect(0 <= entry && entry < entries && std::isnormal(coefficient), "a declared entry, with a coefficient");
}

void fuzz_vnnlib(const std::string& bytes) {
  read_or_refuse([&] {
    const VnnlibProperty property = read_vnnlib(scratch().write("data", bytes));
    for (const auto& [lower, upper, bad, inner_lower, inner_upper] : property.cases) {
      expect(std::ssize(lower) == property.inputs && upper.size() == lower.size() && !bad.empty(), "a whole case");
      for (Index e = 0; e < property.inputs; ++e) expect(std::isfinite(lower[e] - upper[e]), "a finite box");
      for (const Clause& clause : bad) {
        for (const Inequality& inequality : clause) {
          expect(std::isfinite(inequality.bound), "a finite bound");
          check_terms(inequality.inputs, property.inputs);
          check_terms(inequality.outputs, property.outputs);
        }
      }
    }
    if (property.cases.empty() || property.outputs > 1000) return;
    const std::string witness = format_witness(property, property.cases[0].lower, std::vector(property.outputs, 0.5));
    expect(std::ranges::count(witness, '\n') >= property.inputs + property.outputs, "a line for each value");
  });
}

Strings vnnlib_seeds() {
  const std::string box = "; a\n(declare-const X_0 Real)(declare-const Y_0 Real)(assert (<= -1e-3 X_0 0.5))";
  return {box + "(assert (or (and (> X_0 0) (>= Y_0 (- 2))) (not (= (* 2 Y_0) (/ (+ X_0 1) 3)))))",
          gzip("(set-logic QF_LRA)" + box + "(assert (=> true (distinct X_0 Y_0)))(check-sat)"),
          "(vnnlib-version <2.0>)(declare-network n (declare-input X float32 [1,2]) (declare-output Y real []))"
          "(assert (and (== X[0,0] 1.0) (<= 0 X[0,1] 1) (!= Y X[0,1])))"};
}

struct Target {
  std::string_view name;
  void (*fuzz)(const std::string&);
  Strings (*seeds)();
};

constexpr std::array targets{Target{"array", fuzz_array, array_seeds},
                             Target{"npz", fuzz_array, npz_seeds},
                             Target{"png", fuzz_png, png_seeds},
                             Target{"jpeg", fuzz_array, jpeg_seeds},
                             Target{"features", fuzz_array, features_seeds},
                             Target{"safetensors", fuzz_safetensors, safetensors_seeds},
                             Target{"vnnlib", fuzz_vnnlib, vnnlib_seeds},
                             Target{"text", fuzz_text, text_seeds},
                             Target{"vocabulary", fuzz_vocabulary, vocabulary_seeds},
                             Target{"tokenizer", fuzz_tokenizer, tokenizer_seeds},
                             Target{"shards", fuzz_shards, shards_seeds},
                             Target{"config", fuzz_config, config_seeds}};

const Target* chosen = nullptr;

}  // namespace

/// Chooses the target, and writes its seeds into the folder DEEPT_CORPUS if that is set.
extern "C" int LLVMFuzzerInitialize(int*, char***) {
  const char* name = std::getenv("DEEPT_PARSER");
  for (const Target& target : targets) {
    if (name != nullptr && target.name == name) chosen = &target;
  }
  expect(chosen != nullptr, "DEEPT_PARSER to be one of the parsers that tests/fuzz/run lists");
  if (const char* corpus = std::getenv("DEEPT_CORPUS")) {
    int count = 0;
    for (const std::string& seed : chosen->seeds()) {
      std::ofstream(detail::concat(corpus, "/seed-", ++count), std::ios::binary) << seed;
    }
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  chosen->fuzz({data, data + size});
  return 0;
}

}  // namespace deept::test
