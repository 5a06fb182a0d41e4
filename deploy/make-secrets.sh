#!/usr/bin/env bash
# Usage: deploy/make-secrets.sh FILE
#
# Writes a random admin token and Redis password to a file that only you can read, for Compose or
# for `kubectl create secret`. A file that exists is kept.
set -euo pipefail

if (($# != 1)) || [[ $1 == -* ]]; then
    echo "Usage: $0 FILE" >&2
    exit 2
fi
if [[ -e $1 ]]; then
    echo "$1 exists, and is kept." >&2
    exit
fi

secret() {
    od -An -N24 -tx1 /dev/urandom | tr -d ' \n'
}

token=$(secret)
password=$(secret)
umask 077
printf 'NCRF_ADMIN_TOKEN=%s\nREDIS_PASSWORD=%s\n' "$token" "$password" >"$1"
