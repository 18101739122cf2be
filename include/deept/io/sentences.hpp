#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <deept/io/files/file_format.hpp>
#include <deept/io/tables/json_lines.hpp>
#include <deept/io/tables/sentence_table.hpp>

namespace deept {

/// The rows of a TSV, CSV or JSON Lines file, gzipped or not, parsed on demand. Threads may share a const object.
class Sentences {
 public:
  /// Reads the file as docs/data.md describes. Throws `FileError` if it is unreadable or ambiguous as a whole.
  static Sentences read(const std::filesystem::path& path, const DataOptions& options = {}) {
    detail::require(options.text_columns.size() <= 2, "Sentences::read: there are ", options.text_columns.size(),
                    " text_columns, expected at most 2");
    const std::string file = path.string();
    const detail::FileFormat format = detail::format_of(path);
    detail::require_in(file, format == detail::FileFormat::text, "is ", detail::describe(format),
                       ", but sentences come as TSV, CSV or JSON Lines");
    const detail::SharedText text = detail::read_rows(path, options.encoding);
    const std::string_view content = detail::trim(*text);
    detail::require_in(file, !content.starts_with('[') || !detail::trim(content.substr(1)).starts_with('{'),
                       "is one JSON list; write JSON Lines, one object a line");
    Sentences sentences;
    if (detail::is_json_lines(*text)) {
      sentences.source_ = std::make_shared<const detail::JsonLines>(text, file, options);
    } else {
      sentences.source_ = std::make_shared<const detail::SentenceTable>(text, file, options);
    }
    detail::require_in(file, sentences.size() > 0, "holds no sentences");
    return sentences;
  }

  std::size_t size() const { return source_->size(); }

  /// A bad row has an `error`. Labels are kept as written, except that Yelp polarity's 1 and 2 become the indices "#0"
  /// and "#1". Throws `ArgumentError` past the end.
  Sentence at(std::size_t index) const {
    detail::require(index < size(), "Sentences::at: index ", index, " is past the ", size(), " sentences");
    return source_->at(index);
  }

  /// Whether any row lists synonyms of its own.
  bool has_synonyms() const { return source_->has_synonyms(); }

  /// Where rows have no label, a column or key that looks like one. It will do as `DataOptions::label_column`.
  std::optional<std::string> possible_labels() const { return source_->possible_labels(); }

 private:
  Sentences() = default;

  std::shared_ptr<const detail::SentenceSource> source_;
};

/// All of `Sentences::read` at once, which takes several times the memory.
inline std::vector<Sentence> read_sentences(const std::filesystem::path& path, const DataOptions& options = {}) {
  const Sentences file = Sentences::read(path, options);
  std::vector<Sentence> sentences;
  for (std::size_t i = 0; i < file.size(); ++i) sentences.push_back(file.at(i));
  return sentences;
}

/// Reads a JSON object that maps each word to a list of its synonyms. Throws `FileError`.
inline std::map<std::string, std::vector<std::string>> read_synonyms(const std::filesystem::path& path,
                                                                     const DataOptions& options = {}) {
  const std::string file = path.string();
  const nlohmann::json object = detail::read_json(path, options.encoding);
  detail::require_in(file, object.is_object(), "expected a JSON object that maps each word to a list of synonyms");
  std::map<std::string, std::vector<std::string>> synonyms;
  for (const auto& item : object.items()) {
    synonyms[item.key()] = detail::json_words(item.value(), "the synonyms of " + detail::excerpt(item.key()), file);
  }
  return synonyms;
}

}  // namespace deept
