#include <openssl/evp.h>
#include <png.h>

#include <algorithm>
#include <cmath>

#include "sections.hpp"

namespace cli {
namespace {

/// Empty unless `values` are a grey or a colour image of this `shape`. A flat one is taken for a square.
Markup picture(const std::vector<double>& values, std::vector<Index> shape, const char* description) {
  const Index size = std::ssize(values), side = std::llround(std::sqrt(size));
  if (shape.size() == 1 && side >= 8) shape = {1, side, side};
  const auto fits = [&](Index extent) { return 0 < extent && extent <= size; };
  if (shape.size() != 3 || !std::ranges::all_of(shape, fits) || (shape[0] != 1 && shape[0] != 3) ||
      shape[0] * shape[1] * shape[2] != size)
    return {};
  std::vector<unsigned char> pixels(size);
  for (Index e = 0; e < size; ++e)
    pixels[e] = static_cast<unsigned char>(
        std::lround(255 * std::fmin(std::fmax(values[e % shape[0] * (size / shape[0]) + e / shape[0]], 0), 1)));
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.height = shape[1];
  image.width = shape[2];
  image.format = shape[0] == 3 ? PNG_FORMAT_RGB : PNG_FORMAT_GRAY;
  png_alloc_size_t length = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::vector<unsigned char> file(length), text(2 * length);
  if (png_image_write_to_memory(&image, file.data(), &length, 0, pixels.data(), 0, nullptr) == 0) return {};
  text.resize(EVP_EncodeBlock(text.data(), file.data(), static_cast<int>(length)));
  return tag("img", {{"alt", description},
                     {"title", description},
                     {"src", "data:image/png;base64," + std::string(text.begin(), text.end())}});
}

/// The features that moved most. A results file of version 1 does not say which those are, so then the first few.
Markup changed_features(const Witness& witness) {
  constexpr Index most_features = 8;
  constexpr int digits = 6;
  const bool has_original = witness.original.size() == witness.input.size();
  const auto change = [&](Index k) {
    return has_original ? std::fmax(std::abs(witness.input[k] - witness.original[k]), 0) : 1;
  };
  std::vector<Index> moved;
  for (Index k = 0; k < std::ssize(witness.input); ++k) {
    if (change(k) > 0) moved.push_back(k);
  }
  std::ranges::stable_sort(moved, std::greater(), change);
  Markup all;
  for (Index i = 0; i < std::min(std::ssize(moved), most_features); ++i) {
    const Index k = moved[i];
    const Markup before = has_original ? tag("del", number(witness.original[k], digits)) + " " : Markup();
    all +=
        styled("span", "word",
               before + tag("mark", number(witness.input[k], digits)) + tag("small", "feature " + std::to_string(k)));
  }
  const Index rest = std::ssize(moved) - most_features;
  return rest > 0 ? all + styled("span", "note", " and " + std::to_string(rest) + " more") : all;
}

Markup changed_numbers(const Witness& witness, const std::vector<Index>& shape) {
  const Markup after = picture(witness.input, shape, "the counterexample");
  if (after.empty()) return changed_features(witness);
  const Markup before = picture(witness.original, shape, "the original");
  return before.empty() ? after : before + " → " + after;
}

/// The sentence with what changed marked, the image, or the features.
Markup changed_input(const Result& result, const RunHeader& header) {
  const std::vector<std::string> tokens = shown_tokens(result);
  if (tokens.empty()) return changed_numbers(*result.witness, header.image_shape);
  const auto& swapped = result.witness->tokens;
  const bool moves = !swapped.empty() && swapped.size() != tokens.size();  // so that no token keeps its place
  if (moves) return tag("del", sentence_of(tokens)) + " " + tag("mark", sentence_of(swapped));
  Markup words;
  for (Index i = 0; i < std::ssize(tokens); ++i) {
    if (!is_word(tokens, i)) continue;
    const std::string& own = tokens[i];
    if (i < std::ssize(swapped) && swapped[i] != own) {
      words += tag("del", own) + " " + tag("mark", swapped[i]) + " ";
    } else {
      words += (std::ranges::count(result.moved(), i) > 0 ? tag("mark", own) : Markup(own)) + " ";
    }
  }
  return words;
}

}  // namespace

Markup counterexamples(const Runs& runs) {
  Markup rows;
  Index count = 0;
  for (const StoredRun& run : runs) {
    for (const Result& result : run.results) {
      if (!result.witness || ++count > most_shown) continue;
      const auto& classes = run.header.classes;
      rows += tag("tr", run_cell(run, runs) + tag("td", std::to_string(result.index)) +
                            tag("td", class_name(classes, result.predicted())) +
                            tag("td", class_name(classes, class_in(result.witness->prediction))) +
                            tag("td", number(result.witness->distance)) +
                            styled("td", "text", changed_input(result, run.header)));
    }
  }
  if (count == 0) return {};
  return tag("h2", "Counterexamples") +
         titled_table({"run", "input", "prediction", "becomes", "distance", "what moved"}, rows) + note_on_rest(count);
}

}  // namespace cli
