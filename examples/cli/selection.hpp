#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

#include <deept/error.hpp>

#include "inputs.hpp"
#include "names.hpp"

namespace cli {

/// The inputs that `--first` or `--index` selects among `count`. `read(i)` gives a row of the data, and `convert(i,
/// row)` its input. Rows that are small together, by `bytes_of(row)`, are read now, so that `read` and its file can go.
template <class Read, class BytesOf, class Convert>
Inputs select(const Settings& settings, Index count, const Read& read, BytesOf bytes_of, Convert convert) {
  constexpr std::size_t most_copied_bytes = std::size_t{2} << 20;
  if (settings.index && *settings.index >= count)
    fail("--index ", *settings.index, " is past the end: ", *settings.data, " has ", count, " inputs");
  const Index begin = settings.index.value_or(0);
  const Index end = settings.index ? begin + 1 : std::min(count, settings.first.value_or(count));

  std::vector<decltype(read(begin))> rows;
  std::size_t bytes = 0;
  try {
    while (begin + std::ssize(rows) < end && bytes <= most_copied_bytes) {
      rows.push_back(read(begin + std::ssize(rows)));
      bytes += sizeof(rows.back()) + bytes_of(rows.back());
    }
  } catch (const deept::FileError&) {
    rows.clear();  // The bad row is reported in its turn.
  }
  if (std::ssize(rows) < end - begin || bytes > most_copied_bytes)
    return {begin, end, count, [read, convert = std::move(convert)](Index i) { return convert(i, read(i)); }};
  return {
      begin, end, count,
      [rows = std::move(rows), convert = std::move(convert), begin](Index i) { return convert(i, rows[i - begin]); },
      false};
}

}  // namespace cli
