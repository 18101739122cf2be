#!/usr/bin/env bash
# VNN-COMP's third script. The first line of RESULTS is sat, unsat, timeout, unknown or error, and a witness follows sat.
# Every benchmark gets the same settings.
set -euo pipefail
[[ $# == 6 && $1 == v1 ]] || { echo "usage: $0 v1 BENCHMARK ONNX VNNLIB RESULTS SECONDS" >&2; exit 2; }

"${DEEPT:-$(dirname "$0")/../../build/deept}" verify --network "$3" --timeout "$6" -- "$4" >"$5" || echo error >"$5"
