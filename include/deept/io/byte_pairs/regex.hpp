#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <string>
#include <string_view>
#include <vector>

#include <deept/error.hpp>

#ifndef PCRE2_CODE_UNIT_WIDTH
#define PCRE2_CODE_UNIT_WIDTH 0  // pcre2.h needs this, and with 0 each name says its own width
#include <pcre2.h>
#undef PCRE2_CODE_UNIT_WIDTH
#else
#include <pcre2.h>
#endif

namespace deept::detail {

/// One of the library's own regular expressions over UTF-8, none of which matches the empty text. Threads may share it.
class Regex {
 public:
  explicit Regex(const std::string& expression) {
    int failure = 0;
    PCRE2_SIZE offset = 0;
    code_.reset(
        pcre2_compile_8(bytes_of(expression), expression.size(), PCRE2_UTF | PCRE2_UCP, &failure, &offset, nullptr),
        pcre2_code_free_8);
    require<Error>(code_ != nullptr, "PCRE2 gives error ", failure, " for the pattern ", expression);
  }

  /// The matches in `text`, which is valid UTF-8, and what lies between them, in order.
  std::vector<std::string> split(std::string_view text) const {
    const std::unique_ptr<pcre2_match_data_8, void (*)(pcre2_match_data_8*)> match(
        pcre2_match_data_create_8(1, nullptr), pcre2_match_data_free_8);
    if (!match) throw std::bad_alloc();
    std::vector<std::string> parts;
    for (std::size_t done = 0; done < text.size();) {
      const int found =
          pcre2_match_8(code_.get(), bytes_of(text), text.size(), done, PCRE2_NO_UTF_CHECK, match.get(), nullptr);
      const bool is_last = found == PCRE2_ERROR_NOMATCH;
      require(found >= 0 || is_last, "the text cannot be split: PCRE2 gives error ", found);
      const PCRE2_SIZE* range = pcre2_get_ovector_pointer_8(match.get());
      const std::size_t begin = is_last ? text.size() : range[0], end = is_last ? text.size() : range[1];
      if (done < begin) parts.emplace_back(text.substr(done, begin - done));
      if (begin < end) parts.emplace_back(text.substr(begin, end - begin));
      done = end;
    }
    return parts;
  }

 private:
  static PCRE2_SPTR8 bytes_of(std::string_view text) { return reinterpret_cast<PCRE2_SPTR8>(text.data()); }

  std::shared_ptr<pcre2_code_8> code_;
};

}  // namespace deept::detail
