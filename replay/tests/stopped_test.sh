#!/usr/bin/env bash
# A JVM at rest, by --pid, gcore and a kernel core, against the jstack taken before.
# shellcheck source=replay/tests/common.sh
source "$(dirname "$0")/common.sh"
need_core_dumps
export SECRET=Hu57Ter2-planted

# Lines of "thread | state" and "thread | depth | frame", for threads that run Java code.
jstack_lines() {
    awk '/^"/ { name = $0; sub(/^"/, "", name); sub(/" .*/, "", name); depth = 0 }
         /Thread.State:/ { state = $2 }
         /^\tat / { sub(/^\tat /, ""); sub(/\([^(]*@[^\/]*\//, "(")
                    if (!depth) print name " | " state
                    print name " | " depth++ " | " $0 }' jstack.txt | only_plain_names
}

walked_lines() {
    jq -r '.threads[] | .name as $name | .state as $state | [.frames[] | select(.signature)]
        | select(length > 0) | "\($name) | \($state)", (to_entries[] | .key as $depth | .value
        | "\($name) | \($depth) | \(.name)(" + if .kind == "jni" then "Native Method)"
          elif .line then "\(.file):\(.line))" else "\(.file // "Unknown Source"))" end)' "$1" |
        only_plain_names
}

# What jstack makes of other names depends on its release and the locale. Before JDK 15 it adds a
# number to a lambda's class that is no part of the name.
only_plain_names() {
    grep -a '^[A-Za-z -]* | ' | grep -av '^gr' |
        if ((SUREFOOT_JDK < 15)); then sed 's|/[0-9a-fx]*\.|.|'; else cat; fi | LC_ALL=C sort
}

# What analysers read of a thread dump, for the threads that run Java code.
dump_lines() {
    sed -E 's/ \[[0-9]+\] | (os_prio|cpu|elapsed)=[^ ]*/ /g; s/ nid=[^ ]*//; s/ +\[0x[0-9a-f]*\]$//
            s/\([^(]*@[^/]*\//(/; /<no object reference/d; s/  +/ /g' "$1" |
        awk '/^"/ { name = $0; sub(/^"/, "", name); sub(/" .*/, "", name); title = $0; line = 0 }
             /Thread.State:/ { title = title $0 }
             /^\t/ { if (!line) print name " | " title
                     print name " | " line++ " | " $0 }' | only_plain_names
}

check() {
    local what=$1
    shift
    expect 0 walk --json "$@"
    same "$what, against jstack" "$(jstack_lines)" "$(walked_lines out)"
    same "$what: threads that jstack names otherwise" "" "$(comm -23 \
        <(sed -n 's/^"\([A-Za-z0-9 #()-]*\)" .* nid=.*/\1/p' jstack.txt | grep -v '^gr' | sort) \
        <(jq -r '.threads[].name' out | sort) | grep -v CompilerThread)"
    jq -e '[.threads[].name] | contains(["größe", "線 😀 \u001b[2J"])' out >/dev/null ||
        fail "$what: a name is garbled"
    same "$what: kinds of frame" 'inlined compiled' "$(jq -j '.threads[].frames[]
        | select(.name == "Stopped.inlined").kind + " ", select(.name == "Stopped.compiled").kind' out)"
    mv out direct.json

    expect 0 walk "$@"
    ! grep -q $'\033' out || fail "$what: an escape character gets through"

    expect 0 extract "$@" -o scrubbed.pack
    expect 0 walk --json scrubbed.pack
    same "$what: the pack's Java frames" "$(walked_lines direct.json)" "$(walked_lines out)"
    for secret in "${SECRET:0:8}" "$PWD" "$JAVA_HOME" "$STOPPED_JAR"; do
        ! "$PACK_CONTAINS" scrubbed.pack "$secret" || fail "$what: the pack holds $secret"
    done
    expect 0 extract "$@" --raw -o raw.pack
    "$PACK_CONTAINS" raw.pack "${SECRET:0:8}" || fail "$what: the secret was not planted"
}

start_stopped -Dpassword="$SECRET"
"$JAVA_HOME/bin/jstack" "$jvm_pid" >jstack.txt
(($(jstack_lines | wc -l) > 30)) || fail "jstack printed too little: $(cat jstack.txt)"

check "the process" --pid "$jvm_pid"
expect 0 walk --jstack --pid "$jvm_pid"
same "--jstack" "$(dump_lines jstack.txt)" "$(dump_lines out)"
DEBUGINFOD_URLS='' gdb -q -nx -batch --readnever -p "$jvm_pid" -ex 'gcore gdb.core' >gdb.out 2>&1 ||
    fail "gcore: $(cat gdb.out)"
check "gcore's core" gdb.core
same "a crash in a JVM that has none" null "$(jq .crash direct.json)"
abort_stopped kernel.core
check "the kernel's core" kernel.core
same "the signal that was sent" 'SIGABRT SI_USER null' \
    "$(jq -r '.crash | "\(.signal) \(.code) \(.address)"' direct.json)"
