#include "ledger.hpp"

#include <algorithm>
#include <iostream>

#include "interruption.hpp"

namespace cli {

Ledger::Ledger(const Settings& given, const Session& session, const std::optional<RunHeader>& header)
    : json_(given.json),
      next_to_take_(session.inputs().begin),
      next_to_print_(next_to_take_),
      end_(session.inputs().end),
      table_(given, !session.form().image_shape(), session.shown_names()),
      summary_(given, !session.form().image_shape()),
      progress_(static_cast<double>(end_ - next_to_take_), given.output.has_value()) {
  if (given.output) {
    Index kept = 0;
    for (Result& result : file_.emplace(*given.output, *header).take_earlier()) {
      if (result.index < next_to_take_ || result.index >= end_) continue;
      Entry& entry = entries_[result.index];
      if (result.is_failure()) {  // tried again, since its cause may have gone
        entry.stored_failure = result.error;
      } else {
        entry.stored.push_back(std::move(result));
        ++kept;
      }
    }
    if (kept > 0) complain("resuming after " + std::to_string(kept) + " results in " + *given.output);
  }
  progress_.show();
}

std::optional<Job> Ledger::take() {
  const std::scoped_lock lock(mutex_);
  if (failure_ || interrupted || next_to_take_ == end_) return std::nullopt;
  const auto show_radius = [this](double radius) {
    const std::scoped_lock showing(mutex_);
    progress_.show_radius(radius);
  };
  Job job{.index = next_to_take_++, .stop = &interrupted, .observer = show_radius};
  for (const Result& result : entries_[job.index].stored) job.finished[result.position] = result.radius.value_or(0);
  return job;
}

bool Ledger::deliver(const Result& result, double share) {
  const std::scoped_lock lock(mutex_);
  Entry& entry = entries_[result.index];
  entry.unprinted.push_back(result);
  entry.share_worked += share;
  progress_.add_work(share);
  try {
    const bool is_stored = result.is_failure() && result.error == entry.stored_failure;
    // A search that was cut short is left for the next run.
    if (file_ && !failure_ && !is_stored && !interrupted) file_->append(result);
  } catch (const deept::ArgumentError&) {
    failure_ = std::current_exception();
  }
  print_what_is_due();
  return !failure_ && !interrupted;
}

void Ledger::finish(Index index) {
  const std::scoped_lock lock(mutex_);
  entries_[index].finished = true;
  progress_.add_skipped(1 - entries_[index].share_worked);
  print_what_is_due();
}

int Ledger::close() {
  progress_.clear();
  if (failure_) std::rethrow_exception(failure_);
  if (file_) file_->sync();
  (json_ ? std::cerr : std::cout) << summary_.text() << std::flush;
  pass_on_interruption();
  return summary_.has_errors() ? 2 : 0;
}

void Ledger::print_what_is_due() {
  progress_.clear();
  for (; next_to_print_ < next_to_take_; entries_.erase(next_to_print_++)) {
    Entry& entry = entries_[next_to_print_];
    const auto print_stored_before = [&](const std::optional<Index>& position) {
      for (; !entry.stored.empty() && (!position || entry.stored.front().position < position); entry.stored.pop_front())
        print(entry.stored.front());
    };
    for (const Result& result : std::exchange(entry.unprinted, {})) {
      print_stored_before(result.position);
      print(result);
    }
    if (!entry.finished) break;
    print_stored_before(std::nullopt);
  }
  progress_.show();
}

void Ledger::print(const Result& result) {
  std::cout << (json_ ? to_json(result) + '\n' : table_.lines(result)) << std::flush;
  if (!std::cout && !failure_) failure_ = std::make_exception_ptr(deept::ArgumentError("cannot write the results"));
  const std::string input = "input " + std::to_string(result.index) + ": ";
  if (!result.error.empty()) complain(input + result.error);
  const Index uncovered = result.uncovered_synonyms();
  if (json_ && uncovered > 0) complain(input + "synonyms not covered: " + std::to_string(uncovered));
  if (json_ && !result.remark.empty()) complain(input + result.remark);
  summary_.add(result);
}

}  // namespace cli
