#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <string>

#include "names.hpp"

// Keeps what is printed out of the files that the command writes.

namespace cli {

/// Opens /dev/null on each of stdin, stdout and stderr that is closed, since the next file opened would take its
/// number. Returns whether stdout was open.
inline bool occupy_standard_streams() {
  bool has_stdout = true;
  for (const int number : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(number, F_GETFD) != -1 || errno != EBADF) continue;
    if (open("/dev/null", O_RDWR) != number) fail("a standard stream is closed, and /dev/null cannot take its place");
    has_stdout = has_stdout && number != STDOUT_FILENO;
  }
  return has_stdout;
}

/// Whether `path` is a regular file to which stdout or stderr goes.
inline bool is_printed_to(const std::string& path) {
  struct stat file{};
  if (stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) return false;
  const auto goes_there = [&](int number) {
    struct stat stream{};
    return fstat(number, &stream) == 0 && stream.st_dev == file.st_dev && stream.st_ino == file.st_ino;
  };
  return goes_there(STDOUT_FILENO) || goes_there(STDERR_FILENO);
}

}  // namespace cli
