#include "inputs.hpp"

#include <deept/io/any_tokenizer.hpp>
#include <deept/io/sentences.hpp>

#include "array_inputs.hpp"
#include "data_options.hpp"
#include "input_labels.hpp"
#include "names.hpp"
#include "runtime/byte_pair_encoder.hpp"
#include "runtime/sentence_encoder.hpp"
#include "selection.hpp"

namespace cli {
namespace {

std::size_t bytes_of_sentence(const deept::Sentence& row) {
  std::size_t bytes = row.text.size() + row.text_pair.size() + row.error.size();
  for (const std::string& token : row.tokens) bytes += sizeof(std::string) + token.size();
  for (const auto& words : row.synonyms) bytes += sizeof(std::string) * (1 + words.size());
  return bytes;
}

deept::AnyTokenizer tokenizer_of(const deept::ModelFolder& folder) {
  try {
    return deept::load_tokenizer(folder);
  } catch (const deept::FileError& error) {
    fail(error.what(), ". Token ids need no tokenizer: give them with --ids, or from Python");
  }
}

std::function<Input(const deept::Sentence&)> encoder_for(const Settings& settings, const deept::ModelFolder& folder,
                                                         const InputForm& form, const deept::DataOptions& options) {
  deept::AnyTokenizer any = tokenizer_of(folder);
  if (auto* byte_pairs = std::get_if<deept::BytePairTokenizer>(&any)) {
    if (settings.synonyms) fail("synonyms in a text need BERT's tokenizer; for this model, give their ids from Python");
    return [tokenizer = std::make_shared<const deept::BytePairTokenizer>(std::move(*byte_pairs)),
            &form](const deept::Sentence& sentence) { return encode(sentence, *tokenizer, form); };
  }
  SentenceEncoder encoder(std::get<deept::WordPieceTokenizer>(std::move(any)), form, settings.synonyms);
  if (settings.dictionary) encoder.use_dictionary(deept::read_synonyms(*settings.dictionary, options));
  return std::bind_front(&SentenceEncoder::encode, std::move(encoder));
}

Inputs open_sentences(const Settings& settings, const deept::ModelFolder& folder, const InputForm& form,
                      const std::vector<std::string>& names) {
  if (settings.array) fail("--array is for a .npz file");
  if (settings.text_pair == "") fail("--text-pair is empty");
  const deept::DataOptions options = data_options(settings, names);
  std::optional<deept::Sentences> file;
  if (settings.data) file = deept::Sentences::read(*settings.data, options);
  if (file && settings.synonyms && !settings.dictionary && !file->has_synonyms())
    fail(*settings.data, " lists no synonyms: give a dictionary with --synonyms FILE");
  const auto sentence_at = [&settings, file](Index i) {
    if (file) return file->at(i);
    deept::Sentence given;
    given.text = *settings.text;
    given.text_pair = settings.text_pair.value_or("");
    return given;
  };
  auto encoder = encoder_for(settings, folder, form, options);
  const Index count = file ? static_cast<Index>(file->size()) : 1;
  const InputLabels labels(
      settings, names,
      {count, [&](Index i) { return sentence_at(i).label; }, file ? file->possible_labels() : std::nullopt});
  auto convert = [&settings, labels, encoder = std::move(encoder)](Index i, const deept::Sentence& sentence) {
    if (!sentence.error.empty()) fail(sentence.error);
    try {
      Input input = encoder(sentence);
      input.label = labels.at(i, sentence.label);
      return input;
    } catch (const deept::ArgumentError& error) {
      if (!settings.data) throw;
      fail(*settings.data, ", line ", sentence.line, ": ", error.what());
    }
  };
  return select(settings, count, sentence_at, bytes_of_sentence, std::move(convert));
}

}  // namespace

Inputs open_inputs(const Settings& settings, const Model& model, const InputForm& form,
                   const std::vector<std::string>& class_names) {
  if (form.image_shape()) return open_numbers(settings, model, form, class_names);
  if (settings.clip) fail("--clip is for pixels, and this model takes text");
  if (settings.not_pixels) fail("this model takes text, so --not-pixels does not apply");
  if (!settings.ids.empty() || !settings.array_shapes.empty()) return open_ids(settings, model, form, class_names);
  return open_sentences(settings, *model.folder, form, class_names);
}

}  // namespace cli
