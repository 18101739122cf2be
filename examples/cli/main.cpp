// The `deept` command: the library's largest example, built from its public headers alone.

#include <unistd.h>

#include <iostream>

#include <deept/backend/openmp.hpp>
#include <deept/io/model_folder.hpp>

#include "fail.hpp"
#include "json_output.hpp"
#include "memory.hpp"
#include "table.hpp"
#include "verifier.hpp"
#include "verify.hpp"

namespace cli {
namespace {

/// A bar on stderr, if that is a terminal.
class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  void show(double share) const {
    const auto done = static_cast<std::size_t>(share * 30);
    if (visible_)
      std::cerr << "\r[" << std::string(done, '#') << std::string(30 - done, ' ') << "] "
                << static_cast<int>(share * 100) << '%';
  }

  void clear() const {
    if (visible_) std::cerr << "\r\033[K";
  }

 private:
  bool visible_ = isatty(STDERR_FILENO) != 0;
};

std::string describe(const std::exception& error, const std::optional<MemoryBudget>& budget) {
  if (const auto* memory = dynamic_cast<const deept::MemoryError*>(&error); memory && budget)
    return budget->refusal(memory->needed());
  if (dynamic_cast<const std::bad_alloc*>(&error)) return "out of memory; give a smaller --max-memory";
  return error.what();
}

void complain(const std::string& message) { std::cerr << "deept: " << printable(message) << '\n'; }

int run(Settings settings, const MemoryBudget& budget) {
  budget.enforce();
  if (settings.threads) deept::set_threads(*settings.threads);
  if (settings.command == Command::verify) {
    const VerifyReport report = verify_report(settings);
    if (!(std::cout << report.answer << std::flush)) fail("cannot write the results");
    if (!report.note.empty()) complain(report.note);
    return 0;
  }
  const Model model = read_model(settings);
  if (settings.command == Command::lipschitz) {
    if (!(std::cout << lipschitz_report(*model.folder, settings) << std::flush)) fail("cannot write the results");
    return 0;
  }
  // A monDEQ has one zonotope and no softmax, so any other schedule would only repeat the pass.
  if (!names_onnx(model.path) && model.folder->type() == "mondeq")
    settings.schedule = deept::Options{.method = deept::Method::fast, .sum_refinement = false};
  const auto reference = model.sentences ? nullptr : load_reference(model);
  if (reference) suit_defaults(settings, reference->width());
  const InputForm& form = reference ? static_cast<const InputForm&>(*reference) : *model.sentences;
  const auto class_names =
      model.folder ? model.folder->class_names(form.classes()) : std::vector<std::string>(form.classes());
  const Inputs inputs = open_inputs(settings, model, form, class_names);

  const auto verifier = reference ? std::make_unique<const Verifier>(settings, model, *reference) : nullptr;
  Table table(settings, !form.image_shape(), class_names);
  Summary summary(settings.command);
  const Progress progress;
  progress.show(0);
  for (Index index = inputs.begin; index < inputs.end; ++index) {
    const auto emit = [&](const Result& result, double share) {
      progress.clear();
      std::cout << (settings.json ? to_json(result) + '\n' : table.lines(result)) << std::flush;
      if (!std::cout) fail("cannot write the results");
      if (!result.error.empty()) complain("input " + std::to_string(index) + ": " + result.error);
      const auto uncovered =
          std::count_if(result.notes.begin(), result.notes.end(), [](const auto& note) { return !note.covered; });
      if (settings.json && uncovered > 0)
        complain("input " + std::to_string(index) + ": synonyms not covered: " + std::to_string(uncovered));
      summary.add(result);
      progress.show((static_cast<double>(index - inputs.begin) + share) /
                    static_cast<double>(inputs.end - inputs.begin));
    };
    try {
      const Input input = inputs.at(index);
      if (verifier) {
        verifier->run(index, input, emit);
      } else {
        const Model own{.path = model.path, .graph = model.sentences->graph(input.ids, input.second)};
        const auto its_reference = load_reference(own);
        Settings its_settings = settings;
        suit_defaults(its_settings, its_reference->width());
        Verifier(its_settings, own, *its_reference).run(index, input, emit);
      }
    } catch (const std::exception& error) {
      if (!settings.data) throw;
      Result failure;
      failure.index = index;
      failure.verdict = Verdict::error;
      failure.error = describe(error, budget);
      emit(failure, 1);
    }
  }
  progress.clear();
  (settings.json ? std::cerr : std::cout) << summary.text();
  return summary.has_errors() ? 2 : 0;
}

}  // namespace
}  // namespace cli

int main(int argc, char** argv) {
  std::optional<cli::MemoryBudget> budget;
  try {
    const auto settings = cli::parse_arguments(argc, argv);
    return settings ? cli::run(*settings, budget.emplace(*settings)) : 0;
  } catch (const std::exception& error) {
    cli::complain(cli::describe(error, budget));
    return 2;
  }
}
