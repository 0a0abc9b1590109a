#!/usr/bin/env bash
# fleet_test.sh JDK_HOME...: ten bugs, each interpreted and compiled on each JDK, leave a core and a
# log. Triage must make ten groups of them.
# shellcheck source=replay/tests/common.sh
source "$(dirname "$0")/../common.sh"
need_core_dumps
bugs=(null_pointer unmapped non_canonical truncated_file bad_call bad_return illegal_instruction
    out_of_memory java jni)
small=(-Xmx8m -Xss400k -Xshare:off -XX:+UseSerialGC -XX:ReservedCodeCacheSize=4m
    -XX:CompressedClassSpaceSize=4m -XX:-UsePerfData -XX:ErrorFile=log)

# run BUG TIER JAVA
run() {
    local flags=(-Xint) program=(-cp "$INCIDENT_JAR" Incident "$INCIDENT_LIBRARY")
    [[ $2 == interpreted ]] || flags=(-Xcomp '-XX:CompileCommand=compileonly,Incident::*')
    if [[ $1 == java || $1 == jni ]]; then
        program=(-cp "$SUREFOOT_WORKLOADS" surefoot.Crash)
        [[ $2 == interpreted ]] || mapfile -t flags <"$share/crash.flags"
    fi
    MALLOC_ARENA_MAX=1 "$3" "${flags[@]}" "${small[@]}" -XX:+CrashOnOutOfMemoryError "${program[@]}" "$1" || true
    rm -f records.dat
}

for bug in "${bugs[@]}"; do
    for ((jdk = 1; jdk <= $#; jdk++)); do
        for tier in interpreted compiled; do
            mkdir -p "fleet/$bug/$jdk-$tier"
            (cd "fleet/$bug/$jdk-$tier" && run "$bug" "$tier" "${!jdk}/bin/java") >jvm.out 2>&1
        done
    done
done
echo 'Dear diary' >fleet/letter

expect 1 triage --json fleet
same "the file that is no crash" fleet/letter "$(jq -r '.unreadable[].path' out)"
same "each group's size and bugs" "$(printf "$((4 * $#)) %s\n" "${bugs[@]}" | sort)" \
    "$(jq -r '.groups[] | "\(.count) \([.inputs[] | split("/")[1]] | unique | join(" "))"' out | sort)"
expect 1 triage fleet
cat out
grep -q "^$((40 * $#)) inputs in 10 groups; 1 more" out || fail "the text's first line"
rm -r fleet
