#!/usr/bin/env bash
# `surefoot profile` harms no native neighbour, and goes on sampling beside it.
# shellcheck source=replay/profile/tests/samples.sh
source "$(dirname "$0")/samples.sh"
milliseconds=100
swaps=(otherPath samePath rewritten noBuildId)
harmless=(smallThread coroutine shortSleeps shortThreads blockedThread forks)

# were_sampled FUNCTION...: for a quarter of their time at least.
were_sampled() {
    for function; do
        between $((milliseconds / 4)) $((milliseconds * 6)) ";$function;spin"
    done
}

has_thread() {
    grep -qsx "$1" /proc/"$jvm_pid"/task/*/comm
}

# await COMMAND...: while the process `watched` lives.
await() {
    until "$@"; do
        kill -0 "$watched" || fail "it has ended before $*: $(cat jvm.out err)"
        sleep 0.05
    done
}

# Lets the JVM go on from "wait".
finish_profile() {
    await has_thread surefoot-clocks
    exec 9>&-
    wait "$watched" || fail "the profile fails: $(cat jvm.out err)"
}

profile=("$SUREFOOT" profile -o out.collapsed --interval 1ms)
mkfifo input
"${profile[@]}" -- "${jvm[@]}" Neighbours $milliseconds smallThread coroutine wait "${harmless[@]}" \
    "${swaps[@]}" signalTaker goRuntime signalTaker <input >jvm.out 2>err &
watched=$!
exec 9>input
await test -s ready
jvm_pid=$(<ready)
finish_profile
were_sampled in_small_thread in_coroutine in_goroutine with_signals_taken with_signals_reset
were_sampled 'call_plugin_a;plugin_a' 'call_plugin_b;plugin_b'
between 0 0 'call_plugin_a;plugin_b'
between 0 0 'call_plugin_b;plugin_a'

# Here the Go-like runtime has come first.
rm ready
"${jvm[@]}" Neighbours $milliseconds goRuntime wait "${harmless[@]}" goRuntime <input >jvm.out 2>&1 &
jvm_pid=$! watched=$!
exec 9>input
await test -s ready
"${profile[@]}" --pid "$jvm_pid" 2>err 9>&- &
watched=$!
finish_profile
end_stopped
were_sampled in_small_thread in_coroutine in_goroutine

# The JVM checks its signal handlers every 50 ms. JDK 8 warns of some of its own code.
checked=("${jvm[@]}" -Xcheck:jni "-agentpath:$tests/../lib/libsurefoot-agent.so" Weights 200 inJava idleThreads)
expect 0 profile -o out.collapsed --interval 1ms -- "${checked[@]}"
same "the output with -Xcheck:jni" "$("${jvm[@]}" -Xcheck:jni Weights 1 inJava idleThreads)" "$(<out)"
