#include "results_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <array>
#include <csignal>
#include <memory>
#include <string_view>
#include <system_error>

#include "fail.hpp"

namespace runtime {
namespace {

/// Version 1 lacks some keys, and has the prediction as the label of an input without one. One reader takes both.
constexpr int format_version = 2;
constexpr std::string_view signature = R"({"format":"deept results")";

std::string line_of(const RunHeader& header) {
  Json object{{"format", "deept results"},       {"format_version", format_version},
              {"deept_version", header.version}, {"command", header.command},
              {"model", header.model},           {"model_sha256", header.model_hash},
              {"options", header.options},       {"inputs", header.inputs},
              {"classes", header.classes}};
  if (!header.image_shape.empty()) object["image_shape"] = header.image_shape;
  return one_line(object) + '\n';
}

RunHeader header_from(const Json& object) {
  if (!object.is_object() || !object.contains("format") || object["format"] != "deept results")
    fail("this is not the header that --output writes");
  if (const int version = object.at("format_version"); version < 1 || version > format_version)
    fail("its format is version ", version, ", but this deept reads up to version ", format_version);
  if (!object.at("options").is_object()) fail("its options are not an object");
  for (const Json& value : object["options"]) {
    if (!value.is_primitive()) fail("an option is not a plain value");
  }
  return {object.at("deept_version"),
          object.at("command"),
          object.at("model"),
          object.at("model_sha256"),
          object.at("options"),
          object.at("inputs"),
          object.at("classes").get<std::vector<std::string>>(),
          object.value("image_shape", std::vector<Index>())};
}

/// Whoever shows a result may then use its numbers as indices.
void check_ranges(const Result& result, const RunHeader& header) {
  const auto within = [](const std::optional<Index>& k, Index size) { return !k || (0 <= *k && *k < size); };
  const Index classes = std::ssize(header.classes);
  if (!within(result.index, header.inputs)) fail("its index is not one of the inputs");
  if (result.radius.value_or(0) < 0) fail("its radius is negative");
  const Index tokens = std::ssize(result.tokens) + std::ssize(result.ids);
  for (const Index position : result.moved()) {
    if ((tokens > 0 || header.image_shape.empty()) && !within(position, tokens))
      fail("its position is not one of its tokens");
  }
  if (!result.tokens.empty() && !result.ids.empty()) fail("it has both tokens and ids");
  if (result.ranges.lower.size() != result.ranges.upper.size()) fail("its lower and upper bounds differ in number");
  if (!within(result.label, classes) || !within(result.predicted(), std::max<Index>(classes, 1)) ||
      (result.witness && !within(class_in(result.witness->prediction), classes)))
    fail("it names a class that the header lacks");
}

/// Copying a JSON value recurses, so depth is limited while parsing.
Json parse_line(std::string_view line) {
  const auto shallow = [](int depth, Json::parse_event_t, const Json&) {
    if (depth > 16) fail("it is nested too deeply");
    return true;
  };
  return Json::parse(line, shallow, /*allow_exceptions=*/false);
}

std::string reason(int code) { return std::generic_category().message(code); }

/// The lines of a file, gzipped or not.
class Lines {
 public:
  explicit Lines(const std::string& path) : path_(path), file_(gzopen(path.c_str(), "rb"), &gzclose) {
    if (!file_) fail(path, ": cannot be read: ", reason(errno));
  }

  bool gzipped() const { return gzdirect(file_.get()) == 0; }

  /// With its line break, if it has one. Empty at the end.
  std::string next() {
    constexpr std::size_t longest = std::size_t{1} << 28;
    std::string line;
    while (!line.ends_with('\n')) {
      const auto before = gztell(file_.get());
      if (!gzgets(file_.get(), piece_.data(), static_cast<int>(piece_.size()))) break;
      line.append(piece_.data(), gztell(file_.get()) - before);
      if (line.size() > longest) fail(path_, ": a line is longer than 256 MiB");
    }
    int code = Z_OK;
    gzerror(file_.get(), &code);
    if (code != Z_OK) fail(path_, ": cannot be read: ", code == Z_ERRNO ? reason(errno) : "its gzip data is damaged");
    return line;
  }

 private:
  std::string path_;
  std::unique_ptr<gzFile_s, decltype(&gzclose)> file_;
  std::array<char, 1 << 16> piece_{};
};

struct Parsed {
  StoredRun run;
  std::size_t bytes = 0;  ///< without a line that is cut short
  bool ends_a_line = true;
};

/// A later line for an input replaces an earlier failure of it. Of two for the same position, the first stands.
Parsed parse_results(const std::string& path) {
  Parsed parsed{{path, {}, {}}};
  StoredRun& run = parsed.run;
  std::map<std::pair<Index, Index>, Result> results;
  constexpr Index failed = std::numeric_limits<Index>::max();
  bool has_header = false;
  Lines lines(path);
  Index number = 1;
  for (std::string line; !(line = lines.next()).empty(); ++number) {
    try {
      const bool is_blank = line.find_first_not_of(" \t\r\n") == std::string::npos;
      const Json object = is_blank ? Json() : parse_line(line);
      run.torn = has_header && object.is_discarded() && !line.ends_with('\n');
      if (run.torn) break;
      parsed.bytes += line.size();
      parsed.ends_a_line = line.ends_with('\n');
      if (is_blank) continue;
      if (!std::exchange(has_header, true)) {
        run.header = header_from(object);
        continue;
      }
      if (!object.is_object()) fail("it is not a JSON object");
      if (object.contains("format")) fail("a second run begins here; keep each in a file of its own");
      Result result = result_from(object);
      check_ranges(result, run.header);
      results.erase({result.index, failed});
      const std::pair key{result.index, result.is_failure() ? failed : result.position.value_or(-1)};
      results.try_emplace(key, std::move(result));
    } catch (const deept::ArgumentError& error) {
      fail(path, ", line ", number, ": ", error.what());
    } catch (const Json::exception& error) {
      const std::string_view message = error.what();
      fail(path, ", line ", number, ": ", message.substr(message.find(' ') + 1));
    }
  }
  if (!has_header) fail(path, ": it is empty");
  for (auto& [key, result] : results) run.results.push_back(std::move(result));
  return parsed;
}

/// What keeps `now` from adding to a file that `before` began, or nothing. A later deept may add to it.
std::optional<std::string> difference(const RunHeader& before, const RunHeader& now) {
  if (before.command != now.command) return "'deept " + before.command + "', not 'deept " + now.command + "'";
  if (before.model_hash != now.model_hash) return "another model";
  const Json options = Json::parse(one_line(now.options));  // as they would be read back
  Json both = before.options;
  both.update(options);
  for (const auto& item : both.items()) {
    const Json old = before.options.value(item.key(), Json()), given = options.value(item.key(), Json());
    if (old == given) continue;
    std::string flag = "--" + item.key();
    std::replace(flag.begin(), flag.end(), '_', '-');
    if (flag.ends_with("-sha256")) return "other contents of " + flag.substr(0, flag.size() - 7);
    const auto shown = [](const Json& value) { return value.is_null() ? "not given" : one_line(value); };
    return "other options: " + flag + " was " + shown(old) + ", and is now " + shown(given);
  }
  return std::nullopt;
}

}  // namespace

StoredRun read_results(const std::string& path) { return parse_results(path).run; }

bool holds_results(const std::string& path) { return Lines(path).next().find("deept results") != std::string::npos; }

ResultsFile::Descriptor::~Descriptor() {
  if (number >= 0) ::close(number);
}

ResultsFile::ResultsFile(std::string path, const RunHeader& header)
    : path_(std::move(path)), file_(open(path_.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666)) {
  struct stat status{};
  if (file_.number < 0 || fstat(file_.number, &status) != 0) fail(path_, ": cannot be written: ", reason(errno));
  if (!S_ISREG(status.st_mode)) fail(path_, ": --output needs a regular file; --json prints the same results");
  // Some network file systems have no locks, and then there is none.
  if (flock(file_.number, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    fail(path_, ": another run is writing to it");
  std::signal(SIGXFSZ, SIG_IGN);  // a quota is then an error like a full disk

  Lines lines(path_);
  const std::string first = lines.next();
  if (!first.empty() && lines.gzipped()) fail(path_, ": a gzipped file cannot be resumed; unpack it first");
  const bool torn_header = !first.ends_with('\n') && (signature.starts_with(first) || first.starts_with(signature));
  Parsed parsed = torn_header ? Parsed() : parse_results(path_);
  earlier_ = std::move(parsed.run.results);
  if (!earlier_.empty()) {
    if (const auto other = difference(parsed.run.header, header))
      fail(path_, " holds the results of ", *other, "; give another --output");
    if (parsed.run.header.version != header.version) later_version_ = header.version;
    size_ = parsed.bytes;
  }
  if (ftruncate(file_.number, static_cast<off_t>(size_)) != 0) fail_to_write(errno);
  append_text(earlier_.empty() ? line_of(header) : parsed.ends_a_line ? "" : "\n");
}

void ResultsFile::append(const Result& result) {
  std::string line = to_json(result);
  if (!later_version_.empty()) line.insert(line.size() - 1, ",\"deept_version\":" + one_line(later_version_));
  append_text(line + '\n');
}

void ResultsFile::append_text(const std::string& text) {
  for (std::size_t done = 0; done < text.size();) {
    const ssize_t count = write(file_.number, text.data() + done, text.size() - done);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) {
      const int code = errno;
      [[maybe_unused]] const int cut = ftruncate(file_.number, static_cast<off_t>(size_));  // or else a resume does it
      fail_to_write(code);
    }
    done += count;
  }
  size_ += text.size();
  if (since_sync_.seconds() > 1) sync();
}

void ResultsFile::sync() {
  if (fsync(file_.number) != 0 && errno != EINVAL) fail_to_write(errno);
  since_sync_ = {};
}

void ResultsFile::close() {
  sync();
  ::close(std::exchange(file_.number, -1));
}

void ResultsFile::fail_to_write(int code) const {
  fail(path_, ": cannot be written: ", reason(code), ". It keeps the results so far, and the same command resumes");
}

}  // namespace runtime
