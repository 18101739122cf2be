#include "loaded_model.hpp"

#include <deept/io/model_folder.hpp>

#include "fail.hpp"

namespace runtime {

namespace {

/// A name, or an empty one, for each class. Throws if `request` does not suit a model with so many outputs.
std::vector<std::string> classes_for(const Request& request, const Model& model, Index outputs) {
  if (asks_for_sizes(request)) return {};
  if (model.threshold && outputs > 1) fail("--threshold is for a single output, but the model has ", outputs);
  if (model.threshold) {
    if (request.top) fail("--top is for several logits, but the model has one output");
    return std::vector<std::string>(2);
  }
  if (outputs == 1 && request.command == Command::predict) return {};
  if (outputs == 1) fail("the model has one output: give --threshold T for a class, or --within D for a number");
  if (request.top >= outputs) fail("--top ", *request.top, " says nothing of a model with ", outputs, " classes");
  const auto are_indices = [&] {
    Index next = 0;
    return std::ranges::all_of(model.class_names,
                               [&](const std::string& name) { return name == std::to_string(next++); });
  };
  if (std::ssize(model.class_names) == outputs && !are_indices()) return model.class_names;
  return model.folder && !model.predicts_tokens ? model.folder->class_names(outputs)
                                                : std::vector<std::string>(outputs);
}

/// The entries of the inputs that are `named`, among those of all that move.
std::vector<Index> entries_of(const std::vector<std::string>& named, const std::vector<NamedInput>& inputs) {
  std::vector<Index> entries;
  for (const std::string& name : named) {
    const auto is_it = [&](const NamedInput& input) { return input.moves && input.name == name; };
    const auto found = std::ranges::find_if(inputs, is_it);
    if (found == inputs.end())
      fail("--features: '", name, "' is neither a number, a range, a column, nor an input of real numbers");
    Index first = 0;
    for (auto before = inputs.begin(); before != found; ++before) first += before->moves ? before->shape.size() : 0;
    for (Index e = 0; e < found->shape.size(); ++e) entries.push_back(first + e);
  }
  return entries;
}

}  // namespace

LoadedModel::LoadedModel(const Request& request)
    : model_(read_model(request)),
      reference_(model_.sentences ? nullptr : load_reference(model_)),
      class_names_(classes_for(request, model_, form().classes())) {}

bool LoadedModel::is_wide() const { return deept::policy_for(form().width(), deept::NormKind::l2).is_wide; }

void LoadedModel::suit(Request& request) const {
  const auto named =
      entries_of(request.feature_names, form().image_shape() ? model_.inputs : std::vector<NamedInput>());
  request.features.insert(request.features.end(), named.begin(), named.end());
  if (!request.positions.empty() && (!named.empty() || std::ranges::count(model_.inputs, true, &NamedInput::moves) > 1))
    fail("--position names the rows of one input; among several, choose entries with --features");
  deept::Schedule& schedule = request.schedule;
  // A monDEQ has one zonotope and no softmax, so any other schedule would only repeat the pass.
  if (!model_.is_onnx() && model_.folder->type() == "mondeq")
    schedule = deept::Options{.method = deept::Method::fast, .sum_refinement = false};
  // In plain arithmetic a few sentences would just be run, and that covers no runtime's rounding.
  if (model_.inference && request.synonyms && request.arithmetic != Arithmetic::rigorous)
    fail("synonyms for a model that runs in ", name_of(*model_.inference), " need --arithmetic rigorous");
  const deept::Policy policy = deept::policy_for(form().width(), request.norm, schedule.defaults.method);
  if (!policy.is_wide) return;
  if (!request.choices.max_symbols) {
    schedule.defaults.max_symbols = policy.schedule.defaults.max_symbols;
    for (auto& layer : schedule.layers) layer.second.max_symbols = policy.schedule.defaults.max_symbols;
  }
  if (!request.choices.narrowings) schedule.narrowings = policy.schedule.narrowings;
  if (!request.tolerance) request.tolerance = policy.search.tolerance;
  if (!request.start) request.start = policy.search.start;
}

}  // namespace runtime
