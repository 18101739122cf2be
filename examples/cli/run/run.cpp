#include "run.hpp"

#include <algorithm>
#include <thread>

#include <deept/backend/openmp.hpp>

#include "ledger.hpp"
#include "workers.hpp"

namespace cli {
namespace {

/// A launcher may have bound this process to its share of the cores. If not, it takes no more than that.
int default_threads(const Cluster& cluster) {
  const int share = static_cast<int>(std::thread::hardware_concurrency()) / cluster.local_size();
  return cluster.local_size() == 1 ? deept::threads() : std::clamp(share, 1, deept::threads());
}

}  // namespace

int run_inputs(const Settings& settings, const Cluster& cluster) {
  const int threads = settings.threads.value_or(default_threads(cluster));
  std::optional<MemoryBudget> budget;
  std::optional<Session> session;
  std::optional<Ledger> ledger;
  const auto describe = [&](const std::exception& error) { return budget ? budget->describe(error) : error.what(); };
  std::optional<std::string> refusal;
  try {
    budget.emplace(settings, cluster.local_size()).enforce();
    deept::set_threads(threads);
    if (settings.thrust) use_gpu(cluster.local_rank());
    session.emplace(settings);
    if (cluster.leads()) ledger.emplace(settings, *session);
  } catch (const std::exception& error) {
    refusal = describe(error);
  }
  if (const auto failed = cluster.compare_failures(refusal.has_value()); failed != Cluster::Failed::none) {
    if (failed == Cluster::Failed::here_first) complain(*refusal);
    return 2;
  }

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
