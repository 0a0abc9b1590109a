#!/usr/bin/env bash
# package_test.sh BUILD JAVA GUESTS IN_PROCESS_WALKER packages|clone: uses the .deb and the tarball, or
# an installation from a clone, as an ordinary user and outside the checkout.
set -euo pipefail
build=$1 java=$2 guests=$3 in_process_walker=$4
home=$(dirname "$(dirname "$(realpath "$java")")")
checkout=$(realpath "$(dirname "$0")/../../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

as_user() {
    if ((EUID == 0)); then setpriv --reuid=nobody --regid=nogroup --clear-groups "$@"; else "$@"; fi
}

# expect PATTERN COMMAND...: the command's output has a line that matches.
expect() {
    local output
    output=$("${@:2}" 2>&1) || true
    grep -qE -- "$1" <<<"$output" || {
        printf '%s\nexpected "%s" from: %s\n' "$output" "$1" "${*:2}" >&2
        exit 1
    }
}

check_command() {
    local surefoot=$1/bin/surefoot
    as_user "$surefoot" record --count 100 -o runs/mixed.pack -- \
        "$java" -jar "$1/share/surefoot/workloads.jar" mixed 20
    expect 'surefoot\.Run\.main' as_user "$surefoot" walk runs/mixed.pack
    as_user "$surefoot" check runs/mixed.pack
    expect '^guest +[1-9]' as_user "$surefoot" check --walker ./in_process_walker.so:interpreter_walker runs/mixed.pack
    as_user "$surefoot" validate -o runs/report --only '^(mixed|primordial)-sampled' "$home"
    jq -e '[.runs[].skipped] == [null, null]' runs/report/report.json
    rm -r runs/*
}

check_planted_fault() {
    expect '^Failed. The walker given by --walker is at fault' as_user "$tree/bin/surefoot" validate \
        -o runs/fault --only '^mixed-sampled' --walker ./guests.so:live_drops_a_frame "$home"
}

target_of_demo() {
    sed -n 's/^build build //p' "$checkout/ci/demo"
}

# The README installs after ci/demo, which does not build everything.
check_demo_builds_what_is_installed() {
    local built file count=0
    built=$(ninja -C "$build" -t graph "$(target_of_demo)")
    while read -r file; do
        [[ $file != lib/libsurefoot.so* && $file != ci/package/* ]] || continue
        grep -qF "label=\"${file%/}" <<<"$built" || expect "ci/demo builds $file" true
        count=$((count + 1))
    done < <(grep -ohE "FILES +\"$build/[^\"]+" "$build/ci/package/cmake_install.cmake" | sed "s|.*$build/||")
    ((count >= 5))
}

check_notices() {
    expect 'Nguyen Anh Quynh' cat "$tree/share/doc/surefoot/notices/capstone.txt"
    expect 'Free Software Foundation' cat "$tree/share/doc/surefoot/notices/libiberty.txt"
}

check_profiler() {
    expect '^\[root\];.*;surefoot/Run\.main;' \
        as_user "$java" "-agentpath:$1" -jar "$tree/share/surefoot/workloads.jar" calls 1
}

install_from_clone() {
    git clone --quiet "file://$checkout" clone
    mkdir -m 777 clone/build prefix
    as_user env "HOME=$work/runs" cmake -S clone -B clone/build -G Ninja -DCMAKE_BUILD_TYPE=None
    as_user cmake --build clone/build --target "$(target_of_demo)" >/dev/null
    as_user cmake --install clone/build --prefix prefix >/dev/null
}

# An unknown workload makes the JVM exit from inside Run.refuse.
check_example() {
    expect '^surefoot/Run refuse$' as_user "$java" "-agentpath:$1" -jar "$tree/share/surefoot/workloads.jar" absent
}

check_libraries() {
    local flags examples=$tree/share/doc/surefoot/examples
    export PKG_CONFIG_PATH=$tree/lib/pkgconfig
    read -ra flags < <(pkg-config --cflags --libs surefoot)
    cc -shared -fPIC -o shared.so "$examples/exit_stack.c" "${flags[@]}" "-Wl,-rpath,$tree/lib"
    check_example "$work/shared.so"

    read -ra flags < <(pkg-config --static --cflags --libs surefoot)
    cc -shared -fPIC -Wl,-z,defs -o static.so "$examples/exit_stack.c" "${flags[@]/-lsurefoot/-l:libsurefoot.a}"
    check_example "$work/static.so"

    read -ra flags < <(pkg-config --cflags --libs surefoot-agent)
    cc -shared -fPIC "-I$home/include"{,/linux} -o profiler.so "$examples/tiny_profiler.c" "${flags[@]}" \
        "-Wl,-rpath,$tree/lib"
    check_profiler "$work/profiler.so"

    JAVA_HOME=$home cmake -S "$examples" -B examples -G Ninja "-DCMAKE_PREFIX_PATH=$tree"
    cmake --build examples
    check_example "$work/examples/libexit_stack.so"
    check_profiler "$work/examples/libtiny_profiler.so"

    "$checkout/ci/package/check-libraries" native "$tree/lib"

    expect 'libsurefoot\.so\.[0-9]+\]' readelf --dynamic "$tree/lib/libsurefoot.so"
    diff <(nm -D --defined-only "$tree/lib/libsurefoot.so" | sed -n 's/.* T \([^@]*\).*/\1/p' | sort) \
        <(cc -E "$tree/include/surefoot.h" | grep -oE '\bsf_[a-z_]+\(' | tr -d '(' | sort)
}

complete_words() {
    COMP_WORDS=("$tree/bin/surefoot" "$@")
    COMP_CWORD=$#
    _surefoot "${COMP_WORDS[0]}" "${COMP_WORDS[-1]}"
    echo "${COMPREPLY[*]}"
}

check_manual_and_completion() {
    expect '^\.SH "SUREFOOT WALK"' cat "$tree/share/man/man1/surefoot.1"
    # shellcheck source=ci/package/completion.bash
    source "$tree/share/bash-completion/completions/surefoot"
    expect '^walk$' complete_words wa
    expect '^--java-home$' complete_words walk --ja
    expect '^--output$' complete_words record --ou
}

cp "$guests" guests.so
cp "$in_process_walker" in_process_walker.so
mkdir runs "moved tarball"
chmod 755 .
chmod 777 runs

if [[ $5 == clone ]]; then
    [[ -e $checkout/.git ]] || exit 77
    install_from_clone
    tree=$work/prefix
    check_command "$tree"
    check_libraries
    exit
fi

[[ ! -f $build/build.ninja ]] || check_demo_builds_what_is_installed
cpack --config "$build/CPackConfig.cmake" -B packages
dpkg-deb --extract packages/*.deb deb
expect 'libcapstone' dpkg-deb --field packages/*.deb Depends
tree=$work/deb/usr
check_command "$tree"
check_planted_fault
check_libraries
check_notices
check_manual_and_completion

tar -xzf packages/*.tar.gz --strip-components=1 -C "moved tarball"
tree="$work/moved tarball"
check_command "$tree"
check_notices
