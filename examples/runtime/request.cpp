#include "request.hpp"

#include "fail.hpp"

namespace runtime {
namespace {

deept::Schedule schedule_of(const std::string& method, const MethodChoices& choices) {
  constexpr Index precise_symbols = 10'000;
  deept::Options options;
  if (method != "tight") options.method = method == "precise" ? deept::Method::precise : deept::Method::fast;
  options.max_symbols = choices.max_symbols.value_or(method == "precise" ? precise_symbols : options.max_symbols);
  options.sum_refinement = !choices.no_sum_refinement;
  options.order = choices.lp_first ? deept::DualNormOrder::lp_first : deept::DualNormOrder::linf_first;
  deept::Schedule schedule = options;
  if (method == "combined")
    schedule = deept::Schedule::combined(options, choices.max_symbols.value_or(precise_symbols));
  schedule.narrowings = choices.narrowings.value_or(schedule.narrowings);
  schedule.few_symbols_first = !choices.max_symbols;
  return schedule;
}

/// False for NaN.
bool is_empty_or_between(const std::optional<double>& value, double least, double most) {
  return !value || (least <= *value && *value <= most);
}

}  // namespace

void complete(Request& request) {
  const std::string& method = request.method;
  if (method != "tight" && method != "fast" && method != "precise" && method != "combined" && !needs_mondeq(request))
    fail("--method must be tight, fast, precise, combined, sdp, lipschitz or ellipsoid, but is '", method, "'");
  if (request.converge && method != "sdp" && method != "ellipsoid") fail("--converge needs --method sdp or ellipsoid");
  if (request.within && !(*request.within > 0)) fail("--within must be above 0");
  if ((request.within ? 1 : 0) + (request.top ? 1 : 0) + (request.threshold ? 1 : 0) > 1)
    fail("--within, --top and --threshold are different claims, so give one");
  if (request.choices.max_symbols.value_or(0) < 0 || request.choices.narrowings.value_or(0) < 0)
    fail("--max-symbols and --narrowings must not be negative");
  if (!is_empty_or_between(request.start, 1e-12, 1e6)) fail("--start must be from 1e-12 to 1e6");
  if (!is_empty_or_between(request.tolerance, 1e-9, 1)) fail("--tolerance must be from 1e-9 to 1");
  if (!is_empty_or_between(request.timeout, 0, HUGE_VAL)) fail("--timeout must not be negative");
  request.schedule = schedule_of(method, request.choices);
}

}  // namespace runtime
