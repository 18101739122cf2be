#pragma once

#include <string>
#include <vector>

#include <deept/io/folders/config.hpp>

namespace deept::detail {

/// The ids that the `post_processor` of a tokenizer.json puts before, between and after sentences.
struct Frames {
  using Parts = std::vector<std::vector<Index>>;

  Parts single = Parts(2);
  Parts pair = Parts(3);

  bool empty() const { return single == Parts(2) && pair == Parts(3); }
  bool are_robertas() const {
    return single[0].size() == 1 && single[1].size() == 1 && pair == robertas(single[0][0], single[1][0]).pair;
  }

  static Frames robertas(Index start, Index end) { return {{{start}, {end}}, {{start}, {end, end}, {end}}}; }
};

/// What the template under `key` has around its `sentences`, which must come once each and in order.
inline Frames::Parts template_parts(const Config& processor, const std::string& key, std::string sentences) {
  Frames::Parts parts(1);
  for (const Config& piece : processor.sections(key)) {
    if (piece.has("Sequence")) {
      const bool is_next = !sentences.empty() && piece.section("Sequence").text("id", "") == sentences.substr(0, 1);
      processor.check(key, is_next, "a template with each sentence once, in order");
      sentences.erase(0, 1);
      parts.emplace_back();
      continue;
    }
    const Config token = processor.section("special_tokens").section(piece.section("SpecialToken").text("id", ""));
    for (const nlohmann::json& id : token.at("ids")) parts.back().push_back(token.id("ids", id));
  }
  processor.check(key, sentences.empty(), "a template with each sentence");
  return parts;
}

inline Frames frames_of(const Config& processor) {
  const std::string type = processor.text("type", "");
  if (type == "ByteLevel") return {};  // it only changes offsets
  if (type == "TemplateProcessing")
    return {template_parts(processor, "single", "A"), template_parts(processor, "pair", "AB")};
  if (type == "RobertaProcessing") {
    const auto id_of = [&](const char* key) {
      processor.check(key, processor.at(key).is_array() && processor.at(key).size() == 2, "a token and its id");
      return processor.id(key, processor.at(key)[1]);
    };
    return Frames::robertas(id_of("cls"), id_of("sep"));
  }
  processor.check("type", type == "Sequence", "ByteLevel, TemplateProcessing, RobertaProcessing or a Sequence of them");
  Frames frames;
  for (const Config& each : processor.sections("processors")) {
    const Frames its = frames_of(each);
    processor.check("processors", frames.empty() || its.empty(), "a list in which only one adds tokens");
    if (frames.empty()) frames = its;
  }
  return frames;
}

}  // namespace deept::detail
