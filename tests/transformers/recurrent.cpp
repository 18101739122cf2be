#include <deept/transformers/recurrent.hpp>

#include "support/plain.hpp"
#include "support/soundness.hpp"

namespace deept::test {

/// PyTorch's equations, with two hidden units. One gate makes an RNN, three a GRU and four an LSTM.
inline Matrix recur(const Matrix& x, const plain::Linear& input, const plain::Linear& hidden, Index gates) {
  using Pair = Eigen::Array<double, 1, 2>;
  const auto sigmoid = [](const Pair& a) -> Pair { return 1 / (1 + (-a).exp()); };
  Pair h = Pair::Zero(), c = h;
  Matrix states(x.rows(), 2);
  for (Index t = 0; t < x.rows(); ++t) {
    const Matrix a = input(x.row(t)), b = hidden(h.matrix());
    const auto part = [](const Matrix& all, Index k) -> Pair { return all.middleCols(2 * k, 2); };
    const auto gate = [&](Index k) { return sigmoid(part(a + b, k)); };
    if (gates == 1) h = part(a + b, 0).tanh();
    if (gates == 3) h = (1 - gate(1)) * (part(a, 2) + gate(0) * part(b, 2)).tanh() + gate(1) * h;
    if (gates == 4) {
      c = gate(1) * c + gate(0) * part(a + b, 2).tanh();
      h = gate(3) * c.tanh();
    }
    states.row(t) = h;
  }
  return states;
}

TEMPLATE_LIST_TEST_CASE("recurrent layers are sound", "[transformers]", Zonotopes) {
  using Z = TestType;
  std::mt19937 random(1);
  for (const Index gates : {1, 3, 4}) {
    CAPTURE(gates);
    const plain::Linear input(2 * gates, 4, random), hidden(2 * gates, 2, random);
    const Recurrent<BackendOf<Z>> layer{input.on<BackendOf<Z>>(), hidden.on<BackendOf<Z>>()};
    check_sound<Z>([&](const Z& x) { return gates == 1   ? rnn(x, layer)
                                            : gates == 3 ? gru(x, layer)
                                                         : lstm(x, layer); },
                   [&](const Matrix& x) { return recur(x, input, hidden, gates); }, {.widths = {0, 1e-4, 0.6}});
  }
}

TEST_CASE("a recurrence of ReLUs that stay on is exact, and one of gates is to first order", "[transformers]") {
  const Recurrent<Float64> halving{{Tensor64({1, 1}, {1}), Tensor64({1}, {0})},
                                   {Tensor64({1, 1}, {-0.5}), Tensor64({1}, {0})}};
  const ZInf x = broadcast(intervals({{1, 2}}), {3, 1});
  check_bounds(rnn(x, halving, Activation::relu), 2, 0.75, 1.5);
  // At 0 every gate is a half, so one step gives x / 4 for an LSTM and x / 2 for a GRU.
  const auto ones = [](Index gates) {
    const Linear<Float64> layer{Tensor64::constant({gates, 1}, 1), Tensor64::constant({gates}, 0)};
    return Recurrent<Float64>{layer, layer};
  };
  const ZInf small = reshape(intervals({{-1e-4, 1e-4}}), {1, 1});
  check_bounds(lstm(small, ones(4)), 0, -0.25e-4, 0.25e-4, 1e-8);
  check_bounds(gru(small, ones(3)), 0, -0.5e-4, 0.5e-4, 1e-8);
  check_refused([&] { return lstm(x, halving); }, "4 gates");
}

}  // namespace deept::test
