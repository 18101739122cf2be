#include <deept/io/settings.hpp>

#include <deept/backend/eigen.hpp>
#include <deept/io/bert_model.hpp>
#include <deept/io/mlp_model.hpp>
#include <deept/io/vit_model.hpp>

#include "io/models.hpp"
#include "support/catch.hpp"

namespace deept::test::settings_tests {
namespace {

/// The refusal of a tiny model whose `file` gains `settings`, which are JSON without the braces; or "loaded".
std::string outcome(const std::string& type, const std::string& file, const std::string& settings) {
  using B = EigenBackend<float>;
  const TinyModel model = tiny_models().at(type);
  const TempDir dir;
  dir.write("config.json", model.config.dump());
  dir.write("model.safetensors", model.weights);
  dir.write("vocab.txt", tiny_vocabulary);
  nlohmann::json json = file == "config.json" ? model.config : nlohmann::json::object();
  json.update(nlohmann::json::parse('{' + settings + '}'));
  dir.write(file, json.dump());
  try {
    const auto folder = ModelFolder::read(dir.path());
    if (folder.type() == "mlp") load_mlp<B>(folder);
    if (folder.type() == "vit") load_vit<B>(folder);
    if (folder.type().ends_with("bert")) load_bert<B>(folder);
    if (folder.type().ends_with("bert")) folder.tokenizer();
  } catch (const FileError& error) {
    return error.what();
  }
  return "loaded";
}

/// Each of `cases` must be refused with the file's name and its own first key.
void check_refused(const std::string& type, const std::string& file, const std::vector<std::string>& cases) {
  for (const std::string& settings : cases) {
    const std::string message = outcome(type, file, settings);
    CAPTURE(type, settings, message);
    CHECK(contains(message, file + ": "));
    CHECK(contains(message, '\'' + settings.substr(1, settings.find('"', 1) - 1) + '\''));
  }
}

}  // namespace

TEST_CASE("a config may hold notes, nulls and what Hugging Face saves", "[io]") {
  CHECK(outcome("mlp", "config.json", R"("_note": "mine", "dropout": null, "input_size": 4.0)") == "loaded");
  CHECK(outcome("bert", "config.json", R"("architectures": ["BertForSequenceClassification"], "use_cache": true,
      "hidden_dropout_prob": 0.1, "is_decoder": false, "torch_dtype": "float32", "pruned_heads": {})") == "loaded");
  CHECK(outcome("distilbert", "config.json", R"("activation": "gelu_new", "tie_weights_": true)") == "loaded");
  CHECK(outcome("vit", "config.json", R"("encoder_stride": 16, "pooler_act": "tanh", "qkv_bias": true)") == "loaded");
}

TEST_CASE("a config setting that is unknown or not implemented is refused", "[io]") {
  check_refused("mlp", "config.json",
                {R"("activation": "tanh")", R"("Hidden_Act": "gelu")", R"("layer_norm": "no_var")", R"("": 1)",
                 R"("id2label num_labels": 1)", R"("input_size": 4.5)", R"("model_type": null)",
                 R"("problem_type": "regression")"});
  check_refused("bert", "config.json",
                {R"("layernorm": "no_var")", R"("is_causal": true)", R"("quantization_config": {})",
                 R"("auto_map": {"AutoModel": "own.Model"})", R"("architectures": ["BertForTokenClassification"])",
                 R"("is_encoder_decoder": true)", R"("pruned_heads": {"0": [1]})"});
  check_refused("distilbert", "config.json",
                {R"("hidden_size": 2)", R"("layer_norm_eps": 1e-5)", R"("activation": "mish")", R"("n_heads": 3)",
                 R"("architectures": ["DistilBertForMaskedLM"])"});
  check_refused("vit", "config.json",
                {R"("position_embedding_type": "rotary")", R"("is_decoder": true)", R"("image_size": 8193)",
                 R"("image_size": [2, 2, 2])", R"("patch_size": [1, 2])"});
}

TEST_CASE("a preprocessor may only scale and normalise", "[io]") {
  const std::string type = GENERATE("mlp", "vit"), file = "preprocessor_config.json";
  for (const char* settings :
       {R"("size": 2, "crop_size": [2, 2])", R"("size": {"shortest_edge": 2})", R"("do_resize": false, "size": 224)",
        R"("do_resize": true, "size": {"height": 2, "width": 2}, "resample": 2, "image_mean": [0.5], "image_std": 0.5,
           "do_rescale": true, "rescale_factor": 0.00392156862745098, "image_processor_type": "ViTImageProcessor")"}) {
    CHECK(outcome(type, file, settings) == "loaded");
  }
  check_refused(
      type, file,
      {R"("mean": [0.5])", R"("size": {"height": 2, "width": 3})", R"("size": "2")", R"("crop_size": 1)",
       R"("crop_pct": 0.875)", R"("do_pad": true)", R"("do_flip_channel_order": true)", R"("do_rescale": false)",
       R"("rescale_factor": 1)", R"("data_format": "channels_last")", R"("image_mean": 1e60, "image_std": 1)",
       R"("image_std": 1e-60, "image_mean": 0)", R"("image_std": 0, "image_mean": 0)"});
  CHECK(contains(outcome(type, file, R"("image_processor_type": "ViTImageProcessor")"), "has no 'image_mean'"));
}

TEST_CASE("a tokenizer must be BERT's own", "[io]") {
  CHECK(outcome("bert", "tokenizer_config.json", R"("do_lower_case": false, "tokenizer_class": "BertTokenizerFast",
      "unk_token": {"content": "[UNK]"}, "mask_token": "[MASK]", "model_max_length": 1e30, "extra_special_tokens": {},
      "added_tokens_decoder": {"1": {"content": "[CLS]", "special": true}})") == "loaded");
  check_refused(
      "bert", "tokenizer_config.json",
      {R"("lowercase": false)", R"("tokenize_chinese_chars": false)", R"("do_basic_tokenize": false)",
       R"("never_split": ["a-b"])", R"("split_special_tokens": true)", R"("tokenizer_class": "BertJapaneseTokenizer")",
       R"("cls_token": "<s>")", R"("added_tokens_decoder": {"3": {"content": "a"}})",
       R"("added_tokens_decoder": {"2": {"content": "[CLS]"}})"});
  check_refused("bert", "special_tokens_map.json", {R"("additional_special_tokens": ["[E1]"])"});
  check_refused("bert", "added_tokens.json", {R"("covid": 4)"});
}

}  // namespace deept::test::settings_tests
