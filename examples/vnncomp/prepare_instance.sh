#!/usr/bin/env bash
# VNN-COMP's second script. deept needs no preparation, so this only checks that it can run on these files.
set -euo pipefail
[[ $# == 4 && $1 == v1 ]] || { echo "usage: $0 v1 BENCHMARK ONNX VNNLIB" >&2; exit 2; }

for file in "$3" "$4"; do
  [[ -r $file ]] || { echo "$0: cannot read $file" >&2; exit 1; }
done
"${DEEPT:-$(dirname "$0")/../../build/deept}" --version
