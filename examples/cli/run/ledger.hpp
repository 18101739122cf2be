#pragma once

#include <deque>
#include <exception>
#include <map>
#include <mutex>

#include "../names.hpp"
#include "../table.hpp"
#include "dispatcher.hpp"
#include "progress.hpp"
#include "runtime/results_file.hpp"
#include "session.hpp"

namespace cli {

/// Hands out the inputs in order. It stores each result as it comes, and prints them in the order of the inputs, those
/// of an earlier run included. Threads may share it.
class Ledger final : public Dispatcher {
 public:
  /// Opens `--output` with `header`, if that is `given`.
  Ledger(const Settings& given, const Session& session, const std::optional<RunHeader>& header);

  std::optional<Job> take() override;
  bool deliver(const Result& result, double share) override;
  void finish(Index index) override;

  /// Prints the summary, and returns the exit status. Throws if anything could not be written.
  int close();

 private:
  /// An input that has not been printed to its end.
  struct Entry {
    std::deque<Result> stored;
    std::vector<Result> unprinted;
    std::string stored_failure;
    double share_worked = 0;
    bool finished = false;
  };

  void print_what_is_due();
  void print(const Result& result);

  std::mutex mutex_;
  bool json_;
  Index next_to_take_;
  Index next_to_print_;
  Index end_;
  std::map<Index, Entry> entries_;
  std::optional<ResultsFile> file_;
  Table table_;
  Summary summary_;
  Progress progress_;
  std::exception_ptr failure_;
};

}  // namespace cli
