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

debian_mirror() {
    # shellcheck disable=SC2016 # apt expands it
    apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p
}

# use_private_apt FOLDER deb|deb-src SUITE ARCHITECTURE: sets $apt to an apt-get that knows only that
# suite, and keeps its state in the folder.
use_private_apt() {
    local mirror keys=/usr/share/keyrings/debian-archive-keyring.gpg
    [[ $(debian_mirror) ]] || update_package_lists
    mirror=$(debian_mirror)
    [[ $mirror ]] || die "apt knows no Debian mirror"
    mkdir -p "$1"/{state/lists/partial,cache/archives/partial}
    touch "$1/status"
    echo "$2 [arch=$4 signed-by=$keys] $mirror $3 main" >"$1/sources.list"
    apt=(apt-get -qq -o "Dir::State=$1/state" -o "Dir::State::status=$1/status"
        -o "Dir::Cache=$1/cache" -o "Dir::Etc::sourcelist=$1/sources.list"
        -o Dir::Etc::sourceparts=- -o "APT::Architecture=$4" -o "APT::Sandbox::User=$(id -un)")
    "${apt[@]}" update --error-on=any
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
