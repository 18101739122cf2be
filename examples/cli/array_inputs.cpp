#include "array_inputs.hpp"

#include <algorithm>
#include <filesystem>

#include <deept/io/array_shapes.hpp>
#include <deept/io/images.hpp>
#include <deept/io/model_folder.hpp>

#include "data_options.hpp"
#include "input_labels.hpp"
#include "names.hpp"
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

/// The shape that a file's main inputs must have. `flat` hides the axes of a graph that has more than an image.
Extents stored_shape(const Model& model, const deept::Shape& flat) {
  if (model.graph && (flat.rank() == 1 || model.inputs[0].shape.size() != flat.size()))
    return squeezed(model.inputs[0].shape);
  return {flat.extents().begin(), flat.extents().end()};
}

/// One input, as the data has it.
struct ArrayRow {
  std::vector<double> moving;
  Constants constants;
  std::optional<std::string> label;
  std::string where;
};

std::size_t bytes_of_row(const ArrayRow& row) {
  std::size_t numbers = row.moving.size();
  for (const auto& constant : row.constants) numbers += constant.second.size();
  return numbers * sizeof(double) + row.where.size();
}

/// The data's array for each of a model's inputs.
class InputArrays {
 public:
  /// `options` and `shape` are for the main input.
  InputArrays(const Settings& settings, const Model& model, const Extents& shape, deept::DataOptions options)
      : main_(read_main(settings, model, shape, options)) {
    options.label_column = deept::DataOptions::no_labels;
    options.scale = deept::Scale::as_stored;
    for (std::size_t k = 1; k < model.inputs.size(); ++k) {
      const NamedInput& input = model.inputs[k];
      options.array = input.name;
      const auto& array =
          others_.emplace_back(input, deept::Images::read(*settings.data, squeezed(input.shape), options)).second;
      if (array.size() != main_.size())
        fail(*settings.data, ": '", input.name, "' has ", array.size(), " inputs, but '", model.inputs[0].name,
             "' has ", main_.size());
    }
  }

  const deept::Images& main() const { return main_; }

  ArrayRow operator()(Index i) const {
    const deept::Array first = main_.at(i);
    ArrayRow row{{first.begin(), first.end()}, {}, main_.label(i), main_.where(i)};
    for (const auto& [input, array] : others_) {
      const deept::Array values = array.at(i);
      std::vector<double>& numbers = input.moves ? row.moving : row.constants[input.name];
      numbers.insert(numbers.end(), values.begin(), values.end());
    }
    return row;
  }

 private:
  static deept::Images read_main(const Settings& settings, const Model& model, const Extents& shape,
                                 deept::DataOptions options) {
    for (std::size_t k = 1; k < model.inputs.size(); ++k) options.other_inputs.push_back(model.inputs[k].name);
    if (!options.array && !model.inputs.empty() && settings.array_shapes.contains(model.inputs[0].name))
      options.array = model.inputs[0].name;
    if (options.array && std::ranges::count(options.other_inputs, *options.array) > 0)
      fail("--array '", *options.array, "' is for another of the model's inputs; --features picks those that move");
    const auto is_other = [&](const auto& array) {
      return array.first.empty() || std::ranges::count(options.other_inputs, array.first) > 0;
    };
    if (!options.other_inputs.empty() && std::ranges::all_of(settings.array_shapes, is_other))
      fail(*settings.data, ": it has no array for the input '", model.inputs[0].name, "'");
    return deept::Images::read(*settings.data, shape, options);
  }

  deept::Images main_;
  std::vector<std::pair<NamedInput, deept::Images>> others_;
};

/// `convert` gives the input of a row, but for its label.
Inputs select_rows(const Settings& settings, const InputArrays& arrays, const std::vector<std::string>& names,
                   std::function<Input(const ArrayRow&)> convert) {
  const deept::Images& main = arrays.main();
  const auto count = static_cast<Index>(main.size());
  const InputLabels labels(settings, names, {count, [&](Index i) { return main.label(i); }, main.possible_labels()});
  Inputs inputs = select(settings, count, arrays, bytes_of_row,
                         [labels, convert = std::move(convert)](Index i, const ArrayRow& row) {
                           try {
                             Input input = convert(row);
                             input.label = labels.at(i, row.label);
                             return input;
                           } catch (const deept::ArgumentError& error) {
                             fail(row.where, ": ", error.what());
                           }
                         });
  inputs.feature_names = main.feature_names();
  return inputs;
}

}  // namespace

Settings with_array_shapes(Settings settings) {
  if (!settings.data) return settings;
  const auto all = deept::array_shapes(*settings.data);
  for (const auto& [name, shape] : all) {
    settings.array_shapes[name].assign(shape.begin(), shape.end());
    if (all.size() == 1 || name == settings.array) settings.array_shapes[""] = settings.array_shapes[name];
  }
  return settings;
}

Inputs open_numbers(const Settings& settings, const Model& model, const InputForm& form,
                    const std::vector<std::string>& class_names) {
  if (!settings.data || settings.synonyms || !settings.text_columns.empty())
    fail("this model takes images or features, so --text, --text-column, --ids and synonyms do not apply");
  const deept::Shape flat = *form.image_shape();
  deept::DataOptions options = data_options(settings, class_names);
  options.scale = scale_of(settings, model, flat);
  const InputArrays arrays(settings, model, stored_shape(model, flat), options);
  if (options.scale == deept::Scale::pixels) arrays.main().require_pixels();
  return select_rows(settings, arrays, class_names, [shape = own_shape(model, flat)](const ArrayRow& row) {
    return Input{.values = {shape, row.moving}, .constants = row.constants};
  });
}

Inputs open_ids(const Settings& settings, const Model& model, const InputForm& form,
                const std::vector<std::string>& class_names) {
  if (settings.synonyms || !settings.text_columns.empty())
    fail("these are token ids, so --text-column and synonyms do not apply");
  if (!settings.data) {
    const InputLabels labels(settings, class_names, {1, [](Index) { return std::nullopt; }, std::nullopt});
    Input input = input_of_ids(settings.ids, {}, model, form);
    input.label = labels.at(0, std::nullopt);
    return {0, 1, 1, [input](Index) { return input; }, false};
  }
  if (model.inputs.empty())
    fail(*settings.data,
         ": this model takes text, so it needs an array of token ids; in a .npz file, name that with --array");
  deept::DataOptions options = data_options(settings, class_names);
  options.scale = deept::Scale::as_stored;
  return select_rows(
      settings, {settings, model, squeezed(model.inputs[0].shape), options}, class_names,
      [&model, &form](const ArrayRow& row) { return input_of_ids(ids_in(row.moving), row.constants, model, form); });
}

}  // namespace cli
