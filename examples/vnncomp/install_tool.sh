#!/usr/bin/env bash
# VNN-COMP's first script: installs what is missing, and builds build/deept.
set -euo pipefail
[[ $# == 1 && $1 == v1 ]] || { echo "usage: $0 v1" >&2; exit 2; }
cd "$(dirname "$0")/../.."

cmake/install-packages
cmake --preset release --log-level=WARNING -DDEEPT_ONNX=ON
cmake --build build --target deept --parallel "$(nproc)"
