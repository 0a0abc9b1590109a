# shellcheck shell=bash
# What the live tests of walk and extract share. ci/cmake/LiveTests.cmake sets their environment.
set -euo pipefail
share=$(dirname "$SUREFOOT_WORKLOADS")
jvm_pid=

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

skip() {
    echo "Skipped: $*" >&2
    exit 77
}

# same WHAT EXPECTED FOUND
same() {
    diff -u --label expected --label found <(echo "$2") <(echo "$3") >&2 || fail "$1"
}

# expect STATUS ARGUMENT...: runs surefoot, with its output in `out` and its messages in `err`.
expect() {
    local wanted=$1 status=0
    shift
    "$SUREFOOT" "$@" >out 2>err || status=$?
    [[ $status == "$wanted" ]] || fail "surefoot $* exits with $status, not $wanted: $(
        cat err
        grep -B6 'Incomplete\|frames may be missing\|"complete":false' out | head -40
    )"
}

said() {
    grep -q -- "$1" err || fail "expected a message with '$1', got: $(cat err)"
}

# Every thread's name, state and frames, from `walk --json`.
stacks() {
    jq -c '.threads[] | {name, tid, state, crashed, end: .end}, .frames[]' "$1"
}

need_core_dumps() {
    ulimit -c unlimited || skip "core dumps are not allowed"
    [[ $(</proc/sys/kernel/core_pattern) =~ ^core[^/]*$ ]] ||
        skip "the kernel does not write core files to the working folder"
}

# take_core FILE
take_core() {
    if compgen -G 'qemu_*.core' >/dev/null; then # the other core is qemu's own
        rm -f core*
        mv qemu_*.core core
    fi
    mv core* "$1"
}

# crash PLACE [FLAG]...: runs surefoot.Crash, and leaves PLACE.core and PLACE.log.
crash() {
    local place=$1 flags
    shift
    mapfile -t flags <"$share/crash.flags"
    ("${java:-$JAVA_HOME/bin/java}" "${flags[@]}" -XX:ErrorFile="$place.log" -XX:-UsePerfData "$@" \
        -cp "$SUREFOOT_WORKLOADS" surefoot.Crash "$place" || true) >crash.out 2>&1
    take_core "$place.core" || fail "the JVM left no core: $(cat crash.out)"
}

# Small reservations keep gcore's files small.
stopped_flags=(-Xmx64m -XX:ReservedCodeCacheSize=16m -XX:CompressedClassSpaceSize=16m -Xbatch
    -XX:+UnlockExperimentalVMOptions -XX:-TieredCompilation -XX:CompileCommand=quiet
    '-XX:CompileCommand=dontinline,Stopped::opaque' '-XX:CompileCommand=exclude,Stopped::length')

# start_java ARGUMENT...: starts a JVM, under the command in the array `wrapper` if there is one, sets
# jvm_pid, and waits for the file `ready`. The JVM ends when descriptor 9 is closed, at the latest
# with the test.
wrapper=()
start_java() {
    rm -f ready input
    mkfifo input
    MALLOC_ARENA_MAX=1 "${wrapper[@]}" "${java:-$JAVA_HOME/bin/java}" "$@" <input >jvm.out 2>&1 &
    jvm_pid=$!
    exec 9>input
    until [[ -e ready ]]; do
        kill -0 "$jvm_pid" || fail "the JVM has ended: $(cat jvm.out)"
        sleep 0.05
    done
}

# start_stopped [FLAG]...
start_stopped() {
    start_java "${stopped_flags[@]}" "$@" -cp "$STOPPED_JAR" Stopped
}

end_stopped() {
    exec 9>&-
    wait "$jvm_pid" || fail "the JVM did not end normally: $(cat jvm.out)"
}

# abort_stopped FILE: has the kernel dump the JVM's core.
abort_stopped() {
    kill -ABRT "$jvm_pid"
    { wait "$jvm_pid" || true; } 2>/dev/null
    take_core "$1"
}
