#!/usr/bin/env bash
# Usage: tests/fuzz/run.sh BUILD [SECONDS] [TARGET...]
#
# Runs the fuzzers of that build one after another, each for ten minutes unless told otherwise.
# What they learn is kept in BUILD/fuzz/TARGET, and an input that fails is saved beside it.
set -euo pipefail

here=$(dirname "${BASH_SOURCE[0]}")
build=$1
shift
seconds=600
if [[ ${1:-} =~ ^[0-9]+$ ]]; then
    seconds=$1
    shift
fi
targets=("$@")
((${#targets[@]})) || mapfile -t targets < <(ls "$here/seeds")

export OPENBLAS_NUM_THREADS=1
for target in "${targets[@]}"; do
    echo "== fuzz_$target"
    mkdir -p "$build/fuzz/$target"
    "$build/tests/fuzz/fuzz_$target" -max_total_time="$seconds" -timeout=10 -max_len=4096 \
        -rss_limit_mb=2048 -malloc_limit_mb=256 -dict="$here/dictionaries/$target" -verbosity=0 \
        -print_funcs=0 -print_final_stats=1 -artifact_prefix="$build/fuzz/$target-" \
        "$build/fuzz/$target" "$here/seeds/$target"
done
