#include "report_file.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <memory>
#include <sstream>
#include <string_view>
#include <system_error>
#include <vector>

#include "../names.hpp"
#include "runtime/results_file.hpp"

namespace cli {
namespace {

// How the reports of every release begin. Later ones may add to them, but must keep these starts.
constexpr std::string_view csv_start = "file,model,method,threat,norm,index,position,token,";
constexpr std::string_view page_start = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<title>deept report</title>
)";

/// A summary's titles are padded to its values, and those of empty columns are left out.
bool starts_a_summary(const std::string& text) {
  std::istringstream line(text.substr(0, text.find('\n')));
  const std::vector<std::string> titles(std::istream_iterator<std::string>(line), {});
  const auto has = [&](const char* title) { return std::ranges::count(titles, title) == 1; };
  return text.starts_with("run  ") && text.find("  inputs  ") < text.find('\n') && has("results") && has("seconds");
}

[[noreturn]] void cannot_write(const std::filesystem::path& path, int code) {
  fail(path.string(), ": cannot be written: ", std::generic_category().message(code));
}

void require_report_or_empty(const std::filesystem::path& path) {
  constexpr std::size_t longest_start = 1 << 16;
  std::string start(longest_start, ' ');
  std::ifstream in(path, std::ios::binary);
  start.resize(in.read(start.data(), longest_start).gcount());
  if (!in.is_open() || in.bad()) fail(path.string(), ": it cannot be read, so it is not written over");
  if (start.empty() || start.starts_with(csv_start) || start.starts_with(page_start) || starts_a_summary(start)) return;
  fail(path.string(), holds_results(path) ? ": it holds results" : ": it is not a report that deept wrote",
       ", so the report needs another --output");
}

using OpenFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

bool put(const OpenFile& file, const std::string& text) {
  return file && std::fwrite(text.data(), 1, text.size(), file.get()) == text.size() && std::fflush(file.get()) == 0;
}

/// A new file beside the report, which is removed unless it takes the report's place.
class Draft {
 public:
  /// `shown` is the name in messages.
  Draft(std::filesystem::path target, std::filesystem::path shown)
      : target_(std::move(target)), shown_(std::move(shown)) {
    for (int attempt = 0; !file_; ++attempt) {
      path_ = target_.parent_path() / (".deept-" + std::to_string(getpid()) + '-' + std::to_string(attempt));
      file_.reset(std::fopen(path_.c_str(), "wbx"));  // with x, no file or link may have that name
      if (!file_ && errno != EEXIST) cannot_write(shown_, errno);
    }
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    if (!is_placed_) unlink(path_.c_str());
  }

  /// The report keeps the permissions of the file that it replaces.
  void publish(const std::string& text) {
    std::error_code ignored;  // some file systems have no permissions
    if (const auto earlier = std::filesystem::status(target_, ignored); std::filesystem::exists(earlier))
      std::filesystem::permissions(path_, earlier.permissions(), ignored);
    const bool is_stored = put(file_, text) && (fsync(fileno(file_.get())) == 0 || errno == EINVAL);
    is_placed_ = is_stored && std::rename(path_.c_str(), target_.c_str()) == 0;
    if (!is_placed_) cannot_write(shown_, errno);
  }

 private:
  std::filesystem::path target_, shown_, path_;
  OpenFile file_{nullptr, &std::fclose};
  bool is_placed_ = false;
};

}  // namespace

void write_report_file(const std::filesystem::path& path, const std::string& text) {
  using std::filesystem::file_type;
  std::signal(SIGXFSZ, SIG_IGN);  // a quota is then an error like a full disk
  std::error_code failure;
  const file_type type = std::filesystem::status(path, failure).type();
  if (type == file_type::none) cannot_write(path, failure.value());
  if (type == file_type::regular) {
    require_report_or_empty(path);
    Draft(std::filesystem::canonical(path), path).publish(text);
  } else if (type == file_type::not_found && !std::filesystem::is_symlink(path, failure)) {
    Draft(path, path).publish(text);
  } else if (type == file_type::fifo || type == file_type::character) {
    const OpenFile stream(std::fopen(path.c_str(), "wb"), &std::fclose);
    if (!put(stream, text)) cannot_write(path, errno);
  } else {
    fail(path.string(), ": cannot be written: it is ",
         type == file_type::not_found ? "a link to nothing" : "neither a file nor a pipe");
  }
}

}  // namespace cli
