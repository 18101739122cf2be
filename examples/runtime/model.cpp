#include "model.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include <deept/io/model_folder.hpp>

#include "fail.hpp"
#include "onnx_model.hpp"

namespace runtime {
namespace {

/// What a folder's text model takes of an array of ids and those beside it.
std::vector<NamedInput> inputs_beside_ids(const Request& request) {
  const auto* ids = main_array(request, "input_ids");
  if (ids == nullptr || ids->empty() || ids->back() == 0) return {};
  std::vector<NamedInput> inputs{{"input_ids", {ids->back()}, true}};
  for (const char* name : {"attention_mask", "token_type_ids", "position_ids"}) {
    if (request.array_shapes.contains(name)) inputs.push_back({name, {ids->back()}, false});
  }
  return inputs;
}

Model read_folder(const Request& request) {
  if (request.float32_inference) fail("--inference needs an ONNX model, which fixes each step that a runtime rounds");
  if (request.output_name.value_or("logits") != "logits") fail("--output-name: this model's one output is 'logits'");
  Model model{.path = request.model,
              .folder = std::make_shared<const deept::ModelFolder>(deept::ModelFolder::read(request.model)),
              .weight_files = deept::ModelFolder::weight_files(request.model)};
  if (request.threshold) model.threshold = Threshold{*request.threshold};
  model.head = model.folder->head();
  if (model.head) model.inputs = inputs_beside_ids(request);
  if (model.head.value_or(deept::Head::sequence) != deept::Head::sequence) {
    model.read = request.read;
    model.predicts_tokens = model.head != deept::Head::token;
  } else if (request.read > 0) {
    fail("--read: this model has one row of logits for the whole input");
  }
  if (model.head == deept::Head::token && !model.read)
    fail(request.model, ": it has logits for each token; pick one with --read");
  return model;
}

}  // namespace

bool names_onnx(const std::string& path) {
  std::string name = path;
  for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  std::error_code missing;  // its reader says so
  return (name.ends_with(".onnx") || name.ends_with(".onnx.gz")) && !std::filesystem::is_directory(path, missing);
}

std::string weights_in(const std::string& path) { return deept::ModelFolder::onnx_file(path).value_or(path).string(); }

Model read_model(const Request& given) {
  Request request = given;
  if (!request.operators) request.model = weights_in(request.model);
  if (!request.operators && !names_onnx(request.model)) return read_folder(request);
  if (request.command == Command::lipschitz) fail("lipschitz needs a monDEQ, not an ONNX model");
  if (needs_mondeq(request)) fail("--method ", request.method, " needs a monDEQ, not an ONNX model");
  return read_onnx_model(request);
}

}  // namespace runtime
