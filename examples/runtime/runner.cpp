#include "runner.hpp"

namespace runtime {

Runner::Runner(const Request& request, const LoadedModel& model) : request_(request), model_(model) {
  if (model.reference() && !model.model().graph_with)
    verifier_ = std::make_unique<const Verifier>(request, model.model(), *model.reference());
}

void Runner::run(const Job& job, const Input& input, const Emit& emit) const {
  if (verifier_) return verifier_->run(job, input, emit);
  Model own = model_.model();
  own.graph =
      own.sentences ? own.sentences->graph(input.ids, input.second, input.constants) : own.graph_with(input.constants);
  if (own.sentences) own.folder = nullptr;
  Verifier(request_, own, *load_reference(own)).run(job, input, emit);
}

}  // namespace runtime
