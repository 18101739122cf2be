#pragma once

#include <memory>
#include <string>

#include "dispatcher.hpp"

namespace cli {

/// The processes that `mpirun` or `srun` started, or this one alone. One thread at a time may use it, but any
/// thread may `abort` while another is in `serve`.
class Cluster {
 public:
  /// Throws if several processes were started, and this build has no MPI.
  Cluster();
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;
  ~Cluster();

  int size() const { return size_; }
  /// The leader alone prints, and writes files.
  bool leads() const { return rank_ == 0; }
  /// This process's number among those on its machine, and how many they are.
  int local_rank() const { return local_rank_; }
  int local_size() const { return local_size_; }

  enum class Failed { none, here_first, elsewhere_first };
  /// Every process calls this once it has loaded, or failed to, so that all stop together and one says why.
  Failed compare_failures(bool failed) const;

  /// Every process calls this, and gets the `text` that the leader gave.
  std::string leaders(std::string text) const;

  /// On the leader: passes on the calls of all the others' `leader()`, until each has been told that no job is left.
  void serve(Dispatcher& dispatcher) const;
  /// On the others.
  std::unique_ptr<Dispatcher> leader() const;

  /// Ends all the processes, if there are others, which would wait for this one.
  void abort(int status) const;

 private:
  bool started_ = false;
  int rank_ = 0;
  int size_ = 1;
  int local_rank_ = 0;
  int local_size_ = 1;
};

}  // namespace cli
