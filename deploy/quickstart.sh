#!/usr/bin/env bash
# Usage: deploy/quickstart.sh [ncrfd flags]
#
# Installs what is missing, builds build/ncrf and build/ncrfd, and serves on 127.0.0.1:8080, with a
# worker for retraining beside the daemon. Unless flags or NCRF_* variables name others, it uses
# these in the repository, all ignored by git, whatever a --config file says:
#   models/          starts with a copy of the starter model `en`
#   var/jobs.db      the job queue
#   var/admin-token  made at the first run, and readable only by you
#   var/data/        the data root, where jobs find their files
set -euo pipefail

root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)
var=$root/var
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

make_token() {
    [[ -s $1 ]] || (umask 077 && od -An -N24 -tx1 /dev/urandom | tr -d ' \n' >"$1")
}

# Usage: setting KEY VALUE FLAG...   Prints what the flags make of a setting that has this value.
setting() {
    local key=$1 flag=--${1//_/-} value=$2 previous='' argument
    shift 2
    for argument; do
        case "$previous $argument" in
        "$flag "*) value=$argument ;;
        *" $flag="*) value=${argument#*=} ;;
        "--set $key="* | *" --set=$key="*) value=${argument#*"$key"=} ;;
        esac
        previous=$argument
    done
    printf %s "$value"
}

# This shell becomes the daemon, and the kernel signals the worker when that ends, even by SIGKILL.
# The test of PPID covers an end that comes before setpriv has asked for the signal.
start_worker() {
    # shellcheck disable=SC2016 # It is for the inner shell to expand.
    setpriv --pdeathsig TERM bash -c '((PPID == $0)) && exec "$@"' $$ "$root/build/ncrf" worker >&2 &
}

install_packages "${build_packages[@]}"
cmake -S "$root" -B "$root/build" -DCMAKE_BUILD_TYPE=Release --log-level=WARNING >&2
cmake --build "$root/build" --parallel "$(nproc)" --target ncrf ncrfd >&2

# Both programs take these from the environment, where a queue's password is not on show.
NCRF_MODELS=$(setting models "${NCRF_MODELS:-}" "$@")
NCRF_QUEUE=$(setting queue "${NCRF_QUEUE:-sqlite:$var/jobs.db}" "$@")
export NCRF_MODELS NCRF_QUEUE NCRF_DATA_ROOT=${NCRF_DATA_ROOT:-$var/data}
mkdir -p "$var/data"
echo '*' >"$var/.gitignore"
if [[ -z $NCRF_MODELS ]]; then
    NCRF_MODELS=$root/models
    seed_models "$NCRF_MODELS"
fi
token_file=$(setting admin_token_file "${NCRF_ADMIN_TOKEN_FILE:-}" "$@")
if [[ -z $token_file$(setting admin_token "${NCRF_ADMIN_TOKEN:-}" "$@") ]]; then
    token_file=$var/admin-token
    export NCRF_ADMIN_TOKEN_FILE=$token_file
    make_token "$token_file"
fi

{
    printf '\nServing the models in %s. One trained into that folder goes live by itself:\n' \
        "$NCRF_MODELS"
    printf '  %q train --models %q --name NAME --train FILE\n' "$root/build/ncrf" "$NCRF_MODELS"
    printf 'Jobs posted to /v1/jobs read their files from %s.\n' "$NCRF_DATA_ROOT"
    [[ -z $token_file ]] || printf 'The admin token is in %s.\n' "$token_file"
    echo
} >&2
start_worker
exec "$root/build/ncrfd" "$@"
