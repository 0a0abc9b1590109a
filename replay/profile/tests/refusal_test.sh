#!/usr/bin/env bash
# `surefoot profile --pid` where SIGQUIT would print a dump or kill the JVM, and across users.
# shellcheck source=replay/tests/common.sh
source "$(dirname "$0")/../../tests/common.sh"
java=$JAVA_HOME/bin/java

# launch FLAG...: under the command in `wrapper`, if there is one.
launch() {
    rm -f ready input
    mkfifo input
    "${wrapper[@]}" "$java" -Xint -XX:+UseSerialGC "$@" -cp "$PROFILE_TESTS_JAR" Busy wait \
        <input >jvm.out 2>jvm.err &
    jvm_pid=$!
    exec 9>input
}

await() {
    until [[ -e $1 ]]; do
        kill -0 "$jvm_pid" || fail "the JVM has ended: $(cat jvm.out jvm.err)"
        sleep 0.02
    done
}

start() {
    launch "$@"
    await ready
}

refused() {
    expect 2 profile -o a.collapsed --duration 1 --pid "$jvm_pid"
    said "$1"
}

finish() {
    end_stopped
    [[ ! -s jvm.out ]] || fail "the JVM was made to print: $(<jvm.out)"
}

# Profiles the JVM up to its exit.
attached() {
    rm -f err
    "$SUREFOOT" profile -o a.collapsed --pid "$jvm_pid" 2>err 9>&- &
    local profiler=$!
    until grep -qs 'sampling JVM' err; do
        kill -0 "$profiler" || fail "surefoot has ended: $(<err)"
        sleep 0.02
    done
    finish
    wait "$profiler" || fail "the profile fails: $(<err)"
}

echo +DisableAttachMechanism >flags
start -XX:Flags=flags -XX:-UsePerfData
refused 'DisableAttachMechanism'
finish

start -Xrs
rm "/tmp/.java_pid$jvm_pid"
refused 'Xrs'
finish

trap 'rm -f vm.paused.*' EXIT
launch -XX:+UnlockDiagnosticVMOptions -XX:+PauseAtStartup
await "vm.paused.$jvm_pid"
refused 'still starting'
rm "vm.paused.$jvm_pid"
await ready
kill -STOP "$jvm_pid"
until grep -q '^State:.T' "/proc/$jvm_pid/status"; do sleep 0.02; done
"$SUREFOOT" profile -o a.collapsed --duration 1 --pid "$jvm_pid" 2>err || true
kill -CONT "$jvm_pid"
said 'is stopped'
finish

# Something else is in the place of a socket that the JVM has opened. Then nothing is.
start -XX:+StartAttachListener
rm "/tmp/.java_pid$jvm_pid"
touch "/tmp/.java_pid$jvm_pid"
refused 'will open no other'
rm "/tmp/.java_pid$jvm_pid"
if ((SUREFOOT_JDK >= 14)); then attached; else finish; fi

# jstack signals the JVM as readily, in every release.
if ((SUREFOOT_JDK == 21)); then
    "$SUREFOOT" verify -- "$java" -XX:+DisableAttachMechanism -XX:-UsePerfData -Dpause=2500 \
        -cp "$PROFILE_TESTS_JAR" Busy 1 >out 2>err || true
    grep -qx 'done' out || fail "verify did not run the program: $(<err)"
    ! grep 'Full thread dump' out err || fail "verify makes the JVM print"
fi

((EUID == 0)) || exit 0
# Another user must be able to read the JDK and the agent, wherever they are.
wrapper=(setpriv --reuid=65534 --regid=65534 --clear-groups --securebits=+no_setuid_fixup
    --inh-caps=+dac_read_search --ambient-caps=+dac_read_search)
chmod a+w .
start -XX:-UsePerfData
touch ".attach_pid$jvm_pid"
chown 1 ".attach_pid$jvm_pid"
refused "another user's"
rm ".attach_pid$jvm_pid"
attached

# With another real user, the command sees the JVM's files but not its memory, as under Yama.
printf '#!/bin/sh\nexec %s --ruid=1 %s "$@"\n' "${wrapper[*]/--reuid/--euid}" "$SUREFOOT" >restricted
chmod +x restricted
rm a.collapsed
SUREFOOT=$PWD/restricted
start -XX:+DisableAttachMechanism
refused 'DisableAttachMechanism'
finish
start -XX:-UsePerfData
refused 'neither its memory nor its counters'
finish
start
attached
