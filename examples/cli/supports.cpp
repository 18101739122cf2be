#include "supports.hpp"

#include "runtime/verify.hpp"

namespace cli {

std::vector<std::pair<std::string, std::string>> capabilities() {
  std::string operators;
  for (const auto& [name, in_float_types] : runtime::onnx_operators())
    operators += name + (in_float_types ? "\n" : " real\n");
  return {{"--onnx-opset-versions", "7\n23\n"},
          {"--onnx-element-types", "real\nfloat64\nfloat32\nfloat16\nbfloat16\n"},
          {"--onnx-operators", operators},
          {"--vnnlib-versions", "1.0\n2.0\n"},
          {"--hidden-node-theories", "NH\n"},
          {"--multiple-input-output-theories", "SIO\nMIO\n"},
          {"--multiple-network-theories", "SNET\n"},
          {"--multiple-node-comparison-theories", "SNC\nMNC\n"},
          {"--arithmetic-complexity-theories", "BND\nOUTC\nLIN\n"},
          {"--optimised-disjunctive-reasoning", "false\n"},
          {"--serialise-assignments", "false\n"},
          {"--unsat-proofs", "false\n"}};
}

}  // namespace cli
