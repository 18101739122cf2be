#include <cmath>

#include "../format.hpp"
#include "formats.hpp"

namespace cli {
namespace {

/// A spreadsheet would run text that starts like a formula, so that gets an apostrophe.
std::string text_cell(const std::string& text) {
  if (text.empty()) return "";
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  const bool guarded = first != 0 || std::string_view("=+-@'").find(text[0]) != std::string_view::npos;
  std::string cell = guarded ? "\"'" : "\"";
  for (const char letter : text) cell += letter == '"' ? "\"\"" : std::string(1, letter);
  return cell + '"';
}

template <class T>
std::string number_cell(const std::optional<T>& value) {
  return value && std::isfinite(static_cast<double>(*value)) ? one_line(*value) : "";
}

/// In JSON.
template <class T>
std::string list_cell(const std::vector<T>& values) {
  return values.empty() ? "" : text_cell(one_line(values));
}

/// Where the input is token ids, so is a counterexample.
std::string counterexample_in(const Result& result) {
  if (!result.witness) return "";
  return result.ids.empty() ? sentence_of(result.witness->tokens) : joined(result.witness->tokens, std::identity());
}

}  // namespace

std::string csv_of(const Runs& runs) {
  std::string text =
      "file,model,method,threat,norm,index,position,token,sentence,label,prediction,verdict,margin,radius,"
      "attack_radius,counterexample,uncovered_synonyms,passes,arithmetic,timed_out,memory_limited,seconds,error,"
      "inference,unbounded_at,positions,claim,lower,upper,attack_lower,attack_upper\r\n";
  for (const StoredRun& run : runs) {
    for (const Result& r : run.results) {
      const Index uncovered = r.uncovered_synonyms();
      for (const std::string& cell : {text_cell(run.path),
                                      text_cell(run.header.model),
                                      text_cell(option_of(run, "method")),
                                      text_cell(option_of(run, "threat")),
                                      text_cell(option_of(run, "norm")),
                                      std::to_string(r.index),
                                      number_cell(r.position),
                                      text_cell(r.moved_token()),
                                      text_cell(sentence_of(r.tokens)),
                                      number_cell(r.label),
                                      number_cell(r.predicted()),
                                      std::string(r.verdict ? name_of(*r.verdict) : ""),
                                      number_cell(r.margin),
                                      number_cell(r.radius),
                                      number_cell(r.attack_radius),
                                      text_cell(counterexample_in(r)),
                                      r.sentences ? std::to_string(uncovered) : "",
                                      number_cell(r.passes),
                                      std::string(r.arithmetic ? name_of(*r.arithmetic) : ""),
                                      one_line(r.timed_out),
                                      one_line(r.memory_limited),
                                      one_line(r.seconds),
                                      text_cell(r.error),
                                      std::string(r.is_failure() ? "" : name_of_numbers(r.inference)),
                                      text_cell(r.unbounded_at),
                                      list_cell(r.positions),
                                      text_cell(claim_of(run)),
                                      list_cell(r.ranges.lower),
                                      list_cell(r.ranges.upper),
                                      list_cell(r.attack_ranges.lower)})
        text += cell + ',';
      text += list_cell(r.attack_ranges.upper) + "\r\n";
    }
  }
  return text;
}

}  // namespace cli
