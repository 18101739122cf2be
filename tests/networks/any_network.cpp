#include <deept/networks/any_network.hpp>
#include <deept/verify/certify.hpp>

#include "support/plain.hpp"

namespace deept::test {

TEST_CASE("a network of any kind gives the margins of the one that it holds", "[networks]") {
  std::mt19937 random(1);
  const Bert<Float64> bert = plain::Bert(2, LayerNormKind::mean_and_variance, random).on<Float64>();
  const AnyNetwork<Float64> any(bert);
  const Tensor64 input = random_matrix(3, 4, random);
  Schedule schedule;
  schedule.rigorous = GENERATE(false, true);
  for (const NormKind norm : all_norms)
    CHECK(certify(any, input, {norm, 1}, 0.01, 0, schedule).margin ==
          certify(bert, input, {norm, 1}, 0.01, 0, schedule).margin);
}

}  // namespace deept::test
