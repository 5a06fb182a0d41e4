#!/usr/bin/env bash
# Usage: [ENGINE=docker|podman|buildah] deploy/try-image.sh [cpu|cuda] [build flags]
#
# Builds the image as ncrf:cpu or ncrf:cuda, runs it on a free loopback port, and prints its tags
# for one sentence. Under Docker or Podman, the cuda image is given the machine's GPUs.
set -euo pipefail

root=$(dirname "$(readlink -f "$0")")/..
engine=${ENGINE:-docker}
target=cpu
[[ ${1:--} == -* ]] || { target=$1 && shift; }
if [[ ! $target =~ ^(cpu|cuda)$ || ! $engine =~ ^(docker|podman|buildah)$ ]]; then
    sed -n '2,/^set /s/^# \?//p' "$0" >&2
    exit 2
fi
image=ncrf:$target

start_container() {
    local flags=(--detach --read-only --cap-drop ALL --publish 127.0.0.1::8080)
    [[ $target == cpu ]] || flags+=(--gpus all)
    container=$("$engine" run "${flags[@]}" "$image")
    trap '"$engine" stop "$container" >/dev/null; "$engine" logs "$container" >&2
          "$engine" rm "$container" >/dev/null' EXIT
    address=$("$engine" port "$container" 8080/tcp)
}

# Buildah maps no ports, so the daemon takes one on the host, and its log says which.
start_under_buildah() {
    container=$(buildah from --pull-never "$image")
    exec {log}< <(exec buildah run --network host --env NCRF_LISTEN=127.0.0.1:0 "$container" ncrfd 2>&1)
    runner=$!
    trap 'kill "$runner" || true; wait "$runner" || true; buildah rm "$container" >/dev/null' EXIT
    until [[ ${line:-} =~ \"address\":\"([^\"]+) ]]; do
        read -r -t 120 -u "$log" line
        echo "$line" >&2
    done
    address=${BASH_REMATCH[1]}
}

# The default format of Podman and Buildah has no place for a health check.
BUILDAH_FORMAT=docker "$engine" build --target "$target" --tag "$image" "$@" "$root" >&2
if [[ $engine == buildah ]]; then start_under_buildah; else start_container; fi
curl --fail --silent --show-error --noproxy '*' --retry 30 --retry-delay 1 --retry-all-errors \
    --max-time 30 --data '{"text": "The dog barked."}' "http://$address/v1/tag"
echo
