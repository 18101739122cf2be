#include "session.hpp"

#include <deept/io/model_folder.hpp>

#include "../fail.hpp"

namespace cli {

Session::Session(Settings settings)
    : settings_(std::move(settings)),
      model_(read_model(settings_)),
      reference_(model_.sentences ? nullptr : load_reference(model_)),
      class_names_(model_.folder ? model_.folder->class_names(form().classes())
                                 : std::vector<std::string>(form().classes())),
      inputs_(open_inputs(settings_, model_, form(), class_names_)) {
  // A monDEQ has one zonotope and no softmax, so any other schedule would only repeat the pass.
  if (!names_onnx(model_.path) && model_.folder->type() == "mondeq")
    settings_.schedule = deept::Options{.method = deept::Method::fast, .sum_refinement = false};
  // In plain arithmetic a few sentences would just be run, and that covers no runtime's rounding.
  if (model_.inference && settings_.synonyms && settings_.arithmetic != Arithmetic::rigorous)
    fail("synonyms for a model that runs in ", name_of(*model_.inference), " need --arithmetic rigorous");
  suit_defaults(settings_, form().width());
  if (reference_) verifier_ = std::make_unique<const Verifier>(settings_, model_, *reference_);
}

void Session::run(const Job& job, const Emit& emit) const {
  const Input input = inputs_.at(job.index);
  if (verifier_) return verifier_->run(job, input, emit);
  Model own = model_;
  own.graph = model_.sentences->graph(input.ids, input.second);
  own.folder = nullptr;
  Verifier(settings_, own, *load_reference(own)).run(job, input, emit);
}

}  // namespace cli
