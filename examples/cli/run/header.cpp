#include "header.hpp"

#include <openssl/evp.h>

#include <array>
#include <fstream>
#include <string_view>

#include <deept/io/image_folder.hpp>
#include <deept/io/model_folder.hpp>

#include "../format.hpp"
#include "../names.hpp"
#include "runtime/request_json.hpp"

namespace cli {
namespace {

class Sha256 {
 public:
  /// `name` is for a message.
  explicit Sha256(std::string name) : name_(std::move(name)) {
    require(context_ && EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr) == 1);
  }

  void add(std::string_view bytes) { require(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()) == 1); }

  void add(std::istream&& in) {
    require(in.good());
    std::array<char, 1 << 16> piece{};
    while (in.read(piece.data(), piece.size()).gcount() > 0) add(std::string_view(piece.data(), in.gcount()));
    require(!in.bad());
  }

  /// Ends the hash.
  std::string text() {
    std::array<unsigned char, 32> digest{};
    require(EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr) == 1);
    std::string digits;
    for (const unsigned byte : digest) digits += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
    return digits;
  }

 private:
  void require(bool good) const {
    if (!good) fail(name_, ": cannot be hashed");
  }

  std::string name_;
  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context_{EVP_MD_CTX_new(), &EVP_MD_CTX_free};
};

std::string hash_of_file(const std::filesystem::path& path) {
  if (!std::filesystem::is_regular_file(path))
    fail(path.string(), ": with --output or MPI this must be a regular file");
  Sha256 hash(path.string());
  hash.add(std::ifstream(path, std::ios::binary));
  return hash.text();
}

/// For a folder, of the hash and the name of each image, since names give the labels and the order.
std::string hash_of_data(const std::filesystem::path& path) {
  if (!std::filesystem::is_directory(path)) return hash_of_file(path);
  Sha256 hash(path.string());
  for (const std::string& file : deept::list_image_folder(path)) {
    // A file that cannot be read is one bad input, as it is without --output.
    hash.add((std::filesystem::is_regular_file(path / file) ? hash_of_file(path / file) : "") + ' ' + file + '\0');
  }
  return hash.text();
}

/// Of the hashes of its files, a line each, so that a model may be moved or renamed.
std::string hash_of_model(const Model& model) {
  std::vector<std::filesystem::path> files = model.weight_files;
  for (const char* name : {"added_tokens.json", "config.json", "preprocessor_config.json", "special_tokens_map.json",
                           "tokenizer.json", "tokenizer_config.json", "vocab.txt", "processor_config.json"}) {
    if (model.folder) files.push_back(model.folder->path() / name);
  }
  Sha256 hash(model.path);
  for (const auto& file : files) hash.add(std::filesystem::is_regular_file(file) ? hash_of_file(file) + '\n' : "");
  return hash.text();
}

/// Those of the inputs, and those of the question.
Json all_options(const Settings& s, const Request& suited) {
  Json options = Json::object();
  const auto add = [&](const char* key, bool applies, const Json& value = true) {
    if (applies) options[key] = value;
  };
  const auto add_given = [&](const char* key, const auto& value) {
    if (value) options[key] = *value;
  };
  add_given("text", s.text);
  add_given("text_pair", s.text_pair);
  add("ids", !s.ids.empty(), joined(s.ids, [](Index id) { return std::to_string(id); }));
  add_given("label", s.label);
  if (s.data) options["data_sha256"] = hash_of_data(*s.data);
  if (s.labels) options["labels_sha256"] = hash_of_file(*s.labels);
  if (s.dictionary) options["synonyms_sha256"] = hash_of_file(*s.dictionary);
  add_given("encoding", s.encoding);
  if (!s.text_columns.empty()) options["text_column"] = s.text_columns[0];
  if (s.text_columns.size() > 1) options["second_text_column"] = s.text_columns[1];
  add_given("label_column", s.label_column);
  add_given("labels_are", s.labels_are);
  add_given("array", s.array);
  add("not_pixels", s.not_pixels);
  options.update(options_of(suited));
  if (s.scale_file) options["scale_sha256"] = hash_of_file(*s.scale_file);
  return options;
}

}  // namespace

RunHeader header_of(const Settings& given, const Session& session) {
  const auto shape = session.form().image_shape();
  Json options = all_options(given, session.settings());
  if (const auto inference = session.model().inference) options["inference"] = name_of(*inference);
  return {DEEPT_VERSION,         name_of(given.command),
          given.model,           hash_of_model(session.model()),
          std::move(options),    session.inputs().count,
          session.shown_names(), shape ? shape->extents() : std::vector<Index>()};
}

}  // namespace cli
