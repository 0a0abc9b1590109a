#!/usr/bin/env bash
# The core that qemu writes for an AArch64 JVM, which names no files and holds none of their code.
# shellcheck source=replay/tests/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=replay/tests/known_crash.sh
source "$(dirname "$0")/known_crash.sh"
need_core_dumps

for place in ${PLACES:-java jni}; do
    MALLOC_ARENA_MAX=1 crash "$place" -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints \
        -XX:CompressedClassSpaceSize=16m -XX:ReservedCodeCacheSize=16m "$@"
    expect 0 walk --json --sysroot "${JAVA_HOME%/usr/lib/jvm/*}" "$place.core"
    mv out "$place.json"
    same "messages" "" "$(cat err)"
    same "the stack of a crash in $place" "$(known_stack "$place" inlined compiled)" \
        "$(found_stack "$place.json")"
    check_summary "$place"

    expect 0 extract --sysroot "${JAVA_HOME%/usr/lib/jvm/*}" "$place.core" -o crash.pack
    expect 0 walk --json crash.pack
    same "the pack's stacks" "$(stacks "$place.json")" "$(stacks out)"
done
