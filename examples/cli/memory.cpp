#include "memory.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <utility>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include <deept/backend/eigen.hpp>
#include <deept/io/data_size.hpp>
#include <deept/io/model_folder.hpp>

#include "data_options.hpp"
#include "names.hpp"
#include "runtime/model.hpp"

namespace cli {
namespace {

constexpr double program_bytes = 24e6;
constexpr double loading_factor = 7;      // the file, and a float32 tensor in float64 three times over
constexpr double dictionary_factor = 30;  // short words, each in a JSON value and in two maps

double size_of_file(const std::filesystem::path& path) {
  std::error_code missing;  // its reader says so
  const auto size = std::filesystem::file_size(path, missing);
  return missing ? 0 : static_cast<double>(size);
}

double size_of_weights(const std::filesystem::path& model) {
  if (names_onnx(model)) return size_of_file(model);
  double bytes = 0;
  for (const auto& file : deept::ModelFolder::weight_files(model)) bytes += size_of_file(file);
  return bytes;
}

/// Throws if the file cannot be read.
double size_as_read(const std::optional<std::string>& path, const deept::DataOptions& options) {
  return path ? static_cast<double>(deept::memory_to_read(*path, options)) : 0;
}

}  // namespace

MemoryBudget::MemoryBudget(const Settings& settings, int processes)
    : total_(settings.max_memory ? static_cast<double>(*settings.max_memory) : default_memory() / processes),
      model_(size_of_weights(weights_in(settings.model))),
      data_(size_as_read(settings.data, data_options(settings, {}))),
      fixed_(program_bytes + model_ + data_ + size_as_read(settings.labels, label_options(settings)) +
             dictionary_factor * size_as_read(settings.dictionary, label_options(settings))) {}

void MemoryBudget::enforce() const {
  if (const double loading = fixed_ + (loading_factor - 1) * model_; loading > total_)
    fail(needs("loading the model and the data", loading));
#ifdef __GLIBC__
  // glibc would keep freed blocks of up to 32 MB for itself, which only a large limit has room for.
  if (total_ < 8e9) mallopt(M_MMAP_THRESHOLD, 1 << 20);
#endif
  deept::set_memory_limit(static_cast<std::size_t>(zonotope_share * (total_ - fixed_)));
}

void MemoryBudget::release_data() {
  fixed_ -= std::exchange(data_, 0);
  enforce();
}

std::string MemoryBudget::describe(const std::exception& error) const {
  if (dynamic_cast<const std::bad_alloc*>(&error)) return "out of memory; give a smaller --max-memory";
  const auto* memory = dynamic_cast<const deept::MemoryError*>(&error);
  if (!memory) return error.what();
  return needs("even with the fewest symbols, this", fixed_ + static_cast<double>(memory->needed()) / zonotope_share) +
         "; the rest of the pass may need a few times more";
}

std::string MemoryBudget::needs(const char* what, double bytes) const {
  const auto megabytes = [](double count) { return std::to_string(std::llround(count)) + " MB"; };
  return what + (" needs at least " + megabytes(std::ceil(bytes / 1e6))) + ", but --max-memory is " +
         megabytes(total_ / 1e6);
}

}  // namespace cli
