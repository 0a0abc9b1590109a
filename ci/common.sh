# shellcheck shell=bash
# What the scripts of this folder share. Sourcing it moves to the top of the checkout.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

cache=${XDG_CACHE_HOME:-$HOME/.cache}/surefoot
# shellcheck disable=SC2034 # for the scripts that source this
aarch64_root=$cache/aarch64-root

say() {
    echo "== $*" >&2
}

die() {
    echo "${0##*/}: $*" >&2
    exit 1
}

# quietly COMMAND...: shows its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        grep -v '^\[[0-9]' <<<"$output" >&2
        return 1
    }
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    else
        command -v sudo >/dev/null || die "there is no sudo, so run this as root: $*"
        sudo "$@"
    fi
}

# One unreachable source fails the update, yet Debian's own may be all that is needed.
update_package_lists() {
    as_root apt-get -qq update >&2 || true
}

# install_packages GROUP...: installs what is missing of those groups in ci/packages.txt.
install_packages() {
    local missing=() group package
    while read -r group package _; do
        if [[ " $* " == *" $group "* ]] &&
            [[ $(dpkg-query -Wf '${db:Status-Status}\n' "$package" 2>/dev/null) != installed* ]]; then
            missing+=("$package")
        fi
    done <ci/packages.txt
    ((${#missing[@]})) || return 0

    if ! command -v apt-get >/dev/null; then
        say "This is not Debian: going on as if the packages of ci/packages.txt were installed"
        return
    fi
    say "Installing Debian packages: ${missing[*]}"
    update_package_lists
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq install --no-install-recommends "${missing[@]}" >/dev/null
}

# configure FOLDER [CMAKE OPTION...]
configure() {
    local generator=(-G Ninja)
    [[ ! -f $1/CMakeCache.txt ]] || generator=()
    cmake -S . "${generator[@]}" --log-level=WARNING -B "$@" >/dev/null
}

# build FOLDER [TARGET...]: shows progress on a terminal, and elsewhere only what went wrong.
build() {
    local command=(cmake --build "$1" --parallel "$(nproc)")
    say "Building in $1"
    (($# == 1)) || command+=(--target "${@:2}")
    if [[ -t 2 ]]; then "${command[@]}" >&2; else quietly "${command[@]}"; fi
}

# use_build TARGET...: sets $tree to the finished build that SUREFOOT_BUILD names, or else builds them.
use_build() {
    # shellcheck disable=SC2034 # for the scripts that source this
    tree=${SUREFOOT_BUILD:-$PWD/build}
    [[ ! ${SUREFOOT_BUILD:-} ]] || return 0
    configure build
    build build "$@"
}

feature_release() {
    "$1/bin/java" -version 2>&1 | sed -nE 's/.* version "(1\.)?([0-9]+).*/\2/p'
}

# workloads_of RELEASE [PATTERN...]: the name and flags of each workload that such a JDK can run.
workloads_of() {
    local IFS='|'
    awk -F '\t' -v release="$1" -v names="^(${*:2})$" '!/^#/ && $3 <= release &&
        (names == "^()$" || $1 ~ names) { print $1 "\t" ($4 == "-" ? "" : $4) }' oracle/workloads/workloads.tsv
}
