#!/usr/bin/env bash
# Usage: tests/cuda/check.sh BUILD
#
# Runs the CUDA back end on a real device: its comparisons, its benchmark and compute-sanitizer.
# BUILD is a build folder, or what pack.sh made of one. Nothing is built or installed.
set -euo pipefail

build=$(realpath -e "${1:?usage: tests/cuda/check.sh BUILD}")
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
model=$root/deploy/models/en
export LD_LIBRARY_PATH=$build/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

# Without a usable GPU, this stops the run with the cause.
echo Hello | "$build/ncrf" tag --model "$model" --backend cuda >/dev/null
"$build/tests/cuda/device_kernels"
"$build/tests/cuda/device_threads"

if [[ -n ${NCRF_DATA:-} ]]; then
    text=$NCRF_DATA/ud-1.4/en/train.conllu input=conllu
else
    echo "NCRF_DATA is not set, so the benchmark tags our own manual."
    text=$build/gpu-bench.txt input=lines
    cat "$root/README.md" "$root"/docs/*.md >"$text"
fi
"$build/ncrf" bench --model "$model" --backend cuda --input "$input" "$text"

if ! command -v compute-sanitizer >/dev/null; then
    echo "compute-sanitizer is not on PATH. It comes with the CUDA toolkit." >&2
    exit 1
fi
for tool in memcheck racecheck synccheck; do
    compute-sanitizer --tool "$tool" --error-exitcode 1 "$build/tests/cuda/device_kernels" --small
done
