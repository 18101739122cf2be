#include "input.hpp"

#include <algorithm>
#include <cmath>

#include <deept/io/model_folder.hpp>

#include "fail.hpp"

namespace runtime {
namespace {

/// How many of `numbers` are `first`, if all after those are `then`.
std::optional<Index> leading_run(const std::vector<double>& numbers, double first, double then) {
  const auto rest = std::ranges::find_if(numbers, [&](double number) { return number != first; });
  const bool is_run = std::all_of(rest, numbers.end(), [&](double number) { return number == then; });
  return is_run ? std::optional<Index>(rest - numbers.begin()) : std::nullopt;
}

/// A folder's network takes no mask or types. So padding is cut off, and the types say where a second sentence starts.
void absorb_constants(Input& input, const deept::ModelFolder& folder) {
  Constants given = std::exchange(input.constants, {});
  if (given.contains("attention_mask")) {
    const auto shown = leading_run(given["attention_mask"], 1, 0);
    if (!(shown > 0)) fail("attention_mask must be ones and then zeros; an ONNX export takes any mask");
    input.ids.resize(*shown);
    for (auto& [name, numbers] : given) numbers.resize(*shown);
  }
  // RoBERTa's positions do not count from 0, and GPT-2 takes a token's type for one more word.
  if (given.contains("position_ids") && folder.type().ends_with("roberta"))
    fail("position_ids must be left out for this model; an ONNX export takes any");
  if (given.contains("token_type_ids") && folder.type() == "gpt2")
    fail("token_type_ids must be left out for this model; an ONNX export takes any");
  for (Index token = 0; token < std::ssize(given["position_ids"]); ++token) {
    if (given["position_ids"][token] != static_cast<double>(token))
      fail("position_ids must count from 0; an ONNX export takes any");
  }
  if (!given.contains("token_type_ids") || folder.type() == "distilbert") return;
  const auto first = leading_run(given["token_type_ids"], 0, 1);
  if (first == std::ssize(input.ids)) return;
  if (!(first > 0)) fail("token_type_ids must be zeros and then ones; an ONNX export takes any");
  if (!folder.gives_token_types()) fail("token_type_ids has ones, but this model's tokenizer gives no token types");
  input.second = first;
}

}  // namespace

void check_read(Index token, const std::vector<Index>& ids, const Constants& constants) {
  if (token >= std::ssize(ids))
    fail("--read ", token, " is past the end: the sentence has tokens 0 to ", ids.size() - 1);
  if (is_hidden(token, constants)) fail("--read ", token, " is a token that attention_mask hides");
}

Input input_of_ids(std::vector<Index> ids, Constants constants, const Model& model, const InputForm& form) {
  Input input{.values = {{1}, {}}, .constants = std::move(constants), .ids = std::move(ids)};
  if (!model.sentences) absorb_constants(input, *model.folder);
  for (Index token = 0; token < std::ssize(input.ids); ++token) {
    if (!is_hidden(token, input.constants)) input.words.push_back(token);
  }
  if (input.words.empty()) fail("attention_mask hides every token");
  embed_ids(input, form);
  return input;
}

std::vector<Index> ids_in(const std::vector<double>& numbers) {
  constexpr double largest_id = 0x1p31;
  std::vector<Index> ids;
  for (const double number : numbers) {
    if (number != std::floor(number) || std::abs(number) > largest_id)
      fail("it holds ", number, ", which is not a token id");
    ids.push_back(static_cast<Index>(number));
  }
  return ids;
}

void add_synonyms(Input& input, const IdSynonyms& synonyms) {
  const auto tokens_of = [](const std::vector<Index>& ids) {
    Tokens tokens;
    for (const Index id : ids) tokens.push_back({std::to_string(id), id});
    return tokens;
  };
  for (Index position = 0; position < std::ssize(input.ids); ++position) {
    if (position == input.second) input.rewordings.start_second();
    input.rewordings.add_word(tokens_of({input.ids[position]}));
  }
  for (const auto& [position, runs] : synonyms) {
    if (std::ranges::count(input.words, position) == 0)
      fail("synonyms: the sentence shows no token at position ", position);
    for (const std::vector<Index>& run : runs) {
      if (run.size() != 1 && !input.constants.empty())
        fail("synonyms: beside a mask or token types, each must be one token, since those would have to move too");
      input.rewordings.add_synonym(position, position + 1, tokens_of(run));
    }
  }
}

}  // namespace runtime
