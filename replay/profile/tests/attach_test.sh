#!/usr/bin/env bash
# `surefoot profile --pid` on a JVM that must run on unharmed.
# shellcheck source=replay/tests/common.sh
source "$(dirname "$0")/../../tests/common.sh"

shows_the_worker() {
    grep -q '^\[a worker with a long name tid=[0-9]*\];.*;Busy.work;Busy.light;Busy.spin' "$1" ||
        fail "$1 lacks the worker: $(head "$1")"
}

is_sampled() {
    grep -qsx surefoot-clocks /proc/"$jvm_pid"/task/*/comm
}

start_profile() {
    "$SUREFOOT" profile -o "$1" --threads --interval 1ms --pid "$jvm_pid" 2>background.err 9>&- &
    profiler=$!
    until is_sampled; do
        kill -0 "$profiler" || fail "surefoot has ended: $(<background.err)"
        sleep 0.05
    done
}

expect 2 profile -o a.html --pid $$
said 'is not a HotSpot JVM'

mkfifo input
"$JAVA_HOME/bin/java" -cp "$PROFILE_TESTS_JAR" Busy wait <input >jvm.out 2>jvm.err &
jvm_pid=$!
exec 9>input
until [[ -e ready ]]; do
    kill -0 "$jvm_pid" || fail "the JVM has ended: $(<jvm.err)"
    sleep 0.05
done

expect 0 profile -o timed.collapsed --threads --interval 1ms --duration 3 --pid "$jvm_pid"
shows_the_worker timed.collapsed

start_profile interrupted.collapsed
expect 2 profile -o second.html --pid "$jvm_pid"
said 'already being profiled'
sleep 1
kill -TERM "$profiler"
wait "$profiler" || fail "an interrupted profile fails: $(<background.err)"
shows_the_worker interrupted.collapsed

start_profile killed.collapsed
kill -KILL "$profiler"
while grep -qsx surefoot-link /proc/"$jvm_pid"/task/*/comm; do sleep 0.05; done
! is_sampled || fail "the JVM is still sampled"
! grep 'perf_event\|memfd:surefoot' /proc/"$jvm_pid"/maps || fail "the JVM still has clocks, or a channel"
! grep -s . /proc/"$jvm_pid"/timers || fail "the JVM still has timers"

start_profile to-the-end.collapsed
sleep 1
# At this interval a socket's buffer would fill at once.
kill -STOP "$profiler"
sleep 0.5
asked=$SECONDS
end_stopped
kill -CONT "$profiler"
((SECONDS - asked < 8)) || fail "a stopped command delays the JVM's exit"
wait "$profiler" || fail "a profile up to the JVM's exit fails: $(<background.err)"
shows_the_worker to-the-end.collapsed
[[ ! -s jvm.out ]] || fail "the JVM was made to print: $(<jvm.out)"
