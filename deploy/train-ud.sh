#!/usr/bin/env bash
# Usage: ncrf-train-ud TREEBANK [--release 2.16] [--models DIR] [--name NAME] [ncrf train flags]
#
# Fetches a Universal Dependencies treebank, such as French-Sequoia, trains a model on it, and prints
# its test scores. By default it takes the latest release, and names the model as the treebank names
# its files (fr_sequoia). NCRF_UD_URL replaces the address of the treebanks, and NCRF_PROGRAM the
# ncrf that is run. In the repository this script is deploy/train-ud.sh.
set -euo pipefail
shopt -s nullglob

self=$(readlink -f "$0")
base=${NCRF_UD_URL:-https://github.com/UniversalDependencies}

usage() {
    sed -n '2,/^set /s/^# \?//p' "$self"
}

# Usage: fail STATUS MESSAGE
fail() {
    echo "${0##*/}: $2" >&2
    exit "$1"
}

# Installed, ncrf is beside this script. In the repository, it is in build/.
find_ncrf() {
    local place
    for place in "${self%/*}/ncrf" "${self%/*}/../build/ncrf"; do
        [[ ! -x $place ]] || { echo "$place" && return; }
    done
    fail 1 "ncrf is not built; run deploy/quickstart.sh, or set NCRF_PROGRAM"
}

# Usage: fetch URL DIR
fetch() {
    echo "Fetching $1" >&2
    curl --fail --silent --show-error --location --connect-timeout 30 --speed-time 60 \
        --output "$2/archive.tar.gz" --url "$1" ||
        fail 1 "cannot fetch $treebank; universaldependencies.org lists the names and releases"
    tar -xzf "$2/archive.tar.gz" -C "$2" --strip-components 1 --no-same-owner ||
        fail 1 "the download is not a whole archive"
}

# A treebank whose text needs a licence has _ for nearly every word.
has_words() {
    awk -F '\t' '$1 ~ /^[0-9]+$/ { all++; blank += $2 == "_" } END { exit blank * 2 > all }' "$@"
}

treebank='' release='' models=${NCRF_MODELS:-models} name=${NCRF_NAME:-} flags=()
while (($#)); do
    case $1 in
    -h | --help) usage && exit ;;
    --release=* | --models=* | --name=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" && continue ;;
    --release | --models | --name)
        (($# > 1)) || fail 2 "$1 needs a value"
        printf -v "${1#--}" %s "$2"
        shift
        ;;
    *) if [[ -z $treebank ]]; then treebank=UD_${1#UD_}; else flags+=("$1"); fi ;;
    esac
    shift
done
[[ $treebank =~ ^UD_[A-Za-z][A-Za-z_]*-[A-Za-z0-9]+$ ]] ||
    fail 2 "first name a treebank, as in French-Sequoia or Old_English-Cairo"
[[ $release =~ ^([0-9]+\.[0-9]+)?$ ]] || fail 2 "--release takes a number such as 2.16"
command -v curl >/dev/null || fail 1 "curl is not installed"
ncrf=${NCRF_PROGRAM:-$(find_ncrf)}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# A treebank's master branch is its latest release.
revision=${release:+r$release}
fetch "$base/$treebank/archive/${revision:-master}.tar.gz" "$scratch"

# The largest treebanks cut train into parts, and the smallest have no dev.
train=("$scratch"/*-ud-train*.conllu)
((${#train[@]})) || fail 1 "$treebank has no training file; choose another of its language"
has_words "${train[@]}" || fail 1 "$treebank is published without its words"
for dev in "$scratch"/*-ud-dev.conllu; do
    flags+=(--dev "$dev")
done
stem=${train[0]##*/}
name=${name:-${stem%%-ud-train*}}

for readme in "$scratch"/README*; do
    sed -n 's/^License:/The treebank'\''s licence:/p' "$readme" | tr -cd '[:print:]\n' >&2
done
"$ncrf" train --models "$models" --name "$name" --train "${train[@]}" "${flags[@]}"
for test in "$scratch"/*-ud-test.conllu; do
    "$ncrf" eval --model "$models/$name" "$test"
done
