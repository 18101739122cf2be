#include "request_json.hpp"

namespace runtime {

Json options_of(const Request& request) {
  Json options = Json::object();
  const auto add = [&](const char* key, bool applies, const Json& value = true) {
    if (applies) options[key] = value;
  };
  const auto add_given = [&](const char* key, const auto& value) {
    if (value) options[key] = *value;
  };
  const bool bounds = request.command != Command::predict;
  add("threat", bounds, request.synonyms ? "synonyms" : "ball");
  add("norm", bounds && !request.synonyms, name_of(request.norm));
  add("radius", (request.command == Command::certify || request.command == Command::bounds) && !request.synonyms,
      request.radius);
  add("position", !request.positions.empty(),
      request.positions.size() == 1 ? Json(request.positions[0]) : Json(format_indices(request.positions)));
  add("features", !request.features.empty(), format_indices(request.features));
  add_given("within", request.within);
  add("top", request.top > 1, request.top.value_or(1));
  add_given("threshold", request.threshold);
  add_given("read", request.read);
  add_given("output_name", request.output_name);
  add("clip", request.clip);
  add("region", request.synonyms, request.box ? "box" : "hull");
  add("enumerate", request.enumerate);
  add("method", bounds, request.method);
  add("max_symbols", bounds, request.schedule.defaults.max_symbols);
  add("narrowings", bounds && request.method == "tight", request.schedule.narrowings);
  add("no_sum_refinement", request.choices.no_sum_refinement);
  add("dual_norm_order", request.choices.lp_first, "lp-first");
  add("converge", request.converge);
  add("attack", request.attack);
  add("only_attack", request.only_attack);
  add("explain", request.explain);
  add_given("timeout", request.timeout);
  add("start", request.command == Command::radius, search_for(request).start);
  add("tolerance", request.command == Command::radius, search_for(request).tolerance);
  options["arithmetic"] = name_of(request.arithmetic);
  options["backend"] = request.thrust ? "thrust" : "eigen";
  return options;
}

std::string format_indices(const std::vector<Index>& indices) {
  std::string text;
  for (std::size_t first = 0, last = 0; first < indices.size(); first = ++last) {
    while (last + 1 < indices.size() && indices[last + 1] == indices[last] + 1) ++last;
    text += (first > 0 ? "," : "") + std::to_string(indices[first]) +
            (last > first ? "-" + std::to_string(indices[last]) : "");
  }
  return text;
}

}  // namespace runtime
