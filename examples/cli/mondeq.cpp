#include "mondeq.hpp"

#include <cmath>
#include <nlohmann/json.hpp>
#include <sstream>

#include <deept/io/mondeq_model.hpp>
#include <deept/verify/mondeq.hpp>

#include "fail.hpp"
#include "stopwatch.hpp"

namespace cli {
namespace {

deept::HostMonDeq load(const deept::ModelFolder& folder) {
  return deept::load_mondeq<deept::EigenBackend<double>>(folder);
}

void require_lipschitz_norm(const Settings& settings) {
  if (settings.norm == deept::NormKind::l1) fail("a Lipschitz constant needs --norm 2 or --norm inf");
}

/// What `--method lipschitz` works out once, before any input.
struct Constants {
  Constants(const deept::HostMonDeq& model, deept::NormKind norm, double seconds)
      : closed_form(deept::closed_form_lipschitz_constant(model, norm)),
        whole(deept::lipschitz_constant(model, norm, seconds / 4)),
        by_closed_form(deept::MarginConstants::from_constant(model, norm, closed_form)),
        by_pairs(deept::MarginConstants::pairwise(model, norm, seconds * 3 / 4)) {}

  double closed_form, whole;
  deept::MarginConstants by_closed_form, by_pairs;
};

class HostMethod final : public MonDeqMethod {
 public:
  HostMethod(deept::HostMonDeq model, const Settings& settings)
      : model_(std::move(model)),
        settings_(settings),
        perturbation_{.norm = settings.norm, .clip = settings.clip},
        seconds_(settings.timeout.value_or(settings.method == "tight" ? default_branching_seconds : HUGE_VAL)) {
    if (settings.method != "lipschitz") return;
    require_lipschitz_norm(settings);
    constants_.emplace(model_, settings.norm, seconds_);
  }

  void certify(const Values& input, Result& result) const override { run(input, seconds_, result); }

  /// A program stops once its sign is known, so the size of a margin says nothing of where the root is, and the search
  /// is given the sign alone. No pass may use more than an eighth of the time, since those near the root are slowest.
  deept::CertifiedRadius radius(const Values& input, Index label, double guess) const override {
    double margin = -HUGE_VAL;
    bool timed_out = false;
    const auto sign_at = [&](double radius) {
      Result pass;
      pass.label = label;
      pass.radius = radius;
      run(input, seconds_ / 8, pass);
      timed_out = timed_out || pass.timed_out;
      if (pass.verdict != Verdict::certified) return -HUGE_VAL;
      margin = *pass.margin;
      return 1.0;
    };
    const auto found = deept::search_radius(sign_at, search_from(guess, settings_, seconds_ * 7 / 8));
    return {found.radius, margin, found.passes, found.timed_out || timed_out};
  }

 private:
  void run(const Values& values, double seconds, Result& result) const {
    const Stopwatch watch;
    const deept::HostTensor input(values.shape, values.numbers);
    const Index label = *result.label;
    const double radius = *result.radius;
    result.passes = 1;
    if (constants_) {
      result.margin = constants_->by_pairs.lower_margin(input, label, radius);
      result.closed_form_margin = constants_->by_closed_form.lower_margin(input, label, radius);
      result.figures = {{"lipschitz", constants_->whole}, {"closed_form_lipschitz", constants_->closed_form}};
    } else if (settings_.method == "sdp") {
      result.margins = deept::sdp_margins(model_, input, perturbation_, radius, label,
                                          {.converge = settings_.converge, .seconds = seconds});
      result.margin = *std::min_element(result.margins.begin(), result.margins.end());
    } else if (settings_.method == "ellipsoid") {
      const auto [least, closed_form] =
          deept::output_ellipsoids(model_, input, perturbation_, radius, {settings_.converge, true, seconds});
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
  Settings settings_;
  deept::Perturbation perturbation_;
  double seconds_;
  std::optional<Constants> constants_;
};

/// Rounds an upper bound up to four digits, so that the figure shown is proved too.
double rounded_up(double value) {
  if (!std::isnormal(value)) return value;
  const double unit = std::pow(10.0, std::floor(std::log10(value)) - 3);
  return std::ceil(value / unit) * unit;
}

}  // namespace

std::unique_ptr<MonDeqMethod> load_mondeq_method(const deept::ModelFolder& folder, const Settings& settings) {
  const bool is_mondeq = folder.type() == "mondeq";
  if (needs_mondeq(settings) && !is_mondeq)
    fail("--method ", settings.method, " needs a monDEQ, but the model's type is '", folder.type(), "'");
  if (!is_mondeq || settings.command == Command::predict || !(needs_mondeq(settings) || settings.method == "tight"))
    return nullptr;
  return std::make_unique<HostMethod>(load(folder), settings);
}

std::string lipschitz_report(const deept::ModelFolder& folder, const Settings& settings) {
  if (folder.type() != "mondeq") fail("lipschitz needs a monDEQ, but the model's type is '", folder.type(), "'");
  require_lipschitz_norm(settings);
  const deept::HostMonDeq model = load(folder);
  const Stopwatch watch;
  const double limit = settings.timeout.value_or(HUGE_VAL);
  const double constant = deept::lipschitz_constant(model, settings.norm, limit), seconds = watch.seconds();
  const double closed_form = deept::closed_form_lipschitz_constant(model, settings.norm);
  if (settings.json) {
    nlohmann::ordered_json object{{"lipschitz", constant}, {"closed_form_lipschitz", closed_form}};
    if (seconds >= limit) object["timed_out"] = true;
    object["seconds"] = seconds;
    return object.dump() + '\n';
  }
  std::ostringstream text;
  text << "Lipschitz constant, per normalised input: " << rounded_up(constant)
       << (seconds >= limit ? " (stopped by the time limit)" : "")
       << "\nClosed form (Pabbaraju et al.):           " << rounded_up(closed_form) << '\n';
  return text.str();
}

}  // namespace cli
