#include "cluster.hpp"

#include <cstdlib>
#include <string_view>

#include "../names.hpp"

#ifdef DEEPT_WITH_MPI

#include <mpi.h>

#include <chrono>
#include <mutex>
#include <thread>

#include "runtime/result_json.hpp"

// MPI's own errors end the run, as they do by default. Every message is JSON.

namespace cli {
namespace {

enum Tag { take_tag, job_tag, result_tag, finish_tag };

struct Message {
  int from;
  int tag;
  Json body;
};

/// MPI takes calls from one thread at a time, and the leader may abort while its other thread serves. Whoever holds
/// this waits only for a process that is already sending or looking for the message, so it comes free soon.
std::mutex mpi_turn;

void send(int to, Tag tag, const Json& body) {
  const std::string text = one_line(body);
  const std::scoped_lock lock(mpi_turn);
  MPI_Send(text.data(), static_cast<int>(text.size()), MPI_CHAR, to, tag, MPI_COMM_WORLD);
}

std::optional<Message> receive_if_sent(int from) {
  const std::scoped_lock lock(mpi_turn);
  MPI_Status status;
  int arrived = 0;
  MPI_Iprobe(from, MPI_ANY_TAG, MPI_COMM_WORLD, &arrived, &status);
  if (arrived == 0) return std::nullopt;
  int size = 0;
  MPI_Get_count(&status, MPI_CHAR, &size);
  std::string text(size, ' ');
  MPI_Recv(text.data(), size, MPI_CHAR, status.MPI_SOURCE, status.MPI_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return Message{status.MPI_SOURCE, status.MPI_TAG, Json::parse(text)};
}

/// Sleeps between looks, since a blocking call would spin on a core that has work to do, and keep `mpi_turn`.
Message receive(int from) {
  constexpr std::chrono::microseconds pause(500);
  for (;; std::this_thread::sleep_for(pause)) {
    if (auto message = receive_if_sent(from)) return std::move(*message);
  }
}

Json body_of(const std::optional<Job>& job) {
  if (!job) return nullptr;
  Json finished = Json::array();
  for (const auto& [position, radius] : job->finished) finished.push_back({position.value_or(-1), radius});
  return {{"index", job->index}, {"finished", finished}};
}

class Leader final : public Dispatcher {
 public:
  std::optional<Job> take() override {
    send(0, take_tag, nullptr);
    const Json body = receive(0).body;
    if (body.is_null()) return std::nullopt;
    Job job{body["index"]};
    for (const Json& each : body["finished"])
      job.finished[each[0] < 0 ? std::nullopt : std::optional(each[0].get<Index>())] = each[1];
    return job;
  }

  bool deliver(const Result& result, double share) override {
    send(0, result_tag, {{"result", Json::parse(to_json(result))}, {"share", share}});
    return receive(0).body;
  }

  void finish(Index index) override { send(0, finish_tag, index); }
};

}  // namespace

Cluster::Cluster() {
  // Starting MPI takes a while, so it waits for a sign of Open MPI's launcher, MPICH's or Slurm's.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK"}) started_ = started_ || std::getenv(name);
  if (!started_) return;
  int support = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &support);
  if (support < MPI_THREAD_SERIALIZED) fail("this MPI does not support threads");
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &size_);
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &machine);
  MPI_Comm_rank(machine, &local_rank_);
  MPI_Comm_size(machine, &local_size_);
  MPI_Comm_free(&machine);
}

Cluster::~Cluster() {
  if (started_) MPI_Finalize();
}

Cluster::Failed Cluster::compare_failures(bool failed) const {
  int first = failed ? rank_ : size_;
  if (started_) MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
  return first == size_ ? Failed::none : first == rank_ ? Failed::here_first : Failed::elsewhere_first;
}

std::string Cluster::leaders(std::string text) const {
  if (!started_) return text;
  int length = static_cast<int>(text.size());
  MPI_Bcast(&length, 1, MPI_INT, 0, MPI_COMM_WORLD);
  text.resize(length);
  MPI_Bcast(text.data(), length, MPI_CHAR, 0, MPI_COMM_WORLD);
  return text;
}

void Cluster::serve(Dispatcher& dispatcher) const {
  for (int working = size_ - 1; working > 0;) {
    const auto [from, tag, body] = receive(MPI_ANY_SOURCE);
    if (tag == take_tag) {
      const auto job = dispatcher.take();
      send(from, job_tag, body_of(job));
      working -= job ? 0 : 1;
    } else if (tag == result_tag) {
      send(from, result_tag, dispatcher.deliver(result_from(body["result"]), body["share"]));
    } else {
      dispatcher.finish(body);
    }
  }
}

std::unique_ptr<Dispatcher> Cluster::leader() const { return std::make_unique<Leader>(); }

void Cluster::abort(int status) const {
  const std::scoped_lock lock(mpi_turn);
  if (size_ > 1) MPI_Abort(MPI_COMM_WORLD, status);
}

}  // namespace cli

#else

namespace cli {

Cluster::Cluster() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    if (const char* size = std::getenv(name); size && std::string_view(size) != "1")
      fail("this build has no MPI, so each process would do all the work; configure with -DDEEPT_MPI=ON");
  }
}

Cluster::~Cluster() = default;
Cluster::Failed Cluster::compare_failures(bool failed) const { return failed ? Failed::here_first : Failed::none; }
std::string Cluster::leaders(std::string text) const { return text; }
void Cluster::serve(Dispatcher&) const {}
std::unique_ptr<Dispatcher> Cluster::leader() const { return nullptr; }
void Cluster::abort(int) const {}

}  // namespace cli

#endif
