#pragma once

#include <utility>

#include <deept/io/folders/weight_reader.hpp>
#include <deept/networks/decoder_head.hpp>

namespace deept::detail {

/// What follows a decoder's last `norm`. GPT-2 and Llama differ in a name and a default.
template <Backend B>
DecoderHead<B> read_decoder_head(WeightReader<B>& reader, const ModelFolder& folder, LayerNorm<B> norm,
                                 const Tensor<B>& words) {
  const bool is_gpt2 = folder.type() == "gpt2";
  const Index features = words.shape().columns();
  if (folder.head() == Head::next_token) return {std::move(norm), reader.word_classifier("lm_head", words, is_gpt2)};
  if (folder.head() == Head::token)
    return {std::move(norm), reader.classifier(is_gpt2 ? "classifier" : "score", features)};
  DecoderHead<B> head{std::move(norm), reader.classifier("score", features, false)};
  if (reader.config().has("pad_token_id")) head.padding_id = reader.config().id("pad_token_id");
  return head;
}

}  // namespace deept::detail
