// The `deept` command: the library's largest example, built from its public headers alone.

#include <iostream>

#include <deept/backend/openmp.hpp>
#include <deept/backend/standard_arithmetic.hpp>

#include "format.hpp"
#include "lipschitz.hpp"
#include "memory.hpp"
#include "names.hpp"
#include "report/report.hpp"
#include "run/run.hpp"
#include "runtime/verify.hpp"
#include "standard_streams.hpp"

namespace cli {
namespace {

void print(const std::string& text) {
  if (!(std::cout << text << std::flush)) fail("cannot write the results");
}

/// `verify` or `lipschitz`.
void answer_question(const Settings& settings) {
  const MemoryBudget budget(settings, 1);
  try {
    budget.enforce();
    if (settings.threads) deept::set_threads(*settings.threads);
    if (settings.command == Command::lipschitz) return print(lipschitz_report(settings));
    const VerifyReport report = verify_report(settings);
    print(report.answer);
    for (const std::string& note : report.notes) complain(note);
  } catch (const std::exception& error) {
    fail(budget.describe(error));
  }
}

int run(const Settings& settings) {
  const Cluster cluster;
  const Command command = settings.command;
  if (command != Command::lipschitz && command != Command::verify && command != Command::report)
    return run_inputs(settings, cluster);
  if (!cluster.leads()) return 0;
  command == Command::report ? write_report(settings) : answer_question(settings);
  return 0;
}

}  // namespace
}  // namespace cli

int main(int argc, char** argv) {
  const deept::StandardArithmetic arithmetic;  // new threads inherit it
  try {
    const bool has_stdout = cli::occupy_standard_streams();
    const auto settings = cli::parse_arguments(argc, argv);
    if (settings && !has_stdout && !settings->output) cli::fail("cannot write the results: stdout is closed");
    return settings ? cli::run(*settings) : 0;
  } catch (const std::exception& error) {
    cli::complain(error.what());
    return 2;
  }
}
