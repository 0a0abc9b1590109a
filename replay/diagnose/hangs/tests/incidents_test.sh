#!/usr/bin/env bash
# The hangs of Incidents.java and the frames of Tiers.java, against their construction and jstack.
# shellcheck source=replay/diagnose/hangs/tests/incidents.sh
source "$(dirname "$0")/incidents.sh"
need_core_dumps
export SECRET=Hu57Ter2-planted

report() {
    jq -rf "$(dirname "$0")/report.jq" out >report.txt
}

# lines TOPIC: of the last report.
lines() {
    sed -n "s/^$1: //p" report.txt
}

# same_set WHAT TOPIC EXPECTED
same_set() {
    same "$1" "$(LC_ALL=C sort <<<"$3")" "$(lines "$2" | LC_ALL=C sort)"
}

# since RELEASE LINE...
since() {
    ((SUREFOOT_JDK < $1)) || printf '%s\n' "${@:2}"
}

# between FIRST LAST LINE...
between() {
    ((SUREFOOT_JDK > $2)) || since "$1" "${@:3}"
}

# Java cannot tell when a thread has begun to wait inside the VM.
# await FILTER: until it holds for the running JVM, whose JSON is then in `out`.
await() {
    local end=$((SECONDS + 40))
    until { "$SUREFOOT" walk --json --pid "$jvm_pid" >out 2>err || true; } && jq -e "$1" out >/dev/null; do
        ((SECONDS < end)) || fail "it never holds that $1: $(cat err)"
        sleep 0.1
    done
}

initializers_wait() {
    await "[.threads[] | select(.waiting_for.kind == \"class_initialization\")] | length == $1"
}

check_findings() {
    report
    same_set "$1: waits" wait "$(
        cat <<'END'
initializer-left class_initialization Incidents$Right initializer-right
initializer-right class_initialization Incidents$Left initializer-left
lock-1 lock ReentrantLock$FairSync lock-2
lock-2 lock ReentrantLock$NonfairSync lock-1
mixed-initializer monitor Object mixed-monitor
mixed-lock class_initialization Incidents$Mixed mixed-initializer
mixed-monitor lock ReentrantLock$NonfairSync mixed-lock
monitor-1 monitor Object monitor-2
monitor-2 monitor Object monitor-1
pool-0 monitor Incidents pool-owner
punctual safepoint
END
        since 21 'pinned park'
        since 24 'allocator vm_mutex Heap_lock main'
    )"
    same_set "$1: deadlocks" deadlock "$(since 8 'initializer-left initializer-right' \
        'lock-1 lock-2' 'mixed-initializer mixed-monitor mixed-lock' 'monitor-1 monitor-2')"
    same_set "$1: pinned threads" pinned "$(
        between 21 23 'monitor pinned'
        since 24 'native_frame pinned'
    )"
    same_set "$1: the safepoint" safepoint 'main spinner'
}

check_first_lines() {
    local line
    while read -r line; do
        head -25 out | grep -qE "$line" || fail "$1: the first lines lack '$line': $(head -25 out)"
    done < <(
        cat <<'END'
^Safepoint pending, with a request from "main"
"spinner" at Incidents.spin
^Deadlock of 3 threads
"monitor-1" at Incidents.hold.* the monitor of java.lang.Object 0x.*, held by "monitor-2"
"lock-2" at .* the lock java.util.concurrent.locks.ReentrantLock.*, held by "lock-1"
"initializer-left" at .* initialisation of Incidents.Right, run by "initializer-right"
^Blocked: 20 threads wait for the monitor of class Incidents
held by "pool-owner", which is TIMED_WAITING at Stage.sleep
END
        since 21 '^Pinned: 1 virtual thread' 'virtual thread #[0-9]+ "pinned" on "ForkJoinPool'
    )
}

# The others move on after jstack has seen them.
of_staged_threads() {
    grep '^[a-z]' | grep -Ev '^(main|spinner|allocator) '
}

# check_input WHAT INPUT...
check_input() {
    expect 0 walk --json "${@:2}"
    check_findings "$1"
    same "$1: locks, against jstack" "$(jstack_locks jstack.txt | of_staged_threads)" \
        "$(walked_locks out | of_staged_threads)"
    expect 0 walk "${@:2}"
    check_first_lines "$1"
}

start_program -XX:+UseSerialGC -XX:-UseCountedLoopSafepoints -XX:-TieredCompilation \
    -XX:GuaranteedSafepointInterval=0 Incidents common
initializers_wait 3
grep -qF '"pending_safepoints":[]' out || fail "a safepoint is pending in a JVM at rest"
"$JAVA_HOME/bin/jstack" -J-Xint -J-XX:+UseSerialGC -l "$jvm_pid" >jstack.txt
echo >&9
await '.pending_safepoints[0].cause == "main"'
if ((SUREFOOT_JDK >= 24)); then
    printf 1 1<>gate
    await 'any(.threads[]; .name == "allocator" and .vm_state == "blocked" and .waiting_for)'
fi
await 'any(.threads[]; .name == "punctual" and .waiting_for.kind == "safepoint")'
await 'all(.pending_safepoints[0].threads[]; .name != "main")' # it may be on its way there
kill -STOP "$jvm_pid" # the spinner would only use up the machine
check_input process --pid "$jvm_pid"
kill -CONT "$jvm_pid"
abort_stopped hang.core
check_input core hang.core
expect 0 extract hang.core -o hang.pack
said 'keeps the names of threads'
check_input pack hang.pack
rm hang.core

# The rare hangs run under the locking mode that is not the default, and another collector.
# INCIDENT_FLAGS chooses others.
case $SUREFOOT_JDK in
8 | 9 | 10) flags=(-XX:BiasedLockingStartupDelay=0 -XX:+UseParallelGC) ;;
1[1-4]) flags=(-XX:+UseHeavyMonitors -XX:+UseG1GC -XX:-UseCompressedOops) ;;
1[5-7]) flags=(-XX:+UseBiasedLocking -XX:+UseG1GC) ;;
2[1-3]) flags=(-XX:LockingMode=2 -XX:+UseZGC -XX:+ZGenerational -XX:ZFragmentationLimit=0) ;;
2[4-9]) flags=(-XX:+UseCompactObjectHeaders -XX:+UseG1GC) ;;
*) flags=() ;;
esac
[[ -z ${INCIDENT_FLAGS:-} ]] || read -ra flags <<<"$INCIDENT_FLAGS"
start_program "${flags[@]}" '-XX:CompileCommand=inline,Tiers::inlined' \
    '-XX:CompileCommand=dontinline,Tiers::outer' '-XX:CompileCommand=dontinline,Tiers::enter' \
    '-XX:CompileCommand=dontinline,Tiers::values' Incidents rare
initializers_wait 1
! grep -q '"locals"' out || fail "values are shown though nobody asked"

report
same_set "deadlocks, with those of threads that are not listed" deadlock "$(
    since 8 'joined joiner' upgrader
    since 21 'virtual-lock-1 virtual-lock-2' 'virtual-monitor-1 virtual-monitor-2'
)"

expect 0 walk --json --locals --virtual-threads --pid "$jvm_pid"
report
same_set "rare waits" wait "$(
    cat <<'END'
base park
c1 park
c1-blocked monitor Tiers$Second c1
c2 park
c2-blocked monitor Tiers$Second c2
derived class_initialization Incidents$Derived base
former-reader park
interpreter park
interpreter-blocked monitor Tiers$Second interpreter
joined monitor Object joiner
joiner join Thread joined
latched park CountDownLatch$Sync
notified monitor again Object notifier
notifier park
patient lock timed ReentrantReadWriteLock$NonfairSync ended(ended)
reader-1 park
reader-2 park
upgrader readers ReentrantReadWriteLock$NonfairSync upgrader
waiting notification Object
writer readers ReentrantReadWriteLock$NonfairSync reader-1 reader-2
END
    since 21 'behind-virtual monitor Object virtual-owner' 'notifier-of-virtual park' 'pinned park' \
        "virtual-lock-1 lock ReentrantLock\$NonfairSync virtual-lock-2" \
        "virtual-lock-2 lock ReentrantLock\$NonfairSync virtual-lock-1" \
        'virtual-monitor-1 monitor Object virtual-monitor-2' \
        'virtual-monitor-2 monitor Object virtual-monitor-1' \
        'virtual-notified monitor again Object notifier-of-virtual' 'virtual-owner park'
)"
same_set "rare pins" pinned "$(
    between 21 23 'monitor virtual-'{monitor-1,monitor-2,notified,owner}
    since 21 'native_frame pinned'
)"
same_set "the monitors of virtual threads" 'virtual monitor' \
    "$(since 21 virtual-{monitor-1,monitor-2,owner}' held true' 'virtual-notified released true')"

# expected_frames UNUSED PAIR: what becomes of a variable that is dead, and of an object that does
# not escape.
expected_frames() {
    cat <<END
Nameless.run
  short 0 = 7
  String[] 1 = [LString; of 0
  Runnable 2 = Tiers
  long 3 = 4999999986
  float 5 = 0.25
  Object 6 = short
Tiers.values
  Tiers this = Tiers
  int i = -7
  long l = 1099511627776
  float f = 1.5
  double d = -0.1
  char c = \\u7dda
  boolean z = true
  String s = $SECRET é線 "$(printf '\033')[2J
  Object none = null
  byte b = 116
  long constant = -5000000000
  double real = 0.375
  String literal = literal
  String cut = 80 xs of 100
  int[] numbers = [I of 3
  Class type = Tiers
  int unused = $1
  Tiers\$Pair pair = $2
Stage.callBack held Stage
Tiers.inlined held Tiers\$Second held Tiers\$First
Tiers.outer held Tiers
END
}

same "interpreted frames" "$(expected_frames dead_slot "Tiers\$Pair")" "$(lines interpreter)"
same "C1's frames" "$(expected_frames optimized_out "Tiers\$Pair")" "$(lines c1)"
same "C2's frames" "$(expected_frames optimized_out scalar_replaced)" "$(lines c2)"
for tier in interpreter c1 c2; do
    same "a frame of $tier that waits to enter" 'Tiers.enter
  Tiers this = Tiers
  int i = 41
  double d = 2.5
  long sum = 42' "$(lines "$tier-blocked")"
done
same "the interpreter's kinds of frame" interpreted "$(lines 'kinds of interpreter' | uniq)"
for tier in c1 c2; do
    same "$tier's kinds of frame" "$tier inlined $tier $tier" "$(lines "kinds of $tier" | xargs)"
done

expect 0 walk --locals --thread c2 --pid "$jvm_pid"
grep -qF "java.lang.String s = \"$SECRET" out || fail "the text has no value: $(cat out)"
! grep -q $'\033' out || fail "an escape character gets through"
expect 0 extract --pid "$jvm_pid" -o rare.pack
! "$PACK_CONTAINS" rare.pack "${SECRET:0:8}" || fail "the pack holds a value"
expect 0 walk --locals --thread c2 rare.pack
said 'no values are shown'
end_stopped
