#!/usr/bin/env bash
# The agent's option profile=FILE, with no `surefoot profile` in front.
# shellcheck source=replay/profile/tests/brief.sh
source "$(dirname "$0")/brief.sh"
agent=-agentpath:$prefix/lib/libsurefoot-agent.so

# start OPTIONS STEP...
start() {
    JAVA_TOOL_OPTIONS="$agent='$1'" "${brief[@]}" "${@:2}" >out 2>>err &
    jvm_pid=$!
}

refused() {
    : >err
    start "$1" ran
    ! wait "$jvm_pid" || fail "the JVM takes $1"
    [[ ! -e ran ]] || fail "the program ran with $1"
    said "$2"
}

# The file is whole by the time that the JVM has exited, and a second JVM takes another.
mkfifo input
start 'profile=my app.collapsed,interval=1ms,threads' wait
exec 9<>input
waiting=$jvm_pid
take_step first
! pgrep -P "$waiting" || fail "the JVM has a child"
start 'profile=my app.collapsed,interval=1ms' second say 9>&-
wait "$jvm_pid"
has_steps "my app-$jvm_pid.collapsed" second
same "the program's output" null "$(<out)"
exec 9>&-
wait "$waiting"
has_steps 'my app.collapsed' first
grep -q '^\[main tid=[0-9]*\];.*Brief.first' 'my app.collapsed' || fail "threads are not apart"

start 'profile=%p.collapsed,interval=1ms' wait
exec 9<>input
take_step third
kill -KILL "$jvm_pid"
exec 9>&-
await grep -q "wrote $jvm_pid.collapsed" err
has_steps "$jvm_pid.collapsed" third

start 'profile=timed.html,duration=1' wait
exec 9<>input
await grep -q 'wrote timed.html' err
take_step later
exec 9>&-
wait "$jvm_pid" || fail "the JVM does not run on: $(<err)"

refused 'profile=a,b.html' "no option 'b.html'.*cannot hold a comma"
refused 'profile=a.txt' 'must end in .html'
refused 'profile=nowhere/a.html' 'nowhere/a.html: No such file'
refused 'profile=a.html,interval=soon' "not 'soon'"
refused 'threads' 'need profile=FILE'
[[ ! -e a.html ]] || fail "a refusal leaves a file"

mkdir lib
cp "$prefix/lib/libsurefoot-agent.so" lib
agent=-agentpath:$PWD/lib/libsurefoot-agent.so refused 'profile=a.html' 'needs the command'
rm -r lib
