#include "../mondeq.hpp"

#include <cmath>

#include <deept/io/mondeq_model.hpp>
#include <deept/verify/mondeq.hpp>

#include "../fail.hpp"
#include "../stopwatch.hpp"

namespace runtime {
namespace {

deept::HostMonDeq load(const deept::ModelFolder& folder) {
  return deept::load_mondeq<deept::EigenBackend<double>>(folder);
}

void require_lipschitz_norm(const Request& request) {
  if (request.norm == deept::NormKind::l1) fail("a Lipschitz constant needs --norm 2 or --norm inf");
}

/// What `--method lipschitz` works out once, before any input.
struct LipschitzConstants {
  LipschitzConstants(const deept::HostMonDeq& model, deept::NormKind norm, double seconds)
      : closed_form(deept::closed_form_lipschitz_constant(model, norm)),
        whole(deept::lipschitz_constant(model, norm, seconds / 4)),
        by_closed_form(deept::MarginConstants::from_constant(model, norm, closed_form)),
        by_pairs(deept::MarginConstants::pairwise(model, norm, seconds * 3 / 4)) {}

  double closed_form, whole;
  deept::MarginConstants by_closed_form, by_pairs;
};

class HostMethod final : public MonDeqMethod {
 public:
  HostMethod(deept::HostMonDeq model, const Request& request)
      : model_(std::move(model)),
        request_(request),
        perturbation_(perturbation_of(request, request.positions)),
        seconds_(request.timeout.value_or(request.method == "tight" ? default_branching_seconds : HUGE_VAL)) {
    if (request.method != "lipschitz") return;
    require_lipschitz_norm(request);
    if (!request.scale.empty()) fail("--method lipschitz takes no --scale");
    constants_.emplace(model_, request.norm, seconds_);
  }

  void certify(const Values& input, Index label, Result& result) const override { run(input, label, seconds_, result); }

  /// A program stops once its sign is known, so the size of a margin says nothing of where the root is, and the search
  /// is given the sign alone. No pass may use more than an eighth of the time, since those near the root are slowest.
  deept::CertifiedRadius radius(const Values& input, Index label, deept::RadiusSearch search) const override {
    double margin = -HUGE_VAL;
    bool timed_out = false;
    const auto sign_at = [&](double radius) {
      Result pass;
      pass.radius = radius;
      run(input, label, seconds_ / 8, pass);
      timed_out = timed_out || pass.timed_out;
      if (pass.verdict != Verdict::certified) return -HUGE_VAL;
      margin = *pass.margin;
      return 1.0;
    };
    search.seconds = seconds_ * 7 / 8;
    const auto found = deept::search_radius(sign_at, search);
    return {found.radius, margin, found.passes, found.timed_out || timed_out};
  }

 private:
  void run(const Values& values, Index label, double seconds, Result& result) const {
    const Stopwatch watch;
    const deept::HostTensor input(values.shape, values.numbers);
    const double radius = *result.radius;
    result.passes = 1;
    if (constants_) {
      result.margin = constants_->by_pairs.lower_margin(input, label, radius);
      result.closed_form_margin = constants_->by_closed_form.lower_margin(input, label, radius);
      result.figures = {{"lipschitz", constants_->whole}, {"closed_form_lipschitz", constants_->closed_form}};
    } else if (request_.method == "sdp") {
      result.margins = deept::sdp_margins(model_, input, perturbation_, radius, label,
                                          {.converge = request_.converge, .seconds = seconds});
      result.margin = *std::min_element(result.margins.begin(), result.margins.end());
    } else if (request_.method == "ellipsoid") {
      const auto [least, closed_form] =
          deept::output_ellipsoids(model_, input, perturbation_, radius, {request_.converge, true, seconds});
      result.margin = deept::OutputEllipsoids{least, closed_form}.lower_margin(label);
      result.closed_form_margin = deept::OutputEllipsoids{closed_form, closed_form}.lower_margin(label);
      result.figures = {{"log_volume", least.log_volume()}, {"closed_form_log_volume", closed_form.log_volume()}};
    } else {
      const deept::MonDeqDecision decision = deept::decide(model_, input, perturbation_, radius, label, seconds);
      result.margin = decision.margin;
      result.passes = 1 + decision.programs;
      if (const auto& found = decision.counterexample)
        result.witness = {found->prediction, found->distance, found->input};
    }
    result.verdict = result.witness ? Verdict::falsified : result.margin > 0 ? Verdict::certified : Verdict::unknown;
    result.timed_out = result.verdict == Verdict::unknown && !constants_ && watch.seconds() >= seconds;
  }

  deept::HostMonDeq model_;
  Request request_;
  deept::Perturbation perturbation_;
  double seconds_;
  std::optional<LipschitzConstants> constants_;
};

}  // namespace

std::unique_ptr<MonDeqMethod> load_mondeq_method(const deept::ModelFolder& folder, const Request& request) {
  const bool is_mondeq = folder.type() == "mondeq";
  if (needs_mondeq(request) && !is_mondeq)
    fail("--method ", request.method, " needs a monDEQ, but the model's type is '", folder.type(), "'");
  const bool is_about_label = !asks_for_sizes(request) && !request.threshold && request.top.value_or(1) == 1;
  if (needs_mondeq(request) && !is_about_label)
    fail("--method ", request.method, " certifies only that the label stays first");
  if (!is_mondeq || request.command == Command::predict || !is_about_label) return nullptr;
  if (!needs_mondeq(request) && request.method != "tight") return nullptr;
  return std::make_unique<HostMethod>(load(folder), request);
}

LipschitzResult lipschitz_of(const deept::ModelFolder& folder, const Request& request) {
  if (folder.type() != "mondeq") fail("lipschitz needs a monDEQ, but the model's type is '", folder.type(), "'");
  require_lipschitz_norm(request);
  const deept::HostMonDeq model = load(folder);
  const Stopwatch watch;
  const double limit = request.timeout.value_or(HUGE_VAL);
  const double constant = deept::lipschitz_constant(model, request.norm, limit), seconds = watch.seconds();
  return {constant, deept::closed_form_lipschitz_constant(model, request.norm), seconds, seconds >= limit};
}

}  // namespace runtime
