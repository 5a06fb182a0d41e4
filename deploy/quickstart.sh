#!/usr/bin/env bash
# Usage: deploy/quickstart.sh [ncrfd flags]
#
# Installs what is missing, builds build/ncrf and build/ncrfd, and serves on 127.0.0.1:8080.
# It serves the repository's models/ folder, which git ignores and which starts with a copy of the
# starter model `en`. A folder named by --models or NCRF_MODELS is served as it is.
set -euo pipefail

root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)
# shellcheck source=deploy/packages.sh
source "$root/deploy/packages.sh"

# The copy arrives by a rename, so an interrupted run leaves no half model to be kept.
seed_models() {
    [[ -e $1/en ]] && return
    mkdir -p "$1"
    rm -rf "$1/.starter"
    cp -R "$root/deploy/models/en" "$1/.starter"
    mv -T "$1/.starter" "$1/en"
}

install_packages "${build_packages[@]}"
cmake -S "$root" -B "$root/build" -DCMAKE_BUILD_TYPE=Release --log-level=WARNING >&2
cmake --build "$root/build" --parallel "$(nproc)" --target ncrf ncrfd >&2

models=${NCRF_MODELS:-}
previous=
for argument; do
    case "$previous $argument" in
    "--models "*) models=$argument ;;
    "--set models="* | *" --models="* | *" --set=models="*) models=${argument#*models=} ;;
    esac
    previous=$argument
done
if [[ -z $models ]]; then
    models=$root/models
    seed_models "$models"
    export NCRF_MODELS=$models
fi

printf '\nServing the models in %s. One trained into that folder goes live by itself:\n' \
    "$models" >&2
printf '  %q train --models %q --name NAME --train FILE\n\n' "$root/build/ncrf" "$models" >&2
exec "$root/build/ncrfd" "$@"
