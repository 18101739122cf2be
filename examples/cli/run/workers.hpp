#pragma once

#include "../memory.hpp"
#include "dispatcher.hpp"
#include "session.hpp"

namespace cli {

/// Does jobs until `dispatcher` has no more, `workers` at a time, on `threads` in all. The calling thread is one of the
/// workers. A bad input of a data set gives an `error` result; any other failure throws.
void work(const Session& session, Dispatcher& dispatcher, const MemoryBudget& budget, int workers, int threads);

}  // namespace cli
