#!/usr/bin/env bash
# shellcheck disable=SC2016 # the scripts are for another shell
# `surefoot profile` on commands that are not java, and start JVMs in their own ways.
# shellcheck source=replay/profile/tests/brief.sh
source "$(dirname "$0")/brief.sh"
mkfifo input gate
profile=(profile -o out.collapsed --interval 1ms)

# script STATUS TEXT: in it, "$@" is the JVM.
script() {
    expect "$1" "${profile[@]}" -- sh -c "$2" sh "${brief[@]}"
}

# A probe that succeeds and one that fails, two JVMs at once, and then an exec.
JAVA_TOOL_OPTIONS="-Dword='it is kept'" script 0 \
    '"$1" -version; "$1" -Xmx1k -version >&2; "$@" first & "$@" second; wait; exec "$@" third say'
has_steps out.collapsed first second third
said 'the profile is of [45] JVMs'
same "the program's output" 'it is kept' "$(<out)"

script 1 '"$@" second stopped wait & until [ -e stopped ]; do sleep 0.02; done; kill -KILL $!; "$@"'
said 'a JVM broke off'
has_steps out.collapsed second

script 1 '"$@" first; exit 7'
said 'exited with status 7'
script 2 'sleep 0'
said 'sh did not start a JVM'
has_steps out.collapsed first

expect 0 "${profile[@]}" -- env JAVA_TOOL_OPTIONS=-Dword=own "${brief[@]}" second say
has_steps out.collapsed second
same "the program's output" own "$(<out)"

# JDK 8 would ignore all of a variable that became longer than this.
JAVA_TOOL_OPTIONS=-Dword=$(printf '%01000d' 0) script 0 '"$@" first say'
has_steps out.collapsed first
same "the length of the option" 1000 "$(wc -L <out)"

# A daemon whose JVM starts once the command has gone, and outlives the profile.
"$SUREFOOT" "${profile[@]}" -- sh -c 'echo "$$ $JAVA_TOOL_OPTIONS" >started
    (read -r _ <gate; setsid "$@" wait third ended >jvm.out 2>&1) &' sh "${brief[@]}" 2>err &
profiler=$!
await test -s started
read -r command options <started
await test ! -e "/proc/$command"
echo >gate
exec 9<>input
take_step second
await grep -q 'sh has ended; sampling JVM' err
kill -TERM "$profiler"
wait "$profiler" || fail "the profile fails: $(<err)"
exec 9>&-
await test -e ended
has_steps out.collapsed second
[[ ! -e ${options##*socket=} ]] || fail "the socket is left behind"

same "what a JVM prints that starts after the profile" "Picked up JAVA_TOOL_OPTIONS: $options
null" "$(JAVA_TOOL_OPTIONS=$options "${brief[@]}" say 2>&1)"

odd="it's a \"folder\", with spaces"
install_in "$odd"
SUREFOOT=$odd/bin/surefoot expect 0 profile -o "$odd/a, b.collapsed" --interval 1ms -- env "${brief[@]}" third
has_steps "$odd/a, b.collapsed" third
mv "$odd" a=b
SUREFOOT=a=b/bin/surefoot expect 2 "${profile[@]}" -- env "${brief[@]}"
said "whose path holds '='"
rm -r a=b

((EUID == 0)) || exit 0
expect 0 "${profile[@]}" -- setpriv --reuid=65534 --regid=65534 --clear-groups \
    --securebits=+no_setuid_fixup --inh-caps=+dac_read_search --ambient-caps=+dac_read_search \
    "${brief[@]}" first
has_steps out.collapsed first
