#include "loaded_model.hpp"

#include <deept/io/model_folder.hpp>

#include "fail.hpp"

namespace runtime {

LoadedModel::LoadedModel(const Request& request)
    : model_(read_model(request)),
      reference_(model_.sentences ? nullptr : load_reference(model_)),
      class_names_(model_.folder ? model_.folder->class_names(form().classes())
                                 : std::vector<std::string>(form().classes())) {}

bool LoadedModel::is_wide() const { return deept::policy_for(form().width(), deept::NormKind::l2).is_wide; }

void LoadedModel::suit(Request& request) const {
  deept::Schedule& schedule = request.schedule;
  // A monDEQ has one zonotope and no softmax, so any other schedule would only repeat the pass.
  if (!names_onnx(model_.path) && model_.folder->type() == "mondeq")
    schedule = deept::Options{.method = deept::Method::fast, .sum_refinement = false};
  // In plain arithmetic a few sentences would just be run, and that covers no runtime's rounding.
  if (model_.inference && request.synonyms && request.arithmetic != Arithmetic::rigorous)
    fail("synonyms for a model that runs in ", name_of(*model_.inference), " need --arithmetic rigorous");
  const deept::Policy policy = deept::policy_for(form().width(), request.norm, schedule.defaults.method);
  if (!policy.is_wide) return;
  if (!request.max_symbols_given) {
    schedule.defaults.max_symbols = policy.schedule.defaults.max_symbols;
    for (auto& layer : schedule.layers) layer.second.max_symbols = policy.schedule.defaults.max_symbols;
  }
  if (!request.narrowings_given) schedule.narrowings = policy.schedule.narrowings;
  if (!request.tolerance) request.tolerance = policy.search.tolerance;
  if (!request.start) request.start = policy.search.start;
}

}  // namespace runtime
