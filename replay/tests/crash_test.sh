#!/usr/bin/env bash
# Crashes the JVM in four places. The crashed thread must be the stack that Crash.java builds.
# shellcheck source=replay/tests/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=replay/tests/known_crash.sh
source "$(dirname "$0")/known_crash.sh"
need_core_dumps

# eu-stack stops at the first frame of generated code.
check_native_frames() {
    local expected
    expected=$({ eu-stack -q --core "$1.core" -e "$JAVA_HOME/bin/java" 2>/dev/null || true; } |
        awk '/^TID/ { tid = $2 + 0 } /^#/ { sub(/0x0*/, "0x", $2); print tid, $1, $2 }' | sort)
    jq -r '.threads[] | .tid as $tid | .frames | .[:map(.kind != "native") | index(true)]
        | map(select(.inlined | not)) | to_entries[] | "\($tid) #\(.key) \(.value.pc)"' "$1.json" | sort >native
    (($(wc -l <native) > 50)) || fail "too few native frames"
    same "native frames that eu-stack lacks" "" "$(comm -13 <(echo "$expected") native)"
}

check_with_log() {
    expect 0 walk --json "$1.log" "$1.core"
    same "frames with the log added" "$(found_stack "$1.json")" "$(found_stack out)"
    # The JVM follows rbp through C code that does not keep it, so it may report false C frames.
    same "Java frames that the JVM did not confirm, and disagreements" "" "$(jq -c '.threads[0].frames[]
        | select((.disagreement and .kind != "native") or (.walked | not) or
                 ((.kind == "compiled" or .kind == "interpreted") and .place == "body" and
                  (.reported | not) and $confirmed))' --argjson confirmed "$2" out)"
}

check_extract() {
    expect 0 walk --json "$@"
    mv out direct.json
    expect 0 extract "$@" -o crash.pack
    (($(wc -c <crash.pack) < 500000)) || fail "the pack has $(wc -c <crash.pack) bytes"
    expect 0 walk --json crash.pack
    same "the pack's stacks" "$(stacks direct.json)" "$(stacks out)"
    same "the pack's crash" "$(jq 'del(.crash.registers) | .crash, .vm' direct.json)" \
        "$(jq 'del(.crash.registers) | .crash, .vm' out)"
}

for place in java stub vm jni; do
    # Only calls to Java and to the VM have a debug record by default, and so an exact line.
    records=$([[ $place == java || $place == stub ]] && echo + || echo -)
    crash $place -XX:+UnlockDiagnosticVMOptions "-XX:${records}DebugNonSafepoints"
    expect 0 walk --json $place.core
    mv out $place.json
    same "the stack of a crash in $place" "$(known_stack $place inlined compiled)" \
        "$(found_stack $place.json)"
    check_summary $place
    check_native_frames $place
    check_with_log $place "$([[ $place == jni ]] && echo true || echo false)"
done
check_extract stub.core
check_extract jni.core jni.log

expect 1 walk --json jni.log
mv out log.json
expect 0 extract jni.log -o log.pack
expect 1 walk --json log.pack
same "the stacks of a log's pack" "$(stacks log.json)" "$(stacks out)"
! "$PACK_CONTAINS" log.pack "$JAVA_HOME" || fail "a log's pack holds a path"

expect 2 walk java.core jni.log
said 'different crashes'
expect 0 explain --crashed java.core
grep -Eq '=> 0x[0-9a-f]+  movsx .* body +cfa=rsp\+[0-9]+ ra=' out || fail "explain: $(cat out)"

expect 0 walk --json --snapshot 1 crash.pack
same "one snapshot" 1 "$(jq '.threads[].snapshot' out)"
expect 2 walk --snapshot 99 crash.pack
said 'there is no snapshot 99'
head -c -100 crash.pack >cut.pack
expect 2 walk cut.pack
said 'truncated'
grep -q 'Snapshot 0: "main"' out || fail "a truncated pack does not give what it holds"

crash java
expect 0 walk --json java.core
same "methods with the JVM's default records" "$(known_stack java inlined compiled | cut -d: -f1)" \
    "$(found_stack out | cut -d: -f1)"

crash stub
expect 0 walk --json stub.core
same "the caller of a stub, with no record of the call" \
    "$(known_stack stub inlined compiled | sed '/inner/d; /leaf/s/:.*//')" "$(found_stack out)"
expect 0 walk --full --crashed stub.core
grep -q 'only surefoot.Crash.leaf is certain' out || fail "the doubt is not told: $(cat out)"
check_extract stub.core

crash jni -Xint
expect 0 walk --json jni.core
same "an interpreted stack" "$(known_stack jni interpreted interpreted)" "$(found_stack out)"
