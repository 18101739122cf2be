#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include <deept/backend/standard_arithmetic.hpp>
#include <deept/io/vnnlib/formulas.hpp>
#include <deept/io/vnnlib/rounding.hpp>

// VNN-LIB 1.0, and 2 for a single network (docs/vnnlib.md).

namespace deept {

/// A property, with the names that its file uses. A file of version 1.0 has none of them.
struct VnnlibProperty : Property {
  std::vector<VnnlibTensor> input_tensors;
  std::vector<VnnlibTensor> output_tensors;
  std::string network = {};
};

namespace detail::vnnlib {

inline constexpr std::size_t max_bytes = 256 * mebibyte;

/// Reads a file's commands, and sorts what they assert by input box.
class Reader {
 public:
  Reader(std::string_view text, std::string file) : tokens_(text, std::move(file)) {}
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;

  VnnlibProperty read() && {
    while (!tokens_.done()) read_command();
    variables_.check_complete();
    VnnlibProperty property{{variables_.count(input),
                             variables_.count(output),
                             {},
                             variables_.type(input),
                             variables_.type(output),
                             std::move(values_)},
                            variables_.tensors(input),
                            variables_.tensors(output),
                            variables_.network()};
    Ranges common(property.inputs, {{-HUGE_VAL, 0}, {HUGE_VAL, 0}});
    narrow(common, std::exchange(always_.ends, {}));

    std::map<std::vector<End>, std::size_t> case_of;
    for (Conjunction& choice : choices_) {
      formulas_.append(choice, always_);
      std::sort(choice.ends.begin(), choice.ends.end());
      const auto [found, is_new] = case_of.try_emplace(std::move(choice.ends), property.cases.size());
      if (is_new) property.cases.push_back(case_within(common, found->first));
      for (const auto& type : {property.input_type, property.output_type}) {
        if (!type) continue;
        for (Inequality& inequality : choice.clause) allow_for_type(inequality, *type);
        if (property.input_type == property.output_type) break;
      }
      property.cases[found->second].bad.push_back(std::move(choice.clause));
    }
    return property;
  }

 private:
  using Ranges = std::vector<std::pair<ExactEnd, ExactEnd>>;

  void read_command() {
    tokens_.expect("(");
    const std::string_view name = tokens_.take();
    if (name == "assert") {
      read_assertion();
    } else if (name == "declare-const") {
      variables_.declare_constant();
    } else if (name == "declare-network") {
      variables_.declare_network();
    } else if (name == "vnnlib-version") {
      const std::string_view version = tokens_.take();
      if (!version.starts_with("<2.") || !version.ends_with('>')) tokens_.refuse(version, "the version <2.0>");
    } else if (name == "set-logic") {
      tokens_.take();
    } else if (name != "check-sat" && name != "get-model" && name != "exit") {
      tokens_.refuse(name, "assert, declare-const or declare-network");
    }
    tokens_.expect(")");
  }

  /// What holds in every case is kept apart, so that an image's box is not copied for each class.
  void read_assertion() {
    const bool bracketed = tokens_.accept("(");
    if (bracketed && tokens_.accept("and")) {
      do read_assertion();
      while (!tokens_.accept(")"));
      return;
    }
    Disjunction formula = bracketed ? formulas_.read_within_brackets() : formulas_.read();
    if (formula.size() == 1) return formulas_.append(always_, formula[0]);
    if (read_as_values(formula)) return;
    choices_ = formulas_.join(true, std::move(choices_), std::move(formula));
  }

  /// Takes a formula that lets one input be any of a few numbers, as its range and a list. Multiplied out, twenty
  /// inputs that are 0 or 1 would be a million boxes.
  bool read_as_values(const Disjunction& formula) {
    const auto is_value = [&](const Conjunction& each) {
      const std::vector<End>& ends = each.ends;
      const auto type = variables_.type(input);
      return each.clause.empty() && ends.size() == 2 && ends[0].entry == formula[0].ends[0].entry &&
             ends[1] == End{ends[0].entry, !ends[0].upper, ends[0].value, 0} && ends[0].rest == 0 &&
             (!type || FloatFormat(*type).nearest(ends[0].value) == ends[0].value);
    };
    if (formula.empty() || !std::ranges::all_of(formula, is_value) || values_.contains(formula[0].ends[0].entry))
      return false;
    const Index entry = formula[0].ends[0].entry;
    for (const Conjunction& each : formula) values_[entry].push_back(each.ends[0].value);
    const auto [least, most] = std::ranges::minmax(values_[entry]);
    formulas_.append(always_, {{{entry, false, least, 0}, {entry, true, most, 0}}, {}});
    return true;
  }

  static void narrow(Ranges& ranges, const std::vector<End>& ends) {
    for (const End& end : ends) {
      auto& [lower, upper] = ranges[end.entry];
      if (end.upper) upper = std::min(upper, {end.value, end.rest});
      if (!end.upper) lower = std::max(lower, {end.value, end.rest});
    }
  }

  PropertyCase case_within(Ranges ranges, const std::vector<End>& ends) {
    tokens_.charge(ranges.size());
    narrow(ranges, ends);
    PropertyCase box;
    for (const auto& [lower, upper] : ranges) add_range(box, lower, upper, variables_.type(input));
    return box;
  }

  Tokens tokens_;
  Variables variables_{tokens_};
  Formulas formulas_{tokens_, variables_};
  Conjunction always_;
  std::map<Index, std::vector<double>> values_;
  Disjunction choices_ = Formulas::constant(true);
};

/// The shortest decimal that reads back as `value`. It has no exponent, since the standard's numbers have none.
inline std::string decimal(double value) {
  require(std::isfinite(value), "format_witness: values must be finite, but one is ", value);
  std::array<char, 400> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value, std::chars_format::fixed).ptr};
}

/// One side of a witness, with a line break after each line.
inline std::string assignments(Side side, const std::vector<VnnlibTensor>& tensors, const std::vector<double>& values) {
  std::string text;
  Index entry = 0;
  for (const VnnlibTensor& tensor : tensors) {
    text += tensor.name + ' ' + tensor.type + ' ' + bracketed(tensor.extents) + '\n';
    for (const Index end = entry + tensor.size; entry < end; ++entry) text += decimal(values.at(entry)) + '\n';
  }
  for (; entry < std::ssize(values); ++entry)
    text += " (" + name_of({side, entry}, {}) + ' ' + decimal(values[entry]) + ")\n";
  return text;
}

}  // namespace detail::vnnlib

/// Reads a VNN-LIB file, gzipped or not. Each number of the result is the double nearest to its exact value, but
/// the ends of a box of a float type are rounded to that type.
/// Throws `FileError`, with the line where there is one, for bad syntax, a term that is not linear, and a file past the
/// limits.
inline VnnlibProperty read_vnnlib(const std::filesystem::path& path) {
  const StandardArithmetic arithmetic;
  const std::string text = detail::read_text(path, detail::vnnlib::max_bytes);
  return detail::vnnlib::Reader(text, path.string()).read();
}

/// What the file calls an input, such as `X_3` or `image[0,1,0]`.
inline std::string name_of_input(const VnnlibProperty& property, Index input) {
  return detail::vnnlib::name_of({detail::vnnlib::input, input}, property.input_tensors);
}

/// The lines that follow `sat`, each with its line break, in VNN-COMP's syntax for the file's version.
/// Throws unless there is one finite value for each input and output.
inline std::string format_witness(const VnnlibProperty& property, const std::vector<double>& inputs,
                                  const std::vector<double>& outputs) {
  using namespace detail::vnnlib;
  detail::require(!inputs.empty() && std::ssize(inputs) == property.inputs && std::ssize(outputs) == property.outputs,
                  "format_witness: ", inputs.size(), " inputs and ", outputs.size(),
                  " outputs do not match the property's ", property.inputs, " and ", property.outputs);
  const std::string text = assignments(Side::input, property.input_tensors, inputs) +
                           assignments(Side::output, property.output_tensors, outputs);
  return property.input_tensors.empty() ? '(' + text.substr(1, text.size() - 2) + ")\n" : text;
}

}  // namespace deept
