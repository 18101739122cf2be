#pragma once

#include <sstream>
#include <stdexcept>
#include <string>
#include <type_traits>

namespace deept {

/// Base of every exception that deept throws, `std::bad_alloc` aside.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A function was given an argument that it cannot take. The message names both.
class ArgumentError : public Error {
 public:
  using Error::Error;
};

/// A file is missing, damaged, or asks for something that deept does not implement. The message names the file.
class FileError : public Error {
 public:
  using Error::Error;
};

/// The GPU is missing, failed, or ran out of memory.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// An allocation would have passed the limit of `set_memory_limit`, and was not made.
class MemoryError : public Error {
 public:
  [[gnu::cold]] MemoryError(std::size_t needed, std::size_t limit)
      : Error("this needs at least " + std::to_string(needed) + " bytes, but the memory limit is " +
              std::to_string(limit)),
        needed_(needed) {}

  /// How many bytes would then have been in use.
  std::size_t needed() const { return needed_; }

 private:
  std::size_t needed_;
};

/// A pass was stopped by its `Schedule::interrupted`, or by a `TimeLimit`.
class Interrupted : public Error {
 public:
  Interrupted() : Error("the pass was interrupted") {}
};

namespace detail {

/// Streams its arguments into one string.
template <class... Parts>
[[gnu::cold]] std::string concat(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

template <class E, class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void raise(const Parts&... parts) {
  throw E(concat(parts...));
}

/// Throws an `E` made of `parts` unless `condition` holds, in every build type.
template <class E = ArgumentError, class... Parts>
void require(bool condition, const Parts&... parts) {
  // Literals decay, or each length would compile its own copy.
  if (!condition) raise<E, std::decay_t<const Parts>...>(parts...);
}

}  // namespace detail
}  // namespace deept
