#!/usr/bin/env bash
# `surefoot profile` on a program whose use of the CPU is known.
# shellcheck source=replay/profile/tests/samples.sh
source "$(dirname "$0")/samples.sh"
busy=("$JAVA_HOME/bin/java" -cp "$PROFILE_TESTS_JAR" Busy)

echo 'an older and longer profile' >out.collapsed
expect 2 profile -o out.collapsed -- ./no-such-java
expect 2 profile -o out.collapsed -- true
said 'did not start a JVM'
expect 2 profile -o out.collapsed -- "$JAVA_HOME/bin/java" NoSuchClass
said 'left as it was'
same "a failure leaves the old file" 'an older and longer profile' "$(<out.collapsed)"
expect 2 profile -o new.html -- true
[[ ! -e new.html ]] || fail "a failure leaves an empty file"
expect 2 profile -o nowhere/a.html -- "${busy[@]}" 1
[[ ! -s out ]] || fail "the program ran with nowhere to write its profile"
expect 64 profile -o busy.txt -- "${busy[@]}" 1

expect 0 profile -o out.collapsed --threads --interval 2ms -- "${busy[@]}" 400
same "the program's output" 'done' "$(<out)"
said ' samples: .* exact'
! grep -av '^\[.* tid=[0-9]*\];.* [0-9]*$' out.collapsed || fail "a line is not a collapsed stack"
about 200 ';Busy.main;Busy.light;Busy.spin'
about 600 $';Busy$Heavy.run;Busy$Heavy." onclick=\'x()\' &lt\\u000d\\u000a 42;Busy.spin'
about 600 $'[</pre><img src=x onerror=alert(1)>:\\u000a\\u001b[2J\xf0\x9f\x98\x80 tid='

[[ $SUREFOOT != *-emulated ]] || exit 0
started=$EPOCHSECONDS
expect 1 profile -o busy.jfr --interval 50us -- "${busy[@]}" 100 3
said 'exited with status 3'
"$JAVA_HOME/bin/java" -cp "$PROFILE_TESTS_JAR" Events busy.jfr >events
IFS='|' read -r _ time _ < <(grep -m1 '^jdk.ExecutionSample|[0-9]*|main|.*|Busy.light(J)V:34 ' events)
((time >= started && time <= EPOCHSECONDS)) || fail "a sample is dated $time, in a run from $started"
