#include "inputs.hpp"

#include <algorithm>
#include <filesystem>

#include <deept/io/images.hpp>
#include <deept/io/model_folder.hpp>
#include <deept/io/sentences.hpp>

#include "data_options.hpp"
#include "input_labels.hpp"
#include "names.hpp"
#include "runtime/sentence_encoder.hpp"
#include "selection.hpp"

namespace cli {
namespace {

/// An ONNX file says nothing of its input's meaning, unless an image processor's settings lie beside it.
deept::Scale scale_of(const Settings& settings, const Model& model, const deept::Shape& input) {
  using deept::Scale;
  if (settings.not_pixels) return Scale::as_stored;
  for (const char* name : {"preprocessor_config.json", "processor_config.json"}) {
    if (model.folder && std::filesystem::exists(model.folder->path() / name)) return Scale::pixels;
  }
  if (names_onnx(model.path)) return Scale::by_format;
  return model.folder->type() == "vit" || deept::square_image_side(input.size()) ? Scale::pixels : Scale::unknown;
}

struct ImageRow {
  deept::Array values;
  std::optional<std::string> label;
  std::string where;
};

std::size_t bytes_of_image(const ImageRow& row) { return row.values.size() * sizeof(double) + row.where.size(); }

std::size_t bytes_of_sentence(const deept::Sentence& row) {
  std::size_t bytes = row.text.size() + row.text_pair.size() + row.error.size();
  for (const std::string& token : row.tokens) bytes += sizeof(std::string) + token.size();
  for (const auto& words : row.synonyms) bytes += sizeof(std::string) * (1 + words.size());
  return bytes;
}

/// The shape that a file's inputs must have. `flat` hides the axes of a graph that has more than an image.
std::vector<std::size_t> stored_shape(const Model& model, const deept::Shape& flat) {
  std::vector<Index> extents = model.graph ? model.graph->input_shape().extents() : flat.extents();
  std::erase(extents, 1);
  if (flat.rank() > 1 || extents.size() <= 1) extents = flat.extents();
  return {extents.begin(), extents.end()};
}

Inputs open_images(const Settings& settings, const Model& model, const deept::Shape& shape,
                   const std::vector<std::string>& names) {
  if (settings.text || settings.position || settings.synonyms || !settings.text_columns.empty())
    fail("this model takes images or features, so --text, --text-column, --position and synonyms do not apply");
  deept::DataOptions options = data_options(settings, names);
  options.scale = scale_of(settings, model, shape);
  const auto images = deept::Images::read(*settings.data, stored_shape(model, shape), options);
  if (options.scale == deept::Scale::pixels) images.require_pixels();
  const auto count = static_cast<Index>(images.size());
  const InputLabels labels(settings, names,
                           {count, [images](Index i) { return images.label(i); }, images.possible_labels()});
  const auto row_at = [images](Index i) { return ImageRow{images.at(i), images.label(i), images.where(i)}; };
  return select(settings, count, row_at, bytes_of_image, [labels, shape](Index i, const ImageRow& row) {
    try {
      return Input{{shape, {row.values.begin(), row.values.end()}}, labels.at(i, row.label)};
    } catch (const deept::ArgumentError& error) {
      fail(row.where, ": ", error.what());
    }
  });
}

Inputs open_sentences(const Settings& settings, const deept::ModelFolder& folder, const InputForm& form,
                      const std::vector<std::string>& names) {
  if (settings.clip) fail("--clip is for pixels, and this model takes text");
  if (settings.not_pixels || settings.array) fail("this model takes text, so --not-pixels and --array do not apply");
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
  SentenceEncoder encoder(folder.tokenizer(), form, settings.synonyms);
  if (settings.dictionary) encoder.use_dictionary(deept::read_synonyms(*settings.dictionary, options));
  const Index count = file ? static_cast<Index>(file->size()) : 1;
  const InputLabels labels(
      settings, names,
      {count, [&](Index i) { return sentence_at(i).label; }, file ? file->possible_labels() : std::nullopt});
  auto convert = [&settings, labels, encoder = std::move(encoder)](Index i, const deept::Sentence& sentence) {
    if (!sentence.error.empty()) fail(sentence.error);
    try {
      Input input = encoder.encode(sentence);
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
  const auto shape = form.image_shape();
  return shape ? open_images(settings, model, *shape, class_names)
               : open_sentences(settings, *model.folder, form, class_names);
}

}  // namespace cli
