#pragma once

#include <initializer_list>
#include <string>
#include <utility>

#include "../format.hpp"
#include "../names.hpp"
#include "runtime/result_json.hpp"

namespace cli {

/// HTML. Strings become part of it only by being escaped, so users' text stays text.
class Markup {
 public:
  Markup() = default;
  Markup(const char* text) : Markup(std::string(text)) {}
  Markup(const std::string& text) {
    for (const char letter : printable(Json::parse(one_line(text)).get<std::string>())) {  // as valid UTF-8
      const std::size_t k = std::string_view("&<>\"").find(letter);
      constexpr const char* entities[] = {"&amp;", "&lt;", "&gt;", "&quot;"};
      source_ += k < 4 ? entities[k] : std::string(1, letter);
    }
  }

  using Attributes = std::initializer_list<std::pair<const char*, Markup>>;

  static Markup element(const std::string& name, Attributes attributes, const Markup& content) {
    Markup markup;
    markup.source_ = '<' + name;
    for (const auto& [key, value] : attributes)
      markup.source_.append(" ").append(key).append("=\"" + value.source_ + '"');
    markup.source_ += '>' + content.source_ + (name == "img" ? "" : "</" + name + '>');
    return markup;
  }

  Markup& operator+=(const Markup& more) {
    source_ += more.source_;
    return *this;
  }
  friend Markup operator+(Markup a, const Markup& b) { return a += b; }

  const std::string& source() const { return source_; }
  bool empty() const { return source_.empty(); }

 private:
  std::string source_;
};

inline Markup tag(const char* name, Markup::Attributes attributes, const Markup& content = {}) {
  return Markup::element(name, attributes, content);
}
inline Markup tag(const char* name, const Markup& content) { return Markup::element(name, {}, content); }
inline Markup styled(const char* name, const std::string& style_class, const Markup& content) {
  return tag(name, {{"class", style_class}}, content);
}

}  // namespace cli
