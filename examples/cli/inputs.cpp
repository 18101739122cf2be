#include "inputs.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <set>

#include <deept/io/images.hpp>
#include <deept/io/labels.hpp>
#include <deept/io/model_folder.hpp>
#include <deept/io/sentences.hpp>

#include "fail.hpp"
#include "sentence_encoder.hpp"

namespace cli {
namespace {

using LabelTexts = std::vector<std::optional<std::string>>;

/// The label of each input: from `--label`, `--labels` or the data itself.
class Labels {
 public:
  Labels(const Settings& settings, LabelTexts texts, const std::vector<std::string>& names)
      : texts_(std::move(texts)), names_(names) {
    if (settings.label) {
      deept::parse_label(*settings.label, names_);
      std::fill(texts_.begin(), texts_.end(), settings.label);
    } else if (settings.labels) {
      file_ = deept::read_labels(*settings.labels);
      const std::vector<std::string>& read = file_->labels;
      if (read.size() != texts_.size())
        fail(*settings.labels, " has ", read.size(), " labels, but ", *settings.data, " has ", texts_.size(),
             " inputs");
      std::copy(read.begin(), read.end(), texts_.begin());
    }
    const std::set distinct(texts_.begin(), texts_.end());
    names_only_ = std::any_of(names_.begin(), names_.end(), is_number) &&
                  std::any_of(distinct.begin(), distinct.end(),
                              [&](const auto& text) { return text && is_number(*text) && !fits(*text); });
  }

  /// Throws a `FileError` that names the place, if the label comes from a label file.
  std::optional<Index> at(Index index) const {
    try {
      return parse(index);
    } catch (const deept::ArgumentError& error) {
      if (!file_) throw;
      throw deept::FileError(file_->where(index) + ": " + error.what());
    }
  }

 private:
  std::optional<Index> parse(Index index) const {
    const auto& text = texts_[index];
    if (!text) return std::nullopt;
    const std::size_t label = deept::parse_label(*text, names_);
    if (names_only_ && is_number(*text) && number(names_[label]) != number(*text))
      fail("the label '", *text, "' is not the name of one of the model's classes");
    return label;
  }

  static std::optional<double> number(const std::string& text) {
    double value = 0;
    const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
    const bool whole = failure == std::errc{} && end == text.data() + text.size();
    return whole && value >= 0 ? std::optional(value) : std::nullopt;
  }

  static bool is_number(const std::string& text) { return number(text).has_value(); }

  bool fits(const std::string& text) const {
    try {
      deept::parse_label(text, names_);
      return true;
    } catch (const deept::ArgumentError&) {
      return false;
    }
  }

  LabelTexts texts_;
  std::optional<deept::LabelFile> file_;
  std::vector<std::string> names_;
  // With classes named "1" and "7" and labels from 0 to 9, a "0" is a digit that the model lacks, not its first class.
  bool names_only_;
};

Inputs select(const Settings& settings, Index count, std::function<Input(Index)> at) {
  if (!settings.index) return {0, std::min(count, settings.first.value_or(count)), count, std::move(at)};
  if (*settings.index >= count)
    fail("--index ", *settings.index, " is past the end: ", *settings.data, " has ", count, " inputs");
  return {*settings.index, *settings.index + 1, count, std::move(at)};
}

Inputs open_images(const Settings& settings, const deept::Shape& shape, const std::vector<std::string>& names) {
  if (settings.text || settings.position || settings.synonyms)
    fail("this model takes images, so --text, --position and synonyms do not apply");
  auto images = deept::Images::read(*settings.data, {shape.extents().begin(), shape.extents().end()});
  const auto count = static_cast<Index>(images.size());
  return select(settings, count,
                [images = std::move(images), labels = Labels(settings, LabelTexts(count), names), shape](Index i) {
                  const deept::Array pixels = images.at(i);
                  return Input{{shape, {pixels.begin(), pixels.end()}}, labels.at(i)};
                });
}

Inputs open_sentences(const Settings& settings, const deept::ModelFolder& folder, const InputForm& form,
                      const std::vector<std::string>& names) {
  if (settings.clip) fail("--clip is for pixels, and this model takes text");
  std::vector<deept::Sentence> sentences(1);
  if (settings.data) sentences = deept::read_sentences(*settings.data);
  if (settings.text) sentences[0].text = *settings.text;
  if (settings.text_pair == "") fail("--text-pair is empty");
  sentences[0].text_pair = settings.text_pair.value_or(sentences[0].text_pair);
  const auto has_synonyms = [](const deept::Sentence& sentence) { return !sentence.synonyms.empty(); };
  if (settings.synonyms && !settings.dictionary && std::none_of(sentences.begin(), sentences.end(), has_synonyms)) {
    fail(*settings.data, " lists no synonyms: give a dictionary with --synonyms FILE");
  }
  LabelTexts texts;
  for (const auto& sentence : sentences) texts.push_back(sentence.label);
  SentenceEncoder encoder(folder.tokenizer(), form, settings.synonyms);
  if (settings.dictionary) encoder.use_dictionary(deept::read_synonyms(*settings.dictionary));
  const Index count = std::ssize(sentences);
  return select(settings, count,
                [&settings, sentences = std::move(sentences), labels = Labels(settings, texts, names),
                 encoder = std::move(encoder)](Index i) {
                  const deept::Sentence& sentence = sentences[i];
                  if (!sentence.error.empty()) fail(sentence.error);
                  try {
                    Input input = encoder.encode(sentence);
                    input.label = labels.at(i);
                    return input;
                  } catch (const deept::ArgumentError& error) {
                    if (!settings.data) throw;
                    fail(*settings.data, ", line ", sentence.line, ": ", error.what());
                  }
                });
}

}  // namespace

Inputs open_inputs(const Settings& settings, const Model& model, const InputForm& form,
                   const std::vector<std::string>& class_names) {
  const auto shape = form.image_shape();
  return shape ? open_images(settings, *shape, class_names)
               : open_sentences(settings, *model.folder, form, class_names);
}

}  // namespace cli
