#!/usr/bin/env bash
# `surefoot profile` on a program whose use of the CPU is known.
# shellcheck source=replay/tests/common.sh
source "$(dirname "$0")/../../tests/common.sh"
# Until the agent has its unwind rules, samples wait in a queue that a short interval fills.
pause=500
[[ $SUREFOOT != *-emulated ]] || pause=5000
busy=("$JAVA_HOME/bin/java" "-Dpause=$pause" -cp "$PROFILE_TESTS_JAR" Busy)

# about NUMBER TEXT: the stacks with that text have that many samples, give or take a quarter.
about() {
    local found
    found=$(grep -F -- "$2" busy.collapsed | awk '{ sum += $NF } END { print sum + 0 }')
    ((4 * found >= 3 * $1 && 4 * found <= 5 * $1)) || fail "$found samples, not $1, have $2"
}

# check_shares MILLISECONDS: the interval.
check_shares() {
    about $((400 / $1)) ';Busy.main;Busy.light;Busy.spin'
    about $((1200 / $1)) $';Busy$Heavy.run;Busy$Heavy." onclick=\'x()\' &lt\\u000d\\u000a 42;Busy.spin'
    about $((1200 / $1)) $'[</pre><img src=x onerror=alert(1)>:\\u000a\\u001b[2J\xf0\x9f\x98\x80 tid='
}

echo 'an older and longer profile' >busy.collapsed
expect 2 profile -o busy.collapsed -- ./no-such-java
expect 2 profile -o busy.collapsed -- true
said 'did not start a JVM'
expect 2 profile -o busy.collapsed -- "$JAVA_HOME/bin/java" NoSuchClass
said 'left as it was'
same "a failure leaves the old file" 'an older and longer profile' "$(<busy.collapsed)"
expect 2 profile -o new.html -- true
[[ ! -e new.html ]] || fail "a failure leaves an empty file"
expect 2 profile -o nowhere/a.html -- "${busy[@]}" 1
[[ ! -s out ]] || fail "the program ran with nowhere to write its profile"
expect 64 profile -o busy.txt -- "${busy[@]}" 1

expect 0 profile -o busy.collapsed --threads --interval 2ms -- "${busy[@]}" 400
same "the program's output" 'done' "$(<out)"
said ' samples: .* exact'
! grep -av '^\[.* tid=[0-9]*\];.* [0-9]*$' busy.collapsed || fail "a line is not a collapsed stack"
check_shares 2

# From the kernel's tick up, the clocks are of another kind.
expect 0 profile -o busy.collapsed --threads -- "${busy[@]}" 400
check_shares 10

[[ $SUREFOOT != *-emulated ]] || exit 0
started=$EPOCHSECONDS
expect 1 profile -o busy.jfr --interval 50us -- "${busy[@]}" 100 3
said 'exited with status 3'
"$JAVA_HOME/bin/java" -cp "$PROFILE_TESTS_JAR" Events busy.jfr >events
IFS='|' read -r _ time _ < <(grep -m1 '^jdk.ExecutionSample|[0-9]*|main|.*|Busy.light(J)V:35 ' events)
((time >= started && time <= EPOCHSECONDS)) || fail "a sample is dated $time, in a run from $started"
