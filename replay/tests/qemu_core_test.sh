#!/usr/bin/env bash
# The core that qemu writes for an AArch64 JVM, which names no files and holds none of their code.
# shellcheck source=replay/tests/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=replay/tests/known_crash.sh
source "$(dirname "$0")/known_crash.sh"
need_core_dumps

sysroot=${JAVA_HOME%/usr/lib/jvm/*}

for place in java jni; do
    MALLOC_ARENA_MAX=1 crash "$place" -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints \
        -XX:CompressedClassSpaceSize=16m -XX:ReservedCodeCacheSize=16m "$@"
    expect 0 walk --json --sysroot "$sysroot" "$place.core"
    mv out "$place.json"
    same "messages" "" "$(cat err)"
    same "the stack of a crash in $place" "$(known_stack "$place" inlined compiled)" \
        "$(found_stack "$place.json")"
    check_summary "$place"

    expect 0 extract --sysroot "$sysroot" "$place.core" -o crash.pack
    expect 0 walk --json crash.pack
    same "the pack's stacks" "$(stacks "$place.json")" "$(stacks out)"
done

expect 0 audit --json --sysroot "$sysroot" jni.core
same "the audit" true "$(jq '.no_rule == 0 and .instructions > 50000 and .inconsistent == 0' out)"

# The last core again, rewritten in Mach-O format, which has no thread ids and no signal.
java_threads() {
    jq -c '.threads | map(select(.state)) | sort_by(.tid)[] | {name, tid, crashed}, .frames[]' "$1"
}
$AS_MACHO_CORE jni.core macho.core
expect 0 walk --json --sysroot "$sysroot" macho.core
same "the Java threads of the Mach-O core" "$(java_threads jni.json)" "$(java_threads out)"
same "its crash" "$(jq .crash jni.json)" "$(jq .crash out)"

command -v lldb >/dev/null || skip "the rest needs lldb"
same "the threads' pcs, against lldb" \
    "$(lldb -x -b -c macho.core -o 'thread list' 2>/dev/null |
        sed -n 's/.*thread #.*tid = 0x[0-9a-f]*, 0x0*\([0-9a-f]*\).*/0x\1/p' | sort)" \
    "$(jq -r '.threads[].frames[0].pc' out | sort)"
