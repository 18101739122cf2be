// The float64 engine and the reference share this file because they share nearly all their code.

#include <deept/backend/eigen.hpp>

#include "../fail.hpp"
#include "network_engine.hpp"

namespace runtime {

extern template deept::AnyModel<deept::EigenBackend<float>> load_model(const Model&);

namespace {

using Float64 = deept::EigenBackend<double>;

class NetworkReference final : public Reference {
 public:
  explicit NetworkReference(deept::AnyModel<Float64> model) : model_(std::move(model)) {}

  std::unique_ptr<Engine> engine(const Model& model, const Request& request) const override {
    return float64_engine<deept::EigenBackend<float>>(network_, model, request);
  }

  std::unique_ptr<Reference> reading(Index token) const override {
    deept::AnyModel<Float64> other = model_;
    other.network = model_.reading(token);
    return std::make_unique<NetworkReference>(std::move(other));
  }

  Index classes() const override { return model_.classes; }
  Index width() const override { return model_.width; }
  std::optional<deept::Shape> image_shape() const override { return model_.image_shape; }

  deept::Substitutions embed(const std::vector<std::vector<Index>>& ids, std::optional<Index> second) const override {
    if (!model_.embed) fail("this model takes images, not text");
    return model_.embed(ids, second);
  }

  bool is_misclassified(const Values& input, const deept::Claim& claim) const override {
    return deept::is_misclassified(network_, {input.shape, input.numbers}, claim);
  }

  deept::Claim stays_within(const Values& input, double distance) const override {
    return deept::stays_within(network_, {input.shape, input.numbers}, distance);
  }

  deept::OutputRanges attack_outputs(const Values& input, const deept::Perturbation& perturbation,
                                     double radius) const override {
    return deept::attack_outputs(network_, {input.shape, input.numbers}, perturbation, radius);
  }

  std::optional<deept::Counterexample> attack(const Values& input, const deept::Perturbation& perturbation,
                                              double radius, const deept::Claim& claim) const override {
    return deept::attack(network_, {input.shape, input.numbers}, perturbation, radius, claim);
  }

  std::optional<deept::Counterexample> nearest_attack(const Values& input, const deept::Perturbation& perturbation,
                                                      double start, const deept::Claim& claim) const override {
    return deept::nearest_attack(network_, {input.shape, input.numbers}, perturbation, start, claim);
  }

  std::optional<deept::SubstitutionCounterexample> attack(const deept::Substitutions& set,
                                                          const deept::Claim& claim) const override {
    return deept::attack(network_, set, claim);
  }

  deept::Enumeration enumerate(const deept::Substitutions& set, const deept::Claim& claim) const override {
    return deept::enumerate(network_, set, claim);
  }

  deept::SubstitutionDecision decide(const deept::Substitutions& set, const deept::Claim& claim, const Engine& engine,
                                     double seconds) const override {
    return deept::decide(
        network_, set, claim, [&](const deept::Substitutions& part) { return engine.certify(part, claim); }, seconds);
  }

 private:
  deept::AnyModel<Float64> model_;
  deept::AnyNetwork<Float64> network_ = model_.network;
};

}  // namespace

std::unique_ptr<Reference> load_reference(const Model& model) {
  return std::make_unique<NetworkReference>(load_model<Float64>(model));
}

}  // namespace runtime
