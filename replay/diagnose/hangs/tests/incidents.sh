# shellcheck shell=bash
# Starts the programs of incidents.jar, and compares the locks that `walk` shows with jstack's.
# shellcheck source=replay/tests/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../../tests/common.sh"

# A JVM that hangs does not see its input end.
trap 'jobs -p | xargs -r kill -KILL 2>/dev/null || true' EXIT

# start_program [FLAG]... CLASS [ARGUMENT]...: from that jar or the working folder.
start_program() {
    start_java -Xmx64m -XX:ReservedCodeCacheSize=16m -XX:CompressedClassSpaceSize=16m -Xbatch \
        -XX:+UnlockExperimentalVMOptions -XX:+UnlockDiagnosticVMOptions -XX:CompileCommand=quiet \
        '-XX:CompileCommand=dontinline,Stage::*' -Djdk.virtualThreadScheduler.parallelism=8 \
        -Djava.library.path=".:$(dirname "$INCIDENTS_JAR")" -cp "$INCIDENTS_JAR:." "$@"
}

# Both of these print, sorted:
#   THREAD | DEPTH.PLACE held|released|eliminated ADDRESS CLASS
#   THREAD | monitor|notification|park ADDRESS CLASS | OWNER
#   THREAD | deadlocked
# jstack knows no readers, joins or initialisers, so those count as the plain waits that they are.

# walked_locks JSON
walked_locks() {
    jq -r 'def object: "\(.address) \(if .mirror_of then "class " + .mirror_of else .class end)";
        (.threads[] | select(.tid) | .name as $name
         | ([.frames[] | select(.signature)] | to_entries[] | .key as $depth
            | .value.locks // [{state: "unknown"}] | to_entries[]
            | "\($name) | \($depth).\(.key) \(.value.state) \(.value | object)"),
           (select(.label | not) | .waiting_for | select(.address and .kind != "class_initialization")
            | {monitor: "monitor", notification: "notification", join: "notification"}[.kind] as $kind
            | "\($name) | \($kind // "park") \(object) | \(
                if .kind == "monitor" or .kind == "lock" then .owner.name else null end)")),
        (.deadlocks[] | select(all(.threads[]; .tid and (.waiting_for.kind | test("^(monitor|lock)$"))))
         | "\(.threads[].name) | deadlocked")' "$1" | LC_ALL=C sort
}

# jstack_locks FILE: of `jstack -l`, which shows a monitor as locked while its thread waits on it.
# Its own list of deadlocks has threads that only lead to a cycle, so cycles are followed here.
# It ends no line about a scalar-replaced object, and JDK 11 says "re-lock" of any monitor in a wait.
jstack_locks() {
    sed 's/)\t/)\n\t/g' "$1" | awk 'function object(    address, class) {
             if (!match($0, /<0x[0-9a-f]+>/)) return "null null"
             address = substr($0, RSTART + 3, RLENGTH - 4); sub(/^0+/, "", address)
             class = $0; sub(/.*\(a /, "", class); sub(/\)$/, "", class)
             sub(/^java.lang.Class for /, "class ", class)
             return "0x" address " " class
         }
         /^Found .* deadlock/ { has_ended = 1 }
         has_ended { next }
         /^"/ { name = $0; sub(/^"/, "", name); sub(/" .*/, "", name); depth = -1; in_wait = 0 }
         /Thread.State:/ { is_blocked = $2 == "BLOCKED" }
         /^\tat / { place = 0; if (++depth == 0) in_wait = /java.lang.Object.wait/ }
         /^\t- waiting to lock/ { kind[name] = "monitor"; wanted[name] = object() }
         /^\t- parking to wait/ { kind[name] = "park"; wanted[name] = object() }
         /^\t- <0x/ { owner[object()] = name }
         /^\t- eliminated/ { print name " | " depth "." place++ " eliminated " object() }
         /^\t- locked/ || (depth > 0 && /^\t- waiting to re-lock/) {
             if (in_wait && !(name in wanted)) {
                 kind[name] = is_blocked ? "monitor" : "notification"; wanted[name] = object()
             }
             is_released = in_wait && wanted[name] == object()
             if (!is_released) owner[object()] = name
             print name " | " depth "." place++ (is_released ? " released " : " held ") object()
         }
         END {
             for (name in wanted) {
                 if (kind[name] != "notification" && wanted[name] in owner) next_of[name] = owner[wanted[name]]
                 print name " | " kind[name] " " wanted[name] " | " (name in next_of ? next_of[name] : "null")
                 count++
             }
             for (name in next_of) {
                 at = next_of[name]
                 for (i = 0; i < count && at != name && at in next_of; i++) at = next_of[at]
                 if (at == name) print name " | deadlocked"
             }
         }' | LC_ALL=C sort
}
