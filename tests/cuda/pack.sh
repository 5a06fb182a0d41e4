#!/usr/bin/env bash
# Usage: tests/cuda/pack.sh BUILD DIR
#
# Copies the programs that check.sh runs, with their libraries, for a machine that has a GPU but
# cannot install our packages. That machine's own C library is used, and must be no older than ours.
set -euo pipefail

usage="usage: tests/cuda/pack.sh BUILD DIR"
build=${1:?$usage} dir=${2:?$usage}

mkdir -p "$dir/lib"
for program in ncrf tests/cuda/device_kernels tests/cuda/device_threads; do
    install -D "$build/$program" "$dir/$program"
    ldd "$build/$program" |
        awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|rt|pthread|resolv)\.so/ { print $3 }' |
        xargs cp --dereference --update --target-directory "$dir/lib"
done
