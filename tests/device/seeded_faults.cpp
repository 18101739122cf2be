// The checking device catches what would go wrong on a GPU alone.

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <functional>

#include "checking_device.hpp"
#include "support/zonotopes.hpp"

namespace deept::test {

using OnDevice = detail::Buffer<Checked>;

/// The signal that ends a process which runs `action`, or 0.
inline int signal_from(const std::function<void()>& action) {
  const pid_t child = fork();
  if (child == 0) {
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    close(STDERR_FILENO);
    for (const int kind : {SIGSEGV, SIGABRT}) std::signal(kind, SIG_DFL);
    action();
    _exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

TEST_CASE("the host faults on the device's memory", "[device]") {
  const OnDevice buffer = detail::filled<Checked>(1, 10, 3);
  volatile double* cell = buffer.data();
  CHECK(signal_from([&] { buffer.to_host(); }) == 0);
  CHECK(signal_from([&] { _exit(static_cast<int>(cell[4])); }) == SIGSEGV);
  CHECK(signal_from([&] { cell[4] = 1; }) == SIGSEGV);
}

TEST_CASE("a kernel faults on the host's memory", "[device]") {
  static double global = 0;
  const OnDevice buffer(std::vector<double>(10));
  std::vector<double> heap(10);
  double stack[10] = {};
  const auto reading = [](const double* at) { detail::tabulate<Checked>(1, [=](Index i) { return at[i]; }); };
  const auto writing = [](double* at) { detail::for_each_index<Checked>(1, [=](Index i) { at[i] = 1; }); };
  CHECK(signal_from([&] { reading(buffer.data()), writing(buffer.data()); }) == 0);
  for (double* on_host : {heap.data(), &stack[0], &global}) {
    CHECK(signal_from([&] { reading(on_host); }) == SIGABRT);
    CHECK(signal_from([&] { writing(on_host); }) == SIGABRT);
  }
  SECTION("which a capture by reference is") {
    CHECK(signal_from([&] { detail::tabulate<Checked>(10, [&](Index i) { return buffer.data()[i]; }); }) == SIGABRT);
  }
  SECTION("and so does a matrix product") {
    const MatrixProduct<double> product{1, 1, 1, 1, 1, {heap.data(), 1}, {buffer.data(), 1}, {buffer.data() + 1, 1}};
    CHECK(signal_from([&] { Checked::multiply(product); }) == SIGABRT);
  }
}

TEST_CASE("a kernel that relies on the order of its threads goes wrong", "[device]") {
  const OnDevice counts = detail::zeros<Checked>(1000);
  double* count = counts.data();
  detail::for_each_index<Checked>(999, [=](Index i) { count[i + 1] = count[i] + 1; });
  CHECK(counts.to_host().back() < 999);
}

TEST_CASE("uploads arrive whole, however many are queued", "[device]") {
  std::vector<OnDevice> buffers;
  for (const Index size : {3'000'000, 2'000'000, 9'000'000, 5})
    buffers.emplace_back(std::vector<double>(size, static_cast<double>(size)));
  for (const OnDevice& buffer : buffers)
    CHECK(std::ranges::count(buffer.to_host(), static_cast<double>(buffer.size())) == buffer.size());
}

TEST_CASE("launches, copies and the longest thread are counted", "[device]") {
  const OnDevice cells = detail::zeros<Checked>(50);
  const double* cell = cells.data();
  CheckingDevice::take_counts();
  detail::tabulate<Checked>(3, [=](Index) { return std::accumulate(cell, cell + 50, 0.0); }).to_host();
  const DeviceCounts counts = CheckingDevice::take_counts();
  CHECK(std::tie(counts.launches, counts.blocking_copies, counts.longest_thread) == std::tuple(1, 1, 51));
}

}  // namespace deept::test
