#!/usr/bin/env bash
# walk --pid needs nothing of the JVM, and leaves it as it was.
# shellcheck source=replay/tests/common.sh
source "$(dirname "$0")/common.sh"

held_threads() {
    cat /proc/"$jvm_pid"/task/*/status 2>/dev/null | grep -c '^State:.[tT]\|^TracerPid:.[1-9]' || true
}

finds_sleeper() {
    expect 0 walk --json --pid "$1" --thread sleeping
    jq -e '.threads[0] | .state == "TIMED_WAITING" and any(.frames[]; .name == "Stopped.sleep")' \
        out >/dev/null || fail "$2: $(cat out)"
}

start_stopped -XX:+DisableAttachMechanism -Dthreads=200 -Dfaults=true
finds_sleeper "$jvm_pid" "with no attach listener"
same "threads still held" 0 "$(held_threads)"

kill -STOP "$jvm_pid"
finds_sleeper "$jvm_pid" "in a JVM that does not run at all"
grep -q '^State:.T' "/proc/$jvm_pid/status" || fail "a stopped JVM was woken"
kill -CONT "$jvm_pid"

# gdb kills surefoot at the moment when it has walked the first of the threads that it holds.
DEBUGINFOD_URLS='' gdb -q -nx -batch -ex 'break sf_stack_add_trace' -ex run \
    -ex "shell grep State /proc/$jvm_pid/status" -ex kill \
    --args "$SUREFOOT" walk --pid "$jvm_pid" >gdb.out 2>&1 9>&-
grep -q 'tracing stop' gdb.out || fail "surefoot was not killed midway: $(cat gdb.out)"
same "threads held after surefoot was killed" 0 "$(held_threads)"

# The output is larger than a pipe, and this reader takes only its first byte.
"$SUREFOOT" walk --full --pid "$jvm_pid" | { head -c1 >/dev/null && held_threads >held; } || true
same "threads held while the output waits" 0 "$(cat held)"
end_stopped

# The JDK is at a path that exists only in the JVM's own namespaces.
mkdir hidden
wrapper=(unshare --map-root-user --mount --pid --fork --mount-proc --kill-child)
"${wrapper[@]}" true 2>/dev/null || skip "the rest needs namespaces, which are not allowed here"
# shellcheck disable=SC2016
wrapper+=(sh -c 'mount --rbind "$JAVA_HOME" hidden && exec "$@"' sh)
java=$PWD/hidden/bin/java start_stopped -XX:-UsePerfData
finds_sleeper "$(pgrep -P "$jvm_pid")" "in a container"
same "messages" "" "$(cat err)"
end_stopped
