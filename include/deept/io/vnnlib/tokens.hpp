#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <deept/backend/time_limit.hpp>
#include <deept/io/files/file.hpp>

namespace deept::detail::vnnlib {

/// The words and brackets of a file, one at a time. It knows the line, so it also reports errors and keeps the limits.
class Tokens {
 public:
  static constexpr std::size_t max_depth = 200;
  /// A file may ask for this much work, and two more for each of its bytes, up to `max_work`. One unit keeps about 16
  /// bytes.
  static constexpr std::size_t free_work = std::size_t{1} << 23, max_work = std::size_t{1} << 26;

  /// `text` must outlive this.
  Tokens(std::string_view text, std::string file)
      : rest_(text), file_(std::move(file)), work_left_(std::min(free_work + 2 * text.size(), max_work)) {
    advance();
  }

  const std::string& file() const { return file_; }
  bool done() const { return next_.empty(); }
  bool at(std::string_view token) const { return next_ == token; }

  std::string_view take() {
    if (done() && !open_lines_.empty()) line_ = open_lines_.back();
    require(!done(), "a '(' here is never closed");
    constexpr std::size_t tokens_between_looks = 1024;
    if (++taken_ % tokens_between_looks == 0) check_time_limit();
    line_ = next_line_;
    if (at("(")) open_lines_.push_back(line_);
    if (at(")") && !open_lines_.empty()) open_lines_.pop_back();
    require(open_lines_.size() <= max_depth, "brackets nest deeper than the limit of ", max_depth);
    const std::string_view token = next_;
    advance();
    return token;
  }

  /// Takes the next token if it is `token`.
  bool accept(std::string_view token) { return at(token) && !take().empty(); }

  void expect(std::string_view token) {
    if (const std::string_view found = take(); found != token) refuse(found, excerpt(token));
  }

  /// Throws a `FileError` at the line of the last token taken.
  template <class... Parts>
  void require(bool condition, const Parts&... parts) const {
    if (!condition) require_in(at_line(file_, line_), false, parts...);
  }

  [[noreturn]] void refuse(std::string_view found, std::string_view expected) const {
    const bool unseen = std::ranges::any_of(found, [](unsigned char c) { return c < ' '; });
    raise<FileError>(at_line(file_, line_), ": expected ", expected, ", but found ",
                     unseen ? "a control character" : excerpt(found));
  }

  /// Called before work that the file's length does not bound.
  void charge(std::size_t work) {
    require(work <= work_left_, "the assertions grow past the limit when they are multiplied out");
    work_left_ -= work;
  }

 private:
  static bool is_space(char c) { return c == ' ' || ('\t' <= c && c <= '\r'); }
  static bool is_mark(char c) { return c == '(' || c == ')' || c == '[' || c == ']' || c == ',' || c == ';'; }

  void advance() {
    while (!rest_.empty() && (is_space(rest_[0]) || rest_[0] == ';')) {
      next_line_ += rest_[0] == '\n' ? 1 : 0;
      rest_.remove_prefix(rest_[0] == ';' ? std::min(rest_.find('\n'), rest_.size()) : 1);
    }
    const auto end = std::ranges::find_if(rest_, [](char c) { return is_space(c) || is_mark(c); });
    next_ = rest_.substr(0, std::max<std::size_t>(end - rest_.begin(), 1));
    rest_.remove_prefix(next_.size());
  }

  std::string_view rest_;
  std::string_view next_;
  std::string file_;
  std::size_t work_left_;
  std::size_t taken_ = 0;
  std::size_t line_ = 1;
  std::size_t next_line_ = 1;
  std::vector<std::size_t> open_lines_;
};

}  // namespace deept::detail::vnnlib
