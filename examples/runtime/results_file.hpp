#pragma once

#include <string>
#include <vector>

#include "fail.hpp"
#include "result_json.hpp"
#include "stopwatch.hpp"

// The files that `--output` writes (docs/long-runs.md).

namespace runtime {

/// The first line: what was run.
struct RunHeader {
  std::string version;  ///< of the deept that began the file
  std::string command;
  std::string model;
  std::string model_hash;
  /// What decides the results, by the names of the flags, and `_sha256` for each file of inputs.
  Json options;
  Index inputs;  ///< in the data, whichever of them were asked for
  std::vector<std::string> classes;
  std::vector<Index> image_shape;  ///< empty for text
};

struct StoredRun {
  std::string path;
  RunHeader header;
  std::vector<Result> results;  ///< by input and position
  bool torn = false;            ///< the last line was cut short, and is left out
};

/// The file may be gzipped. Throws, naming the line, if it is not a results file or is damaged.
StoredRun read_results(const std::string& path);

/// Whether the first line of the file looks like a header, even a damaged one.
bool holds_results(const std::string& path);

/// A results file that this process alone may add to.
class ResultsFile {
 public:
  /// Begins the file, or resumes it. Throws, and changes nothing, if it holds anything but a run with this header, or
  /// one without results.
  ResultsFile(std::string path, const RunHeader& header);

  std::vector<Result> take_earlier() { return std::move(earlier_); }

  /// Once this returns, no death of the process can lose the result. If it throws, the file is as it was.
  void append(const Result& result);

  /// Waits until the disk has everything.
  void sync();

  /// The same, and then lets another run have the file. Nothing may be appended after it.
  void close();

 private:
  struct Descriptor {
    explicit Descriptor(int opened) : number(opened) {}
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor();

    int number;
  };

  void append_text(const std::string& text);
  [[noreturn]] void fail_to_write(int code) const;

  std::string path_;
  Descriptor file_;
  std::size_t size_ = 0;
  std::string later_version_;  // this deept's, unless it began the file
  std::vector<Result> earlier_;
  Stopwatch since_sync_;
};

}  // namespace runtime
