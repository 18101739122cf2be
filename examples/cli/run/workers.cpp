#include "workers.hpp"

#include <atomic>
#include <future>
#include <mutex>
#include <shared_mutex>

#include <deept/backend/openmp.hpp>

namespace cli {
namespace {

class Workers {
 public:
  Workers(const Session& session, Dispatcher& dispatcher, const MemoryBudget& budget, int count, int threads)
      : session_(session),
        dispatcher_(dispatcher),
        budget_(budget),
        threads_(threads),
        active_(count),
        take_turns_(count == 1) {}

  void work() {
    for (std::optional<Job> job; (job = dispatcher_.take());) {
      if (take_turns_ || !run(*job, std::shared_lock(turn_))) {
        take_turns_ = true;
        run(*job, std::unique_lock(turn_));
      }
      dispatcher_.finish(job->index);
    }
    --active_;
  }

 private:
  struct Crowded {};
  struct Stopped {};

  /// Workers share the memory limit, but a result must not depend on its neighbours. So one that meets the limit in
  /// company is thrown away, and this returns false. From then on the workers take turns.
  template <class Lock>
  bool run(Job& job, const Lock&) {
    constexpr bool alone = std::same_as<Lock, std::unique_lock<std::shared_mutex>>;
    const auto share_threads = [&] { deept::set_threads(alone ? threads_ : std::max(threads_ / active_, 1)); };
    const auto emit = [&](const Result& result, double share) {
      if (result.memory_limited && !alone) throw Crowded();
      if (!dispatcher_.deliver(result, share)) throw Stopped();
      job.finished[result.position] = result.radius.value_or(0);
      share_threads();
    };
    try {
      share_threads();
      session_.run(Job(job), emit);
    } catch (const Crowded&) {
      return false;
    } catch (const Stopped&) {
      return true;
    } catch (const std::exception& error) {
      if (!alone && (dynamic_cast<const deept::MemoryError*>(&error) || dynamic_cast<const std::bad_alloc*>(&error)))
        return false;
      if (!session_.settings().data) throw;
      Result failure;
      failure.index = job.index;
      failure.verdict = Verdict::error;
      failure.error = budget_.describe(error);
      dispatcher_.deliver(failure, 0);
    }
    return true;
  }

  const Session& session_;
  Dispatcher& dispatcher_;
  const MemoryBudget& budget_;
  int threads_;
  std::atomic<int> active_;
  std::atomic<bool> take_turns_;
  std::shared_mutex turn_;
};

}  // namespace

void work(const Session& session, Dispatcher& dispatcher, const MemoryBudget& budget, int workers, int threads) {
  Workers all(session, dispatcher, budget, workers, threads);
  std::vector<std::future<void>> others;
  for (int k = 1; k < workers; ++k) others.push_back(std::async(std::launch::async, [&] { all.work(); }));
  all.work();
  for (auto& other : others) other.get();
}

}  // namespace cli
