#!/usr/bin/env bash
# Equal CPU time gets equal weight, and the summary tells what has none.
# shellcheck source=replay/profile/tests/samples.sh
source "$(dirname "$0")/samples.sh"

# Without its capabilities, root may see no more of the kernel than any user.
user=()
((EUID != 0)) || user=(setpriv --bounding-set=-all --inh-caps=-all)

# profile INTERVAL JAVA_ARGUMENT...
profile() {
    "${user[@]}" "$SUREFOOT" profile -o out.collapsed --interval "$1" -- "${jvm[@]}" "${@:2}" 2>err ||
        fail "the profile fails: $(<err)"
}

profile 10ms Weights 1500 shortJavaThreads shortNativeThreads
about 150 'Weights.inShortJavaThread'
about 150 ';in_short_thread'

# The first step falls into start-up, before there are unwind rules.
for interval in 10 1; do
    profile ${interval}ms Weights 400 inJava inKernel blockedThread
    about $((400 / interval)) 'Weights.inJava'
    about $((400 / interval)) 'Weights.inKernel'
    said ' 0 dropped'
    said ' 0\.\(3[0-9]\|4[0-9]\) s not sampled: in threads that blocked the sampling signal'
done
between 5 1000 'Threads::create_vm'

user=("$tests/refusing" perf_event_open)
profile 1ms -Dlife=2000 Weights 800 shortJavaThreads
about 800 'Weights.inShortJavaThread'
