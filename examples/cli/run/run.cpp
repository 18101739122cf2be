#include "run.hpp"

#include <algorithm>
#include <cstdlib>
#include <string_view>
#include <thread>

#include <deept/backend/openmp.hpp>

#include "../names.hpp"
#include "../standard_streams.hpp"
#include "header.hpp"
#include "interruption.hpp"
#include "ledger.hpp"
#include "workers.hpp"

namespace cli {
namespace {

/// A launcher may have bound this process to its share of the cores. If not, it takes no more than that.
int default_threads(const Cluster& cluster) {
  const int share = static_cast<int>(std::thread::hardware_concurrency()) / cluster.local_size();
  return cluster.local_size() == 1 ? deept::thread_count() : std::clamp(share, 1, deept::thread_count());
}

/// Only a warning, since each task may have been given inputs of its own.
void warn_of_lone_tasks(const Cluster& cluster) {
  const char* tasks = std::getenv("SLURM_STEP_NUM_TASKS");
  if (tasks && std::string_view(tasks) != "1" && cluster.size() == 1)
    complain("Slurm's tasks do not share the work; that takes a build with -DDEEPT_MPI=ON, and srun --mpi=pmix");
}

}  // namespace

int run_inputs(const Settings& settings, const Cluster& cluster) {
  const int threads = settings.threads.value_or(default_threads(cluster));
  std::optional<MemoryBudget> budget;
  std::optional<Session> session;
  std::optional<Ledger> ledger;
  const auto describe = [&](const std::exception& error) { return budget ? budget->describe(error) : error.what(); };
  // All processes take a step, and if it fails in any, one says why.
  const auto together = [&](const auto& step) {
    std::optional<std::string> refusal;
    try {
      step();
    } catch (const std::exception& error) {
      refusal = describe(error);
    }
    const auto failed = cluster.compare_failures(refusal.has_value());
    if (failed == Cluster::Failed::here_first) complain(*refusal);
    return failed == Cluster::Failed::none;
  };
  std::optional<RunHeader> header;
  const bool loaded = together([&] {
    budget.emplace(settings, cluster.local_size()).enforce();
    deept::set_threads(threads);
    if (settings.thrust) use_gpu(cluster.local_rank());
    session.emplace(settings);
    if (!session->inputs().holds_data) budget->release_data();
    if (settings.output || cluster.size() > 1) header = header_of(settings, *session);
  });
  if (!loaded) return 2;
  const std::string mine = header ? header->version + header->model_hash + one_line(header->options) : "";
  const bool is_alike = cluster.leaders(mine) == mine;
  if (!together([&] {
        if (!is_alike) fail("the ranks differ in their model, data, options or deept");
      }))
    return 2;
  if (!together([&] {
        if (!cluster.leads()) return;
        if (settings.output && is_printed_to(*settings.output))
          fail(*settings.output, ": stdout or stderr goes there too, so the results need another --output");
        ledger.emplace(settings, *session, header);
      }))
    return 2;
  warn_of_lone_tasks(cluster);
  if (settings.command == Command::radius && !settings.only_attack && cluster.size() == 1) catch_interruption();

  // The other processes would wait for ever for one that just left.
  const auto or_abort = [&](const auto& step) {
    try {
      step();
      return true;
    } catch (const std::exception& error) {
      if (isatty(STDERR_FILENO) != 0) std::cerr << "\r\033[K";
      complain(describe(error));
      cluster.abort(2);
      return false;
    }
  };
  if (!cluster.leads()) return or_abort([&] { work(*session, *cluster.leader(), *budget, 1, threads); }) ? 0 : 2;
  const Index inputs = session->inputs().end - session->inputs().begin;
  const Index workers = cluster.size() > 1 ? 1 : std::min<Index>(session->settings().jobs.value_or(threads), inputs);
  std::thread server([&] { or_abort([&] { cluster.serve(*ledger); }); });
  const bool worked =
      or_abort([&] { work(*session, *ledger, *budget, static_cast<int>(std::max<Index>(workers, 1)), threads); });
  server.join();
  return worked ? ledger->close() : 2;
}

}  // namespace cli
