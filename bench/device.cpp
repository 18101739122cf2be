// Times a whole radius search on the Thrust backend for each BERT folder given and for a model of DistilBERT's
// shape, beside the device's own ceilings.

#include <chrono>
#include <cstdio>

#include <deept/backend/thrust.hpp>
#include <deept/io/bert_model.hpp>
#include <deept/verify/policy.hpp>

#include "counting.hpp"
#include "random_bert.hpp"

namespace bench {

using B = Counting<deept::ThrustBackend<float>>;
using Z = deept::MultiNormZonotope<B, deept::L2>;

struct Timing {
  double seconds;
  double gflops;
  double gigabytes_a_second;
};

/// The second of two runs, so that start-up and the pool's first allocations are left out.
template <class Run>
Timing timed(Run run) {
  const Work work = B::work_of(run);
  const auto start = std::chrono::steady_clock::now();
  run();
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return {seconds, work.operations / seconds / 1e9, work.bytes / seconds / 1e9};
}

void run(int argc, char** argv) {
  // Reading one entry of each result waits for the device.
  const bool on_gpu = B::tile_size == deept::detail::gpu_tile_size;
  const Index side = on_gpu ? 8192 : 1024;
  const auto square = deept::Tensor<B>::constant({side, side}, 1);
  const Z matrix = Z::point(square);
  const double gemm = timed([&] { return linear(matrix, square).centre()[0]; }).gflops;
  const double memory =
      timed([&] { return (matrix * square).centre()[0]; }).gigabytes_a_second * 1.5;  // it reads two arrays
  std::printf("Ceilings, as measured: %.0f GFLOP/s in a float32 matrix product, %.0f GB/s in a streaming kernel\n\n",
              gemm, memory);

  std::printf(
      "| Model | Tokens | l2 radius | Passes | Seconds | GFLOP/s | Share | GB/s | Share "
      "|\n|---|---|---|---|---|---|---|---|---|\n");
  const auto search = [&](const char* name, const deept::Bert<B>& model, const deept::Tensor<B>& input,
                          const deept::Policy& policy) {
    const Index label = predict(model, input).label;
    deept::CertifiedRadius found;
    const Timing t = timed([&] {
      found = certified_radius(model, input, {deept::NormKind::l2, 1}, label, policy.schedule, policy.search);
    });
    std::printf("| %s | %td | %.4g | %d | %.3f | %.0f | %.0f%% | %.0f | %.0f%% |\n", name, input.shape()[0],
                found.radius, found.passes, t.seconds, t.gflops, 100 * t.gflops / gemm, t.gigabytes_a_second,
                100 * t.gigabytes_a_second / memory);
  };
  for (int i = 1; i < argc; ++i) {
    const auto folder = deept::ModelFolder::read(argv[i]);
    const auto model = deept::load_bert<B>(folder);
    const auto tokenizer = folder.tokenizer();
    auto pieces =
        tokenizer.tokenize("the movie is well shot and very tragic , and one to think about after the credits roll .");
    pieces.resize(on_gpu ? 18 : 2, ".");  // a rehearsal takes the same steps, quickly
    const auto input = embed(model, token_ids(tokenizer, pieces));
    search(argv[i], model, input, policy_for(input.shape()[1], deept::NormKind::l2, deept::Method::fast));
  }

  BertShape shape = distilbert_shape;
  if (!on_gpu) shape = {2, 264, 12, 48, shape.norm, shape.activation};
  const auto wide = random_bert<B>(shape, on_gpu ? 10 : 3);
  search("DistilBERT's shape, `tight`", wide, wide.word_embeddings, policy_for(shape.width, deept::NormKind::l2));
}

}  // namespace bench

int main(int argc, char** argv) try { bench::run(argc, argv); } catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
