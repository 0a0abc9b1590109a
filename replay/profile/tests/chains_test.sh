#!/usr/bin/env bash
# Inline chains where the compiler has left records for all of the code, and where it has not.
# shellcheck source=replay/tests/common.sh
source "$(dirname "$0")/../../tests/common.sh"
copying=("$JAVA_HOME/bin/java" -Xbatch -XX:-TieredCompilation -XX:CompileCommand=quiet
    '-XX:CompileCommand=exclude,Copying::main' -cp "$PROFILE_TESTS_JAR" Copying)

has() {
    grep -Eq -- "$2" "$1" || fail "$1 lacks $2: $(grep Copying.round "$1")"
}

lacks() {
    ! grep -E -- "$2" "$1" || fail "$1 has $2"
}

"${copying[@]}" 100000 &
jvm_pid=$!
trap 'kill "$jvm_pid"' EXIT
until [[ -e ready ]]; do
    kill -0 "$jvm_pid" || fail "the JVM has ended"
    sleep 0.05
done
expect 0 profile -o borrowed.collapsed --interval 200us --duration 1 --pid "$jvm_pid"
kill "$jvm_pid"
trap - EXIT
has borrowed.collapsed 'Copying.round;[a-z_0-9]*arraycopy'
has borrowed.collapsed 'Copying.round;\[approximate\];Copying\.'
lacks borrowed.collapsed 'Copying.round;.*;.*arraycopy|Copying.round;Copying\.'

expect 0 profile -o covered.collapsed --interval 200us -- "${copying[@]}" 700
has covered.collapsed 'Copying.round;Copying.copy;[a-z_0-9]*arraycopy'
has covered.collapsed 'Copying.round;Copying.mix [0-9]'
lacks covered.collapsed 'Copying.round;\[approximate\]'
