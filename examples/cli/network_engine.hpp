#pragma once

#include <memory>
#include <utility>

#include <deept/io/bert_model.hpp>
#include <deept/io/mlp_model.hpp>
#include <deept/io/mondeq_model.hpp>
#include <deept/io/vit_model.hpp>

#include "engine.hpp"
#include "fail.hpp"
#include "graph_network.hpp"

namespace cli {

/// Loads whichever network `model` holds, and hands it to `Wrapper`, an implementation of `Interface`.
template <deept::Backend B, class Interface, template <class> class Wrapper, class... Arguments>
std::unique_ptr<Interface> load_as(const Model& model, const Arguments&... arguments) {
  if (model.graph) return std::make_unique<Wrapper<GraphNetwork<B>>>(load_graph<B>(model), arguments...);
  const deept::ModelFolder& folder = *model.folder;
  const std::string type = folder.type();
  if (type == "bert" || type == "distilbert")
    return std::make_unique<Wrapper<deept::Bert<B>>>(deept::load_bert<B>(folder), arguments...);
  if (type == "vit") return std::make_unique<Wrapper<deept::Vit<B>>>(deept::load_vit<B>(folder), arguments...);
  if (type == "mlp") return std::make_unique<Wrapper<deept::Mlp<B>>>(deept::load_mlp<B>(folder), arguments...);
  if (type == "mondeq") return std::make_unique<Wrapper<deept::MonDeq<B>>>(deept::load_mondeq<B>(folder), arguments...);
  fail((folder.path() / "config.json").string(), ": 'model_type' is '", type,
       "', but must be bert, distilbert, vit, mlp or mondeq");
}

template <class N>
class NetworkEngine final : public Engine {
  using B = typename N::BackendType;

 public:
  NetworkEngine(N network, Settings settings) : network_(std::move(network)), settings_(std::move(settings)) {
    settings_.schedule.rigorous = settings_.arithmetic == Arithmetic::rigorous;
  }

  deept::Prediction predict(const Values& input) const override {
    return deept::predict(network_, {input.shape, input.numbers});
  }

  deept::CertifiedMargin certify(const Values& input, const deept::Perturbation& perturbation,
                                 Index label) const override {
    return deept::certify(network_, {input.shape, input.numbers}, perturbation, settings_.radius, label,
                          settings_.schedule);
  }

  deept::CertifiedMargin certify(const deept::Substitutions& set, Index label) const override {
    if constexpr (deept::Float64Network<N>) {
      if (settings_.schedule.rigorous) return certify_in<deept::Rigorous<B>>(set, label);
    }
    return certify_in<B>(set, label);
  }

  deept::CertifiedRadius radius(const Values& input, const deept::Perturbation& perturbation, Index label,
                                const deept::RadiusSearch& search) const override {
    return deept::certified_radius(network_, {input.shape, input.numbers}, perturbation, label, settings_.schedule,
                                   search);
  }

  deept::CertifiedRadius confirm(const Values& input, const deept::Perturbation& perturbation, Index label,
                                 const deept::CertifiedRadius& found,
                                 const deept::RadiusSearch& search) const override {
    if constexpr (deept::Float64Network<N>) {
      return deept::confirm_radius(network_, {input.shape, input.numbers}, perturbation, label, found,
                                   settings_.schedule, search);
    } else {
      fail("a float32 engine cannot confirm a radius");
    }
  }

  std::vector<deept::Explanation> explain(const Values& input, const deept::Perturbation& perturbation,
                                          double radius) const override {
    return deept::visit_norm(perturbation.norm, [&]<deept::Norm P>(P) {
      return deept::explain(
          network_, deept::region<deept::MultiNormZonotope<B, P>>({input.shape, input.numbers}, perturbation, radius),
          settings_.schedule);
    });
  }

  std::vector<deept::Explanation> explain(const deept::Substitutions& set) const override {
    return settings_.box ? deept::explain(network_, set.box<B>(), settings_.schedule)
                         : deept::explain(network_, set.hull<B>(), settings_.schedule);
  }

 private:
  template <deept::Backend A>
  deept::CertifiedMargin certify_in(const deept::Substitutions& set, Index label) const {
    const bool tight = settings_.schedule.defaults.method == deept::Method::tight;
    const deept::Schedule& schedule = settings_.schedule;
    if (settings_.box) return deept::certify(network_, set.box<A>(), label, schedule);
    const deept::CertifiedMargin hull = deept::certify(network_, set.hull<A>(), label, schedule);
    if (hull.margin > 0 || hull.timed_out || tight) return hull;
    // A word's ball is symmetric, so it can reach outside the box, and the paper's methods have no branching to
    // recover.
    deept::CertifiedMargin box = deept::certify(network_, set.box<A>(), label, schedule);
    box.margin = std::max(hull.margin, box.margin);
    if (box.margin > -HUGE_VAL) box.unbounded_at.clear();
    box.passes += hull.passes;
    box.memory_limited = box.memory_limited || hull.memory_limited;
    return box;
  }

  N network_;
  Settings settings_;
};

}  // namespace cli
