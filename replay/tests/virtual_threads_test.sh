#!/usr/bin/env bash
# Virtual threads, against the stacks that Stopped.java builds, under each collector.
# shellcheck source=replay/tests/common.sh
source "$(dirname "$0")/common.sh"
need_core_dumps
count=50

known_threads() {
    for ((i = 0; i < count; i++)); do
        echo "virtual-$i WAITING root park $((i % 7 + 1))"
    done
    echo 'virtual-sleeping TIMED_WAITING root sleep 0'
}

check() {
    same "$1: unmounted threads" "$(known_threads)" "$(jq -r '.threads[] | select(.unmounted)
        | [.frames[].name | select(startswith("Stopped.")) | ltrimstr("Stopped.")] as $own
        | "\(.name) \(.state) \(.end) \($own[0]) \($own | map(select(. == "descend")) | length)"' out)"
    same "$1: the mounted thread" true "$(jq '.threads[]
        | select(.label // "" | endswith("virtual-spinning"))
        | any(.frames[]; .name == "Stopped.spin") and any(.frames[]; .carrier)' out)"
}

settings=(-XX:+UseSerialGC -XX:+UseParallelGC -XX:+UseG1GC
    '-XX:+UseG1GC -XX:-UseCompressedOops -XX:-UseCompressedClassPointers' -XX:+UseShenandoahGC
    '-XX:+UseZGC -XX:ZFragmentationLimit=0')
((SUREFOOT_JDK > 22)) || settings+=('-XX:+UseZGC -XX:ZFragmentationLimit=0 -XX:+ZGenerational')
((SUREFOOT_JDK < 24)) || settings+=('-XX:+UseG1GC -XX:+UseCompactObjectHeaders')
for setting in "${settings[@]}"; do
    read -ra flags <<<"$setting"
    "$JAVA_HOME/bin/java" "${flags[@]}" -version >/dev/null 2>&1 || continue
    start_stopped "${flags[@]}" -Dvirtual=$count
    expect 0 walk --json --virtual-threads --pid "$jvm_pid"
    check "$setting, the process"
    if [[ $setting == *ZGC* ]]; then
        expect 0 extract --virtual-threads --pid "$jvm_pid" -o virtual.pack
        expect 0 walk --json virtual.pack
        check "$setting, the pack"
    fi
    end_stopped
done

start_stopped -Dvirtual=$count
abort_stopped kernel.core
expect 0 walk --json --virtual-threads kernel.core
check "the core"
expect 0 walk --json kernel.core
same "unmounted threads that nobody asked for" "" "$(jq '.threads[] | select(.unmounted)' out)"
