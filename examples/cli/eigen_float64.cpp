// The float64 engine and the reference share this file because they share nearly all their code.

#include <deept/backend/eigen.hpp>

#include "network_engine.hpp"

namespace cli {
namespace {

using Float64 = deept::EigenBackend<double>;

template <class N>
class NetworkReference final : public Reference {
  static constexpr bool reads_text = std::same_as<N, deept::Bert<Float64>>;

 public:
  explicit NetworkReference(N network) : network_(std::move(network)) {}

  std::unique_ptr<Engine> engine(const Settings& settings) const override {
    return std::make_unique<NetworkEngine<N>>(network_, settings);
  }

  Index classes() const override {
    if constexpr (std::same_as<N, deept::Mlp<Float64>>) {
      return network_.layers.back().bias.size();
    } else if constexpr (std::same_as<N, GraphNetwork<Float64>>) {
      return network_.graph.output_shape().size();
    } else {
      return network_.classifier.bias.size();
    }
  }

  Index width() const override {
    if constexpr (requires { network_.position_embeddings; }) return network_.position_embeddings.shape().columns();
    if constexpr (std::same_as<N, GraphNetwork<Float64>>) return network_.graph.attention_width();
    return 0;
  }

  std::optional<deept::Shape> image_shape() const override {
    if constexpr (reads_text) {
      return std::nullopt;
    } else if constexpr (std::same_as<N, GraphNetwork<Float64>>) {
      return as_image(network_.graph.input_shape());
    } else {
      return network_.pixels.mean.shape();
    }
  }

  deept::Substitutions embed(const std::vector<std::vector<Index>>& ids, std::optional<Index> second) const override {
    if constexpr (reads_text) {
      return deept::substitutions(network_, ids, second);
    } else {
      fail("this model takes images, not text");
    }
  }

  bool is_misclassified(const Values& input, Index label) const override {
    return deept::is_misclassified(network_, {input.shape, input.numbers}, label);
  }

  std::optional<deept::Counterexample> attack(const Values& input, const deept::Perturbation& perturbation,
                                              double radius, Index label) const override {
    return deept::attack(network_, {input.shape, input.numbers}, perturbation, radius, label);
  }

  std::optional<deept::Counterexample> nearest_attack(const Values& input, const deept::Perturbation& perturbation,
                                                      double start, Index label) const override {
    return deept::nearest_attack(network_, {input.shape, input.numbers}, perturbation, start, label);
  }

  std::optional<deept::SubstitutionCounterexample> attack(const deept::Substitutions& set, Index label) const override {
    return deept::attack(network_, set, label);
  }

  deept::Enumeration enumerate(const deept::Substitutions& set, Index label) const override {
    return deept::enumerate(network_, set, label);
  }

  deept::SubstitutionDecision decide(const deept::Substitutions& set, Index label, const Engine& engine,
                                     double seconds) const override {
    return deept::decide(
        network_, set, label, [&](const deept::Substitutions& part) { return engine.certify(part, label); }, seconds);
  }

 private:
  N network_;
};

}  // namespace

std::unique_ptr<Reference> load_reference(const Model& model) {
  return load_as<Float64, Reference, NetworkReference>(model);
}

}  // namespace cli
