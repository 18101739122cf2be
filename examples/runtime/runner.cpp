#include "runner.hpp"

#include "fail.hpp"

namespace runtime {

Runner::Runner(const Request& request, const LoadedModel& model) : request_(request), model_(model) {
  if (model.reference() && !model.model().graph_with && !model.model().reads_mask())
    verifier_ = std::make_unique<const Verifier>(request, model.model(), *model.reference());
}

void Runner::run(const Job& job, const Input& input, const Emit& emit) const {
  const Model& model = model_.model();
  if (model.read) check_read(*model.read, input.ids, input.constants);
  if ((model.read || model.reads_mask()) && request_.synonyms && !input.rewordings.has_one_case())
    fail("a synonym has more or fewer tokens than its word, so it could move the token that is read");
  if (verifier_) return verifier_->run(job, input, emit);
  Model own = model;
  if (model.reads_mask()) {
    if (input.masks.size() != 1)
      fail("this model has logits for each token; give a text with one mask token, or pick a token with --read");
    own.read = input.masks[0];
    return Verifier(request_, own, *model_.reference()->reading(*own.read)).run(job, input, emit);
  }
  own.graph =
      own.sentences ? own.sentences->graph(input.ids, input.second, input.constants) : own.graph_with(input.constants);
  if (own.sentences) own.folder = nullptr;
  Verifier(request_, own, *load_reference(own)).run(job, input, emit);
}

}  // namespace runtime
