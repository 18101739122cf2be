#pragma once

#include <memory>
#include <optional>
#include <utility>

#include <deept/verify/policy.hpp>

#include "../engine.hpp"
#include "load_model.hpp"

namespace runtime {

/// On the backend `B`. A `scout` searches in float32 for the radii that this confirms.
template <deept::Backend B, deept::Backend Float32 = B>
class NetworkEngine final : public Engine {
  using N = deept::AnyNetwork<B>;
  using Scout = std::optional<deept::AnyNetwork<Float32>>;

 public:
  NetworkEngine(N network, Request request, Scout scout = {})
      : network_(std::move(network)), scout_(std::move(scout)), request_(std::move(request)) {
    request_.schedule.rigorous = request_.arithmetic == Arithmetic::rigorous;
  }

  deept::Prediction predict(const Values& input) const override {
    return deept::predict(network_, {input.shape, input.numbers});
  }

  deept::CertifiedMargin certify(const Values& input, const deept::Perturbation& perturbation,
                                 const deept::Claim& claim) const override {
    return deept::certify(network_, {input.shape, input.numbers}, perturbation, request_.radius, claim,
                          request_.schedule);
  }

  deept::CertifiedMargin certify(const deept::Substitutions& set, const deept::Claim& claim) const override {
    if constexpr (deept::Float64Network<N>) {
      if (request_.schedule.rigorous) return certify_in<deept::Rigorous<B>>(set, claim);
    }
    return certify_in<B>(set, claim);
  }

  deept::CertifiedRadius radius(const Values& input, const deept::Perturbation& perturbation, const deept::Claim& claim,
                                const deept::RadiusSearch& search) const override {
    if constexpr (deept::Float64Network<N>) {
      if (scout_) {
        return deept::scouted_radius(*scout_, network_, {input.shape, input.numbers}, perturbation, claim,
                                     request_.schedule, search);
      }
    }
    return deept::certified_radius(network_, {input.shape, input.numbers}, perturbation, claim, request_.schedule,
                                   search);
  }

  deept::OutputBounds bounds(const Values& input, const deept::Perturbation& perturbation) const override {
    return deept::output_bounds(network_, {input.shape, input.numbers}, perturbation, request_.radius,
                                request_.schedule);
  }

  std::vector<deept::Explanation> explain(const Values& input, const deept::Perturbation& perturbation,
                                          double radius) const override {
    return deept::visit_norm(perturbation.norm, [&]<deept::Norm P>(P) {
      return deept::explain(
          network_, deept::region<deept::MultiNormZonotope<B, P>>({input.shape, input.numbers}, perturbation, radius),
          request_.schedule);
    });
  }

  std::vector<deept::Explanation> explain(const deept::Substitutions& set) const override {
    return request_.box ? deept::explain(network_, set.box<B>(), request_.schedule)
                        : deept::explain(network_, set.hull<B>(), request_.schedule);
  }

 private:
  template <deept::Backend A>
  deept::CertifiedMargin certify_in(const deept::Substitutions& set, const deept::Claim& claim) const {
    const bool tight = request_.schedule.defaults.method == deept::Method::tight;
    const deept::Schedule& schedule = request_.schedule;
    if (request_.box) return deept::certify(network_, set.box<A>(), claim, schedule);
    deept::CertifiedMargin hull = deept::certify(network_, set.hull<A>(), claim, schedule);
    if (hull.margin > 0 || hull.timed_out || tight) return hull;
    // A word's ball is symmetric, so it can reach outside the box, and the paper's methods have no branching to
    // recover.
    deept::CertifiedMargin box = deept::certify(network_, set.box<A>(), claim, schedule);
    box.margin = std::max(hull.margin, box.margin);
    if (box.margin > -HUGE_VAL) box.unbounded_at.clear();
    box.passes += hull.passes;
    box.memory_limited = box.memory_limited || hull.memory_limited;
    return box;
  }

  N network_;
  Scout scout_;
  Request request_;
};

template <deept::Backend B>
std::unique_ptr<Engine> float32_engine(deept::AnyNetwork<B> network, const Request& request) {
  return std::make_unique<NetworkEngine<B>>(std::move(network), request);
}

/// `network` is `model` in float64.
template <deept::Backend Float32, deept::Backend B>
std::unique_ptr<Engine> float64_engine(deept::AnyNetwork<B> network, const Model& model, const Request& request) {
  std::optional<deept::AnyNetwork<Float32>> scout;
  try {
    if (request.command == Command::radius && request.arithmetic == Arithmetic::rigorous)
      scout = load_model<Float32>(model).network;
  } catch (const deept::FileError&) {
    scout = std::nullopt;  // float32 cannot hold the weights, so the whole search is rigorous
  }
  return std::make_unique<NetworkEngine<B, Float32>>(std::move(network), request, std::move(scout));
}

}  // namespace runtime
