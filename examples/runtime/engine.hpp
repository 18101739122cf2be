#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <deept/verify/output_bounds.hpp>
#include <deept/verify/substitution_branching.hpp>

#include "model.hpp"

namespace runtime {

/// An input in the form that a network takes: embeddings or pixels.
struct Values {
  deept::Shape shape;
  std::vector<double> numbers;
};

/// A model on one backend and in one arithmetic. Hiding those lets each be compiled alone, and by its own compiler.
class Engine {
 public:
  virtual ~Engine() = default;

  virtual deept::Prediction predict(const Values& input) const = 0;
  virtual deept::CertifiedMargin certify(const Values& input, const deept::Perturbation& perturbation,
                                         const deept::Claim& claim) const = 0;
  virtual deept::CertifiedMargin certify(const deept::Substitutions& set, const deept::Claim& claim) const = 0;
  virtual deept::CertifiedRadius radius(const Values& input, const deept::Perturbation& perturbation,
                                        const deept::Claim& claim, const deept::RadiusSearch& search) const = 0;
  virtual deept::OutputBounds bounds(const Values& input, const deept::Perturbation& perturbation) const = 0;
  virtual std::vector<deept::Explanation> explain(const Values& input, const deept::Perturbation& perturbation,
                                                  double radius) const = 0;
  virtual std::vector<deept::Explanation> explain(const deept::Substitutions& set) const = 0;
};

/// The model in float64 on the CPU, which prepares inputs and finds and confirms counterexamples.
class Reference : public InputForm {
 public:
  /// An engine on the same weights.
  virtual std::unique_ptr<Engine> engine(const Model& model, const Request& request) const = 0;
  /// A folder's text model on the same weights, classifying this token.
  virtual std::unique_ptr<Reference> reading(Index token) const = 0;
  virtual bool is_misclassified(const Values& input, const deept::Claim& claim) const = 0;
  virtual deept::Claim stays_within(const Values& input, double distance) const = 0;

  virtual deept::OutputRanges attack_outputs(const Values& input, const deept::Perturbation& perturbation,
                                             double radius) const = 0;
  virtual std::optional<deept::Counterexample> attack(const Values& input, const deept::Perturbation& perturbation,
                                                      double radius, const deept::Claim& claim) const = 0;
  virtual std::optional<deept::Counterexample> nearest_attack(const Values& input,
                                                              const deept::Perturbation& perturbation, double start,
                                                              const deept::Claim& claim) const = 0;
  virtual std::optional<deept::SubstitutionCounterexample> attack(const deept::Substitutions& set,
                                                                  const deept::Claim& claim) const = 0;
  virtual deept::Enumeration enumerate(const deept::Substitutions& set, const deept::Claim& claim) const = 0;
  /// Branches, with bounds from `engine`.
  virtual deept::SubstitutionDecision decide(const deept::Substitutions& set, const deept::Claim& claim,
                                             const Engine& engine, double seconds) const = 0;
};

std::unique_ptr<Reference> load_reference(const Model& model);
std::unique_ptr<Engine> load_eigen_float32(const Model& model, const Request& request);
std::unique_ptr<Engine> load_thrust(const Model& model, const Request& request);

/// Gives the calling thread GPU `number`, counting round those that it can see. Does nothing in a build without CUDA.
void use_gpu(int number);

}  // namespace runtime
