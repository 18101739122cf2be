#include "memory_size.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <fstream>
#include <map>

#include "fail.hpp"

namespace runtime {
namespace {

/// The number after `key` in a file of the kernel's, or `otherwise`.
double figure_in(const char* file, const std::string& key, double otherwise) {
  std::ifstream in(file);
  for (std::string word; !key.empty() && in >> word && word != key;) continue;
  double number = 0;
  return in >> number ? number : otherwise;
}

/// What the machine has free, or less if a container's limit says so. Infinite where neither is known.
double free_memory() {
  return std::min(
      {1024 * figure_in("/proc/meminfo", "MemAvailable:", HUGE_VAL),
       figure_in("/sys/fs/cgroup/memory.max", "", HUGE_VAL) - figure_in("/sys/fs/cgroup/memory.stat", "anon", 0),
       figure_in("/sys/fs/cgroup/memory/memory.limit_in_bytes", "", HUGE_VAL)});
}

}  // namespace

std::size_t parse_size(const std::string& text) {
  static const std::map<std::string, double> units{
      {"k", 1e3},  {"kb", 1e3},     {"kib", 0x1p10}, {"m", 1e6},   {"mb", 1e6},     {"mib", 0x1p20}, {"g", 1e9},
      {"gb", 1e9}, {"gib", 0x1p30}, {"t", 1e12},     {"tb", 1e12}, {"tib", 0x1p40}, {"b", 1},        {"", 1}};
  double amount = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), amount);
  std::string name(*end == ' ' ? end + 1 : end);
  for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  const auto unit = units.find(name);
  if (error != std::errc() || unit == units.end() || !(amount > 0 && amount * unit->second < 1e18))
    fail("--max-memory must be a size such as 512MB or 8GiB, but is '", text, "'");
  return static_cast<std::size_t>(amount * unit->second);
}

double default_memory() { return std::min(0.85 * free_memory(), 1e18); }

}  // namespace runtime
