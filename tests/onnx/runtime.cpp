// The models of make.py, against what onnxruntime computed.

#include <fstream>
#include <iterator>
#include <sstream>

#include <deept/io/onnx.hpp>
#include <deept/verify/certify.hpp>

#include "support/zonotopes.hpp"

namespace deept::test {

const std::filesystem::path onnx_models = DEEPT_ONNX_MODELS;

struct Recorded {
  explicit Recorded(std::filesystem::path path) : model(path) {
    std::ifstream file(path.replace_extension("txt"));
    for (std::string line; std::getline(file, line);) {
      std::istringstream numbers(line);
      lines.emplace_back(std::istream_iterator<double>(numbers), std::istream_iterator<double>());
    }
    REQUIRE(lines.size() >= 3);
  }

  std::vector<Index> ids() const { return {lines[1].begin(), lines[1].end()}; }
  GraphSpec graph() const { return model.takes_tokens() ? model.sentence_graph(ids()) : model.graph(); }
  Tensor64 input() const {
    return model.takes_tokens() ? Tensor64(model.word_vectors(ids())) : Tensor64({std::ssize(lines[1])}, lines[1]);
  }

  OnnxModel model;
  std::vector<std::vector<double>> lines;
};

template <class Check>
void for_each_recorded(Check check) {
  int count = 0;
  for (const auto& entry : std::filesystem::directory_iterator(onnx_models)) {
    if (entry.path().extension() != ".onnx") continue;
    CAPTURE(entry.path().filename());
    check(Recorded(entry.path()));
    ++count;
  }
  CHECK(count >= 60);
}

TEST_CASE("the manual's ONNX snippet bounds what onnxruntime computed", "[onnx]") {
  using Z = Z2;
  const auto path = onnx_models / "cnn-script-11.onnx";
  const Recorded recorded(path);
  const Tensor64 image = recorded.input();

  const auto graph = deept::load_onnx<deept::EigenBackend<double>>(path);
  const auto logits = propagate(graph, Z::ball(image, 0.01));

  const auto [lower, upper] = bounds(logits);
  CHECK((lower[0] < recorded.lines[2][0] && recorded.lines[2][0] < upper[0]));
}

TEST_CASE("imported models agree with onnxruntime, and their pieces are joined", "[onnx]") {
  for_each_recorded([](const Recorded& recorded) {
    const GraphSpec spec = recorded.graph();
    std::vector<double> fused(3);
    for (const auto& node : nodes_of(spec)) {
      const auto* activation = node.as<detail::op::Activate>();
      fused[0] += node.is<detail::op::Attend>();
      fused[1] += node.is<detail::op::Norm>() && !node.only_centres();
      if (activation == nullptr) continue;
      for (const Activation gated : {Activation::gelu, Activation::gelu_tanh, Activation::silu})
        fused[2] += activation->kind == gated;
    }
    CHECK(fused == recorded.lines[0]);

    const Graph<Float64> graph(spec);
    const std::vector<double> logits = predict(graph, recorded.input()).logits;
    REQUIRE(logits.size() == recorded.lines[2].size());
    for (std::size_t e = 0; e < logits.size(); ++e) check_close(logits[e], recorded.lines[2][e], 5e-6);

    const auto ball = MultiNormZonotope<Rigorous<Float64>, LInf>::ball(recorded.input(), 1.0 / 128);
    const auto [lower, upper] = bounds(propagate(graph, ball));
    for (std::size_t line = 2; line < recorded.lines.size(); line += 2) {
      for (Index e = 0; e < lower.size(); ++e) {
        const double y = recorded.lines[line][e];
        CHECK((lower[e] - 5e-6 <= y && y <= upper[e] + 5e-6 && upper[e] - lower[e] < 2));
      }
    }
  });
}

TEST_CASE("backward passes through imported models follow their slopes", "[onnx]") {
  for_each_recorded([](const Recorded& recorded) {
    const Graph<Float64> graph(recorded.graph());
    const Tensor64 input = recorded.input();
    const Z2 x = deept::recorded(Z2::point(input)), y = reshape(propagate(graph, x), {graph.output_shape().size()});
    const Tensor64 slopes = gradient(slice(y, 0, 0, 1), x);
    std::mt19937 random(1);
    const Matrix step = random_matrix(input.shape().rows(), input.shape().columns(), random, 1e-7);
    const auto first = [&](const Matrix& at) { return predict(graph, Tensor64(at)).logits[0]; };
    const Matrix centre = to_matrix(input);
    check_close(to_matrix(slopes).cwiseProduct(step).sum(), (first(centre + step) - first(centre - step)) / 2, 1e-12);
  });
}

TEST_CASE("every spelling of a network gets the same margin, padded or not", "[onnx]") {
  const auto margin = [](const std::string& name) {
    const Recorded recorded(onnx_models / (name + ".onnx"));
    Schedule schedule;
    schedule.rigorous = true;
    schedule.narrowings = 0;
    return certify(Graph<Float64>(recorded.graph()), recorded.input(), {NormKind::l2, 2}, 0.1, 0, schedule).margin;
  };
  const double fused = margin("bert-export-23");
  for (const char* name : {"bert_eager-script-11", "bert-script-14", "bert_padded-script-17", "bert_padded-export-18"})
    check_close(margin(name), fused, 1e-5);
}

TEST_CASE("the graphs of all sentences share their matrices", "[onnx]") {
  for (const char* name : {"bert-script-14.onnx", "bert_padded-export-18.onnx"}) {
    const OnnxModel model(onnx_models / name);
    const auto matrices_for = [&](const std::vector<Index>& ids) {
      const Graph<Float64> graph(model.sentence_graph(ids));
      std::vector<detail::Buffer<Float64>> matrices;
      for (const auto& node : nodes_of(graph)) {
        if (node.is<detail::op::Linear, detail::op::GeluLinear>()) matrices.push_back(node.weight);
      }
      return matrices;
    };
    const auto first = matrices_for({2, 5, 3}), second = matrices_for({2, 6, 7, 3});
    REQUIRE((first.size() > 2 && first.size() == second.size()));
    for (std::size_t k = 0; k < first.size(); ++k) CHECK(first[k].data() == second[k].data());
  }
}

TEST_CASE("a sentence must suit its model", "[onnx]") {
  const OnnxModel open(onnx_models / "bert-script-14.onnx"), fixed(onnx_models / "bert_padded-export-18.onnx");
  CHECK((!open.fixed_length() && open.only_looks_up_ids()));
  CHECK(fixed.fixed_length() == 7);
  CHECK(open.sentence_graph({2, 5, 3}).input_shape() == Shape{3, 8});
  const auto refused = [](const OnnxModel& model, const std::vector<Index>& ids, const std::string& part) {
    const std::string message = message_of<FileError>([&] { model.sentence_graph(ids); });
    CAPTURE(message);
    CHECK(contains(message, part));
  };
  refused(fixed, std::vector<Index>(8, 5), "has 8 tokens, but the model takes 7");
  refused(open, std::vector<Index>(13, 5), "node");
  refused(open, {2, 12}, "outside the vocabulary");
  refused(open, {}, "has 0 tokens");
  CHECK(contains(message_of<FileError>([&] { open.graph(); }), "needs a sentence"));
}

}  // namespace deept::test
