#!/usr/bin/env bash
# release_test.sh TARGET FOLDER: runs the tests of an unpacked release on the C library that it is for.
set -euo pipefail
target=$1 tests=$2/tests
# shellcheck source=ci/common.sh
source "$(dirname "$0")/../../common.sh"
processor=${target##*-}
[[ $target != macos* && $(uname -m) == x86_64 ]] || exit 0
old_glibc=$cache/glibc-2.17/x86_64-conda-linux-gnu/sysroot
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# on_old_glibc HOME: prints the home of a copy whose launcher has that glibc for its own.
on_old_glibc() {
    local copy
    copy=$(mktemp -d -p "$work")
    cp -a "$1/." "$copy"
    patchelf --set-interpreter "$old_glibc/lib64/ld-linux-x86-64.so.2" "$copy/bin/java"
    patchelf --force-rpath --set-rpath "$(patchelf --print-rpath "$1/bin/java"):$old_glibc/lib64" "$copy/bin/java"
    grep -q libc-2.17.so < <(LD_TRACE_LOADED_OBJECTS=1 "$copy/bin/java" | awk '{ print $3 }' | xargs -r realpath) ||
        die "$copy/bin/java does not use glibc 2.17"
    echo "$copy"
}

install_packages suites aarch64
homes=()
case $target in
linux-glibc-x86_64)
    [[ -d $old_glibc ]] ||
        quietly micromamba create -y -p "$cache/glibc-2.17" -c conda-forge --no-deps sysroot_linux-64=2.17
    ci/jdks fetch 8.0.472 25.0.2
    runner=("$old_glibc/lib64/ld-linux-x86-64.so.2" --library-path "$old_glibc/lib64")
    homes=("$(on_old_glibc "$(ci/jdks homes 8.0.472)")" "$(ci/jdks homes 25.0.2)")
    ;;
linux-glibc-aarch64)
    ci/jdks fetch bookworm-17-arm64
    runner=(qemu-aarch64 -cpu neoverse-n1 -L "$cache/jdks/bookworm-17-arm64")
    homes=("$(ci/jdks homes bookworm-17-arm64)")
    ;;
linux-musl-*)
    root=$cache/musl-$processor
    [[ -d $root ]] || ci/debian-root bookworm "$([[ $processor == x86_64 ]] && echo amd64 || echo arm64)" "$root" musl
    runner=("$root/lib/ld-musl-$processor.so.1")
    [[ $processor == x86_64 ]] || runner=(qemu-aarch64 -cpu neoverse-n1 -L "$root")
    ;;
esac

say "The tests of $target"
cd "$work"
RUNNER=${runner[*]} "$tests/run" "${homes[@]}"
cd "$OLDPWD"

say "Its Capstone decodes as the system's does"
use_build whole_capstone
other=()
[[ $processor == x86_64 ]] || other=(other)
diff <("$tree/tests/whole_capstone" "${other[@]}") <("${runner[@]}" "$tests/own_capstone")
diff <("$tree/tests/whole_capstone" "${other[@]}") <("${runner[@]}" "$tests/whole_capstone")
