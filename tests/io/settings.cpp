#include <deept/io/folders/settings.hpp>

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

using Step = std::pair<double, double>;

/// The mean and deviation of the first pixel of a 3 x 2 x 2 image. Both settings are JSON without the braces.
Step pixel_step(const std::string& config, const std::string& processor) {
  const TempDir dir;
  dir.write("config.json", '{' + config + '}');
  dir.write("preprocessor_config.json", '{' + processor + '}');
  const auto step = load_pixel_normalisation<EigenBackend<double>>(ModelFolder::without_weights(dir.path()), {3, 2, 2});
  return {step.mean.values()[0], step.deviation.values()[0]};
}

}  // namespace

TEST_CASE("a config may hold notes, nulls and what Hugging Face saves", "[io]") {
  CHECK(outcome("mlp", "config.json", R"("_note": "mine", "dropout": null, "input_size": 4.0)") == "loaded");
  CHECK(outcome("bert", "config.json", R"("architectures": ["BertForSequenceClassification"], "use_cache": true,
      "hidden_dropout_prob": 0.1, "is_decoder": false, "torch_dtype": "float32", "pruned_heads": {})") == "loaded");
  CHECK(outcome("bert", "config.json", R"("dtype": "bfloat16")") == "loaded");  // which holds its weights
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
                 R"("auto_map": {"AutoModel": "own.Model"})", R"("architectures": ["BertForQuestionAnswering"])",
                 R"("is_encoder_decoder": true)", R"("pruned_heads": {"0": [1]})"});
  check_refused("distilbert", "config.json",
                {R"("hidden_size": 2)", R"("layer_norm_eps": 1e-5)", R"("activation": "mish")", R"("n_heads": 3)",
                 R"("architectures": ["DistilBertForMultipleChoice"])"});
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
      {R"("mean": [0.5])", R"("size": {"height": 2, "width": 3})", R"("size": "2")",
       R"("crop_size": 1, "do_center_crop": true)", R"("crop_pct": 0.875)", R"("do_pad": true)",
       R"("do_flip_channel_order": true)", R"("data_format": "channels_last")", R"("image_mean": 1e60, "image_std": 1)",
       R"("image_std": 1e-60, "image_mean": 0)", R"("image_std": 0, "image_mean": 0)"});
}

TEST_CASE("deept's own formats get none of Hugging Face's defaults", "[io]") {
  const std::string file = "preprocessor_config.json";
  check_refused("mlp", file, {R"("do_rescale": false)", R"("rescale_factor": 1)", R"("crop_size": 1)"});
  CHECK(contains(outcome("mlp", file, R"("image_processor_type": "ViTImageProcessor")"), "has no 'image_mean'"));
  CHECK(pixel_step(R"("model_type": "mlp")", R"("image_mean": 2, "image_std": 4, "do_normalize": null)") == Step{2, 4});
}

TEST_CASE("the type of a model in another format picks its image processor", "[io]") {
  CHECK(pixel_step(R"("model_type": "swin")", R"("size": 2)") == Step{0.5, 0.5});
  CHECK(pixel_step(R"("model_type": "levit")", R"("do_resize": null, "crop_size": 2)") == Step{0.485, 0.229});
  CHECK(pixel_step("", R"("size": 2)") == Step{0, 1});
  CHECK(pixel_step("", R"("do_rescale": false)") == Step{0, 1 / 255.0});
  for (const auto& [type, settings, cause] : {std::tuple{"swin", "", "has no 'size'"},
                                              {"resnet", R"("size": 2)", "'do_resize' false"},
                                              {"efficientnet", R"("size": 2)", "'image_processor_type'"}}) {
    const std::string config = R"("model_type": ")" + std::string(type) + '"', processor = settings;
    CHECK(contains(message_of<FileError>([&] { pixel_step(config, processor); }), cause));
  }
}

TEST_CASE("a pair gets token types only from a tokenizer that gives them", "[io]") {
  const auto gives = [](const std::string& config, const std::string& settings) {
    const TempDir dir;
    dir.write("tokenizer.json", tiny_tokenizer);
    if (!config.empty()) dir.write("config.json", '{' + config + '}');
    if (!settings.empty()) dir.write("tokenizer_config.json", '{' + settings + '}');
    return ModelFolder::without_weights(dir.path()).gives_token_types();
  };
  CHECK(gives("", ""));
  CHECK(gives(R"("model_type": "electra")", ""));
  CHECK_FALSE(gives(R"("model_type": "llama")", ""));
  CHECK_FALSE(gives(R"("tokenizer_class": "DistilBertTokenizer")", ""));
  CHECK_FALSE(gives("", R"("model_input_names": ["input_ids"])"));
  CHECK(gives("", R"("tokenizer_class": "MyTokenizer", "model_input_names": ["input_ids", "token_type_ids"])"));
  CHECK(contains(message_of<FileError>([&] { gives("", R"("tokenizer_class": "MyTokenizer")"); }), "'MyTokenizer'"));
  CHECK(contains(message_of<FileError>([&] { gives(R"("model_type": "funnel")", ""); }), "'tokenizer_class'"));
}

TEST_CASE("a BERT beside an unknown tokenizer embeds single sentences only", "[io]") {
  const TinyModel tiny = tiny_models().at("bert");
  const TempDir dir;
  dir.write("config.json", tiny.config.dump());
  dir.write("model.safetensors", tiny.weights);
  dir.write("tokenizer_config.json", R"({"tokenizer_class": "MyTokenizer"})");
  const auto model = load_bert<EigenBackend<float>>(ModelFolder::read(dir.path()));
  CHECK(embed(model, {1, 3, 2}).size() == 6);
  CHECK_THROWS_AS(embed(model, {1, 3, 2}, 2), ArgumentError);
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
