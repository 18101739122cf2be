#pragma once

#include <functional>
#include <string>

#include <deept/graph/schedule.hpp>

namespace deept::detail {

/// Runs `pass` again, as far as its first step with an infinite bound, and returns the name of that step. It is empty
/// if time or memory runs out first.
inline std::string unbounded_step(Schedule schedule, const std::function<void(const Schedule&)>& pass) {
  std::string name;
  Index layers = 0;
  schedule.observer = [&](const Explanation&) { ++layers; };
  schedule.on_unbounded = [&](const std::string& step) {
    name = step.empty() ? concat("layer ", layers + 1) : step;
    throw Interrupted();
  };
  try {
    pass(schedule);
    return layers > 0 ? concat("the steps after layer ", layers) : "the network's output";
  } catch (const Interrupted&) {
    return name;
  } catch (const MemoryError&) {
    return name;
  }
}

}  // namespace deept::detail
